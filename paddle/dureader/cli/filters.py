"""The commands that rewrite records: preprocess, extract and convert."""

from argparse import Namespace

from dureader.api import records
from dureader.api.modes import EXTRACTING, READING
from dureader.api.options import Options
from dureader.cli.options import Parser
from dureader.cli.printing import print_json
from dureader.errors import UsageError

_INPUTS = "files of records (default: standard input)"


def declare_preprocess(parser: Parser) -> None:
    parser.example("raw/search.train.json -o preprocessed/search.train.json")
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    parser.add_argument(
        "--relabel",
        action="store_true",
        help="recompute labels that are there, and the tokens of edited texts",
    )
    labels = {"help": "label without regard to the width of punctuation (default: as the recipe)"}
    parser.options(["output", "recipe", "clean", *READING], clean=labels)


def preprocess(args: Namespace, options: Options) -> None:
    records.preprocess(args.inputs or ["-"], args.output, args.relabel, options)


def declare_extract(parser: Parser) -> None:
    parser.example("dev search.dev.json -o extracted/search.dev.json")
    modes = "train, dev or test; only train looks at the labels"
    parser.positional("mode", "MODE", modes, choices=["train", "dev", "test"])
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    within_reach = "print the ROUGE-L that the passages leave within reach, instead of the records"
    parser.add_argument("--ceiling", action="store_true", help=within_reach)
    parser.options(["output", "recipe", *EXTRACTING, *READING, "json"])


def extract(args: Namespace, options: Options) -> None:
    if args.output if args.ceiling else args.json:
        raise UsageError("--json goes with --ceiling, which writes no records and takes no -o")
    if not args.ceiling:
        records.extract(args.inputs or ["-"], args.output, args.mode, options)
        return
    strategy, mean, count = records.ceiling_of(args.inputs or ["-"], args.mode, options)
    if args.json:
        print_json({"extraction": strategy, "rouge_l": mean, "questions": count})
    else:
        print(f"ceiling of --extraction {strategy}: ROUGE-L {mean:.2f} on {count} questions")


def declare_convert(parser: Parser) -> None:
    parser.example("--from squad --to dureader cmrc2018_dev.json -o cmrc.dev.json")
    parser.positional(
        "input", "IN", "the file to read (default: standard input)", nargs="?", default="-"
    )
    for flag, name in (("--from", "source"), ("--to", "target")):
        parser.add_argument(flag, dest=name, choices=["dureader", "squad", "marco"], required=True)
    parser.options(["output", "encoding", "skip_bad"])


def convert(args: Namespace, options: Options) -> None:
    records.convert(args.input, args.output, args.source, args.target, options)
