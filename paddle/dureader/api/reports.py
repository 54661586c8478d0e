"""`report`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dureader.api.options import Options
from dureader.api.prediction import loaded
from dureader.corpus.reading import map_records
from dureader.corpus.records import Place, Record
from dureader.corpus.writing import refuse_overwriting, whole_file
from dureader.encoding.examples import Vectorizer
from dureader.model.answers import as_prediction
from dureader.model.questions import Question, make_question
from dureader.model.recipes import Recipe
from dureader.reader import answer_all
from dureader.report.analysis import Case, examine
from dureader.report.page import Page


def write_report(output: str, options: Options) -> int:
    """Returns the number of questions."""
    inputs = options.data("devset")
    refuse_overwriting(output, inputs.files())
    page = Page(
        ", ".join("/".join(Path(name).parts[-2:]) for name in options.load_dir), options.scorer
    )
    with loaded(options) as answerer:
        threshold = answerer.threshold(options.min_confidence)
        work = partial(_examine, answerer.recipe, answerer.vectorizers)
        for case, reading in answer_all(answerer, map_records(inputs, work, "answering")):
            line = as_prediction(case.reference, reading.answers, threshold)
            page.add(
                case, reading.answers[0] if reading.answers and not line.no_answer else None, line
            )
    with whole_file(output) as file:
        page.write(file)
    return len(page.rows)


def _examine(
    recipe: Recipe, vectorizers: Sequence[Vectorizer], record: Record, place: Place
) -> tuple[Case, Question]:
    return examine(record, place, recipe), make_question(vectorizers, record)
