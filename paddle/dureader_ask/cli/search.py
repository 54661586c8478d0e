"""The commands on a user's files that load no model: search and sections."""

from argparse import Namespace
from functools import partial

from dureader.cli.options import Parser
from dureader.cli.printing import print_json, say
from dureader.errors import UsageError
from dureader_ask.answering.finding import Finding, whole_section
from dureader_ask.api import collection_of
from dureader_ask.cli.ask import ONLY, SOURCES, checked_question, named_or_piped, place_of
from dureader_ask.options import AskOptions
from dureader_ask.retrieval.index import Index
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import SECTIONS_READ, Hit


def declare_search(parser: Parser) -> None:
    parser.example('"退货期限" notes/ --top_k 3')
    parser.kind = AskOptions
    parser.positional("question", "QUESTION", "a question, or a few words")
    parser.positional("files", "PATH", SOURCES, nargs="*")
    count = f"how many sections (default: {SECTIONS_READ})"
    parser.add_argument(
        "--top_k", dest="count", type=int, default=SECTIONS_READ, metavar="N", help=count
    )
    parser.add_argument("--only", **ONLY)
    parser.options(
        ["synonyms", "embeddings", "json"],
        json={"help": "print each section as JSON, one to a line"},
    )
    parser.set_defaults(quiet=True)


def search(args: Namespace, options: AskOptions) -> None:
    question = checked_question(args.question)
    if args.count < 1:
        raise UsageError("--top_k takes a number from 1 up")
    collection = collection_of(named_or_piped(args.files), options)
    sections = collection.search(question, args.count, only=args.only)
    for found in sections:
        if args.json:
            print_json(found)
        else:
            _print_section(found, f"  score {found.score:.2f}")
    if not sections and not args.json:
        say("Nothing in these files matches the question.")


def declare_sections(parser: Parser) -> None:
    parser.example("notes/ prices.xlsx")
    parser.kind = AskOptions
    parser.positional("files", "PATH", SOURCES, nargs="*")
    parser.options(
        ["json"], json={"help": "print each section, and each skipped file, as a line of JSON"}
    )
    parser.set_defaults(quiet=True)


def sections(args: Namespace, options: AskOptions) -> None:
    files = IndexedFiles(named_or_piped(args.files), show_progress=True)
    files.warns = False  # they are a part of what this command prints
    files.use(partial(_print_files, files, args.json))


def _print_files(files: IndexedFiles, as_json: bool, index: Index) -> None:
    for number, (path, name) in enumerate(files.names.items()):
        hits = (Hit(name, number, section, "", set(), 0.0) for section in index.sections(path))
        found = list(map(whole_section, hits))
        if not as_json:
            rows = sum(any(part.kind == "cell" for part in section.parts) for section in found)
            say(f"== {name}: {len(found)} sections, of which {rows} are rows of tables")
        for section in found:
            if as_json:
                print_json(section)
            else:
                _print_section(section)
    for path, cause in files.skipped.items():
        name, verb = files.as_given(path), "skipped in part" if path in files.names else "skipped"
        if as_json:
            print_json({"file": name, "skipped": cause})
        else:
            say(f"== {verb} {name}: {cause}")


def _print_section(found: Finding, note: str = "") -> None:
    say(place_of(found) + note)
    if found.headings:
        say(f"  [{' > '.join(found.headings)}]")
    for line in found.text.split("\n"):
        say(f"  {line}")
    print()
