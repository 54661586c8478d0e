"""A whole training run: new, from another model's weights, or resumed."""

import logging
import os
import threading
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from dureader.corpus.files import Inputs
from dureader.corpus.fingerprint import fingerprint
from dureader.corpus.holdout import Holdout
from dureader.corpus.reading import map_records
from dureader.corpus.records import Place, Record
from dureader.devices.signals import on_signals
from dureader.encoding.cache import encoded_set
from dureader.errors import DuReaderError
from dureader.model.config import read_arrays, read_config
from dureader.model.folder import Model
from dureader.preprocess.para_extraction import run_stages
from dureader.preprocess.settings import TextSettings
from dureader.training.frozen import fill_cache
from dureader.training.inference import Questions
from dureader.training.job import Job
from dureader.training.loop import Trainer
from dureader.training.run_folder import OPTIMIZER_FILE, RunFolder, RunState, read_state
from dureader.training.start import new_model

log = logging.getLogger(__name__)


def train(job: Job) -> Path:
    """Returns the folder of the best model."""
    recipe, cluster, folder = job.recipe, job.cluster, RunFolder(job.save_dir)
    recipe.check()
    folder.refuse_if_used(job.resume, job.overwrite)
    checkpoint = folder.newest_checkpoint() if job.resume else None
    state = _state(job, checkpoint)
    validation_sets = _validation_sets(job)

    if source := checkpoint or job.load_dir:
        stored = read_config(source)
        model = Model.load(source, replace(stored, recipe=recipe, apply_prior=not recipe.sees_rank))
    else:
        model = new_model(job)
    examples = encoded_set(
        job.trainset, model.vectorizer, job.left_out, job.cache_dir, recipe.supervision
    )
    if recipe.network.freeze_encoder:
        fill_cache(model, job.cache_dir, examples, validation_sets.values(), cluster)

    moments = read_arrays(checkpoint / OPTIMIZER_FILE) if checkpoint else None
    cluster.gather(None)  # all have read the folder before the writer changes it
    claim = folder.claimed(fresh=checkpoint is None) if cluster.is_writer else nullcontext()
    stop = threading.Event()  # the loop writes a checkpoint before it stops
    with claim, on_signals(lambda *_: stop.set()):
        trainer = Trainer(job, model, examples, validation_sets, state, stop)
        if moments is not None:
            trainer.updater.restore(moments, checkpoint)
            del moments
        trainer.run()
    cluster.gather(None)  # and the writer has finished before any reads it again
    return folder.best


def _state(job: Job, checkpoint: Path | None) -> RunState:
    key = fingerprint(job.trainset)
    if checkpoint is None:
        if job.resume:
            log.info("%s holds no checkpoint, so the run starts at its beginning", job.save_dir)
        return RunState(_absolute(job.trainset), _absolute(job.devset), key)
    state = read_state(checkpoint)
    if state.data_key != key:
        raise DuReaderError(
            f"{checkpoint} was trained on other data ({', '.join(state.trainset)}); to go on "
            "from its weights with this data, use --load_dir and another --save_dir"
        )
    log.info("resuming from %s", checkpoint)
    return state


def _absolute(inputs: Inputs | None) -> list[str]:
    return [os.path.abspath(path) for path in inputs.paths] if inputs else []


def _validation_sets(job: Job) -> dict[str, Questions]:
    """Reads them once now: a fault in the dev set should not wait for the end of a pass."""
    validation_sets = {}
    if job.holdout:
        validation_sets["holdout"] = Questions(job.trainset, "dev", job.holdout)
    if job.devset:
        validation_sets["dev"] = Questions(job.devset, "dev")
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
    if record.is_extracted:
        run_stages(record, "dev", text)  # only checks it
    return bool(record.answers)
