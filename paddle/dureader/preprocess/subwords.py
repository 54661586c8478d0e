"""A pretrained encoder's tokens, in place of words."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dureader.preprocess.passages import Passage, Piece

FILE = "tokenizer.json"


class Subwords:
    """Uses the `tokenizers` package: PaddleNLP's offsets are wrong in runs of unknown tokens."""

    def __init__(self, description: str) -> None:
        from tokenizers import Tokenizer

        self.description = description
        self.tokenizer = Tokenizer.from_str(description)
        self.first_id: int = self.tokenizer.token_to_id("[CLS]")
        self.separator_id: int = self.tokenizer.token_to_id("[SEP]")
        self.unknown_id: int = self.tokenizer.token_to_id("[UNK]")

    @classmethod
    def from_word_pieces(cls, pieces: list[str]) -> "Subwords":
        from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

        ids = {piece: number for number, piece in enumerate(pieces)}
        tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
        # Chinese vocabularies have no capitals. No token is special, so "[SEP]" in a text is text.
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        return cls(tokenizer.to_str())

    @classmethod
    def load(cls, folder: Path) -> "Subwords":
        return cls((folder / FILE).read_text("utf-8"))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.description, "utf-8")

    def encode(self, text: str) -> NDArray[np.int32]:
        return np.array(self.tokenizer.encode(text).ids, dtype=np.int32)

    def resegment(self, passage: Passage) -> tuple[Passage, NDArray[np.int32], NDArray[np.int64]]:
        """The same text in subwords; their ids; and the position of the word that each is in."""
        pieces, ids, words = [], [], []
        for first, piece in passage.placed():
            ends = [end for _, end in piece.ranges()]
            text = piece.readable()[: ends[-1] if ends else 0]
            encoded = self.tokenizer.encode(text)
            tokens = [text[start:end] for start, end in encoded.offsets]
            pieces.append(
                Piece(piece.paragraph, piece.text, tokens, piece.cleaned, encoded.offsets)
            )
            inside = np.searchsorted(ends, [start for start, _ in encoded.offsets], side="right")
            ids += [*encoded.ids, self.separator_id]
            words += [*(first + inside), first + len(piece.tokens)]
        subwords = Passage(passage.document, pieces)
        return subwords, np.array(ids[:-1], dtype=np.int32), np.array(words[:-1], dtype=np.int64)
