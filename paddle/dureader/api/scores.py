"""`score` and `submit`."""

import logging

from dureader.api.options import Options
from dureader.corpus.reading import read_predictions, read_references
from dureader.corpus.writing import refuse_overwriting
from dureader.scoring import results, submission

log = logging.getLogger(__name__)


def score(predictions: list[str], against: list[str], options: Options) -> results.Scores:
    """The references are the `devset`."""
    options = options.with_defaults({"workers": 1})  # reading them is quicker than starting any
    ours, theirs = options.inputs(predictions), options.inputs(against)
    references = read_references(options.data("devset"))
    result = results.score(read_predictions(ours), references, options.scorer)
    scores = result.summary()
    if against:
        other = results.score(read_predictions(theirs), references, options.scorer)
        scores.against, scores.difference = str(theirs), results.difference(result, other)
        if other.missing:
            log.warning("%s lacks %d predictions", theirs, other.missing)
    return scores


def submit(predictions: list[str], output: str, options: Options) -> int:
    """Returns the number of answers. Unless it is given, the format is that of the test set."""
    predicted, testset = options.inputs(predictions), options.data("testset")
    refuse_overwriting(output, predicted.files() + testset.files())
    questions = read_references(testset)
    lines = submission.checked(read_predictions(predicted, unique=False), questions)
    is_squad = all(question.has_context for question in questions)
    options = options.with_defaults({"result_format": "squad" if is_squad else "dureader"})
    submission.pack(lines, output, options.result_format)
    return len(lines)
