"""From a record to what a model is asked. It needs no network, so workers can do it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from dureader import extensions
from dureader.baseline.examples import NoTarget
from dureader.baseline.passages import Passage
from dureader.data.holdout import Holdout, gets_negative
from dureader.data.inputs import Inputs
from dureader.data.reading import map_records, parse_record
from dureader.data.records import Mode, Place, Record, Reference, as_reference
from dureader.devices.cluster import Cluster
from dureader.errors import DuReaderError
from dureader.extensions.examples import ExtendedExample, Supervision
from dureader.models.stages import check_record, run_stages
from dureader.models.vectorizer import Vectorizer


@dataclass
class Question:
    examples: list[ExtendedExample]  # one to a model
    passages: list[Passage]
    ranked: bool
    is_yes_no: bool
    text: str = ""
    priors: list[float] | None = None  # of each document, where they are given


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
    priors = (
        extensions.given.document_priors(record) if ranked and vectorizers[0].given_prior else None
    )
    is_yes_no = record.question_type == "YES_NO"
    return Question(examples, encoded[0].passages, ranked, is_yes_no, record.question, priors)


def questions_of(
    vectorizers: Sequence[Vectorizer], records: Iterable[Mapping[str, Any]], ranked: bool
) -> Iterator[tuple[list[int], Question]]:
    """Of a program's records. Each comes with the number of each document that is read."""
    from dureader.extensions.language.matching import documents_by_match

    for number, fields in enumerate(records):
        try:
            record = parse_record(fields)
            keep_asking_part(record, vectorizers[0])
            order = list(range(len(record.documents))) if ranked else documents_by_match(record)
            read = order[: vectorizers[0].settings.max_p_num]
            record.documents = [record.documents[n] for n in read]
            yield read, make_question(vectorizers, record, ranked=ranked)
        except DuReaderError as error:
            raise DuReaderError(f"record {number}: {error}") from None


def keep_asking_part(record: Record, vectorizer: Vectorizer) -> None:
    from dureader.extensions.language.asking_part import asking_part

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
    supervision: Supervision | None = None  # with it, examples have their targets, for a loss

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
        if gets_negative(place, self.negatives) and (
            negative := extensions.negatives.without_answer(record)
        ):
            negative.question_id = f"{place.identify(record.question_id)} without its answer"
            records.append(negative)
        references = [as_reference(record, place) for record in records]
        if place.number % cluster.size == cluster.rank:
            questions = [self._question(vectorizers, record) for record in records]
            return list(zip(references, questions, strict=True))
        check_record(record, self.mode, vectorizers[0].settings)  # all must refuse the same ones
        if vectorizers[0].given_prior:
            extensions.given.document_priors(record)
        return [(reference, None) for reference in references]

    def _question(self, vectorizers: Sequence[Vectorizer], record: Record) -> Question:
        labelled = None
        if self.supervision and record.answers:
            if record.has_context:
                keep_asking_part(record, vectorizers[0])
            run_stages(record, self.mode, vectorizers[0].settings)
            with suppress(NoTarget):
                labelled = vectorizers[0].encode_with_labels(record, self.supervision)
        question = make_question(vectorizers, record, self.mode)
        question.examples[0] = labelled or question.examples[0]
        return question
