"""A whole training run: new, from another model's weights, or resumed."""

import logging
import threading
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path

import paddle

from dureader.devices.signals import on_signals
from dureader.errors import UsageError
from dureader.models.config import read_arrays
from dureader.training.disk import require_disk
from dureader.training.example_cache import encoded_set
from dureader.training.job import Job
from dureader.training.loop import Trainer
from dureader.training.resuming import is_finished, state_of
from dureader.training.run_folder import OPTIMIZER_FILE, RunFolder
from dureader.training.start import first_model
from dureader.training.validation_sets import EncodedQuestions, bytes_of, validation_sets_of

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
    state = state_of(job, checkpoint)
    if is_finished(job, state):
        log.info("the run has finished; its best model is of pass %d", state.best_pass)
        return
    validation_sets = validation_sets_of(job)
    model = first_model(job, checkpoint)
    of_validation = sum(
        bytes_of(questions, model.vectorizer) for questions in validation_sets.values()
    )
    examples = encoded_set(
        job.trainset,
        model.vectorizer,
        job.left_out,
        job.cache_dir,
        recipe.supervision,
        recipe.training.negatives,
        lambda size: require_disk(job, model, state.passes, size + of_validation),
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
    with ExitStack() as files:
        encoded = {
            name: files.enter_context(closing(EncodedQuestions(questions, model.vectorizer, job)))
            for name, questions in validation_sets.items()
        }
        if recipe.network.freeze_encoder:
            from dureader.training.frozen import fill_cache

            own = (question for pairs in encoded.values() for _, question in pairs)
            fill_cache(model, job.cache_dir, examples, own, job.cluster, job.in_int8)
        moments = read_arrays(checkpoint / OPTIMIZER_FILE) if checkpoint else None
        job.cluster.gather(None)  # all have read the folder before the writer changes it
        stop = threading.Event()  # the loop writes a checkpoint before it stops
        files.enter_context(on_signals(lambda *_: stop.set()))
        trainer = Trainer(job, model, examples, encoded, state, stop)
        if moments is not None:
            trainer.updater.restore(moments, checkpoint)
            del moments
        trainer.run()
