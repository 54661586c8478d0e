"""Paragraph extraction: each document becomes one passage, and the answer span moves with it."""

import logging
from functools import cache

from dureader.corpus.records import Document, ExtractionNote, Mode, Origin, Record, Tokens
from dureader.errors import DuReaderError
from dureader.preprocess.cleaning import clean_tokens
from dureader.preprocess.labels import label, needs_labels, related_paragraph
from dureader.preprocess.segmentation import segment_record
from dureader.preprocess.settings import TextSettings
from dureader.preprocess.strategies import Choice, choose

log = logging.getLogger(__name__)

TokenSpan = tuple[int, int]  # the end is inclusive


def run_stages(record: Record, mode: Mode, settings: TextSettings) -> None:
    """Runs whichever of segmentation, labelling and extraction the record still needs."""
    segment_record(record)
    if record.is_extracted:
        _check_compatible(record, mode, settings)
        return
    if mode != "test" and needs_labels(record):
        label(record, settings.clean)
    _extract(record, mode, settings)


def _extract(record: Record, mode: Mode, settings: TextSettings) -> None:
    spans = []
    for number, document in enumerate(record.documents):
        has_answer = number == record.answer_document
        span = record.answer_spans[0] if has_answer and record.answer_spans else None
        question = record.segmented_question or []
        if moved := _extract_document(document, question, mode, settings, has_answer, span):
            spans.append(moved)
    if record.answer_spans is not None:
        record.answer_spans = spans
    record.extraction = ExtractionNote(
        settings.extraction, settings.max_p_len, mode, settings.top_k, settings.clean
    )


def _extract_document(
    document: Document,
    question: Tokens,
    mode: Mode,
    settings: TextSettings,
    has_answer: bool,
    span: TokenSpan | None,
) -> TokenSpan | None:
    """Rewrites the document, and returns where `span` stands in its passage."""
    title, paragraphs = document.segmented_title or [], document.segmented_paragraphs or []
    title_text, texts = document.title or "".join(title), document.paragraphs or []
    answer_paragraph = related_paragraph(document)
    if span and not 0 <= span[0] <= span[1] < len(answer_paragraph):
        span = None
    related = document.most_related_para if answer_paragraph else None
    if settings.clean:
        paragraphs = [clean_tokens(*pair, False) for pair in zip(paragraphs, texts, strict=True)]
        if span and related is not None:
            span = _without_empty_tokens(span, paragraphs[related])
        title = list(filter(None, clean_tokens(title, title_text, True)))
        paragraphs = [list(filter(None, tokens)) for tokens in paragraphs]

    numbers, first_copy = _deduplicate(paragraphs, related, settings)
    pieces: list[tuple[int | None, Tokens]] = []
    if settings.extraction != "single":
        pieces.append((None, title))
    if numbers:
        known = numbers.index(first_copy) if mode == "train" and first_copy in numbers else None
        distinct = [paragraphs[number] for number in numbers]
        limits = settings.max_p_len, settings.top_k
        choice = Choice(question, distinct, len(title), *limits, known, has_answer)
        kept = choose(settings.extraction, choice)
        pieces += [(numbers[n], distinct[n][: kept[n]]) for n in sorted(kept)]

    passage: Tokens = []
    origin: list[Origin] = []
    moved = None
    for number, tokens in pieces:
        if origin:
            if len(passage) == settings.max_p_len:
                break
            passage.append(settings.splitter)
        tokens = tokens[: settings.max_p_len - len(passage)]
        if span and related is not None and number == first_copy:
            words = slice(span[0], span[1] + 1)
            if span[1] < len(tokens) and "".join(tokens[words]) == "".join(
                paragraphs[related][words]
            ):
                moved = span[0] + len(passage), span[1] + len(passage)
        origin.append(Origin(number, title_text if number is None else texts[number], len(tokens)))
        passage += tokens

    document.segmented_paragraphs, document.paragraphs = [passage], ["".join(passage)]
    document.paragraphs_length, document.segmented_paragraphs_scores = [len(passage)], [1.0]
    document.most_related_para, document.origin = 0, origin
    return moved


def _deduplicate(
    paragraphs: list[Tokens], related: int | None, settings: TextSettings
) -> tuple[list[int], int | None]:
    """The numbers of the first copies, and the one that stands for the `related` paragraph."""
    if settings.extraction == "single":  # that strategy is older than deduplication
        return list(range(len(paragraphs))), related
    firsts: dict[str, int] = {}
    for number, text in enumerate(map("".join, paragraphs)):
        if text or not settings.clean:
            firsts.setdefault(text, number)
    first_copy = None if related is None else firsts.get("".join(paragraphs[related]), -1)
    return list(firsts.values()), first_copy


def _without_empty_tokens(span: TokenSpan, tokens: Tokens) -> TokenSpan | None:
    start, past = (sum(map(bool, tokens[:stop])) for stop in (span[0], span[1] + 1))
    return (start, past - 1) if past > start else None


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
    ranks = f" --top_k {top_k}" if strategy in ("baseline", "liu2018") else ""
    return f"--extraction {strategy}{ranks}{' --clean' if clean else ''}"


@cache
def _warn_of_cut(has: int, needs: int) -> None:
    log.warning("of passages that were extracted to %d tokens, the first %d are read", has, needs)
