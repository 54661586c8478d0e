"""The entry points: the `dureader` command and `run.py`."""

import io
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dureader import __version__
from dureader.cli import ask, filters, models, modes, report, scores
from dureader.cli.options import Parser
from dureader.cli.terminal import printable
from dureader.corpus.writing import refuse_overwriting
from dureader.devices.cluster import Cluster
from dureader.devices.signals import on_signals
from dureader.errors import DuReaderError, UsageError

log = logging.getLogger("dureader")

OUT_OF_MEMORY = (
    "out of memory: lower --batch_size, and raise --accumulate as much to keep the total batch; "
    "or lower --max_p_len, --max_p_num or --max_vocab; on a GPU, --amp helps too"
)


class Command(NamedTuple):
    summary: str
    example: str
    declare: Callable[[Parser], None]
    run: Callable[[Namespace], None]


def _mode(name: str, summary: str, example: str) -> tuple[str, Command]:
    return name, Command(summary, example, partial(modes.declare, name), modes.run)


COMMANDS = {
    "preprocess": Command(
        "Segment and label what is missing.",
        "raw/search.train.json -o preprocessed/search.train.json",
        filters.declare_preprocess,
        filters.preprocess,
    ),
    "extract": Command(
        "Turn each document into one passage.",
        "dev search.dev.json -o extracted/search.dev.json",
        filters.declare_extract,
        filters.extract,
    ),
    **dict(
        [
            _mode(
                "prepare",
                "Count the vocabulary and the rank prior.",
                "--trainset search.train.json",
            ),
            _mode(
                "train", "Train a model.", "--recipe small --trainset train.json --devset dev.json"
            ),
            _mode(
                "evaluate", "Predict and score.", "--load_dir data/models/best --devset dev.json"
            ),
            _mode(
                "predict",
                "Write answers as a submission.",
                "--load_dir data/models/best --testset test.json",
            ),
        ]
    ),
    "score": Command(
        "Score a prediction file.",
        "dev_result.json search.dev.json zhidao.dev.json --scorer lic2019",
        scores.declare_score,
        scores.score,
    ),
    "submit": Command(
        "Check answers against the test set, and pack them.",
        "test_result.json --testset search.test.json zhidao.test.json -o result.zip",
        scores.declare_submit,
        scores.submit,
    ),
    "import-fluid": Command(
        "Turn a model of the 2019 code into a model folder.",
        "baidu-2019-mrc-paddle-baseline.tar -o data/model-2019",
        models.declare_import_fluid,
        models.import_fluid,
    ),
    "ask": Command(
        "Answer a question from your own text files.",
        '"退货期限是多少天？" notes/ faq.md',
        ask.declare,
        ask.run,
    ),
    "report": Command(
        "Write a page for error analysis.",
        "--load_dir data/models/best --devset dev.json -o report.html",
        report.declare,
        report.run,
    ),
    "convert": Command(
        "Convert between DuReader records and SQuAD form.",
        "--from squad --to dureader cmrc2018_dev.json -o cmrc.dev.json",
        filters.declare_convert,
        filters.convert,
    ),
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
    command.declare(parser)
    return _run(command.run, parser, arguments[1:], Path("data"))


def run_modes(arguments: Sequence[str], data_dir: Path) -> int:
    """`run.py --prepare --train --evaluate --predict ...`"""
    example = "python paddle/run.py --prepare --train --evaluate --predict --pass_num 5"
    parser = Parser("run.py", "Runs the chosen modes, in this order.", example)
    modes.declare(None, parser)
    return _run(modes.run, parser, arguments, data_dir)


def _run(
    run: Callable[[Namespace], None], parser: Parser, arguments: Sequence[str], data_dir: Path
) -> int:
    """Turns each failure that a user can mend into one line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse(arguments)
    args.data_dir = data_dir
    try:
        # As an exception, a signal removes what is half written.
        with _logging(args), on_signals(signal.default_int_handler):
            run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    except KeyboardInterrupt:
        return _fail(parser, "interrupted")
    except DuReaderError as error:
        return _fail(parser, str(error), 2 if isinstance(error, UsageError) else 1)
    except (MemoryError, OSError, RuntimeError, SystemError) as error:
        # Paddle reports a full device under any of these types.
        if isinstance(error, MemoryError) or "ResourceExhausted" in str(error):
            return _fail(parser, OUT_OF_MEMORY)
        if not isinstance(error, OSError) or error.strerror is None:
            raise
        return _fail(
            parser, f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        )
    return 0


def _fail(parser: Parser, message: str, code: int = 1) -> int:
    print(f"{parser.prog}: error: {printable(message)}", file=sys.stderr)
    return code


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        warning = "warning: " if record.levelno >= logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {warning}{printable(record.getMessage())}"


@contextmanager
def _logging(args: Namespace) -> Iterator[None]:
    is_writer = Cluster.from_environment().is_writer
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if is_writer and (path := getattr(args, "log_path", None)):
        named = [*(args.trainset or []), *(args.devset or []), *(args.testset or [])]
        refuse_overwriting(path, filter(os.path.isfile, named))
        path.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(logging.FileHandler(path, encoding="utf-8"))
    before = log.level, log.propagate
    log.setLevel(
        logging.INFO if is_writer and not getattr(args, "quiet", False) else logging.WARNING
    )
    log.propagate = False  # Paddle's launcher gives the root logger a handler too
    for handler in handlers:
        handler.setFormatter(_Formatter())
        log.addHandler(handler)
    try:
        yield
    finally:
        log.setLevel(before[0])
        log.propagate = before[1]
        for handler in handlers:
            log.removeHandler(handler)
            handler.close()
