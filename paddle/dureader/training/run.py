"""A whole training run: new, from another model's weights, or resumed."""

import logging
import os
import threading
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import paddle

from dureader.data.fingerprint import fingerprint
from dureader.data.holdout import Holdout
from dureader.data.inputs import Inputs
from dureader.data.reading import map_records
from dureader.data.records import Place, Record
from dureader.devices.signals import on_signals
from dureader.errors import DuReaderError, UsageError
from dureader.models import int8
from dureader.models.config import read_arrays
from dureader.models.recipes import TextSettings
from dureader.models.stages import check_record
from dureader.readers.questions import Questions
from dureader.training.example_cache import encoded_set
from dureader.training.frozen import fill_cache
from dureader.training.job import Job
from dureader.training.loop import Trainer
from dureader.training.run_folder import OPTIMIZER_FILE, RunFolder, RunState, read_state
from dureader.training.start import first_model

log = logging.getLogger(__name__)


def train(job: Job) -> Path:
    """Returns the folder of the best model."""
    job.recipe.check()
    folder, passes = RunFolder(job.save_dir), job.recipe.training.pass_num
    with (
        folder.claimed(job.resume, job.overwrite, passes)
        if job.cluster.is_writer
        else nullcontext(),
        paddle.set_grad_enabled(True),  # under the caller's `no_grad`, nothing would be learnt
    ):
        _train(job, folder.newest_checkpoint() if job.resume else None)
    job.cluster.gather(None)  # the writer has finished before any reads the folder again
    return folder.best


def _train(job: Job, checkpoint: Path | None) -> None:
    recipe = job.recipe
    state = _state(job, checkpoint)
    validation_sets = _validation_sets(job)
    model = first_model(job, checkpoint)
    examples = encoded_set(
        job.trainset,
        model.vectorizer,
        job.left_out,
        job.cache_dir,
        recipe.supervision,
        recipe.training.negatives,
    )
    if recipe.network.no_answer and not examples.impossible:
        if job.load_dir and not job.must_decline:  # the head would learn to accept everything
            log.info("no question is impossible, so the new model will not decline")
            return _train(replace(job, recipe=recipe.override(no_answer=False)), checkpoint)
        raise UsageError(
            f"--no_answer learns from impossible questions, and {job.trainset} has none; "
            "make some with --negatives 0.5"
        )
    if recipe.network.no_answer and not validation_sets:
        log.warning("without --devset or --holdout, the model gets no threshold to decline at")
    if job.in_int8 and not recipe.network.freeze_encoder:
        log.warning(
            "--precision int8 is for an encoder that does not learn, so this trains in float32"
        )
    if recipe.network.freeze_encoder:
        if job.in_int8 and int8.is_of_use():
            model.run_in_int8()
        fill_cache(model, job.cache_dir, examples, validation_sets.values(), job.cluster)

    moments = read_arrays(checkpoint / OPTIMIZER_FILE) if checkpoint else None
    job.cluster.gather(None)  # all have read the folder before the writer changes it
    stop = threading.Event()  # the loop writes a checkpoint before it stops
    with on_signals(lambda *_: stop.set()):
        trainer = Trainer(job, model, examples, validation_sets, state, stop)
        if moments is not None:
            trainer.updater.restore(moments, checkpoint)
            del moments
        trainer.run()


def _state(job: Job, checkpoint: Path | None) -> RunState:
    key = fingerprint(job.trainset)
    if checkpoint is None:
        if job.resume:
            log.info("%s holds no checkpoint, so the run starts at its beginning", job.save_dir)
        return RunState(_absolute(job.trainset), _absolute(job.devset), key, options=job.remembered)
    state = read_state(checkpoint)
    if state.data_key != key:
        raise DuReaderError(
            f"{checkpoint} was trained on other data ({', '.join(state.trainset)}), or on these "
            "files in another order or with another --encoding or --skip_bad; to go on from its "
            "weights with this data, use --load_dir and another --save_dir"
        )
    if state.options.get("scorer", job.scorer) != job.scorer:
        log.warning("the scorer has changed, so the next pass replaces the best so far")
        state.best_score = None
    state.options = job.remembered
    log.info("resuming from %s", checkpoint)
    return state


def _absolute(inputs: Inputs | None) -> list[str]:
    return [os.path.abspath(path) for path in inputs.paths] if inputs else []


def _validation_sets(job: Job) -> dict[str, Questions]:
    """Reads them once now: a fault in the dev set should not wait for the end of a pass."""
    validation_sets = {}
    negatives = job.recipe.training.negatives  # only for the set that calibrates
    if job.holdout:
        validation_sets["holdout"] = Questions(job.trainset, "dev", job.holdout, negatives)
    if job.devset:
        validation_sets["dev"] = Questions(job.devset, "dev", None, 0 if job.holdout else negatives)
    for name, questions in validation_sets.items():
        check = partial(_has_answers, job.recipe.text, questions.holdout)
        if not sum(map_records(questions.inputs, check, f"checking {name}")):
            raise DuReaderError(f"{questions.inputs}: no {name} question has reference answers")
    if job.recipe.training.patience and not validation_sets:
        log.warning("without --devset or --holdout there is no score, so no early stopping")
    return validation_sets


def _has_answers(text: TextSettings, holdout: Holdout | None, record: Record, place: Place) -> bool:
    if holdout is not None and not holdout.holds(place):
        return False
    check_record(record, "dev", text)
    return bool(record.answers or record.is_impossible)
