"""The entry points: the `dureader` command and `run.py`."""

import importlib
import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

from dureader import __version__
from dureader.api.options import FLAGS, Options, parse_options
from dureader.api.session import logging_to, session
from dureader.cli import modes
from dureader.cli.options import Parser
from dureader.devices.cluster import Cluster
from dureader.devices.runtime import reuse_freed_memory
from dureader.devices.signals import on_signals
from dureader.errors import DuReaderError, UsageError
from dureader.files.terminal import printable
from dureader.models.recipes import PART_OF

log = logging.getLogger("dureader")

Run = Callable[[Namespace, Options], None]


class Command(NamedTuple):
    module: str  # it is loaded only to run, and has the functions `NAME` and `declare_NAME`
    summary: str
    example: str


COMMANDS = {
    "preprocess": Command(
        "filters",
        "Segment and label what is missing.",
        "raw/search.train.json -o preprocessed/search.train.json",
    ),
    "extract": Command(
        "filters",
        "Turn each document into one passage.",
        "dev search.dev.json -o extracted/search.dev.json",
    ),
    "prepare": Command(
        "modes", "Count the vocabulary and the rank prior.", "--trainset search.train.json"
    ),
    "train": Command(
        "modes", "Train a model.", "--recipe small --trainset train.json --devset dev.json"
    ),
    "evaluate": Command(
        "modes", "Predict and score.", "--load_dir data/models/best --devset dev.json"
    ),
    "predict": Command(
        "modes",
        "Write answers as a submission.",
        "--load_dir data/models/best --testset test.json",
    ),
    "score": Command(
        "scores",
        "Score a prediction file.",
        "dev_result.json search.dev.json zhidao.dev.json --scorer lic2019",
    ),
    "compare": Command(
        "scores",
        "Give one table for several systems and their seeds.",
        "BiDAF=bidaf.json Mine=1.json,2.json,3.json --devset dev.json --format latex",
    ),
    "submit": Command(
        "scores",
        "Check answers against the test set, and pack them.",
        "test_result.json --testset search.test.json zhidao.test.json -o result.zip",
    ),
    "import-fluid": Command(
        "models",
        "Turn a model of the 2019 code into a model folder.",
        "baidu-2019-mrc-paddle-baseline.tar -o data/model-2019",
    ),
    "ask": Command(
        "ask", "Answer a question from your own files.", '"退货期限是多少天？" notes/ faq.md'
    ),
    "search": Command(
        "search",
        "Give the sections of your files that match a question. It loads no model.",
        '"退货期限" notes/ --top_k 3',
    ),
    "sections": Command(
        "search", "Show what is read of your files, and what is skipped.", "notes/ prices.xlsx"
    ),
    "serve": Command("serve", "Answer over HTTP, with a page for people.", "notes/ --port 8000"),
    "mcp": Command(
        "serve",
        "Offer search and answers to a chat application, by the Model Context Protocol.",
        "notes/",
    ),
    "report": Command(
        "report",
        "Write a page for error analysis.",
        "dev_result.json --devset dev.json --against earlier.json -o report.html",
    ),
    "convert": Command(
        "convert",
        "Convert between DuReader records and SQuAD form, or MS MARCO 2.1 to 1.1.",
        "--from squad --to dureader cmrc2018_dev.json -o cmrc.dev.json",
    ),
    "export": Command(
        "models",
        "Write a model that names its encoder as a folder that stands alone.",
        "--load_dir data/models/best -o offline-model",
    ),
    "doctor": Command("doctor", "Say what is installed, and whether the card works.", ""),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """`dureader COMMAND ...`"""
    arguments = sys.argv[1:] if arguments is None else arguments
    listing = "".join(f"\n  {name:14}{command.summary}" for name, command in COMMANDS.items())
    description = f"Answers Chinese questions from documents.\n\ncommands:{listing}"
    parser = Parser("dureader", description, 'dureader ask "退货期限是多少天？" notes/')
    parser.add_argument("--version", action="version", version=f"dureader {__version__}")
    parser.positional("command", "COMMAND", "each has its own --help", choices=list(COMMANDS))
    name = parser.parse_args(arguments[:1]).command
    command = COMMANDS[name]
    parser = Parser(f"dureader {name}", command.summary, f"dureader {name} {command.example}")
    return _run(declare(name, parser), parser, arguments[1:], Path("data"))


def declare(name: str, parser: Parser) -> Run:
    """Gives the parser the command's arguments, and returns what runs it."""
    if name in modes.MODES:
        modes.declare(name, parser)
        return modes.run
    functions = vars(importlib.import_module(f"dureader.cli.{COMMANDS[name].module}"))
    functions[f"declare_{name.replace('-', '_')}"](parser)
    return cast(Run, functions[name.replace("-", "_")])


def run_modes(arguments: Sequence[str], data_dir: Path) -> int:
    """`run.py --prepare --train --evaluate --predict ...`"""
    example = "python paddle/run.py --prepare --train --evaluate --predict --pass_num 5"
    parser = Parser("run.py", "Runs the chosen modes, in this order.", example)
    modes.declare(None, parser)
    return _run(modes.run, parser, arguments, data_dir)


def _run(run: Run, parser: Parser, arguments: Sequence[str], data_dir: Path) -> int:
    """Turns each failure that a user can mend into one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse(arguments)
    given = {name: value for name, value in vars(args).items() if name in FLAGS or name in PART_OF}
    if "load_dir" in given:  # the command runs a model
        reuse_freed_memory()
    try:
        options = parse_options(given, str(data_dir))
        # As an exception, a signal removes what is half written.
        with _logging(args), on_signals(signal.default_int_handler), session(options):
            run(args, options)
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    except KeyboardInterrupt:
        return _fail(parser, "interrupted")
    except DuReaderError as error:
        return _fail(parser, str(error), 2 if isinstance(error, UsageError) else 1)
    return 0


def _fail(parser: Parser, message: str, code: int = 1) -> int:
    print(f"{parser.prog}: error: {printable(message)}", file=sys.stderr)
    return code


@contextmanager
def _logging(args: Namespace) -> Iterator[None]:
    is_quiet = getattr(args, "quiet", False) or not Cluster.from_environment().is_writer
    before, log.propagate = log.propagate, False  # Paddle's launcher configures the root logger
    try:
        with logging_to(logging.StreamHandler(), logging.WARNING if is_quiet else logging.INFO):
            yield
    finally:
        log.propagate = before
