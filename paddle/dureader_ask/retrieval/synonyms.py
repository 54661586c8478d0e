"""From everyday words to the ones that documents use. The package's table is model-written."""

import re
from functools import cache
from pathlib import Path

from dureader.errors import DuReaderError
from dureader_ask.parsing.decoding import decoded
from dureader_ask.parsing.folders import read_bytes
from dureader_ask.parsing.forms import for_matching

Synonyms = dict[str, list[str]]

_PACKAGED = Path(__file__).with_name("synonyms.tsv")
_SEPARATOR = re.compile(r"[\s,，、;；]+")


def load_synonyms(path: str | None) -> Synonyms:
    """The package's, and those of the user's file."""
    if path is None:
        return _packaged()
    try:
        added = _parsed(decoded(read_bytes(path)))
    except (OSError, DuReaderError) as error:
        raise DuReaderError(f"{path}: {getattr(error, 'strerror', error)}") from None
    return _packaged() | {word: added[word] + _packaged().get(word, []) for word in added}


def synonyms_in(question: str, synonyms: Synonyms) -> Synonyms:
    """The entries whose word is in the question. A Latin one must be a whole word there."""
    text = for_matching(question)
    return {
        word: formal
        for word, formal in synonyms.items()
        if word in text
        and (not word.isascii() or re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", text))
    }


@cache
def _packaged() -> Synonyms:
    return _parsed(_PACKAGED.read_text("utf-8"))


def _parsed(text: str) -> Synonyms:
    """A line has a word, and then its formal ones."""
    synonyms: Synonyms = {}
    for number, line in enumerate(for_matching(text).split("\n"), 1):
        word, _, rest = line.partition("\t") if "\t" in line.strip() else ("", "", line)
        words = [cell.strip('"') for cell in [word.strip(), *_SEPARATOR.split(rest)] if cell]
        if not words or words[0].startswith("#"):
            continue
        if len(words) == 1:
            raise DuReaderError(
                f"line {number} has one word; add a tab and the documents' words for it"
            )
        synonyms.setdefault(words[0], []).extend(words[1:])
    return synonyms
