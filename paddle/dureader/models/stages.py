"""Runs the stages that a record still needs: segmentation, labelling and extraction."""

import logging
import sys
from functools import cache

from dureader.baseline.labels import label, needs_labels, related_paragraph
from dureader.baseline.para_extraction import (
    Joined,
    Ranking,
    TokenSpan,
    extract,
    join,
    move_span,
    rank_by_f1,
)
from dureader.baseline.passages import Passage, read_passages
from dureader.baseline.segmentation import segment_record
from dureader.data.records import MARCO, Document, ExtractionNote, Mode, Origin, Record
from dureader.errors import DuReaderError
from dureader.extensions.cleaning import cleaned_document, narrow, without_noise
from dureader.extensions.extractions import choose_otherwise, extract_single
from dureader.extensions.given import GIVEN, paragraph_scores, ranking_by
from dureader.models.recipes import TextSettings

log = logging.getLogger(__name__)

LONGEST_CONTEXT = 100_000  # characters; it is read whole


def run_stages(record: Record, mode: Mode, settings: TextSettings) -> None:
    check_record(record, mode, settings)
    segment_record(record)
    if record.is_extracted:
        return
    if mode != "test" and needs_labels(record):
        label(record, narrow if settings.clean else list)
    spans = [_extract_document(record, n, mode, settings) for n in range(len(record.documents))]
    if record.answer_spans is not None:
        record.answer_spans = [span for span in spans if span]
    record.extraction = ExtractionNote(
        settings.extraction, settings.max_p_len, mode, settings.top_k, settings.clean
    )


def passages_of(record: Record, settings: TextSettings) -> list[Passage]:
    if record.source == MARCO and len(record.documents) > settings.max_p_num:
        _warn_of_unread_passages(settings.max_p_num)
    passages = read_passages(record, settings.max_p_num, settings.max_p_len, settings.splitter)
    return list(map(without_noise, passages)) if settings.clean else passages


def check_record(record: Record, mode: Mode, settings: TextSettings) -> None:
    """Refuses, quickly, what the stages could not serve."""
    contexts = [document for document in record.documents if document.read_as]
    if record.is_extracted:
        if not contexts or len(contexts) < len(record.documents):  # any strategy keeps a context
            _check_compatible(record, mode, settings)
    elif any(len(context.texts()[0]) > LONGEST_CONTEXT for context in contexts):
        raise DuReaderError(f"the context is longer than {LONGEST_CONTEXT:,} characters")
    elif settings.extraction == GIVEN:
        for number in (n for n, document in enumerate(record.documents) if not document.read_as):
            paragraph_scores(record, number)


def _extract_document(
    record: Record, number: int, mode: Mode, settings: TextSettings
) -> TokenSpan | None:
    """Rewrites the document, and returns where the answer's span now stands, if it is there."""
    document, question = record.documents[number], record.segmented_question or []
    has_answer = number == record.answer_document
    span = record.answer_spans[0] if has_answer and record.answer_spans else None
    if span and not 0 <= span[0] <= span[1] < len(related_paragraph(document)):
        span = None
    related = document.most_related_para if related_paragraph(document) else None
    title, paragraphs = document.segmented_title or [], document.segmented_paragraphs or []
    numbers = list(range(len(paragraphs)))
    if settings.clean and not document.read_as:
        title, paragraphs, span = cleaned_document(document, span)
        if settings.extraction != "single":
            numbers = [n for n in numbers if paragraphs[n]]
            paragraphs = [paragraphs[n] for n in numbers]
            related = numbers.index(related) if related in numbers else None

    known = related if mode == "train" else None
    length, top_k, splitter = settings.max_p_len, settings.top_k, settings.splitter
    if document.read_as:
        title = title if document.read_as == "title_and_context" else []
        passage = join(title, dict(enumerate(paragraphs)), sys.maxsize, splitter)
    elif settings.extraction in ("baseline", GIVEN):
        rank: Ranking = rank_by_f1
        if settings.extraction == GIVEN:
            scores = paragraph_scores(record, number)
            rank = ranking_by([scores[n] for n in numbers])
        known = known if has_answer else None
        passage = extract(question, title, paragraphs, known, length, top_k, splitter, rank)
    elif settings.extraction == "single":
        passage = extract_single(question, paragraphs, known, length, splitter)
    else:
        kept = choose_otherwise(settings.extraction, question, title, paragraphs, length, top_k)
        passage = join(title, kept, length, splitter)
    _store(passage, document, numbers)
    return move_span(span, paragraphs, related, passage) if span and related is not None else None


def _store(passage: Joined, document: Document, numbers: list[int]) -> None:
    """In Baidu's fields, and with its origin. `numbers` leads back to the document's paragraphs."""
    title, texts = document.title or "".join(document.segmented_title or []), document.texts()
    document.origin = [
        Origin(None, title, len(place))
        if n is None
        else Origin(numbers[n], texts[numbers[n]], len(place))
        for n, place in passage.places.items()
    ]
    document.segmented_paragraphs = [passage.tokens]
    document.paragraphs = ["".join(passage.tokens)]
    document.paragraphs_length = [len(passage.tokens)]
    document.segmented_paragraphs_scores = [1.0]
    document.most_related_para = 0


def _check_compatible(record: Record, mode: Mode, settings: TextSettings) -> None:
    """Extraction cannot be undone, so an extracted record must be what the settings ask for."""
    note = record.extraction
    if note is None:  # extracted by the 2019 code
        note = ExtractionNote("baseline", settings.max_p_len, mode, settings.top_k, False)
    has = _describe(note.strategy, note.top_k, note.clean)
    needs = _describe(settings.extraction, settings.top_k, settings.clean)
    if has == needs and note.length < settings.max_p_len:
        has, needs = f"--max_p_len {note.length}", f"--max_p_len {settings.max_p_len}"
    if has != needs:
        raise DuReaderError(
            f"the record was extracted with {has}, but {needs} is needed; "
            "extraction cannot be undone, so use the raw or preprocessed file"
        )
    if note.mode == "train" and mode == "dev":
        raise DuReaderError(
            "the record was extracted in train mode, which looks at the answers, so it cannot be "
            "evaluated; use the raw or preprocessed file, or one extracted in dev mode"
        )
    if note.length > settings.max_p_len:
        _warn_of_cut(note.length, settings.max_p_len)


def _describe(strategy: str, top_k: int, clean: bool) -> str:
    ranks = f" --top_k {top_k}" if strategy in ("baseline", "liu2018", GIVEN) else ""
    return f"--extraction {strategy}{ranks}{' --clean' if clean else ''}"


@cache
def _warn_of_cut(has: int, needs: int) -> None:
    log.warning("of passages that were extracted to %d tokens, the first %d are read", has, needs)


@cache
def _warn_of_unread_passages(read: int) -> None:
    log.warning("only the first %d passages of a question are read; --max_p_num raises that", read)
