"""`score` and `submit`."""

import logging

from dureader.api.options import Options
from dureader.data.predictions import read_predictions, read_references
from dureader.data.records import MARCO, Prediction, Reference
from dureader.errors import DuReaderError, UsageError
from dureader.files.writing import refuse_overwriting
from dureader.scoring import comparison, results, submission
from dureader.scoring.layouts import Comparison

log = logging.getLogger(__name__)


def score(predictions: list[str], against: list[str], options: Options) -> results.Scores:
    """The references are the `devset`."""
    references, options = _references(options)
    result = _scored(predictions, references, options)
    scores = result.summary()
    if against:
        other = _scored(against, references, options)
        scores.against, scores.difference = ", ".join(against), comparison.difference(result, other)
    return scores


def compare(
    systems: dict[str, list[str]], common: bool, against: str | None, options: Options
) -> Comparison:
    """Each system has a file to a seed. With `common`, only questions that all have are scored."""
    if not systems or not all(systems.values()):
        raise UsageError("name at least one system, and for each its prediction files")
    if against is not None and against not in systems:
        raise UsageError(f"--against takes one of the systems' names: {', '.join(systems)}")
    references, options = _references(options)
    files = {
        path: read_predictions(options.inputs([path]))
        for paths in systems.values()
        for path in paths
    }
    if common:
        shared = set.intersection(
            *({str(line.question_id) for line in lines} for lines in files.values())
        )
        kept = [reference for reference in references if str(reference.question_id) in shared]
        if not kept:
            raise DuReaderError("the files have no question in common")
        log.info("every file has %d of the %d questions", len(kept), len(references))
        references = kept
    scored = {
        path: results.score(lines, references, options.scorer) for path, lines in files.items()
    }
    for path, lines in files.items():
        warn_of_faults(path, lines, scored[path], "; --common leaves them out")
    if lone := [name for name, paths in systems.items() if len(paths) == 1]:
        log.warning(
            "with one seed of %s, the intervals cover the questions and cannot cover the seeds",
            ", ".join(lone),
        )
    seeds = {name: [scored[path] for path in paths] for name, paths in systems.items()}
    rows = comparison.compare(seeds, against)
    return Comparison(options.scorer, rows)


def warn_of_faults(
    name: str, predictions: list[Prediction], result: results.Result, remedy: str = ""
) -> None:
    if result.missing:
        log.warning("%s lacks %d predictions, which score 0%s", name, result.missing, remedy)
    if several := sum(len(prediction.answers) > 1 for prediction in predictions):
        log.warning("%s has several answers to %d questions; only the first counts", name, several)
    given = {str(prediction.question_id): prediction.answers for prediction in predictions}
    answered = [
        wanted
        for wanted in result.references
        if wanted.answers and str(wanted.question_id) in given
    ]
    if answered and all(given[str(wanted.question_id)] == wanted.answers for wanted in answered):
        log.warning("all `answers` of %s equal the references; are they the system's own?", name)


def _references(options: Options) -> tuple[list[Reference], Options]:
    """They choose the default scorer, since a pipe cannot be looked into beforehand."""
    options = options.with_defaults({"workers": 1})  # starting workers takes longer
    references = read_references(options.data("devset"))
    is_marco = bool(references) and references[0].source == MARCO
    return references, options.with_defaults({"scorer": "marco"} if is_marco else {})


def _scored(paths: list[str], references: list[Reference], options: Options) -> results.Result:
    predictions = read_predictions(inputs := options.inputs(paths))
    result = results.score(predictions, references, options.scorer)
    warn_of_faults(str(inputs), predictions, result)
    return result


def submit(predictions: list[str], output: str | None, options: Options) -> tuple[str, int]:
    """Returns the file and the number of answers. By default, the form is the test set's."""
    predicted, testset = options.inputs(predictions), options.data("testset")
    questions = read_references(testset)
    lines = submission.checked(read_predictions(predicted, unique=False), questions)
    if all(question.source == MARCO for question in questions):
        options = options.with_defaults({"result_format": "marco"})
    elif all(question.has_context for question in questions):
        options = options.with_defaults({"result_format": "squad"})
    output = output or ("candidates.json" if options.result_format == "marco" else "result.zip")
    refuse_overwriting(output, predicted.files() + testset.files())
    submission.pack(lines, output, options.result_format)
    return output, len(lines)
