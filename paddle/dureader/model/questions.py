"""From a record to what a model is asked. It needs no network, so workers can do it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from dureader.corpus.files import Inputs
from dureader.corpus.holdout import Holdout, gets_negative
from dureader.corpus.reading import map_records
from dureader.corpus.records import Mode, Place, Record, Reference, as_reference
from dureader.devices.cluster import Cluster
from dureader.encoding.examples import Example, Vectorizer
from dureader.encoding.passages import Passage
from dureader.preprocess.negatives import without_answer
from dureader.preprocess.questions import asking_part
from dureader.preprocess.stages import check_record, run_stages


@dataclass
class Question:
    examples: list[Example]  # one to a model
    passages: list[Passage]
    ranked: bool
    is_yes_no: bool
    text: str = ""


def make_question(
    vectorizers: Sequence[Vectorizer], record: Record, mode: Mode = "test", ranked: bool = True
) -> Question:
    """Extracts the record on the way. The mode `dev` refuses one extracted in train mode."""
    record.answers = record.segmented_answers = None  # so that nothing is labelled
    if record.has_context:
        keep_asking_part(record, vectorizers[0])
    run_stages(record, mode, vectorizers[0].settings)
    encoded = [vectorizer.encode(record, ranked) for vectorizer in vectorizers]
    examples = [item.example for item in encoded]
    return Question(
        examples, encoded[0].passages, ranked, record.question_type == "YES_NO", record.question
    )


def keep_asking_part(record: Record, vectorizer: Vectorizer) -> None:
    part = asking_part(record.question, vectorizer.settings.max_q_len, vectorizer.count_tokens)
    if part != record.question:
        record.question, record.segmented_question = part, None


@dataclass(frozen=True)
class Questions:
    """The questions of some files; with a `holdout`, only those that it holds back."""

    inputs: Inputs
    mode: Mode
    holdout: Holdout | None = None
    negatives: float = 0.0

    def read(
        self, vectorizers: Sequence[Vectorizer], cluster: Cluster, title: str | None = "answering"
    ) -> Iterator[tuple[Reference, Question | None]]:
        """A question is None where it is another process's."""
        work = partial(self._of_record, vectorizers, cluster)
        return chain.from_iterable(map_records(self.inputs, work, title))

    def _of_record(
        self, vectorizers: Sequence[Vectorizer], cluster: Cluster, record: Record, place: Place
    ) -> list[tuple[Reference, Question | None]]:
        if self.holdout is not None and not self.holdout.holds(place):
            return []
        records = [record]
        if gets_negative(place, self.negatives) and (negative := without_answer(record)):
            negative.question_id = f"{place.identify(record.question_id)} without its answer"
            records.append(negative)
        references = [as_reference(record, place) for record in records]
        if place.number % cluster.size == cluster.rank:
            questions = [make_question(vectorizers, record, self.mode) for record in records]
            return list(zip(references, questions, strict=True))
        check_record(record, self.mode, vectorizers[0].settings)  # all must refuse the same ones
        return [(reference, None) for reference in references]
