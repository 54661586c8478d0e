"""`evaluate` and `predict`."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from dureader.api.options import Options
from dureader.data.inputs import Inputs
from dureader.data.records import Prediction, Reference
from dureader.devices.cluster import Cluster
from dureader.devices.selection import on_device
from dureader.errors import DuReaderError, UsageError
from dureader.files.writing import json_line, refuse_overwriting, whole_file
from dureader.models.overrides import answering_config
from dureader.models.recipes import GIVEN
from dureader.models.sources import has_graphs, is_chat, locate, runs_in_int8
from dureader.readers.answers import as_prediction
from dureader.readers.failures import Failures
from dureader.readers.protocol import Answerer, answer_all
from dureader.readers.questions import Questions
from dureader.scoring.result_files import result_lines
from dureader.scoring.results import Scores, score

log = logging.getLogger(__name__)


class Written(NamedTuple):
    path: Path
    questions: int


def evaluate(options: Options) -> Scores:
    options = options.for_its_data()
    path = options.folder("result_dir") / f"{options.result_name or 'dev_result'}.json"
    inputs = options.data("devset")
    with _answered(options, Questions(inputs, "dev"), path) as (references, predictions, failed):
        try:
            result = score(predictions, references, options.scorer)
        except DuReaderError as error:
            raise DuReaderError(f"{inputs}: {error}") from None
    log.info("wrote %d answers to %s", len(predictions), path)
    return replace(result.summary(), failed=failed or None)


def predict(options: Options) -> Written:
    options = options.for_its_data()
    path = options.folder("result_dir") / f"{options.result_name or 'test_result'}.json"
    inputs = options.data("testset")
    with _answered(options, Questions(inputs, "test"), path) as (_, predictions, _):
        if not predictions:
            raise DuReaderError(f"{inputs}: there are no questions")
    return Written(path, len(predictions))


@contextmanager
def loaded(options: Options, keeps_replies: bool = True) -> Iterator[Answerer]:
    """The reader of `load_dir`. `keeps_replies` is for a chat model's, in `cache_dir`."""
    if len(options.load_dir) != 1 or not is_chat(options.load_dir[0]):
        with loaded_networks(options, may_be_graphs=True) as networks:
            yield networks
        return
    from dureader.readers.chat.answerer import ChatAnswerer

    cache_dir = options.folder("cache_dir") if keeps_replies else None
    answerer = ChatAnswerer(options.load_dir[0], options.settings, cache_dir, options.requests)
    try:
        yield answerer
    finally:
        log.info("%s", answerer.chat.summary())


@contextmanager
def loaded_networks(options: Options, may_be_graphs: bool = False) -> Iterator[Any]:
    """The models of `load_dir`, on their device for as long as this block runs."""
    if not options.load_dir:
        raise UsageError("name a model with --load_dir, such as data/models/best")
    folders = sorted(map(locate, options.load_dir))  # a sum of floats depends on their order
    prior = options.prior()
    configs = [answering_config(folder, options.settings, prior) for folder in folders]
    if configs[0].recipe.sees_rank and (prior == GIVEN or len(set(prior or [])) > 1):
        log.warning("%s sees the documents' ranks, so --rank_prior counts them twice", folders[0])
    wants_paddle = not configs[0].graphs and (options.use_gpu or options.buckets)
    if may_be_graphs and not (folders[1:] or wants_paddle) and has_graphs(folders[0], configs[0]):
        from dureader.api.graphs import loaded_graphs

        with loaded_graphs(folders[0], configs[0], options) as graphs:
            yield graphs
        return
    with on_device(options.use_gpu):
        from dureader.models.model import Model
        from dureader.readers.network import NetworkAnswerer

        models = [
            Model.load(folder, config, in_int8=runs_in_int8(folder, options.precision))
            for folder, config in zip(folders, configs, strict=True)
        ]
        yield NetworkAnswerer(models, prior, options.buckets)


@contextmanager
def _answered(
    options: Options, questions: Questions, path: Path
) -> Iterator[tuple[list[Reference], list[Prediction], int]]:
    """Also how many questions failed. The files appear when this block ends without an error."""
    cluster, n_best_path = Cluster.from_environment(), path.with_suffix(".n_best.json")
    named = Inputs([*options.trainset, *options.devset, *options.testset]).files()
    for output in (path, n_best_path):
        refuse_overwriting(output, named)
    references, predictions, failures = [], [], Failures()
    with loaded(options) as answerer, ExitStack() as files:
        results = files.enter_context(whole_file(path)) if cluster.is_writer else None
        n_best = (
            files.enter_context(whole_file(n_best_path)) if results and options.n_best else None
        )
        threshold = answerer.threshold(options.min_confidence)
        asked = questions.read(answerer.vectorizers, cluster)
        answered = answer_all(answerer, asked, options.n_best or 1, cluster)
        readings = ((reference, reading.failure or reading) for reference, reading in answered)
        for reference, reading in failures.without(readings, lambda own: own.question_id):
            references.append(reference)
            predictions.append(as_prediction(reference, reading.answers, threshold))
            if n_best:
                line = {"question_id": reference.question_id, "answers": reading.answers}
                n_best.write(json_line(line))
        if results:
            results.writelines(result_lines(predictions, options.result_format))
        yield references, predictions, len(failures.errors)
    if cluster.is_writer and not options.n_best:
        _remove_earlier_n_best(n_best_path)


def _remove_earlier_n_best(path: Path) -> None:
    """It would pass for that of the new answers."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        first = file.readline(1 << 20)
    if re.match(rb'\{"question_id":.*,"answers":\[(\]|\{"text":.*"spans":)', first):
        path.unlink()
        log.info("removed %s, which was of earlier answers", path)
    else:
        log.warning("%s is not of these answers", path)
