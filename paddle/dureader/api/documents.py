"""`evaluate` and `train` on a user's own files and questions."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dureader.api import training
from dureader.api.options import Options
from dureader.api.prediction import loaded
from dureader.corpus.progress import progress_bar
from dureader.corpus.records import Record, to_json_line
from dureader.corpus.writing import json_line, refuse_overwriting, whole_file
from dureader.documents.collection import Collection
from dureader.documents.evaluation import Tally, examine, tally
from dureader.documents.indexed_files import IndexedFiles
from dureader.documents.questions import Labelled, read_questions
from dureader.documents.tuning import records_of
from dureader.errors import DuReaderError, UsageError
from dureader.model.sources import STARTER, config_of, locate
from dureader.reader import Reader

log = logging.getLogger(__name__)

_HELD_BACK = 0.2
_FEWEST_QUESTIONS = 10
_SHARE_OF_THE_RATE = 0.4  # a few questions must not undo what the reader has learnt


def is_wanted(options: Options) -> bool:
    if bool(options.documents) != bool(options.questions):
        raise UsageError("--documents and --questions go together")
    if options.documents and (options.trainset or options.devset or options.testset):
        raise UsageError("name either --documents and --questions, or files of records")
    return bool(options.documents)


@contextmanager
def opened(paths: list[str], options: Options, follow_links: bool = True) -> Iterator[Collection]:
    with loaded(options.with_defaults({"load_dir": STARTER})) as answerer:
        yield Collection(paths, Reader(answerer), follow_links=follow_links, show_progress=True)


def evaluate(options: Options) -> Tally:
    """Also writes each question's outcome."""
    questions = read_questions(options.questions)
    path = options.folder("result_dir") / f"{options.result_name or 'dev_result'}.json"
    refuse_overwriting(path, [options.questions])
    outcomes = []
    with (
        opened(options.documents, options) as collection,
        progress_bar("asking", len(questions)) as bar,
    ):
        for question in questions:
            outcomes.append(examine(collection, question, options.min_confidence))
            bar.update()
    with whole_file(path) as file:
        file.writelines(map(json_line, outcomes))
    log.info("wrote each question's outcome to %s", path)
    return tally(outcomes)


def train(options: Options) -> Path:
    """Tunes a reader. Held-back questions choose its pass and its threshold."""
    options = options.with_defaults({"load_dir": STARTER})
    groups = _records(read_questions(options.questions), options.documents)
    count = max(round(len(groups) * (options.settings.get("holdout") or _HELD_BACK)), 1)
    data = {"devset": groups[:count], "trainset": groups[count:]}
    paths = {split: _written(own, options.folder("cache_dir")) for split, own in data.items()}
    stored = config_of(locate(options.load_dir[0]), options.settings.get("network")).recipe.flat()
    rates = {n: stored[n] * _SHARE_OF_THE_RATE for n in ("learning_rate", "encoder_learning_rate")}
    options = options.with_defaults({**rates, "no_answer": True, "pass_num": 3, "scorer": "squad"})
    return training.train(options.changed(holdout=0.0, **paths))


def _records(questions: list[Labelled], documents: list[str]) -> list[list[Record]]:
    """Those of each question, in an order that is random and always the same."""
    files, groups = IndexedFiles(documents, follow_links=True, show_progress=True), []
    questions = sorted(questions, key=lambda own: zlib.crc32(own.question.encode()))
    for number, own in enumerate(questions):
        if records := files.use(partial(records_of, number=number, own=own)):
            groups.append(records)
        elif own.answers:
            log.warning("left out, since no section holds its answer: %s", own.question)
    if len(groups) < _FEWEST_QUESTIONS:
        raise DuReaderError(
            f"tuning needs at least {_FEWEST_QUESTIONS} usable questions, not {len(groups)}"
        )
    return groups


def _written(groups: list[list[Record]], folder: Path) -> Path:
    lines = b"".join(to_json_line(record) for records in groups for record in records)
    path = folder / f"questions-{zlib.crc32(lines):08x}.json"
    if not path.is_file() or path.read_bytes() != lines:
        with whole_file(path) as file:
            file.write(lines)
    return path
