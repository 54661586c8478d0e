"""Cuts text into words with jieba, and finds tokens again in their text."""

import re

from rapidfuzz.distance import Levenshtein

from dureader.baseline.dictionary import dictionary_for
from dureader.data.records import Record, Tokens

Range = tuple[int, int]  # of characters; the end is exclusive

# jieba is quadratic in a run without punctuation, so it gets at most 1,000 characters at once.
_PIECE = re.compile(r".{1,1000}(?:[\s，。！？；,;!?]|\Z)|.{1000}", re.DOTALL)


def segment(text: str) -> Tokens:
    return [
        token
        for piece in _PIECE.findall(text)
        for token in dictionary_for(piece).tokenizer.cut(piece)
        if not token.isspace()
    ]


def segment_record(record: Record) -> None:
    """Fills in what has no tokens. A record's own tokens are kept."""
    record.segmented_question = record.segmented_question or segment(record.question)
    for document in record.documents:
        document.segmented_title = document.segmented_title or segment(document.title or "")
        if not document.segmented_paragraphs:
            document.segmented_paragraphs = [segment(text) for text in document.paragraphs or []]
        if not document.paragraphs:
            document.paragraphs = ["".join(tokens) for tokens in document.segmented_paragraphs]
    if record.answers is not None and len(record.segmented_answers or []) != len(record.answers):
        record.segmented_answers = [segment(answer) for answer in record.answers]


def align(tokens: Tokens, text: str) -> list[Range]:
    """The range of each token. Baidu's tokens leave out characters, even from inside a token."""
    ranges, position = [], 0
    for token in tokens:
        start = position
        if text.startswith(token, position):
            position += len(token)
        else:
            for offset, character in enumerate(token):
                if (found := text.find(character, position)) < 0:
                    return _align_loosely(tokens, text)
                start, position = start if offset else found, found + 1
        ranges.append((start, position))
    return ranges


def _align_loosely(tokens: Tokens, text: str) -> list[Range]:
    """For tokens that were changed, such as lower-cased ones: by the fewest edits."""
    joined = "".join(tokens)
    kept = [i for i, character in enumerate(text[: 4 * len(joined)]) if not character.isspace()]
    target = "".join(text[i] for i in kept)
    ranges_of_characters: list[Range] = []
    for edit in Levenshtein.opcodes(joined, target, processor=_same_length_lower, score_hint=64):
        for offset in range(edit.src_end - edit.src_start):
            if edit.tag == "delete":
                end = ranges_of_characters[-1][1] if ranges_of_characters else 0
                ranges_of_characters.append((end, end))
            else:
                start = kept[edit.dest_start + offset]
                ranges_of_characters.append((start, start + 1))
    ranges, first, end = [], 0, 0
    for token in tokens:
        covered = ranges_of_characters[first : first + len(token)] or [(end, end)]
        first, end = first + len(token), covered[-1][1]
        ranges.append((covered[0][0], end))
    return ranges


def _same_length_lower(text: str) -> str:
    return "".join(character.lower()[0] for character in text)
