"""`dureader ask`: answers from the user's own files."""

import io
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator

from dureader.api.modes import refuse_for_its_reader
from dureader.cli.options import Option, Parser
from dureader.cli.printing import print_json
from dureader.errors import UsageError
from dureader.files.streams import STDIN
from dureader.files.terminal import printable
from dureader_ask.answering.finding import LEAST_MARKED, Finding
from dureader_ask.api import collection_of, named_reader
from dureader_ask.options import AskOptions

MODEL = {"nargs": 1, "help": "starter, base, chat:MODEL, or a model folder (default: starter)"}
SOURCES = "files, or folders of them (default: standard input)"
ONLY: Option = {
    "action": "append",
    "metavar": "GLOB",
    "help": "look only in the files that match, such as '*.pdf' or hr/; it may be repeated",
}
_CONTEXT = 50  # characters on either side


def declare_ask(parser: Parser) -> None:
    parser.example('"退货期限是多少天？" notes/ faq.md')
    parser.kind = AskOptions
    prompts = "leave it out to be prompted for one question after another"
    parser.positional("question", "QUESTION", prompts, nargs="?")
    parser.positional("files", "FILE", SOURCES, nargs="*")
    parser.add_argument("--ranked", action="store_true", help="trust earlier files more")
    parser.add_argument("--only", **ONLY)
    parser.options(
        [
            "load_dir",
            "n_best",
            "min_confidence",
            "synonyms",
            "embeddings",
            "json",
            "network",
            "use_gpu",
            "precision",
        ],
        load_dir=MODEL,
        n_best={"help": "give up to N answers (default: 1)"},
    )
    parser.set_defaults(quiet=True)


def ask(args: Namespace, options: AskOptions) -> None:
    refuse_for_its_reader(options)
    question, paths = args.question, args.files
    if question is not None and os.path.exists(question):
        question, paths = None, [question, *paths]
    questions = _prompted() if question is None else [checked_question(question)]
    paths = named_or_piped(paths)
    if question is None and STDIN in paths:
        raise UsageError("name the files to read; standard input holds the questions")
    with named_reader(options) as reader:
        collection = collection_of(paths, options, reader)
        for asked in questions:
            found = collection.ask(
                asked,
                options.n_best or 1,
                min_confidence=options.min_confidence,
                ranked=args.ranked,
                only=args.only,
            )
            if args.json:
                print_json(found)
                continue
            print(_as_text(found), flush=True)
            if not found.text and sys.stdout.isatty() and options.load_dir in ([], ["starter"]):
                print("The larger reader may find one: add --load_dir base.", file=sys.stderr)


def place_of(found: Finding) -> str:
    where = f":{found.line}" if found.line else f", page {found.page}" if found.page else ""
    return printable(f"{found.file}{where}{' (OCR)' if found.ocr else ''}")


def named_or_piped(paths: list[str]) -> list[str]:
    if not paths and sys.stdin.isatty():
        raise UsageError("name the files or folders to read, or pipe their text in")
    return paths or [STDIN]


def checked_question(question: str) -> str:
    if not question.strip():
        raise UsageError("the question is empty")
    if re.search("[\udc80-\udcff]", question):  # how Python keeps bytes that do not decode
        raise UsageError(
            f"the question is not in this locale's encoding, {sys.getfilesystemencoding()}; "
            "set the terminal to UTF-8, and LC_ALL to C.UTF-8"
        )
    return question


def _prompted() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    while True:
        print("question> ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            print(file=sys.stderr)
            return
        if line.strip():
            yield checked_question(line.strip())


def _as_text(found: Finding) -> str:
    if found.text:
        return "\n\n".join(map(_answer, [found, *found.others]))
    reason = printable(found.reason)
    if not found.nearest:
        return f"No answer: nothing in these files matches the question. {reason}".strip()
    if found.guess:
        lines = [_passage(found.guess), f"No sure answer. {reason}".strip()]
        sections, title = found.nearest[1:], "Other sections that may help:"
    else:
        lines = [f"No answer: the files seem to hold no answer. {reason}".strip()]
        sections, title = found.nearest, "The nearest sections are:"
    return "\n\n".join([*lines, *([title] if sections else []), *map(_section, sections)])


def _answer(found: Finding) -> str:
    assert found.guess
    if not found.text:
        return _passage(found.guess)
    before, value, after = found.guess.context
    before = printable(before[-_CONTEXT:].rpartition("\n")[2])
    after = printable(after[:_CONTEXT].partition("\n")[0])
    marked = f"{place_of(found)}: {before}{_marked(printable(value), '')}{after}"
    text = _in_its_sentence(found)
    text = f"{found.yesno}: {text}" if found.yesno else text
    return "\n".join([text, "", marked, *_notes(found), f"  confidence {found.confidence:.2f}"])


def _in_its_sentence(found: Finding) -> str:
    """A list keeps its lines."""
    before, value, after = ("\n".join(map(printable, t.split("\n"))) for t in found.marked)
    return f"{before}{_marked(value, '')}{after}" if before or after else value


def _passage(guess: Finding) -> str:
    before, answer, after = map(_indented, guess.context)
    if guess.confidence < LEAST_MARKED:
        return "\n".join([f"{place_of(guess)}:", f"  {before}{answer}{after}", *_notes(guess)])
    note = f"  the marked guess is unsure: confidence {guess.confidence:.2f}"
    text = f"  {before}{_marked(answer, '?')}{after}"
    return "\n".join([f"{place_of(guess)}:", text, *_notes(guess), note])


def _section(section: Finding) -> str:
    return "\n".join([f"{place_of(section)}:", f"  {_indented(section.text)}", *_notes(section)])


def _marked(text: str, doubt: str) -> str:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[4m{text}\x1b[0m(?)" if doubt else f"\x1b[1;33m{text}\x1b[0m"
    return f"【{doubt}{text}{doubt}】"


def _indented(text: str) -> str:
    return "\n  ".join(map(printable, text.split("\n")))


def _notes(found: Finding) -> list[str]:
    headings = [f"  {printable(' > '.join(found.headings))}"] if found.headings else []
    versions = (
        f"  another version, {place_of(v)}, has: {_in_its_sentence(v)}" for v in found.versions
    )
    return [*headings, *versions]
