"""SQuAD's contexts: each is read whole, and its answers come with their positions."""

import sys
from collections import Counter

from dureader.baseline.documents import Limits, Text
from dureader.baseline.labels import Fold, label, set_span
from dureader.baseline.overlap import Match, f1_score
from dureader.baseline.para_extraction import Joined, join
from dureader.baseline.passages import pieces_of
from dureader.baseline.segmentation import Range, align
from dureader.data.records import Document, Record
from dureader.errors import DuReaderError
from dureader.extensions.examples import Context


def label_given_span(record: Record, fold: Fold) -> None:
    """The words that hold the first answer whose position the data set gives."""
    label(record, fold, search=False)
    bags = [Counter(fold(answer)) for answer in record.segmented_answers or [] if answer]
    for given in filter(None, record.answer_ranges or []):
        try:
            document = record.documents[given.document]
            text = (document.paragraphs or [])[given.paragraph]
            tokens = (document.segmented_paragraphs or [])[given.paragraph]
        except IndexError:
            raise DuReaderError("`answer_ranges` names a paragraph that is not there") from None
        if span := covering(align(tokens, text), given.start, given.end):
            document.most_related_para = given.paragraph
            words = fold(tokens[span[0] : span[1] + 1])
            f1 = max((f1_score(words, bag) for bag in bags), default=0.0)
            return set_span(record, given.document, Match(f1, *span))
    label(record, fold)


def covering(ranges: list[Range], start: int, end: int) -> tuple[int, int] | None:
    """The first and last of the tokens that hold any of the characters from start to end."""
    inside = [i for i, (first, last) in enumerate(ranges) if first < end and last > start]
    return (inside[0], inside[-1]) if inside else None


def whole_context(record: Record, text: Text, limits: Limits) -> Joined:
    title = text.title if record.documents[text.number].read_as == "title_and_context" else []
    return join(title, dict(enumerate(text.paragraphs)), sys.maxsize, limits.splitter)


def read_context(number: int, document: Document, splitter: str) -> Context | None:
    pieces = pieces_of(document, sys.maxsize, splitter)
    has_text = any(token.strip() for piece in pieces[1:] for token in piece.tokens)
    return Context(number, pieces) if has_text else None
