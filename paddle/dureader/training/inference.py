"""Answers the questions of files, a bounded window at a time, shared among the processes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from dureader.corpus.files import Inputs
from dureader.corpus.holdout import Holdout
from dureader.corpus.parallel import chunked
from dureader.corpus.reading import map_records
from dureader.corpus.records import Mode, Place, Prediction, Record, Reference, as_reference
from dureader.devices.cluster import Cluster
from dureader.encoding.examples import Vectorizer
from dureader.model.answering import Answerer, Question, encode_question
from dureader.model.answers import Answer
from dureader.preprocess.para_extraction import run_stages
from dureader.scoring.results import Result, score

BATCHES_IN_A_WINDOW = 4


@dataclass
class Answered:
    reference: Reference
    answers: list[Answer]

    def prediction(self) -> Prediction:
        best = self.answers[0] if self.answers else None
        return Prediction(
            self.reference.question_id,
            self.reference.question_type or "DESCRIPTION",
            [best.text if best else ""],
            [best.yesno] if best and best.yesno else [],
        )


@dataclass(frozen=True)
class Questions:
    """The questions of some files; with a `holdout`, only those that it holds back."""

    inputs: Inputs
    mode: Mode  # dev refuses what was extracted in train mode; otherwise the two read alike
    holdout: Holdout | None = None

    def encode(
        self, vectorizers: Sequence[Vectorizer], cluster: Cluster, title: str
    ) -> Iterator[tuple[Reference, Question | None]]:
        """A question is None where it is another process's."""
        work = partial(_encode, self.mode, self.holdout, vectorizers, cluster)
        return filter(None, map_records(self.inputs, work, title))


def answer_all(
    answerer: Answerer, questions: Questions, cluster: Cluster, count: int = 1
) -> Iterator[Answered]:
    """Every process gets every answer, in input order."""
    size = answerer.recipe.training.batch_size * BATCHES_IN_A_WINDOW * cluster.size
    for window in chunked(questions.encode(answerer.vectorizers, cluster, "answering"), size):
        own = {n: question for n, (_, question) in enumerate(window) if question}
        answers = dict(zip(own, answerer.answer(list(own.values()), count), strict=True))
        for others in cluster.gather(answers):
            answers |= others
        yield from (Answered(reference, answers[n]) for n, (reference, _) in enumerate(window))


def score_answers(answered: Iterable[Answered], scorer: str) -> Result:
    pairs = [(item.prediction(), item.reference) for item in answered]
    return score([pair[0] for pair in pairs], [pair[1] for pair in pairs], scorer)


def _encode(
    mode: Mode,
    holdout: Holdout | None,
    vectorizers: Sequence[Vectorizer],
    cluster: Cluster,
    record: Record,
    place: Place,
) -> tuple[Reference, Question | None] | None:
    if holdout is not None and not holdout.holds(place):
        return None
    reference = as_reference(record, place)
    is_own = place.number % cluster.size == cluster.rank
    if is_own or record.is_extracted:  # each process must refuse the same records
        record.answers = record.segmented_answers = None  # so that nothing is labelled
        run_stages(record, mode, vectorizers[0].settings)
    return reference, encode_question(vectorizers, record) if is_own else None
