"""What could be reached on a question, and why the rest of its ROUGE-L was lost."""

from msgspec import Struct
from rapidfuzz.fuzz import partial_ratio_alignment

from dureader.corpus.records import Place, Record, Reference, as_reference
from dureader.encoding.passages import Passage, Span, passages_of
from dureader.model.answers import Answer
from dureader.model.recipes import Recipe
from dureader.preprocess.cleaning import narrow
from dureader.preprocess.labels import label, needs_labels
from dureader.preprocess.segmentation import segment_record
from dureader.preprocess.settings import TextSettings
from dureader.preprocess.stages import run_stages
from dureader.report.ceiling import Reachable, best_of_each, ceiling, reachable, whole_documents
from dureader.scoring.metrics import rouge_l, squeeze

LOSSES = ("not in the documents", "cut by extraction", "wrong document", "wrong span")
NO_CAUSE_FROM = 90  # ROUGE-L; above it, what is lost is a few characters

_LEAST_LIKENESS = 70  # per cent, for an answer of another system to be placed in a document
_UNLIMITED = TextSettings(max_p_len=10**9, max_p_num=10**9)


class Case(Struct):
    """What is known of a question before it is answered."""

    reference: Reference
    question: str
    passages: list[Passage]  # what was read
    in_passages: list[Reachable]
    in_documents: list[Reachable]
    cut_away: dict[tuple[int, int | None], str]  # unread paragraphs that hold a reference
    paragraph_counts: list[int]  # of each document; empty where the record came extracted
    answer_document: int | None


def examine(record: Record, place: Place, recipe: Recipe | None) -> Case:
    """Extracts the record on the way. Without a recipe, all of it counts as read."""
    tidied = recipe is None or recipe.decoding.tidy
    segment_record(record)
    if needs_labels(record):
        label(record, recipe is None or recipe.text.clean)
    whole = [] if record.is_extracted else whole_documents(record)
    in_documents = reachable(record, whole, tidied)
    if recipe:
        run_stages(record, "dev", recipe.text)
    if recipe or not whole:
        passages = passages_of(record, recipe.text if recipe else _UNLIMITED)
        in_passages = reachable(record, passages, tidied)
    else:
        passages, in_passages = whole, in_documents
    in_documents = best_of_each(in_documents)
    texts = {(passage.document, p.paragraph): p.text for passage in whole for p in passage.pieces}
    read = {(passage.document, p.paragraph) for passage in passages for p in passage.pieces}
    wanted = {(found.document, span.paragraph) for found in in_documents for span in found.spans}
    return Case(
        as_reference(record, place),
        record.question,
        passages,
        in_passages,
        in_documents,
        {key: texts[key] for key in wanted - read},
        [len(passage.pieces) - 1 for passage in whole],
        record.answer_document,
    )


def placed(case: Case, text: str) -> Answer | None:
    """Where an answer that came as bare text stands. Of equal places, the most useful counts."""
    places = []
    for passage in case.passages if text else []:
        joined = "".join(piece.text for piece in passage.pieces)
        found = partial_ratio_alignment(*narrow([text, joined]), score_cutoff=_LEAST_LIKENESS)
        if found and 2 * (found.dest_end - found.dest_start) >= len(text):
            best = ceiling(own for own in case.in_passages if own.document == passage.document)
            places.append(((found.score, best), passage, found.dest_start, found.dest_end))
    if not places:
        return None
    _, passage, start, end = max(places, key=lambda place: place[0])
    spans = []
    for piece in passage.pieces:
        if max(start, 0) < min(end, len(piece.text)):
            spans.append(Span(piece.paragraph, max(start, 0), min(end, len(piece.text))))
        start, end = start - len(piece.text), end - len(piece.text)
    return Answer(text, 1.0, passage.document, tuple(spans))


def losses(case: Case, text: str, document: int | None) -> list[float]:
    """The ROUGE-L reached, then the four `LOSSES`. Together they make 1."""
    reached = rouge_l(squeeze(text), [*map(squeeze, case.reference.answers)])
    chosen = [found for found in case.in_passages if document in (None, found.document)]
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


def cause(reference: Reference, text: str, shares: list[float]) -> str:
    if reference.is_impossible:
        return "should have declined" if text else "none"
    if not reference.answers:
        return "no reference"
    if not text:
        return "no answer given"
    return "none" if 100 * shares[0] >= NO_CAUSE_FROM else LOSSES[shares[1:].index(max(shares[1:]))]
