"""What could be reached on a question, and why the rest of its ROUGE-L was lost."""

from collections.abc import Iterable

from msgspec import Struct

from dureader.baseline.labels import label, needs_labels
from dureader.baseline.passages import Passage
from dureader.baseline.segmentation import segment_record
from dureader.data.records import Place, Record, Reference, as_reference
from dureader.extensions.ceiling import Reachable, best_of_each, ceiling, reachable, whole_documents
from dureader.extensions.cleaning import narrow
from dureader.models.recipes import Recipe, TextSettings
from dureader.models.stages import passages_of, run_stages
from dureader.scoring.metrics import rouge_l, squeeze

LOSSES = (
    "not in the documents",
    "cut by extraction",
    "wrong document",
    "wrong span",
    "declined",
    "answer from elsewhere",
    "no prediction",
)
NO_CAUSE_FROM = 90  # ROUGE-L; above it, what is lost is a few characters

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
    segment_record(record)
    if needs_labels(record):
        label(record, narrow)
    whole = [] if record.is_extracted else whole_documents(record)
    # What the documents hold is the same for every system, so none of its settings count here.
    passages = whole or passages_of(record, _UNLIMITED)
    in_passages = in_documents = reachable(record, passages, tidied=True)
    if recipe:
        run_stages(record, "dev", recipe.text)
        passages = passages_of(record, recipe.text)
        in_passages = reachable(record, passages, tidied=True)  # untidiness is no cut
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
        {key: texts[key] for key in wanted - read if key in texts},
        [len(passage.pieces) - 1 for passage in whole],
        record.answer_document,
    )


def losses(case: Case, text: str | None, document: int | None) -> list[float]:
    """The ROUGE-L reached, then the `LOSSES`. Together they make 1.

    `text` is None without a prediction, and `document` where no document has the text.
    """
    reached = rouge_l(squeeze(text or ""), [*map(squeeze, case.reference.answers)])
    in_documents = max(ceiling(case.in_documents), reached)

    def within_reach(found: Iterable[Reachable]) -> float:
        return min(max(ceiling(found), reached), in_documents)

    in_passages = within_reach(case.in_passages)
    lost = {
        "not in the documents": 1 - in_documents,
        "cut by extraction": in_documents - in_passages,
    }
    if text and document is not None:
        in_chosen = within_reach(found for found in case.in_passages if found.document == document)
        lost |= {"wrong document": in_passages - in_chosen, "wrong span": in_chosen - reached}
    else:
        lost[_without_a_place(text)] = in_passages - reached
    return [reached, *(lost.get(name, 0.0) for name in LOSSES)]


def cause(reference: Reference, text: str | None, shares: list[float]) -> str:
    if reference.is_impossible:
        return "should have declined" if text else "none"
    if not reference.answers:
        return "no reference"
    if not text:
        return _without_a_place(text)
    return "none" if 100 * shares[0] >= NO_CAUSE_FROM else LOSSES[shares[1:].index(max(shares[1:]))]


def _without_a_place(text: str | None) -> str:
    return "no prediction" if text is None else "answer from elsewhere" if text else "declined"
