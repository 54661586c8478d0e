"""A passage as the network reads it, with the way back from its tokens to the original text."""

from collections.abc import Iterator
from dataclasses import dataclass

from dureader.baseline.segmentation import Range, align
from dureader.data.records import SPLITTER, Document, Origin, Tokens


@dataclass(frozen=True)
class Span:
    """Characters `start` up to, but without, `end` of a paragraph; of the title if that is None."""

    paragraph: int | None
    start: int
    end: int


@dataclass
class Piece:
    """The title, or what the passage holds of one paragraph."""

    paragraph: int | None
    text: str
    tokens: Tokens
    known_ranges: list[Range] | None = None

    def readable(self) -> str:
        """The text in which its tokens are sought."""
        return self.text

    def ranges(self) -> list[Range]:
        # Found on demand: most pieces never hold the answer.
        if self.known_ranges is None:
            self.known_ranges = align(self.tokens, self.readable())
        return self.known_ranges


@dataclass
class Passage:
    """Pieces, with a splitter between each two."""

    document: int
    pieces: list[Piece]

    def placed(self) -> Iterator[tuple[int, Piece]]:
        """Each piece, with the position of its first token."""
        first = 0
        for piece in self.pieces:
            yield first, piece
            first += len(piece.tokens) + 1

    def tokens(self) -> Tokens:
        tokens: Tokens = []
        for piece in self.pieces:
            tokens += piece.tokens
            tokens.append(SPLITTER)
        return tokens[:-1]

    def cut(self, start: int, end: int) -> tuple[str, tuple[Span, ...]]:
        """The original text of the tokens from `start` to `end` inclusive, and where it stands."""
        text, spans = "", []
        for first, piece in self.placed():
            low, high = max(start - first, 0), min(end - first, len(piece.tokens) - 1)
            if low <= high:
                span = Span(piece.paragraph, piece.ranges()[low][0], piece.ranges()[high][1])
                text += piece.text[span.start : span.end]
                spans.append(span)
        return text, tuple(spans)


def read_passage(number: int, document: Document, max_p_len: int, splitter: str) -> Passage | None:
    """Of an extracted document. An empty one has none."""
    pieces = pieces_of(document, max_p_len, splitter)
    has_text = any(token.strip() for piece in pieces for token in piece.tokens)
    return Passage(number, pieces) if has_text else None


def pieces_of(document: Document, limit: int, splitter: str) -> list[Piece]:
    tokens, pieces, first = (document.segmented_paragraphs or [[]])[0], [], 0
    limit = min(limit, len(tokens))
    for origin in document.origin or _guess_origin(tokens, splitter):
        if first > limit:
            break
        kept = tokens[first : min(first + origin.tokens, limit)]
        pieces.append(Piece(origin.paragraph, origin.text, kept))
        first += origin.tokens + 1
    return pieces


def _guess_origin(tokens: Tokens, splitter: str) -> list[Origin]:
    """The 2019 code kept no original, so the passage, split at the splitters, stands for it."""
    parts: list[Tokens] = [[]]
    for token in tokens:
        if token == splitter:
            parts.append([])
        else:
            parts[-1].append(token)
    return [Origin(n - 1 if n else None, "".join(part), len(part)) for n, part in enumerate(parts)]
