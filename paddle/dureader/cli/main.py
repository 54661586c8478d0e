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
from typing import cast

from dureader import __version__
from dureader.api.options import Options, parse_as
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


_ON_DOCUMENTS = "dureader_ask.cli.own_questions"  # runs `train` and `evaluate` with --documents
# A command's module is loaded only to run it, and has the functions `NAME` and `declare_NAME`.
COMMANDS = {
    "preprocess": ("dureader.cli.filters", "Segment and label what is missing."),
    "extract": ("dureader.cli.filters", "Turn each document into one passage."),
    "prepare": ("dureader.cli.modes", "Count the vocabulary and the rank prior."),
    "train": ("dureader.cli.modes", "Train a model."),
    "evaluate": ("dureader.cli.modes", "Predict and score."),
    "predict": ("dureader.cli.modes", "Write answers as a submission."),
    "score": ("dureader.cli.scores", "Score a prediction file."),
    "compare": ("dureader.cli.scores", "Give one table for several systems and their seeds."),
    "submit": ("dureader.cli.scores", "Check answers against the test set, and pack them."),
    "import-fluid": ("dureader.cli.models", "Turn a model of the 2019 code into a model folder."),
    "ask": ("dureader_ask.cli.ask", "Answer a question from your own files."),
    "search": ("dureader_ask.cli.search", "Give the sections that match, without a model."),
    "sections": ("dureader_ask.cli.search", "Show what is read of your files, and what is not."),
    "serve": ("dureader_ask.cli.serve", "Answer over HTTP, with a page for people."),
    "mcp": ("dureader_ask.cli.serve", "Offer search and answers to a chat application."),
    "report": ("dureader.cli.report", "Write a page for error analysis."),
    "convert": ("dureader.cli.filters", "Convert between DuReader, SQuAD and MS MARCO forms."),
    "export": ("dureader.cli.models", "Write a model as graphs, or with its encoder."),
    "doctor": ("dureader.cli.doctor", "Say what is installed, and whether the card works."),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """`dureader COMMAND ...`"""
    arguments = sys.argv[1:] if arguments is None else arguments
    listing = "".join(f"\n  {name:14}{summary}" for name, (_, summary) in COMMANDS.items())
    description = f"Answers Chinese questions from documents.\n\ncommands:{listing}"
    parser = Parser("dureader", description)
    parser.example('ask "退货期限是多少天？" notes/')
    parser.add_argument("--version", action="version", version=f"dureader {__version__}")
    parser.positional("command", "COMMAND", "each has its own --help", choices=list(COMMANDS))
    name = parser.parse_args(arguments[:1]).command
    parser = Parser(f"dureader {name}", COMMANDS[name][1])
    return _run(declare(name, parser, arguments), parser, arguments[1:], Path("data"))


def declare(name: str | None, parser: Parser, arguments: Sequence[str] = ()) -> Run:
    """Gives the parser the command's arguments, and returns what runs it. None is `run.py`."""
    home = "dureader.cli.modes"
    signs = ("--documents", "--questions", *(("-h", "--help") if name else ()))
    if name in (None, "train", "evaluate") and any(word.startswith(signs) for word in arguments):
        home = _ON_DOCUMENTS
    elif name:
        home = COMMANDS[name][0]
    functions = vars(importlib.import_module(home))
    if name is None or name in modes.MODES:
        functions["declare"](name, parser)
        return cast(Run, functions["run"])
    functions[f"declare_{name.replace('-', '_')}"](parser)
    return cast(Run, functions[name.replace("-", "_")])


def run_modes(arguments: Sequence[str], data_dir: Path) -> int:
    """`run.py --prepare --train --evaluate --predict ...`"""
    parser = Parser("run.py", "Runs the chosen modes, in this order.")
    return _run(declare(None, parser, arguments), parser, arguments, data_dir)


def _run(run: Run, parser: Parser, arguments: Sequence[str], data_dir: Path) -> int:
    """Turns each failure that a user can mend into one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse(arguments)
    given = {name: v for name, v in vars(args).items() if name in (*parser.kind.flags(), *PART_OF)}
    if "load_dir" in given:  # the command runs a model
        reuse_freed_memory()
    try:
        options = parse_as(parser.kind, given, str(data_dir))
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
