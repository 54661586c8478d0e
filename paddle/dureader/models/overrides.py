"""Which of a recipe's settings the user's may change, and when."""

import logging
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dureader.errors import UsageError
from dureader.models.config import Config
from dureader.models.recipes import PART_OF, RECIPES, Prior, Recipe
from dureader.models.sources import config_of, refuse_exported

log = logging.getLogger(__name__)

HOLDOUT_FOR_NO_ANSWER = 0.1

# The settings of `pretrained` that suit only its own head.
_FOR_AN_OWN_NETWORK = {"whole_spans": False, "learning_rate": 0.002}
# They change what a span's score means, and a threshold was chosen for the old one.
_CHANGE_THE_SCORE = ["consensus", "max_a_len"]
# What a model's weights were shaped by.
_SHAPING = [
    *(name for name, part in PART_OF.items() if part == "network"),
    "features",
    "rank_feature",
]
_FREE_WHEN_TRAINING_ON = ["freeze_encoder", "window"]
_HEADS = ["selection_head", "yesno_head", "no_answer"]  # training on may add them
_FREE_ON_RESUME = "pass_num patience batch_size accumulate learning_rate clip_norm amp".split()


def new_recipe(name: str, settings: dict[str, Any]) -> Recipe:
    return _with(RECIPES[name or "baseline"], settings)


def continued_recipe(folder: Path, name: str, settings: dict[str, Any], resuming: bool) -> Recipe:
    """The settings stored in `folder`, with those that may change."""
    config = config_of(folder, settings.get("network"))
    refuse_exported(folder, config)
    stored = config.recipe
    recipe = _with(stored if name in ("", stored.name) else RECIPES[name], settings, resuming)
    if resuming:
        fixed = [name for name in PART_OF if name not in _FREE_ON_RESUME]
    else:
        free = _FREE_WHEN_TRAINING_ON + [head for head in _HEADS if recipe.flat()[head]]
        fixed = [name for name in _SHAPING if name not in free]
    _refuse_changes(folder, stored, recipe, fixed)
    return recipe


def answering_config(folder: Path, settings: dict[str, Any], prior: Prior | None = None) -> Config:
    config = config_of(folder, settings.get("network"))
    recipe = config.recipe.override(**settings)
    _refuse_changes(
        folder, config.recipe, recipe, _SHAPING + (_CHANGE_THE_SCORE if config.graphs else [])
    )
    if prior == [] and not config.decoding_prior:
        refuse_no_prior(recipe)
    changed = [
        name for name in _CHANGE_THE_SCORE if recipe.flat()[name] != config.recipe.flat()[name]
    ]
    changed += ["rank_prior"] if prior is not None and prior != config.decoding_prior else []
    if changed and config.calibration:
        log.warning(
            "--%s changes the scores, so the threshold of %s does not hold, and it answers every "
            "question; --min_confidence sets one for the new scores",
            changed[0],
            folder,
        )
        config = replace(config, calibration=None, section_calibration=None)
    return replace(config, recipe=recipe)


def refuse_no_prior(recipe: Recipe) -> None:
    if recipe.sees_rank:
        raise UsageError(
            "--rank_prior none changes nothing, since this model sees each document's rank and has "
            "learnt the prior; to measure the prior, train with --rank_feature false"
        )


def _with(recipe: Recipe, settings: dict[str, Any], resuming: bool = False) -> Recipe:
    """Also what the settings imply, unless they say otherwise."""
    implied: dict[str, Any] = {"no_answer": True} if settings.get("negatives") else {}
    if (implied | settings).get("no_answer") and not resuming:
        implied["holdout"] = recipe.training.holdout or HOLDOUT_FOR_NO_ANSWER
    if ":" in str(settings.get("network")) and recipe.network.network == "encoder":
        implied |= _FOR_AN_OWN_NETWORK
    encoder = settings.get("encoder")
    if settings.get("lora_rank") and isinstance(encoder, str) and Path(encoder).is_dir():
        settings = settings | {"encoder": str(Path(encoder).absolute())}  # the folder will name it
    return recipe.override(**implied | settings)


def _refuse_changes(folder: Path, stored: Recipe, asked: Recipe, names: list[str]) -> None:
    has, wants = stored.flat(), asked.flat()
    for name in names:
        # An encoder that is only named may have moved. Its checksum says whether it is the same.
        if has[name] != wants[name] and not (name == "encoder" and has["lora_rank"]):
            raise UsageError(
                f"{folder} has --{name} {has[name]}, which cannot change to {wants[name]}"
            )
