"""`report`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from dureader.api.modes import ANSWERING, refuse, refuse_for_its_reader
from dureader.api.options import Options
from dureader.api.prediction import loaded
from dureader.api.scores import warn_of_faults
from dureader.data.inputs import Inputs
from dureader.data.predictions import read_predictions
from dureader.data.reading import map_records
from dureader.data.records import Place, Prediction, Record
from dureader.errors import UsageError
from dureader.files.writing import refuse_overwriting, whole_file
from dureader.models.recipes import Recipe
from dureader.models.vectorizer import Vectorizer
from dureader.readers.answers import Reading, as_prediction
from dureader.readers.failures import Failures
from dureader.readers.protocol import answer_all
from dureader.readers.questions import Question, make_question
from dureader.report.analysis import Case, examine
from dureader.report.page import Page

_ANSWERS = 4  # the best, and the next best


def write_report(predictions: list[str], against: list[str], output: str, options: Options) -> int:
    """Of the `predictions`, or else of the model. Returns the number of questions."""
    if bool(predictions) == bool(options.load_dir):
        raise UsageError("name either a prediction file, or a model with --load_dir")
    if predictions:
        refuse(options, ANSWERING, "on a prediction file")
    refuse_for_its_reader(options)
    options = options.for_its_data()
    inputs = options.data("devset")
    ours = options.inputs(predictions)
    theirs = options.inputs(against)
    refuse_overwriting(output, [*inputs.files(), *ours.files(), *theirs.files()])
    title, other_title = _labels(predictions or options.load_dir, against)
    page = Page(title, options.scorer)
    if against:
        page.compare_with(other_title, read_predictions(theirs))
    if predictions:
        given = {str(line.question_id): line for line in read_predictions(ours)}
        for case in map_records(inputs, partial(examine, recipe=None), "examining"):
            page.add(case, given.pop(str(case.reference.question_id), None))
        page.predictions += given.values()  # they are counted as unknown
    else:
        for case, line, reading in _answered(inputs, options):
            page.add(case, line, reading)
    result, other = page.results()
    if predictions:
        warn_of_faults(str(ours), page.predictions, result)
    if against:
        warn_of_faults(str(theirs), list(page.others.values()), other)
    with whole_file(output) as file:
        page.write(file)
    return len(page.rows)


def _labels(*systems: list[str]) -> list[str]:
    """The ends of their paths, as long as they must be to tell the files apart."""
    paths = [list(map(Path, names)) for names in systems]
    distinct = {path for of_a_system in paths for path in of_a_system}
    length = 2
    while len({path.parts[-length:] for path in distinct}) < len(distinct):
        length += 1
    return [", ".join(Path(*path.parts[-length:]).as_posix() for path in files) for files in paths]


def _answered(inputs: Inputs, options: Options) -> Iterator[tuple[Case, Prediction, Reading]]:
    with loaded(options) as answerer:
        threshold = answerer.threshold(options.min_confidence)
        work = partial(_examine, answerer.recipe, answerer.vectorizers)
        answered = answer_all(answerer, map_records(inputs, work, "answering"), _ANSWERS)
        readings = ((case, reading.failure or reading) for case, reading in answered)
        for case, reading in Failures().without(readings, lambda own: own.reference.question_id):
            yield case, as_prediction(case.reference, reading.answers, threshold), reading


def _examine(
    recipe: Recipe, vectorizers: Sequence[Vectorizer], record: Record, place: Place
) -> tuple[Case, Question]:
    return examine(record, place, recipe), make_question(vectorizers, record)
