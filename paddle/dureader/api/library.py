"""The package's five functions. Their options are keywords with the flags' names, and data is a
path or a list of paths."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import dureader
from dureader.api import prediction, scores, training
from dureader.api.modes import refuse, refuse_unused
from dureader.api.options import parse_options
from dureader.api.session import session
from dureader.errors import UsageError
from dureader.files import PathLike, Paths
from dureader.scoring.layouts import Comparison
from dureader.scoring.results import Scores

_SCORING = {"devset", "scorer", "encoding", "skip_bad", "workers", "log_path"}


def train(trainset: Paths | None = None, **options: Any) -> Path:
    """As `dureader train`. Returns the folder of the best model."""
    if options.get("documents") or options.get("questions"):
        return Path(dureader._on_documents("train", options | {"trainset": trainset}))
    with session(parse_options(options | {"trainset": trainset})) as parsed:
        refuse_unused(parsed, ["train"])
        return training.train(parsed)


@overload
def evaluate(load_dir: Paths, devset: Paths, **options: Any) -> Scores: ...
@overload
def evaluate(load_dir: Paths, *, documents: Paths, questions: PathLike, **options: Any) -> Any: ...
def evaluate(load_dir: Paths, devset: Paths | None = None, **options: Any) -> Any:
    """As `dureader evaluate`, which also writes the answers."""
    options |= {"load_dir": load_dir, "devset": devset}
    if options.get("documents") or options.get("questions"):
        return dureader._on_documents("evaluate", options)
    with session(parse_options(options)) as parsed:
        refuse_unused(parsed, ["evaluate"])
        return prediction.evaluate(parsed)


def predict(load_dir: Paths, testset: Paths, **options: Any) -> Path:
    """As `dureader predict`. Returns the file of the answers."""
    with session(parse_options(options | {"load_dir": load_dir, "testset": testset})) as parsed:
        refuse_unused(parsed, ["predict"])
        return prediction.predict(parsed).path


def score(
    predictions: Paths, references: Paths, against: Paths | None = None, **options: Any
) -> Scores:
    """As `dureader score`. With `against`, the result has the paired `difference` from those."""
    ours, theirs = (parse_options({"testset": paths}).testset for paths in (predictions, against))
    with session(parse_options(options | {"devset": references})) as parsed:
        refuse(parsed, parsed.given.keys() - _SCORING, "in score")
        return scores.score(ours, theirs, parsed)


def compare(
    systems: Mapping[str, Paths],
    devset: Paths,
    common: bool = False,
    against: str | None = None,
    **options: Any,
) -> Comparison:
    """As `dureader compare`. Each name has a prediction file, or one for each of its seeds."""
    if not isinstance(systems, Mapping):
        raise UsageError("systems must be a dictionary from names to prediction files")
    files = {
        str(name): parse_options({"testset": paths}).testset for name, paths in systems.items()
    }
    with session(parse_options(options | {"devset": devset})) as parsed:
        refuse(parsed, parsed.given.keys() - _SCORING, "in compare")
        return scores.compare(files, common, against, parsed)
