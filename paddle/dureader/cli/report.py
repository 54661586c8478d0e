"""`dureader report`: the page for error analysis."""

from argparse import Namespace

from dureader.api.modes import ANSWERING, READING
from dureader.api.options import Options
from dureader.api.reports import write_report
from dureader.cli.options import Parser
from dureader.cli.printing import say
from dureader.cli.scores import one_other


def declare_report(parser: Parser) -> None:
    parser.example("dev_result.json --devset dev.json --against earlier.json -o report.html")
    # Not `parser.positional`, after which --tidy would take no value.
    files = "prediction files of any system, in place of --load_dir; or as in `score`, PRED REF..."
    parser.add_argument("files", metavar="PRED", nargs="*", help=files)
    parser.add_argument(
        "--against", action="append", metavar="OTHER", help="a prediction file to compare with"
    )
    parser.options(
        ["devset", "output", "scorer", *ANSWERING, *READING],
        devset={"help": "files with documents and reference answers; best not extracted"},
        output={"default": "report.html", "help": "the page to write (default: report.html)"},
    )


def report(args: Namespace, options: Options) -> None:
    predictions = args.files
    if not options.devset:
        predictions, options = args.files[:1], options.changed(devset=args.files[1:])
    count = write_report(predictions, one_other(args.against), args.output, options)
    if args.output != "-":
        say(f"{args.output}: {count} questions")
