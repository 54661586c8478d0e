"""Runs the stages that a record still needs: segmentation, labelling and extraction."""

import logging
from collections.abc import Callable
from functools import cache, partial

from dureader import extensions
from dureader.baseline import pipeline
from dureader.baseline.documents import Limits, Text, text_of
from dureader.baseline.labels import label
from dureader.baseline.para_extraction import (
    Joined,
)
from dureader.baseline.passages import Passage, read_passage
from dureader.data.records import MARCO, ExtractionNote, Mode, Record
from dureader.errors import DuReaderError
from dureader.models.recipes import GIVEN, TextSettings

log = logging.getLogger(__name__)

LONGEST_CONTEXT = 100_000  # characters; it is read whole


def run_stages(record: Record, mode: Mode, settings: TextSettings) -> None:
    check_record(record, mode, settings)
    pipeline.label_record(record, mode, labeller(settings))
    if not record.is_extracted:
        read, choose = partial(_read, settings), partial(_choose, settings.extraction)
        pipeline.extract_record(record, mode, settings, read, choose)
        record.extraction = ExtractionNote(
            settings.extraction, settings.max_p_len, mode, settings.top_k, settings.clean
        )


def labeller(settings: TextSettings) -> Callable[[Record], None]:
    def label_it(record: Record) -> None:
        fold = extensions.cleaning.narrow if settings.clean else list
        (extensions.contexts.label_given_span if record.answer_ranges else label)(record, fold)

    return label_it


def passages_of(record: Record, settings: TextSettings) -> list[Passage]:
    if record.source == MARCO and len(record.documents) > settings.max_p_num:
        _warn_of_unread_passages(settings.max_p_num)
    passages: list[Passage | None] = []
    for number, document in enumerate(record.documents[: settings.max_p_num]):
        if document.read_as:
            passages.append(extensions.contexts.read_context(number, document, settings.splitter))
        elif own := read_passage(number, document, settings.max_p_len, settings.splitter):
            passages.append(extensions.cleaning.without_noise(own) if settings.clean else own)
    return list(filter(None, passages))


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
            extensions.given.paragraph_scores(record, number)


def _read(settings: TextSettings, record: Record, number: int) -> Text:
    if settings.clean and not record.documents[number].read_as:
        return extensions.cleaning.cleaned_text(record, number, settings.extraction == "single")
    return text_of(record, number)


def _choose(strategy: str, record: Record, text: Text, is_training: bool, limits: Limits) -> Joined:
    if record.documents[text.number].read_as:
        return extensions.contexts.whole_context(record, text, limits)
    if strategy == "baseline":
        return pipeline.top_paragraphs(record, text, is_training, limits)
    if strategy == GIVEN:
        return extensions.given.choose(record, text, is_training, limits)
    return extensions.extractions.choose(strategy, record, text, is_training, limits)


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
