"""`dureader report`: predicts, and writes the page for error analysis."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from dureader.cli.models import load_answerer
from dureader.cli.options import ANSWERING, READING, Parser
from dureader.cli.settings import inputs_of
from dureader.corpus.parallel import chunked
from dureader.corpus.reading import map_records
from dureader.corpus.records import Place, Record
from dureader.corpus.writing import refuse_overwriting, whole_file
from dureader.model.recipes import Recipe
from dureader.report.analysis import Case, examine

_WINDOW = 128


def declare(parser: Parser) -> None:
    parser.options(
        ["devset", "output", "scorer", *ANSWERING, *READING],
        devset={"required": True, "help": "files with reference answers; best not extracted"},
        output={"default": "report.html", "help": "the page to write (default: report.html)"},
    )


def run(args: Namespace) -> None:
    inputs = inputs_of(args, args.devset)
    refuse_overwriting(args.output, inputs.files())
    answerer = load_answerer(args)
    from dureader.model.answering import encode_question
    from dureader.report.page import Page
    from dureader.training.inference import Answered

    page = Page(", ".join("/".join(folder.parts[-2:]) for folder in args.load_dir), args.scorer)
    work = partial(_examine, answerer.recipe, partial(encode_question, answerer.vectorizers))
    for window in chunked(map_records(inputs, work, "answering"), _WINDOW):
        found = answerer.answer([question for _, question in window])
        for (case, _), answers in zip(window, found, strict=True):
            page.add(
                case, next(iter(answers), None), Answered(case.reference, answers).prediction()
            )
    with whole_file(args.output) as file:
        page.write(file)
    if args.output != "-":
        print(f"{args.output}: {len(page.rows)} questions")


def _examine(
    recipe: Recipe, encode: Callable[[Record], Any], record: Record, place: Place
) -> tuple[Case, Any]:
    return examine(record, place, recipe), encode(record)
