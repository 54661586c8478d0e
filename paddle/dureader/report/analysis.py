"""Why a question lost ROUGE-L, and where its answers stand in its documents."""

from typing import Any

from msgspec import Struct

from dureader.corpus.records import Place, Record, Reference, as_reference
from dureader.encoding.passages import Passage, Span, passages_of
from dureader.model.answers import Answer
from dureader.model.recipes import Recipe
from dureader.preprocess.labels import label, needs_labels
from dureader.preprocess.segmentation import segment_record
from dureader.preprocess.stages import run_stages
from dureader.report.ceiling import Reachable, ceiling, reachable, whole_documents
from dureader.scoring.metrics import rouge_l, squeeze

LOSSES = ("not in the documents", "cut by extraction", "wrong document", "wrong span")
PREDICTED, REFERENCE = 1, 2  # bits of a mark
_SHOWN_CHARACTERS = 1500  # of a paragraph, past its last mark


class Case(Struct):
    """What is known of a question before it is answered."""

    reference: Reference
    question: str
    passages: list[Passage]
    in_passages: list[Reachable]
    in_documents: list[Reachable]
    cut_away: dict[
        tuple[int, int | None], str
    ]  # paragraphs that hold a reference, and are not read
    answer_document: int | None


def examine(record: Record, place: Place, recipe: Recipe) -> Case:
    """Extracts the record on the way."""
    segment_record(record)
    if needs_labels(record):
        label(record, recipe.text.clean)
    whole = [] if record.is_extracted else whole_documents(record)
    in_documents = _best_of_each(reachable(record, whole, recipe.decoding.tidy))
    run_stages(record, "dev", recipe.text)
    passages = passages_of(record, recipe.text)
    in_passages = reachable(record, passages, recipe.decoding.tidy)
    texts = {(passage.document, p.paragraph): p.text for passage in whole for p in passage.pieces}
    read = {(passage.document, p.paragraph) for passage in passages for p in passage.pieces}
    wanted = {(found.document, span.paragraph) for found in in_documents for span in found.spans}
    cut_away = {key: texts[key] for key in wanted - read}
    reference = as_reference(record, place)
    return Case(
        reference,
        record.question,
        passages,
        in_passages,
        in_documents,
        cut_away,
        record.answer_document,
    )


def losses(case: Case, answer: Answer | None) -> list[float]:
    """The ROUGE-L reached, then the four `LOSSES`. Together they make 1."""
    reached = rouge_l(
        squeeze(answer.text if answer else ""), [*map(squeeze, case.reference.answers)]
    )
    chosen = [found for found in case.in_passages if answer and found.document == answer.document]
    in_chosen = max(ceiling(chosen), reached)
    in_passages = max(ceiling(case.in_passages), in_chosen)
    in_documents = max(ceiling(case.in_documents), in_passages)
    return [
        reached,
        1 - in_documents,
        in_documents - in_passages,
        in_passages - in_chosen,
        in_chosen - reached,
    ]


def marked_documents(case: Case, answer: Answer | None) -> list[dict[str, Any]]:
    """A paragraph is a list of [text, mark], cut here: browsers count characters otherwise."""
    marks = [(answer.document, span, PREDICTED) for span in answer.spans] if answer else []
    for found in _best_of_each(case.in_documents + case.in_passages):
        marks += [(found.document, span, REFERENCE) for span in found.spans]
    read = {
        (passage.document, p.paragraph): p.text for passage in case.passages for p in passage.pieces
    }
    documents: dict[int, list[Any]] = {}
    for key, text in sorted((read | case.cut_away).items(), key=lambda item: _order(*item[0])):
        own = [(span, bit) for number, span, bit in marks if (number, span.paragraph) == key]
        kind = "cut" if key in case.cut_away else "title" if key[1] is None else "read"
        documents.setdefault(key[0], []).append({"kind": kind, "parts": _parts(text, own)})
    return [{"rank": number + 1, "paragraphs": own} for number, own in documents.items()]


def _order(document: int, paragraph: int | None) -> tuple[int, int]:
    return document, -1 if paragraph is None else paragraph


def _parts(text: str, marks: list[tuple[Span, int]]) -> list[tuple[str, int]]:
    edges = sorted({0, *(edge for span, _ in marks for edge in (span.start, span.end))})
    parts = [
        (text[start:end], sum({bit for span, bit in marks if span.start <= start < span.end}))
        for start, end in zip(edges, edges[1:], strict=False)
    ]
    rest = text[edges[-1] :]
    return [*parts, (rest[:_SHOWN_CHARACTERS] + ("…" if rest[_SHOWN_CHARACTERS:] else ""), 0)]


def _best_of_each(found: list[Reachable]) -> list[Reachable]:
    """One for each reference; the later of equals."""
    return list({item.reference: item for item in sorted(found, key=lambda i: i.rouge_l)}.values())
