"""The options of a command that are no settings of a model. Each field is a flag and a keyword."""

import difflib
import logging
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from dureader.data.inputs import Inputs
from dureader.data.reading import is_of_marco
from dureader.errors import UsageError
from dureader.files.parallel import CAN_FORK, own_cores
from dureader.models.recipes import GIVEN, PART_OF, RECIPES, Prior
from dureader.models.sources import name_of
from dureader.readers.protocol import REQUESTS
from dureader.scoring.scorers import SCORERS

log = logging.getLogger(__name__)

# What `--resume` takes from the checkpoint, unless it is given again.
REMEMBERED = (
    "encoding skip_bad scorer buckets save_minutes save_interval log_interval dev_interval "
    "para_print precision"
).split()

_ALL_PASSAGES = 100
_FOUND = "(default: the Search file of the downloaded data)"


def about(description: str, **limits: Any) -> Any:
    return Meta(description=description, **limits)


class Options(Struct, frozen=True, kw_only=True):
    trainset: Annotated[list[str], about(f"training files, at any stage {_FOUND}")] = []
    devset: Annotated[list[str], about(f"files with reference answers {_FOUND}")] = []
    testset: Annotated[list[str], about(f"files to answer {_FOUND}")] = []
    encoding: Annotated[str, about("of the input files (default: UTF-8 or UTF-16)")] = ""
    skip_bad: Annotated[bool, about("go on past bad lines and repeated ids, and name them")] = False
    workers: Annotated[int, about("processes (default: all cores)", ge=1)] = 0
    vocab_dir: Annotated[str, about("the vocabulary and the prior (default: data/vocab)")] = ""
    cache_dir: Annotated[str, about("safe to delete (default: VOCAB_DIR/cache)")] = ""
    save_dir: Annotated[str, about("where training saves (default: data/models)")] = ""
    load_dir: Annotated[
        list[str], about("a model's folder or name, or chat:MODEL; several predict as an ensemble")
    ] = []
    result_dir: Annotated[str, about("where answers are written (default: data/results)")] = ""
    result_name: Annotated[
        str, about("their file, without .json (default: dev_result or test_result)")
    ] = ""
    result_format: Annotated[
        Literal["dureader", "squad", "marco"], about("the challenge whose form the answers take")
    ] = "dureader"
    log_path: Annotated[str, about("also append the log to this file")] = ""
    recipe: Annotated[str, about("a named set of settings (default: baseline)")] = ""
    rank_prior: Annotated[
        list[str | float],
        about("`none`, a weight for each rank, or `given` by the documents (default: as counted)"),
    ] = []
    scorer: Annotated[str, about("how answers are scored; `marco` for MS MARCO's files")] = (
        "baseline"
    )
    n_best: Annotated[int, about("also write the N best answers, with spans", ge=1)] = 0
    min_confidence: Annotated[
        float | None, about("decline below this; 0 always answers (default: the model's)")
    ] = None
    use_gpu: Annotated[bool | None, about("(default: where one works)")] = None
    precision: Annotated[
        Literal["int8", "float32"] | None,
        about("of an encoder that is not being trained, on a CPU (default: int8 for base alone)"),
    ] = None
    requests: Annotated[int, about("to a chat model, at once", ge=1, le=256)] = REQUESTS
    buckets: Annotated[int, about("length buckets (default: 8; 1 on a GPU)", ge=1)] = 0
    resume: Annotated[bool, about("continue from the newest checkpoint in SAVE_DIR")] = False
    overwrite: Annotated[bool, about("replace another run's models in SAVE_DIR")] = False
    save_minutes: Annotated[float, about("minutes between checkpoints")] = 30
    save_interval: Annotated[int, about("passes between numbered models")] = 1
    log_interval: Annotated[int, about("steps between lines of the log")] = 50
    dev_interval: Annotated[int, about("steps between extra evaluations; -1 for none")] = -1
    para_print: Annotated[bool, about("log statistics of the weights")] = False
    doc_num: Annotated[int, about("unused, as in the 2019 code")] = 5
    # No flags:
    given: dict[str, Any] = {}  # all that was named, with the settings of the model
    data_dir: str = "data"  # holds the default folders
    reported: list[str] = []  # the skipped files that have been named

    @classmethod
    def flags(cls) -> list[str]:
        return [n for n in cls.__struct_fields__ if n not in ("given", "data_dir", "reported")]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.given.items() if name in PART_OF}

    def with_defaults(self: "Kind", defaults: Mapping[str, Any]) -> "Kind":
        return self.changed(**{**defaults, **self.given})

    def changed(self: "Kind", **changes: Any) -> "Kind":
        options = parse_as(type(self), self.given | changes, self.data_dir)
        return msgspec.structs.replace(options, reported=self.reported)

    def folder(self, name: Literal["vocab_dir", "save_dir", "result_dir", "cache_dir"]) -> Path:
        if named := getattr(self, name):
            return Path(named)
        if name == "cache_dir":
            return self.folder("vocab_dir") / "cache"
        defaults = {"vocab_dir": "vocab", "save_dir": "models", "result_dir": "results"}
        return Path(self.data_dir, defaults[name])

    def inputs(self, paths: list[str]) -> Inputs:
        """A missing file is reported before any work starts."""
        workers = self.workers or (own_cores() if CAN_FORK else 1)
        inputs = Inputs(paths, self.encoding or None, self.skip_bad, workers)
        inputs.files()
        for path in inputs.skipped():
            if path not in self.reported:
                self.reported.append(path)
                log.warning("skipped %s: not a JSON, JSON Lines, gzip or zip file", path)
        return inputs

    def data(self, split: Literal["trainset", "devset", "testset"]) -> Inputs:
        if not getattr(self, split):
            raise UsageError(f"name the data with --{split}")
        return self.inputs(getattr(self, split))

    def for_its_data(self) -> "Options":
        """MS MARCO has a scorer of its own, and all its passages are read."""
        paths = self.trainset or self.devset or self.testset
        if not is_of_marco(Inputs(paths, self.encoding or None)):
            return self
        return self.with_defaults({"scorer": "marco", "max_p_num": _ALL_PASSAGES})

    def prior(self) -> Prior | None:
        """None where the model's own is meant, and empty for none."""
        if "rank_prior" not in self.given:
            return None
        words = " ".join(map(str, self.rank_prior)).replace(",", " ").lower().split()
        if words == ["none"]:
            return []
        if words == [GIVEN]:
            return GIVEN
        try:
            prior = [float(word) for word in words]
        except ValueError:
            prior = []
        if not any(prior) or not all(math.isfinite(share) and share >= 0 for share in prior):
            raise UsageError(
                "--rank_prior takes `none`, `given`, or weights that are not negative and not all 0"
            )
        return prior


Kind = TypeVar("Kind", bound=Options)


def parse_options(keywords: Mapping[str, Any], data_dir: str = "data") -> Options:
    return parse_as(Options, keywords, data_dir)


def parse_as(kind: type[Kind], keywords: Mapping[str, Any], data_dir: str = "data") -> Kind:
    """Checks names, types and ranges. None stands for the default."""
    for name in keywords:
        if name not in kind.flags() and name not in PART_OF:
            [nearest] = difflib.get_close_matches(name, [*kind.flags(), *PART_OF], 1, cutoff=0)
            raise UsageError(f"there is no option {name}; the nearest is {nearest}")
    given = {name: _plain(value) for name, value in keywords.items() if value is not None}
    flags = {name: value for name, value in given.items() if name in kind.flags()}
    for name, value in flags.items():
        if isinstance(getattr(kind(), name), list) and not isinstance(value, list):
            flags[name] = given[name] = [value]
    try:
        options = msgspec.convert(flags | {"given": given, "data_dir": data_dir}, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        raise UsageError(f"--{path.strip('`').split('[')[0]}: {cause}") from None
    for name, choices in (("recipe", ["", *RECIPES]), ("scorer", list(SCORERS))):
        if getattr(options, name) not in choices:
            raise UsageError(f"--{name} takes one of {', '.join(filter(None, choices))}")
    if not 0 <= (options.min_confidence or 0) <= 1:
        raise UsageError("--min_confidence takes a number from 0 to 1")
    options.prior()
    return options


def _plain(value: Any) -> Any:
    """As a flag would give it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | Iterator):
        return [_plain(item) for item in value]
    return name_of(value)
