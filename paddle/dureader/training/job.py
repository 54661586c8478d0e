"""What a training run is asked to do."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dureader.data.holdout import Holdout
from dureader.data.inputs import Inputs
from dureader.devices.cluster import Cluster
from dureader.models.recipes import Prior, Recipe


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    trainset: Inputs
    save_dir: Path
    cache_dir: Path
    vocab_dir: Path | None = None
    trust_vocab_dir: bool = False  # use its vocabulary even if other data was counted for it
    devset: Inputs | None = None
    load_dir: Path | None = None
    must_decline: bool = False  # `no_answer` was asked for, and does not only come with `load_dir`
    resume: bool = False
    overwrite: bool = False
    cluster: Cluster = Cluster()
    scorer: str = "baseline"
    prior: Prior | None = None  # replaces the counted one; empty for none
    buckets: int = 0
    in_int8: bool = False  # a frozen encoder
    save_minutes: float = 30
    save_interval: int = 1
    log_interval: int = 50
    dev_interval: int = -1
    para_print: bool = False
    remembered: dict[str, Any] = field(default_factory=dict)  # the options that `--resume` takes
    fold: Holdout = Holdout()  # left out altogether, for cross-validation

    @property
    def questions_per_step(self) -> int:
        settings = self.recipe.training
        return settings.batch_size * settings.accumulate * self.cluster.size

    @property
    def holdout(self) -> Holdout:
        """The questions that choose the best pass. They lie next to the fold."""
        return Holdout(self.fold.high, self.fold.high + self.recipe.training.holdout)

    @property
    def left_out(self) -> Holdout:
        return Holdout(self.fold.low, self.holdout.high)
