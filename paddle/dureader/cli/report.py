"""`dureader report`: predicts, and writes the page for error analysis."""

from argparse import Namespace

from dureader.api.options import Options
from dureader.api.reports import write_report
from dureader.cli.options import ANSWERING, READING, Parser
from dureader.cli.printing import say


def declare(parser: Parser) -> None:
    parser.options(
        ["devset", "output", "scorer", *ANSWERING, *READING],
        devset={"required": True, "help": "files with reference answers; best not extracted"},
        output={"default": "report.html", "help": "the page to write (default: report.html)"},
    )


def run(args: Namespace, options: Options) -> None:
    count = write_report(args.output, options)
    if args.output != "-":
        say(f"{args.output}: {count} questions")
