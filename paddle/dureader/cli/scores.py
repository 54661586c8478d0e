"""The commands on prediction files: score, compare and submit."""

import logging
import os
from argparse import Namespace

from dureader.api import scores
from dureader.api.modes import READING
from dureader.api.options import Options
from dureader.cli.options import Parser
from dureader.cli.printing import print_summary, say
from dureader.errors import UsageError
from dureader.scoring.layouts import FORMATS

log = logging.getLogger(__name__)


def declare_score(parser: Parser) -> None:
    parser.example("dev_result.json search.dev.json zhidao.dev.json --scorer lic2019")
    parser.positional("predictions", "PRED", "a prediction file or zip")
    parser.positional("references", "REF", "reference or data set files", nargs="+")
    parser.add_argument(
        "--against",
        action="append",
        metavar="OTHER",
        help="also give the paired difference from it",
    )
    parser.options(["scorer", "json", "encoding", "skip_bad"])


def score(args: Namespace, options: Options) -> None:
    found = scores.score(
        [args.predictions], one_other(args.against), options.changed(devset=args.references)
    )
    print_summary(found, args.json)


def one_other(against: list[str] | None) -> list[str]:
    if against and len(against) > 1:
        log.warning(
            "only the last --against counts; `dureader compare` takes any number of systems"
        )
    return against[-1:] if against else []


def declare_compare(parser: Parser) -> None:
    parser.example("BiDAF=bidaf.json Mine=1.json,2.json,3.json --devset dev.json --format latex")
    systems = "a system's name, and its prediction file or one for each seed"
    parser.positional("systems", "NAME=FILE[,FILE...]", systems, nargs="+")
    parser.add_argument("--format", choices=FORMATS, default="text", help="(default: text)")
    parser.add_argument(
        "--common", action="store_true", help="score only the questions that every file has"
    )
    parser.add_argument(
        "--against", metavar="NAME", help="the system to compare with (default: the first)"
    )
    references = {"required": True, "help": "reference or data set files"}
    parser.options(["devset", "scorer", "encoding", "skip_bad"], devset=references)


def compare(args: Namespace, options: Options) -> None:
    systems: dict[str, list[str]] = {}
    for name, files in map(_system, args.systems):
        if name in systems:
            raise UsageError(f"two systems are named {name}; join a system's seeds with commas")
        systems[name] = files
    print(scores.compare(systems, args.common, args.against, options).table(args.format), end="")


def _system(word: str) -> tuple[str, list[str]]:
    """A name and a path may both hold `=`, so the first one before a file counts."""
    ways = [
        (word[:n], word[n + 1 :].split(",")) for n, sign in enumerate(word) if sign == "=" and n
    ]
    if not ways:
        raise UsageError(f"{word}: write a system as NAME=FILE, or NAME=FILE,FILE for its seeds")
    name, files = next((way for way in ways if os.path.exists(way[1][0])), ways[0])
    return name, list(filter(None, files))


def declare_submit(parser: Parser) -> None:
    parser.example("test_result.json --testset search.test.json zhidao.test.json -o result.zip")
    parser.positional(
        "predictions", "PRED", "prediction files, such as Search and Zhidao", nargs="+"
    )
    parser.options(
        ["testset", "output", "result_format", *READING],
        result_format={"help": "the challenge whose form it takes (default: the test set's)"},
        testset={"required": True, "help": "the test files that they must cover"},
        output={
            "help": "the zip to write; for SQuAD form and MS MARCO also a .json "
            "(default: result.zip, or candidates.json for MS MARCO)",
        },
    )


def submit(args: Namespace, options: Options) -> None:
    output, count = scores.submit(args.predictions, args.output, options)
    if output != "-":
        say(f"{output}: {count} answers")
