"""The training loop: steps, evaluation, saving, and stopping."""

import dataclasses
import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import paddle
from msgspec.structs import replace

from dureader.devices.runtime import default_buckets
from dureader.errors import DuReaderError
from dureader.files.progress import progress, progress_bar
from dureader.files.writing import whole_folder, write_json
from dureader.models.config import write_arrays, write_model
from dureader.models.model import Model
from dureader.readers.network import NetworkAnswerer
from dureader.readers.protocol import answer_all
from dureader.training.curves import Curves
from dureader.training.example_cache import EncodedSet
from dureader.training.job import Job
from dureader.training.optimizer import Updater
from dureader.training.pace import Pace
from dureader.training.precision import Precision
from dureader.training.resuming import is_finished, is_out_of_patience
from dureader.training.run_folder import (
    CHECKPOINT_FILES,
    OPTIMIZER_FILE,
    STATE_FILE,
    RunFolder,
    RunState,
)
from dureader.training.steps import Step, add_gradients, pass_order, steps_of
from dureader.training.validation import validate
from dureader.training.validation_sets import EncodedQuestions

log = logging.getLogger(__name__)

T = TypeVar("T")

_FIRST_STEPS = 5  # after which the time left is stated


class Trainer:
    def __init__(
        self,
        job: Job,
        model: Model,
        examples: EncodedSet,
        validation_sets: dict[str, EncodedQuestions],
        state: RunState,
        stop: threading.Event,
    ) -> None:
        """The first of the `validation_sets` chooses the best pass."""
        self.job, self.model, self.examples = job, model, examples
        self.validation_sets, self.state, self.stop = validation_sets, state, stop
        self.settings, self.cluster = job.recipe.training, job.cluster
        self.folder = RunFolder(job.save_dir)
        self.curves = Curves(job.save_dir, state) if job.cluster.is_writer else None
        self.network = job.cluster.wrap(model.network)
        self.updater = Updater(model, Precision.for_device(self.settings.amp), job.cluster)
        self.saved_at = time.monotonic()
        self.loss = 0.0  # summed since the last line of the log
        self.pace = Pace(sum(questions.count for questions in validation_sets.values()))

    def run(self) -> None:
        while not is_finished(self.job, self.state):
            self._train_pass()
            self._finish_pass()
        if is_out_of_patience(self.job, self.state):
            log.info("stopping early: no better score for %d passes", self.settings.patience)
        log.info("the best model, of pass %d, is in %s", self.state.best_pass, self.folder.best)

    def _train_pass(self) -> None:
        state, settings, job = self.state, self.settings, self.job
        order = pass_order(len(self.examples), settings, state.passes, self.cluster.size)
        total = len(order) * settings.pass_num
        title = f"pass {state.passes + 1}/{settings.pass_num}"
        buckets = job.buckets or default_buckets()
        with progress_bar(title, total, state.passes * len(order) + state.questions) as bar:
            steps = steps_of(self.examples, order[state.questions :], job, buckets)
            for step in self.pace.waited_for(steps):
                done = state.passes * len(order) + state.questions
                stopping, save_is_due = self._take(step, (done + step.questions / 2) / total)
                bar.update(step.questions)
                is_logged = _every(job.log_interval, state.step) or state.questions == len(order)
                if is_logged:
                    self._log_training()
                if is_logged or self.pace.steps == _FIRST_STEPS:
                    self._log_time_left(total - done - step.questions)
                if stopping:
                    self._save_and_stop()
                if _every(job.dev_interval, state.step):
                    self._evaluate()
                if save_is_due:
                    self._save_checkpoint()

    def _take(self, step: Step, share_done: float) -> tuple[bool, bool]:
        """Returns whether any process was asked to stop, and whether a checkpoint is due."""
        began, state = time.monotonic(), self.state
        # Seeding each step leaves no random state to store.
        seeds = np.random.SeedSequence([self.settings.random_seed, state.step, self.cluster.rank])
        paddle.seed(int(seeds.generate_state(1)[0] >> 1) or 1)
        self.model.network.train()
        on_device = add_gradients(self.network, step, self.updater, self.job.recipe)
        self.updater.step(state.step, share_done)
        losses = on_device.numpy()
        is_due = time.monotonic() - self.saved_at >= 60 * self.job.save_minutes
        local = [float(losses.sum()) if step.weight else 0.0, self.stop.is_set(), is_due]
        loss, stopping, due = self.cluster.sum(local)
        if not math.isfinite(loss):
            self._fail_on_loss(step, losses)
        state.step, state.questions = state.step + 1, state.questions + step.questions
        self.loss += loss
        self.pace.note_step(step.questions, time.monotonic() - began)
        return bool(stopping), bool(due)

    def _finish_pass(self) -> None:
        state, number = self.state, self.state.passes + 1
        if self.curves and self.curves.earlier_bytes:
            self._save_checkpoint()  # or the earlier run could be resumed with this one's models
        score = self._evaluate()
        is_best = score is None or state.best_score is None or score > state.best_score
        state.passes, state.questions = number, 0
        if is_best:
            state.best_score, state.best_pass = score, number
        is_last = is_finished(self.job, state)
        if saves_pass := is_last or _every(self.job.save_interval, number):
            self._save(self.folder.path / str(number))
        if is_best:
            self._save(self.folder.best)
        if number == 1 and self.cluster.is_writer:  # only now is there a model to replace them
            self.folder.remove_models(keep=[self.folder.path / "1"] if saves_pass else [])
        self._save_checkpoint()  # last, so that a run killed before it does the saves above again

    def _evaluate(self) -> float | None:
        """The main figure of the first validation set, which also calibrates the model."""
        self.model.network.eval()
        figures: list[float] = []
        began = time.monotonic()
        for name, questions in self.validation_sets.items():
            config = self.model.config
            if not figures:
                config = replace(config, yesno_label=None)  # so that the head has its say
            answerer = NetworkAnswerer(
                [dataclasses.replace(self.model, config=config)], None, self.job.buckets
            )
            asked = progress(questions, "answering", questions.count)
            with self.updater.averaged():
                answered = list(self._until_stopped(answer_all(answerer, asked, 1, self.cluster)))
            if self._asked_to_stop():
                self._save_and_stop()
            scores, self.model.config = validate(
                answered, config, self.job.scorer, tune=not figures
            )
            self._record(name, scores)
            figures.append(next(iter(scores.values())))
        self.pace.validation_seconds = time.monotonic() - began
        return figures[0] if figures else None

    def _until_stopped(self, answers: Iterable[T]) -> Iterator[T]:
        # Often, because the launcher kills its workers 30 seconds after a signal.
        for number, answered in enumerate(answers):
            if number % self.settings.batch_size == 0 and self._asked_to_stop():
                return
            yield answered

    def _asked_to_stop(self) -> bool:
        return self.cluster.sum([float(self.stop.is_set())])[0] > 0

    def _log_training(self) -> None:
        loss, self.loss = self.loss / self.pace.questions, 0.0
        rate = self.updater.optimizer.get_lr()
        self._record("train", {"loss": loss, **self.pace.figures(), "learning_rate": rate})
        for name, weight in self.updater.weights.items() if self.job.para_print else ():
            values = weight.numpy()
            figures = values.mean(), values.min(), values.max()
            log.info("%s %s: mean %.4g, min %.4g, max %.4g", name, list(weight.shape), *figures)

    def _log_time_left(self, questions: int) -> None:
        validations = self.settings.pass_num - self.state.passes
        if self.job.dev_interval > 0:
            validations += questions // self.job.questions_per_step // self.job.dev_interval
        log.info("about %s left for the whole run", self.pace.time_left(questions, validations))

    def _record(self, kind: str, figures: dict[str, float]) -> None:
        shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
        log.info("pass %d, step %d, %s: %s", self.state.passes + 1, self.state.step, kind, shown)
        if self.curves:
            self.curves.write(kind, self.state.step, self.state.passes + 1, figures)

    def _save_checkpoint(self) -> None:
        if self.curves:
            path = self.folder.checkpoint_path(self.state)
            self.curves.note_lines_in(self.state)
            self._save(path, resumable=True)
            self.folder.remove_checkpoints(keep=path)
            self.curves.forget_earlier_run()
        self.saved_at = time.monotonic()

    def _save(self, path: Path, resumable: bool = False) -> None:
        if not self.cluster.is_writer:
            return
        with self.updater.averaged():
            arrays = self.model.arrays()
        if not all(np.isfinite(arrays[name]).all() for name in self.model.network.stored_weights()):
            raise DuReaderError(
                f"the weights are not finite after step {self.state.step}; {self._advice()}"
            )
        with whole_folder(path, replaces=CHECKPOINT_FILES) as folder:
            write_model(folder, self.model.config, self.model.vocabulary, arrays)
            del arrays  # a large embedding is hundreds of megabytes
            if resumable:
                write_arrays(folder / OPTIMIZER_FILE, self.updater.state())
                write_json(folder / STATE_FILE, self.state)

    def _save_and_stop(self) -> None:
        self._save_checkpoint()
        self.cluster.gather(None)  # the launcher ends every process when the first one exits
        where = self.folder.checkpoint_path(self.state)
        raise DuReaderError(f"interrupted; saved {where}, so continue with --resume")

    def _fail_on_loss(self, step: Step, losses: np.ndarray) -> None:
        names = [example.name for batch in step.parts for example in batch.examples]
        culprits = [name for name, loss in zip(names, losses, strict=True) if not np.isfinite(loss)]
        blamed = [name for found in self.cluster.gather(culprits) for name in found] or names
        raise DuReaderError(
            f"the loss is not finite in step {self.state.step + 1}, on the questions "
            f"{', '.join(blamed)}; {self._advice()}"
        )

    def _advice(self) -> str:
        checkpoint = self.folder.newest_checkpoint() if self.state.log_bytes else None
        kept = (
            f"the last good checkpoint is {checkpoint}"
            if checkpoint
            else "there is no checkpoint yet"
        )
        return f"{kept}; lower --learning_rate or set --clip_norm"


def _every(interval: int, count: int) -> bool:
    return interval > 0 and count % interval == 0
