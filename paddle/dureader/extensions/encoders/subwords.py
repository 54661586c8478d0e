"""A pretrained encoder's tokens, in place of words."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dureader.baseline.passages import Passage
from dureader.baseline.segmentation import Range
from dureader.errors import DuReaderError, MissingExtra
from dureader.extensions.examples import ExtendedExample, Vectorized, first_answer_token

FILE = "tokenizer.json"
# What opens an input, and what stands between question and passage: BERT's, then RoBERTa's.
_MARKERS = [("[CLS]", "[SEP]"), ("<s>", "</s>", "</s>")]


@contextmanager
def naming_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MissingExtra.of(f"a pretrained encoder ({error})", "readers") from None


def require_tokenizers() -> None:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its threads do not survive a fork
    with naming_the_extra():
        import tokenizers  # noqa: F401


@contextmanager
def naming_bad_tokenizer(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # `tokenizers` raises nothing narrower
        raise DuReaderError(f"{path}: not an encoder's tokenizer: {error}") from None


class Subwords:
    """Uses the `tokenizers` package: PaddleNLP's offsets are wrong in runs of unknown tokens."""

    def __init__(self, description: str) -> None:
        from tokenizers import Tokenizer

        self.description = description
        self.tokenizer = Tokenizer.from_str(description)
        found = [[self.tokenizer.token_to_id(marker) for marker in kind] for kind in _MARKERS]
        markers = next((ids for ids in found if None not in ids), None)
        if markers is None:
            raise ValueError("it has neither [CLS] and [SEP], nor <s> and </s>")
        self.first_id: int = markers[0]
        self.separator_ids: list[int] = markers[1:]

    @classmethod
    def from_word_pieces(cls, pieces: list[str], lower_case: bool = True) -> "Subwords":
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

        ids = {piece: number for number, piece in enumerate(pieces)}
        tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
        # No token is special, so "[SEP]" in a text is text.
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lower_case)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return cls(tokenizer.to_str())

    @classmethod
    def from_byte_pairs(cls, vocabulary: Path, merges: Path) -> "Subwords":
        """RoBERTa's, as older models store it."""
        from tokenizers import Tokenizer, models, pre_tokenizers, processors

        tokenizer = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges)))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.ByteLevel(trim_offsets=True)
        return cls(tokenizer.to_str())

    @classmethod
    def from_hugging_face(cls, stored: dict[str, Any]) -> "Subwords":
        """From a `tokenizer.json`, without its limit on the length, which would drop text."""
        ordinary = [token for token in stored.get("added_tokens", []) if not token["special"]]
        changes = {"truncation": None, "padding": None, "added_tokens": ordinary}
        return cls(json.dumps(stored | changes, ensure_ascii=False))

    @classmethod
    def load(cls, folder: Path) -> "Subwords":
        require_tokenizers()
        with naming_bad_tokenizer(folder / FILE):
            return cls((folder / FILE).read_text("utf-8"))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.description, "utf-8")

    def encode(self, text: str) -> NDArray[np.int32]:
        return np.array(self._split(text)[0], dtype=np.int32)

    def vectorized(self, question: str, passages: list[Passage], max_q_len: int) -> Vectorized:
        parts: list[Any] = [(passage, *self.resegment(passage)) for passage in passages]
        parts = [part for part in parts if len(part[2]) > first_answer_token(part[1])]
        words, subwords, ids, positions = ([part[n] for part in parts] for n in range(4))
        question_ids = self.encode(question)[:max_q_len]
        example = ExtendedExample(
            question=question_ids if len(question_ids) else np.zeros(1, np.int32),
            passages=ids,
            ranks=[passage.document for passage in subwords],
        )
        return Vectorized(example, subwords, words, positions)

    def resegment(self, passage: Passage) -> tuple[Passage, NDArray[np.int32], NDArray[np.int64]]:
        """The same text in subwords; their ids; and the position of the word that each is in."""
        pieces, ids, words = [], [], []
        for first, piece in passage.placed():
            ends = [end for _, end in piece.ranges()]
            text = piece.readable()[: ends[-1] if ends else 0]
            piece_ids, ranges = self._split(text)
            # RoBERTa may cut one character into several tokens. Only the first gets its text.
            steps = pairwise([(0, 0), *ranges])
            tokens = [text[max(start, taken) : end] for (_, taken), (start, end) in steps]
            pieces.append(replace(piece, tokens=tokens, known_ranges=ranges))
            inside = np.searchsorted(ends, [start for start, _ in ranges], side="right")
            ids += [*piece_ids, self.separator_ids[0]]
            words += [*(first + inside), first + len(piece.tokens)]
        subwords = replace(passage, pieces=pieces)
        return subwords, np.array(ids[:-1], dtype=np.int32), np.array(words[:-1], dtype=np.int64)

    def _split(self, text: str) -> tuple[list[int], list[Range]]:
        """Ids and ranges of characters. A token of only white space can hold no answer."""
        encoded = self.tokenizer.encode(text, add_special_tokens=False)
        ids, ranges = encoded.ids, encoded.offsets
        kept = [n for n, (start, end) in enumerate(ranges) if text[start:end].strip()]
        return [ids[n] for n in kept], [ranges[n] for n in kept]
