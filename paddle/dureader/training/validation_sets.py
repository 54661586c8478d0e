"""The questions that score each pass. They are encoded once, and kept in a file without a name."""

import logging
import pickle
import tempfile
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from dureader.data.holdout import Holdout
from dureader.data.reading import map_records
from dureader.data.records import Place, Record, Reference
from dureader.errors import DuReaderError
from dureader.models.recipes import TextSettings
from dureader.models.stages import check_record
from dureader.models.vectorizer import Vectorizer
from dureader.readers.questions import Question, Questions, make_question
from dureader.training.disk import estimated_bytes
from dureader.training.job import Job

log = logging.getLogger(__name__)


class EncodedQuestions:
    """Each process holds its own share. Only one loop may go through them at a time."""

    def __init__(self, questions: Questions, vectorizer: Vectorizer, job: Job) -> None:
        self.file, self.count = tempfile.TemporaryFile(dir=job.cache_dir), 0  # noqa: SIM115
        for pair in questions.read([vectorizer], job.cluster, "encoding"):
            pickle.dump(pair, self.file)
            self.count += 1

    def __iter__(self) -> Iterator[tuple[Reference, Question | None]]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))

    def close(self) -> None:
        self.file.close()


def validation_sets_of(job: Job) -> dict[str, Questions]:
    """Reads them once now: a fault in the dev set should not wait for the long steps."""
    validation_sets = {}
    negatives = job.recipe.training.negatives  # only for the set that calibrates
    spans = replace(job.recipe.supervision, texts=False, rewards=False)
    if job.holdout:
        validation_sets["holdout"] = Questions(job.trainset, "dev", job.holdout, negatives, spans)
    if job.devset:
        negatives = 0 if job.holdout else negatives
        validation_sets["dev"] = Questions(job.devset, "dev", None, negatives, spans)
    for name, questions in validation_sets.items():
        check = partial(_has_answers, job.recipe.text, questions.holdout)
        if not sum(map_records(questions.inputs, check, f"checking {name}")):
            raise DuReaderError(f"{questions.inputs}: no {name} question has reference answers")
    if job.recipe.training.patience and not validation_sets:
        log.warning("without --devset or --holdout there is no score, so no early stopping")
    return validation_sets


def bytes_of(questions: Questions, vectorizer: Vectorizer) -> int:
    """About what they take when they are encoded."""
    size = estimated_bytes(
        questions.inputs, lambda record, _: len(pickle.dumps(make_question([vectorizer], record)))
    )
    held = questions.holdout
    return round(size * (1 + questions.negatives) * (held.high - held.low if held else 1))


def _has_answers(text: TextSettings, holdout: Holdout | None, record: Record, place: Place) -> bool:
    if holdout is not None and not holdout.holds(place):
        return False
    check_record(record, "dev", text)
    return bool(record.answers or record.is_impossible)
