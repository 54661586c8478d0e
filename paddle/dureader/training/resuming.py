"""Where a run stands, and whether it can go on as it is now asked to."""

import logging
import os
from pathlib import Path

from dureader.data.fingerprint import fingerprint
from dureader.data.inputs import Inputs
from dureader.errors import DuReaderError, UsageError
from dureader.models.config import read_config
from dureader.training.job import Job
from dureader.training.run_folder import RunState, read_state

log = logging.getLogger(__name__)


def state_of(job: Job, checkpoint: Path | None) -> RunState:
    key = fingerprint(job.trainset)
    if checkpoint is None:
        if job.resume:
            log.info("%s holds no checkpoint, so the run starts at its beginning", job.save_dir)
        state = RunState(_absolute(job.trainset), _absolute(job.devset), key)
    else:
        state = read_state(checkpoint)
        if state.data_key != key:
            raise DuReaderError(
                f"{checkpoint} was trained on other data ({', '.join(state.trainset)}), or on "
                "these files in another order or with another --encoding or --skip_bad; to go on "
                "from its weights with this data, use --load_dir and another --save_dir"
            )
        _refuse_what_cannot_take_effect(job, checkpoint, state)
        if changed := _changes_of_the_score(job, state):
            log.warning("the %s has changed, so the next pass replaces the best so far", changed[0])
            state.best_score = None
        log.info("resuming from %s", checkpoint)
    state.options, state.questions_per_step = job.remembered, job.questions_per_step
    state.devset, state.dev_key = _absolute(job.devset), _key(job.devset)
    return state


def is_out_of_patience(job: Job, state: RunState) -> bool:
    return 0 < job.recipe.training.patience <= state.passes - state.best_pass


def is_finished(job: Job, state: RunState) -> bool:
    return state.passes >= job.recipe.training.pass_num or is_out_of_patience(job, state)


def _refuse_what_cannot_take_effect(job: Job, checkpoint: Path, state: RunState) -> None:
    config = read_config(checkpoint)
    if job.prior is not None and job.prior != config.decoding_prior:
        raise UsageError(
            f"the models in {job.save_dir} were saved with another --rank_prior, and --resume "
            "cannot change it; it needs no training, so give it to `evaluate` and `predict`"
        )
    if not is_finished(job, state):
        return
    stored = config.recipe.flat()
    changed = [name for name, value in job.recipe.flat().items() if value != stored[name]]
    if state.questions_per_step in (0, job.questions_per_step):  # as with other cards
        changed = [name for name in changed if name not in ("batch_size", "accumulate")]
    if changed := changed + _changes_of_the_score(job, state):
        raise UsageError(
            f"the run in {job.save_dir} has finished after {state.passes} passes, so another "
            f"--{changed[0]} would change nothing; raise --pass_num, or name another --save_dir"
        )


def _changes_of_the_score(job: Job, state: RunState) -> list[str]:
    changes = {
        "scorer": state.options.get("scorer", job.scorer) != job.scorer,
        "devset": state.dev_key not in (None, _key(job.devset)),
    }
    return [name for name, is_changed in changes.items() if is_changed]


def _key(inputs: Inputs | None) -> str:
    return fingerprint(inputs) if inputs else ""


def _absolute(inputs: Inputs | None) -> list[str]:
    return [os.path.abspath(path) for path in inputs.paths] if inputs else []
