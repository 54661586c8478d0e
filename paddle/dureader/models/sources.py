"""From what a user names to a model: a folder, a reader in the package, or one on Hugging Face."""

import os
import re
from pathlib import Path
from typing import Any

from dureader.errors import DuReaderError, UsageError
from dureader.files.stored import read_json
from dureader.models.config import CONFIG_FILE, Config, read_config
from dureader.models.recipes import NETWORKS

PACKAGED = Path(__file__).parents[1] / "readers"
STARTER = PACKAGED / "starter"

_HUB_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)
_NAME_IN_A_RUN = re.compile(r"best|\d+|checkpoint-.*")


def is_chat(name: object) -> bool:
    return isinstance(name, str) and name.startswith("chat:") and not os.path.isdir(name)


def locate(name: str | os.PathLike[str]) -> Path:
    """A local folder comes first."""
    if is_chat(name):
        raise UsageError(
            f"{name} runs on a chat server, so there are no weights here to train, to export or to "
            "join in an ensemble"
        )
    path = Path(name)
    if path.is_dir():
        return path
    if os.fspath(name) in ("starter", "base"):
        return PACKAGED / name
    on_hub = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    if not on_hub or os.path.exists(on_hub[1]) or _NAME_IN_A_RUN.fullmatch(path.name):
        return path  # a path, which `read_config` will explain
    from dureader.models.importers.downloads import from_hugging_face

    try:
        return from_hugging_face(on_hub[0])
    except DuReaderError as error:
        raise DuReaderError(
            f"{name}: no such model folder; and as a name on Hugging Face: {error}"
        ) from None


def runs_in_int8(folder: Path, precision: str | None) -> bool:
    """Only `base` does so unasked, since int8 changes a few answers."""
    if precision not in (None, "int8", "float32"):
        raise UsageError(f"the precision is int8 or float32, not {precision}")
    return precision == "int8" if precision else folder == PACKAGED / "base"


def has_graphs(folder: Path, config: Config) -> bool:
    """`starter` has a graph beside its weights, for the decoding that it has stored."""
    if folder == STARTER:
        stored, asked = read_config(folder).recipe.decoding, config.recipe.decoding
        return (stored.max_a_len, stored.consensus) == (asked.max_a_len, asked.consensus)
    return bool(config.graphs)


def refuse_exported(folder: Path, config: Config) -> None:
    if config.graphs:
        raise UsageError(
            f"{folder} holds graphs and no weights, so it can only answer, and only alone; "
            "name the model that it was exported from"
        )


def config_of(folder: Path, network: str | None = None) -> Config:
    """A folder never runs code by itself: the user must name its own `network` again."""
    if is_ready_made(folder):
        from dureader.models.importers.ready_made import ready_made_config

        return ready_made_config(folder)
    config = read_config(folder)
    stored = config.recipe.network.network
    if stored not in NETWORKS and network != stored:
        raise UsageError(
            f"{folder} has a network of its own, and loading it runs that module. If you trust "
            f"it, give --network {stored}, or network={stored!r} in Python"
        )
    return config


def is_ready_made(folder: Path) -> bool:
    if not (folder / CONFIG_FILE).is_file():
        return False
    stored = read_json(folder / CONFIG_FILE, dict[str, Any])
    return "model_type" in stored and "format_version" not in stored


def name_of(network: Any) -> Any:
    """A class stands for its `module:Class`."""
    return f"{network.__module__}:{network.__qualname__}" if isinstance(network, type) else network
