"""From parsed arguments to typed settings."""

import logging
import math
from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dureader.corpus.files import Inputs
from dureader.corpus.parallel import all_cores
from dureader.errors import UsageError
from dureader.model.config import Config, read_config
from dureader.model.recipes import PART_OF, RECIPES, Recipe

log = logging.getLogger(__name__)

# What a model's weights were shaped by.
_SHAPING = [
    *(name for name, part in PART_OF.items() if part == "network"),
    "features",
    "rank_feature",
]
_FREE_WHEN_TRAINING_ON = ["freeze_encoder", "window"]
_FREE_ON_RESUME = [
    "pass_num",
    "patience",
    "batch_size",
    "accumulate",
    "learning_rate",
    "clip_norm",
    "amp",
]


def inputs_of(args: Namespace, paths: list[str]) -> Inputs:
    inputs = Inputs(paths, args.encoding, args.skip_bad, getattr(args, "workers", 1) or all_cores())
    inputs.files()  # a missing file is reported before any work starts
    return inputs


def given_settings(args: Namespace) -> dict[str, Any]:
    return {name: value for name in PART_OF if (value := getattr(args, name, None)) is not None}


def new_recipe(args: Namespace) -> Recipe:
    return RECIPES[args.recipe or "baseline"].override(**given_settings(args))


def continued_recipe(args: Namespace, folder: Path, resuming: bool) -> Recipe:
    """The settings stored in `folder`, with the flags that may change them."""
    stored = read_config(folder).recipe
    fixed = [name for name in PART_OF if name not in _FREE_ON_RESUME] if resuming else _SHAPING
    fixed = fixed if resuming else [name for name in fixed if name not in _FREE_WHEN_TRAINING_ON]
    recipe = (RECIPES[args.recipe] if args.recipe not in (None, stored.name) else stored).override(
        **given_settings(args)
    )
    _refuse_changes(folder, stored, recipe, fixed)
    return recipe


def answering_config(args: Namespace, folder: Path) -> Config:
    config = read_config(folder)
    recipe = config.recipe.override(**given_settings(args))
    _refuse_changes(folder, config.recipe, recipe, _SHAPING)
    if config.recipe.sees_rank and len(set(rank_prior_of(args) or [])) > 1:
        log.warning("%s sees the documents' ranks, so --rank_prior counts them twice", folder)
    return replace(config, recipe=recipe)


def rank_prior_of(args: Namespace) -> list[float] | None:
    """None where the model's own is meant."""
    if args.rank_prior is None:
        return None
    words = " ".join(args.rank_prior).replace(",", " ").lower().split()
    if words == ["none"]:
        return []
    try:
        prior = [float(word) for word in words]
    except ValueError:
        prior = []
    if not any(prior) or not all(math.isfinite(share) and share >= 0 for share in prior):
        raise UsageError(
            "--rank_prior takes `none`, or weights that are not negative and not all 0"
        )
    return prior


def _refuse_changes(folder: Path, stored: Recipe, asked: Recipe, names: list[str]) -> None:
    has, wants = stored.flat(), asked.flat()
    for name in names:
        if has[name] != wants[name]:
            raise UsageError(
                f"{folder} has --{name} {has[name]}, which cannot change to {wants[name]}"
            )
