"""What the commands do, typed and without argparse.

The five functions here are public. Their options are keywords with the flags' names, and data is
a path or a list of paths. The commands call the modules beside this one, with `Options`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from dureader.api import prediction, scores, training
from dureader.api.modes import refuse, refuse_unused
from dureader.api.options import parse_options
from dureader.api.session import session
from dureader.errors import UsageError
from dureader.files import PathLike, Paths
from dureader.scoring.layouts import Comparison
from dureader.scoring.results import Scores

if TYPE_CHECKING:
    from dureader.documents.evaluation.tally import Tally

_SCORING = {"devset", "scorer", "encoding", "skip_bad", "workers", "log_path"}


def train(trainset: Paths | None = None, **options: Any) -> Path:
    """As `dureader train`. Returns the folder of the best model."""
    with session(parse_options(options | {"trainset": trainset})) as parsed:
        refuse_unused(parsed, ["train"])
        if not parsed.names_documents():
            return training.train(parsed)

        from dureader.api import documents

        return documents.train(parsed)


@overload
def evaluate(load_dir: Paths, devset: Paths, **options: Any) -> Scores: ...
@overload
def evaluate(
    load_dir: Paths, *, documents: Paths, questions: PathLike, **options: Any
) -> "Tally": ...
def evaluate(load_dir: Paths, devset: Paths | None = None, **options: Any) -> "Scores | Tally":
    """As `dureader evaluate`, which also writes the answers."""
    with session(parse_options(options | {"load_dir": load_dir, "devset": devset})) as parsed:
        refuse_unused(parsed, ["evaluate"])
        if not parsed.names_documents():
            return prediction.evaluate(parsed)

        from dureader.api import documents

        return documents.evaluate(parsed)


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
