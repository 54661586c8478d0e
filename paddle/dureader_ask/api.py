"""`evaluate` and `train` on a user's own files and questions."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dureader.api import training
from dureader.api.options import parse_as
from dureader.api.prediction import loaded
from dureader.api.session import session
from dureader.data.records import Record, to_json_line
from dureader.devices.cluster import Cluster
from dureader.errors import DuReaderError, QuestionFailed
from dureader.files.parallel import in_threads
from dureader.files.progress import progress
from dureader.files.writing import json_line, refuse_overwriting, whole_file, write_json
from dureader.models.calibration import SectionCalibration
from dureader.models.config import CONFIG_FILE, read_config
from dureader.models.sources import STARTER, config_of, locate
from dureader.readers.failures import Failures
from dureader.readers.reader import Reader
from dureader_ask.answering.choice import Choice
from dureader_ask.answering.confidence import general_calibration
from dureader_ask.answering.reading import SectionReader
from dureader_ask.collection import Collection, searcher_of
from dureader_ask.evaluation import fitting
from dureader_ask.evaluation.labelled import Labelled, read_questions
from dureader_ask.evaluation.tally import Tally, examine, tally
from dureader_ask.evaluation.tuning import records_of
from dureader_ask.options import AskOptions
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import Searcher

log = logging.getLogger("dureader.ask")

_HELD_BACK = 0.2
_FEWEST_QUESTIONS = 10
_SHARE_OF_THE_RATE = 0.4  # a few questions must not undo what the reader has learnt


def _on_documents(mode: str, keywords: dict[str, Any]) -> Path | Tally:
    """What `dureader.train` and `dureader.evaluate` do with `documents`."""
    with session(parse_as(AskOptions, keywords)) as options:
        options.check_for(mode)
        return train(options) if mode == "train" else evaluate(options)


@contextmanager
def named_reader(options: AskOptions, keeps_replies: bool = False) -> Iterator[Reader]:
    with loaded(options.with_defaults({"load_dir": STARTER}), keeps_replies) as answerer:
        yield Reader(answerer)


def collection_of(
    paths: list[str], options: AskOptions, reader: Reader | None = None, is_served: bool = False
) -> Collection:
    """Others must not reach beyond a served folder, nor learn where it is."""
    return Collection(
        paths,
        reader,
        follow_links=not is_served,
        show_progress=True,
        synonyms=options.synonyms,
        embeddings=options.embeddings,
        short_names=is_served,
    )


def evaluate(options: AskOptions) -> Tally:
    """Also writes each question's outcome."""
    questions = read_questions(options.questions)
    path = options.folder("result_dir") / f"{options.result_name or 'dev_result'}.json"
    refuse_overwriting(path, [options.questions])
    failures = Failures()
    outcomes = [
        examine(*pair, options.min_confidence) for pair in asked(questions, options, failures)
    ]
    with whole_file(path) as file:
        file.writelines(map(json_line, outcomes))
    log.info("wrote each question's outcome to %s", path)
    return replace(tally(outcomes), failed=len(failures.errors))


def asked(
    questions: list[Labelled], options: AskOptions, failures: Failures
) -> Iterator[tuple[Labelled, Choice]]:
    """Each question on the `documents`, as `ask` would read it."""
    searcher = _searcher(options)
    with named_reader(options, keeps_replies=True) as reader:
        sections = SectionReader(reader.answerer)

        def read(question: Labelled) -> tuple[Labelled, Choice | QuestionFailed]:
            try:
                return question, sections.read(question.question, searcher.search)
            except QuestionFailed as error:
                return question, error

        done = progress(
            in_threads(read, questions, reader.answerer.threads), "asking", len(questions)
        )
        yield from failures.without(done, lambda question: question.question)


def train(options: AskOptions) -> Path:
    """Tunes a reader. Held-back questions choose its pass and, if enough, its confidence."""
    options = options.with_defaults({"load_dir": STARTER})
    start = config_of(locate(options.load_dir[0]), options.settings.get("network"))
    groups = _records(options, start.recipe.network.yesno_head)
    count = max(round(len(groups) * (options.settings.get("holdout") or _HELD_BACK)), 1)
    data = {"devset": groups[:count], "trainset": groups[count:]}
    paths = {split: _written(part, options.folder("cache_dir")) for split, part in data.items()}
    stored = start.recipe.flat()
    rates = {n: stored[n] * _SHARE_OF_THE_RATE for n in ("learning_rate", "encoder_learning_rate")}
    tuning = options.with_defaults({**rates, "no_answer": True, "pass_num": 3, "scorer": "squad"})
    best = training.train(tuning.changed(holdout=0.0, **paths))
    if Cluster.from_environment().is_writer:
        fitted = None
        if count >= fitting.FEWEST_QUESTIONS:
            held_back = [question for question, _ in groups[:count]]
            pairs = asked(held_back, options.changed(load_dir=best), Failures())
            trials = [fitting.Trial(question, choice) for question, choice in pairs]
            fitted = fitting.fit_confidence([trials], start=general_calibration())
        log.info("the confidence of `ask` is %s", "fitted anew" if fitted else "the general one")
        store_confidence(best, fitted)
    return best


def store_confidence(folder: Path, calibration: SectionCalibration | None) -> None:
    config = read_config(folder)
    config.section_calibration = calibration
    write_json(folder / CONFIG_FILE, config)


def _searcher(options: AskOptions) -> Searcher:
    files = IndexedFiles(options.documents, show_progress=True, questions_file=options.questions)
    return searcher_of(files, options.synonyms or None, options.embeddings)


def _records(options: AskOptions, with_type: bool) -> list[tuple[Labelled, list[Record]]]:
    """Those of each question, in an order that is random and always the same."""
    questions, searcher, groups = read_questions(options.questions), _searcher(options), []
    questions.sort(key=lambda labelled: zlib.crc32(labelled.question.encode()))
    for number, labelled in enumerate(questions):
        if records := records_of(searcher, number, labelled, with_type):
            groups.append((labelled, records))
        elif labelled.answers:
            log.warning("left out, since no section holds its answer: %s", labelled.question)
    if len(groups) < _FEWEST_QUESTIONS:
        raise DuReaderError(
            f"tuning needs at least {_FEWEST_QUESTIONS} usable questions, not {len(groups)}"
        )
    return groups


def _written(groups: list[tuple[Labelled, list[Record]]], folder: Path) -> Path:
    lines = b"".join(to_json_line(record) for _, records in groups for record in records)
    path = folder / f"questions-{zlib.crc32(lines):08x}.json"
    if not path.is_file() or path.read_bytes() != lines:
        with whole_file(path) as file:
            file.write(lines)
    return path
