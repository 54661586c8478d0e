"""The commands on prediction files: score and submit."""

import logging
from argparse import Namespace

from dureader.cli.options import READING, Parser
from dureader.cli.printing import print_summary
from dureader.cli.settings import inputs_of
from dureader.corpus.reading import read_predictions, read_references
from dureader.corpus.writing import refuse_overwriting
from dureader.scoring import results, submission

log = logging.getLogger(__name__)


def declare_score(parser: Parser) -> None:
    parser.positional("predictions", "PRED", "a prediction file or zip")
    parser.positional("references", "REF", "reference or data set files", nargs="+")
    parser.add_argument(
        "--against", metavar="OTHER", help="also give the paired difference from it"
    )
    parser.options(["scorer", "json", "encoding", "skip_bad"])


def score(args: Namespace) -> None:
    files = [inputs_of(args, [path]) for path in filter(None, [args.predictions, args.against])]
    references = read_references(inputs_of(args, args.references))
    ours, *others = (
        results.score(read_predictions(file), references, args.scorer) for file in files
    )
    summary = ours.summary()
    if others:
        summary |= {"against": args.against, "difference": results.difference(ours, others[0])}
        if others[0].missing:
            log.warning("%s lacks %d predictions", args.against, others[0].missing)
    print_summary(summary, args.json)


def declare_submit(parser: Parser) -> None:
    parser.positional(
        "predictions", "PRED", "prediction files, such as Search and Zhidao", nargs="+"
    )
    parser.options(
        ["testset", "output", *READING],
        testset={"required": True, "help": "the test files that they must cover"},
        output={"default": "result.zip", "help": "the zip to write (default: result.zip)"},
    )


def submit(args: Namespace) -> None:
    predicted, testset = inputs_of(args, args.predictions), inputs_of(args, args.testset)
    refuse_overwriting(args.output, predicted.files() + testset.files())
    lines = submission.checked(read_predictions(predicted, unique=False), read_references(testset))
    submission.pack(lines, args.output)
    if args.output != "-":
        print(f"{args.output}: {len(lines)} answers")
