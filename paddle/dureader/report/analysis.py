"""What could be reached on a question, and why the rest of its ROUGE-L was lost."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from dureader.baseline.labels import label, needs_labels
from dureader.baseline.passages import Passage
from dureader.baseline.segmentation import segment_record
from dureader.data.records import Place, Record, Reference, as_reference
from dureader.extensions.ceiling import Reachable, best_of_each, ceiling, reachable, whole_documents
from dureader.extensions.cleaning import narrow, tidy
from dureader.models.recipes import Recipe, TextSettings
from dureader.models.stages import passages_of, run_stages
from dureader.scoring.metrics import rouge_l, squeeze

LOSSES = (
    "not in the documents",
    "cut by extraction",
    "wrong document",
    "wrong span",
    "punctuation",
    "not in the passages",
    "declined",
    "answer from elsewhere",
    "no prediction",
    "cause not measured",
)
NO_CAUSE_FROM = 90  # ROUGE-L; above it, what is lost is a few characters

_PUNCTUATION = re.compile(r"(?!(?<=\d)[.:/]\d|[-−]\d)[^\w%％+<>=]")  # but not a number's own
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
    came_extracted: bool
    is_of_a_model: bool  # else what the system read is not known


def examine(record: Record, place: Place, recipe: Recipe | None) -> Case:
    """Extracts the record on the way. Without a recipe, all of it counts as read."""
    segment_record(record)
    if needs_labels(record):
        label(record, narrow)
    came_extracted = record.is_extracted
    whole = [] if came_extracted else whole_documents(record)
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
        came_extracted,
        recipe is not None,
    )


def losses(case: Case, text: str | None, document: int | None) -> list[float | None]:
    """The ROUGE-L reached, then the `LOSSES`. Together they make 1. None is not measured.

    `text` is None without a prediction, and `document` where no document has the text.
    """
    references = [*map(squeeze, case.reference.answers)]
    as_given = rouge_l(squeeze(text or ""), references)
    # The best spans are scored tidied, so the prediction is too.
    reached = max(as_given, rouge_l(squeeze(tidy(text or "")), references))
    in_documents = max(ceiling(case.in_documents), reached)

    def within_reach(found: Iterable[Reachable]) -> float:
        return min(max(ceiling(found), reached), in_documents)

    in_passages = within_reach(case.in_passages)
    lost = {
        "not in the documents": 1 - in_documents,
        "cut by extraction": in_documents - in_passages,
    }
    unmeasured = [] if case.is_of_a_model else ["cut by extraction"]
    if case.came_extracted:
        lost, unmeasured = {"not in the passages": 1 - in_passages}, list(lost)
    if text and _words(text) in filter(None, map(_words, case.reference.answers)):
        lost = {"punctuation": 1 - reached}
    elif text and document is not None:
        in_chosen = within_reach(found for found in case.in_passages if found.document == document)
        lost |= {"wrong document": in_passages - in_chosen, "wrong span": in_chosen - reached}
    elif text and case.came_extracted:  # the whole documents may well hold it
        lost["cause not measured"] = in_passages - reached
        unmeasured.append("answer from elsewhere")
    else:
        lost[_without_a_place(text)] = in_passages - reached
    lost["punctuation"] = lost.get("punctuation", 0.0) + reached - as_given
    return [as_given, *(None if name in unmeasured else lost.get(name, 0.0) for name in LOSSES)]


def cause(reference: Reference, text: str | None, shares: Sequence[float | None]) -> str:
    """The largest loss."""
    if reference.is_impossible:
        return "should have declined" if text else "none"
    if not reference.answers:
        return "no reference"
    reached, *lost = (share or 0.0 for share in shares)
    return "none" if 100 * reached >= NO_CAUSE_FROM else LOSSES[lost.index(max(lost))]


def _words(text: str) -> str:
    return _PUNCTUATION.sub("", text)


def _without_a_place(text: str | None) -> str:
    return "no prediction" if text is None else "answer from elsewhere" if text else "declined"
