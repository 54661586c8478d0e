"""Span labelling: the most related paragraph of each document, and the best span in one of them."""

from collections import Counter
from collections.abc import Callable

from dureader.baseline.overlap import Match, best_span, recall
from dureader.data.records import Document, Record, Tokens
from dureader.errors import DuReaderError

SEARCHED_TOKENS = 1000

Fold = Callable[[Tokens], Tokens]


def needs_labels(record: Record) -> bool:
    if record.answers is None or record.is_extracted:
        return False
    if record.answer_spans is None or record.answer_docs is None:
        return True
    number = record.answer_document
    return number is not None and record.documents[number].most_related_para is None


def searched_documents(record: Record) -> list[int]:
    """The selected documents, or all where none says whether it is selected."""
    unmarked = all(document.is_selected is None for document in record.documents)
    return [n for n, document in enumerate(record.documents) if unmarked or document.is_selected]


def label(record: Record, fold: Fold = list, search: bool = True) -> None:
    """Labels a segmented record in place. Tokens are compared as `fold` gives them."""
    if record.is_extracted:
        raise DuReaderError("the record is extracted, and only a whole one can be labelled")
    answers = [fold(answer) for answer in record.segmented_answers or [] if answer]
    bags = [Counter(answer) for answer in answers]
    searched = searched_documents(record)
    for number, document in enumerate(record.documents):
        paragraphs = [fold(tokens) for tokens in document.segmented_paragraphs or []]
        if answers and paragraphs:
            document.most_related_para = most_related(paragraphs, bags)
        else:
            document.most_related_para = 0 if number in searched else -1

    record.answer_docs, record.answer_spans = [], []
    record.fake_answers, record.match_scores = [], []
    if search and (found := _searched_span(record, searched, answers, fold)):
        set_span(record, *found)


def set_span(record: Record, number: int, match: Match) -> None:
    """In that document's most related paragraph."""
    tokens = related_paragraph(record.documents[number])
    record.answer_docs, record.answer_spans = [number], [(match.start, match.end)]
    record.fake_answers = ["".join(tokens[match.start : match.end + 1])]
    record.match_scores = [match.f1]


def most_related(paragraphs: list[Tokens], wanted: list[Counter[str]]) -> int:
    """By recall; ties go to the shorter, then the earlier."""
    return min(
        range(len(paragraphs)),
        key=lambda n: (-max(recall(paragraphs[n], bag) for bag in wanted), len(paragraphs[n])),
    )


def related_paragraph(document: Document) -> Tokens:
    number, paragraphs = document.most_related_para, document.segmented_paragraphs or []
    return paragraphs[number] if number is not None and 0 <= number < len(paragraphs) else []


def _searched_span(
    record: Record, searched: list[int], answers: list[Tokens], fold: Fold
) -> tuple[int, Match] | None:
    best: tuple[int, Match] | None = None
    for number in searched:
        tokens = fold(related_paragraph(record.documents[number])[:SEARCHED_TOKENS])
        matches = filter(None, (best_span(tokens, answer) for answer in answers))
        match = max(matches, key=Match.merit, default=None)
        if match and (best is None or match.f1 > best[1].f1):
            best = number, match
    return best
