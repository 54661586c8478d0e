"""The commands on prediction files: score and submit."""

from argparse import Namespace

from dureader.api import scores
from dureader.api.options import Options
from dureader.cli.options import READING, Parser
from dureader.cli.printing import print_summary, say


def declare_score(parser: Parser) -> None:
    parser.positional("predictions", "PRED", "a prediction file or zip")
    parser.positional("references", "REF", "reference or data set files", nargs="+")
    parser.add_argument(
        "--against", metavar="OTHER", help="also give the paired difference from it"
    )
    parser.options(["scorer", "json", "encoding", "skip_bad"])


def score(args: Namespace, options: Options) -> None:
    against = [args.against] if args.against else []
    found = scores.score([args.predictions], against, options.changed(devset=args.references))
    print_summary(found, args.json)


def declare_submit(parser: Parser) -> None:
    parser.positional(
        "predictions", "PRED", "prediction files, such as Search and Zhidao", nargs="+"
    )
    parser.options(
        ["testset", "output", "result_format", *READING],
        result_format={"help": "a line to a question, or {id: answer} (default: as the test set)"},
        testset={"required": True, "help": "the test files that they must cover"},
        output={
            "default": "result.zip",
            "help": "the zip to write; or for {id: answer}, a .json (default: result.zip)",
        },
    )


def submit(args: Namespace, options: Options) -> None:
    count = scores.submit(args.predictions, args.output, options)
    if args.output != "-":
        say(f"{args.output}: {count} answers")
