"""`dureader ask`: answers from the user's own files."""

import io
import logging
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

import msgspec

from dureader.api.options import Options
from dureader.api.prediction import loaded
from dureader.cli.options import Parser
from dureader.corpus.streams import STDIN
from dureader.documents.search import Finding, Search
from dureader.documents.text_files import read_text_files
from dureader.errors import DuReaderError, UsageError
from dureader.model.sources import STARTER
from dureader.reader import Reader
from dureader.terminal import escape_controls, printable

log = logging.getLogger(__name__)

_CONTEXT = 50  # characters on either side


def declare(parser: Parser) -> None:
    prompts = "leave it out to be prompted for one question after another"
    parser.positional("question", "QUESTION", prompts, nargs="?")
    sources = "text or Markdown files, or folders of them (default: standard input)"
    parser.positional("files", "FILE", sources, nargs="*")
    parser.add_argument("--ranked", action="store_true", help="trust earlier files more")
    model = {"nargs": 1, "help": "a model folder (default: the starter model)"}
    parser.options(["load_dir", "json", "min_confidence", "network", "use_gpu"], load_dir=model)
    parser.set_defaults(quiet=True)


def run(args: Namespace, options: Options) -> None:
    question, paths = args.question, args.files
    if question is not None and os.path.exists(question):
        question, paths = None, [question, *paths]
    if question is not None and not question.strip():
        raise UsageError("the question is empty")
    if not paths and (question is None or sys.stdin.isatty()):
        raise UsageError("name the files or folders to read, or pipe their text in")
    if question is None and STDIN in paths:
        raise UsageError("standard input cannot hold both the text and the questions")
    files, skipped = read_text_files(paths or [STDIN])
    for note in skipped:
        log.warning("skipped %s", note)
    if not files:
        raise DuReaderError(f"there is no text to read in {', '.join(paths) or 'standard input'}")
    with loaded(options.with_defaults({"load_dir": STARTER})) as answerer:
        search = Search(files, Reader(answerer))
        for asked in _prompted() if question is None else [question]:
            finding = search.ask(_readable(asked), args.ranked)
            if finding and finding.answer.confidence < answerer.threshold(options.min_confidence):
                finding = None
            print(_as_json(finding) if args.json else _as_text(finding), flush=True)


def _readable(question: str) -> str:
    if re.search("[\udc80-\udcff]", question):  # how Python keeps bytes that do not decode
        raise UsageError(
            f"the question is not in this locale's encoding, {sys.getfilesystemencoding()}; "
            "set the terminal to UTF-8, and LC_ALL to C.UTF-8"
        )
    return printable(question)


def _prompted() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    while True:
        print("question> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            print(file=sys.stderr)
            return
        if line.strip():
            yield line.strip()


def _as_json(finding: Finding | None) -> str:
    fields = {"text": "", "score": 0.0, "document": None, "spans": [], "file": None, "line": None}
    if finding:
        name = os.fsencode(finding.file.name).decode(errors="replace")  # a name may be any bytes
        fields = {**asdict(finding.answer), "file": name, "line": finding.line}
        del fields["yesno"]
    else:
        log.warning("nothing in these files matches the question")
    return escape_controls(msgspec.json.encode(fields).decode())


def _as_text(finding: Finding | None) -> str:
    if finding is None:
        return "No answer: nothing in these files matches the question."
    text, start, end = finding.file.text, finding.start, finding.end
    before = text[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT].partition("\n")[0].rstrip()
    in_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    opening, closing = ("\x1b[1;33m", "\x1b[0m") if in_colour else ("【", "】")
    context = printable(before) + opening + printable(text[start:end]) + closing + printable(after)
    place = f"{printable(finding.file.name)}:{finding.line}"
    return f"{printable(finding.answer.text)}\n\n{place}: {context}"
