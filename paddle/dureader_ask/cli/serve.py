"""The commands that offer a user's files to other programs: serve and mcp."""

import logging
import os
from argparse import Namespace
from contextlib import ExitStack, suppress

from dureader import __version__
from dureader.api.modes import refuse, refuse_for_its_reader
from dureader.cli.options import Parser
from dureader.errors import DuReaderError, MissingExtra, UsageError
from dureader.files.streams import STDIN
from dureader_ask.api import collection_of, named_reader
from dureader_ask.cli.ask import MODEL
from dureader_ask.collection import Collection
from dureader_ask.options import AskOptions

log = logging.getLogger("dureader.ask")

TOKEN = "DUREADER_TOKEN"
_OF_THE_READER = [
    "load_dir",
    "min_confidence",
    "synonyms",
    "embeddings",
    "network",
    "use_gpu",
    "precision",
]


def declare_serve(parser: Parser) -> None:
    parser.example("notes/ --port 8000")
    parser.kind = AskOptions
    parser.positional("files", "FILE", "files or folders for /ask, /search and the page", nargs="*")
    host = f"(default: 127.0.0.1); any but loopback needs a token in ${TOKEN}"
    parser.add_argument("--host", default="127.0.0.1", help=host)
    parser.add_argument("--port", type=int, default=8000, help="0 for a free one (default: 8000)")
    public = "the name under which a proxy offers the service; it may be repeated"
    parser.add_argument("--allow_host", action="append", default=[], metavar="NAME", help=public)
    kept = (
        "append each question and its answer here, and let people mark them (default: keep nothing)"
    )
    parser.add_argument("--log_questions", metavar="FILE", help=kept)
    whole = "let people open the files themselves, with their hidden sheets and notes"
    parser.add_argument("--originals", action="store_true", help=whole)
    parser.options([*_OF_THE_READER, "requests"], load_dir=MODEL)


def serve(args: Namespace, options: AskOptions) -> None:
    try:
        from dureader_ask.server.listening import Server
        from dureader_ask.server.question_log import QuestionLog
        from dureader_ask.server.service import Service
    except ModuleNotFoundError:
        raise MissingExtra.of("serving", "serve") from None

    refuse_for_its_reader(options)
    if not args.files:
        refuse(options, ["synonyms", "embeddings"], "without files to serve")
    token = os.environ.get(TOKEN, "").strip()
    if args.allow_host and not token:
        log.warning("whoever reaches the proxy can read the files; set a token in %s", TOKEN)
    questions = QuestionLog(args.log_questions) if args.log_questions else None
    service = Service(options.min_confidence, questions, args.originals)
    server = Server(service, args.host, args.port, token, args.allow_host)
    with suppress(KeyboardInterrupt), server, ExitStack() as stack:  # a signal while it loads
        reader = stack.enter_context(named_reader(options))
        service.seconds += reader.answerer.seconds
        if args.files:
            service.collection = collection_of(args.files, options, reader, is_served=True)
        service.reader = reader
        print(f"serving on {server.url}", flush=True)
        server.work(reader.answerer.threads)


def declare_mcp(parser: Parser) -> None:
    parser.example("notes/")
    parser.kind = AskOptions
    parser.positional("files", "PATH", "files, or folders of them", nargs="+")
    parser.options(_OF_THE_READER, load_dir=MODEL)
    parser.set_defaults(quiet=True)


def mcp(args: Namespace, options: AskOptions) -> None:
    try:
        from dureader_ask.server.mcp_tools import make_server
        from dureader_ask.server.starting import Starting
    except ImportError:
        raise MissingExtra.of("the Model Context Protocol", "mcp") from None

    refuse_for_its_reader(options)
    if STDIN in args.files:
        raise UsageError("standard input carries the protocol, so it cannot hold the text")
    for path in (path for path in args.files if not os.path.exists(path)):
        raise DuReaderError(f"{path}: no such file or folder")
    stack = ExitStack()
    is_named = options.given.keys() & {"load_dir", "network", "use_gpu", "precision"}

    def start() -> Collection:
        # Unless a reader is named, none is loaded before the first `ask`: `search` needs no Paddle.
        reader = stack.enter_context(named_reader(options)) if is_named else None
        return collection_of(args.files, options, reader, is_served=True)

    with suppress(KeyboardInterrupt), stack:
        make_server(Starting(start).ready, options.min_confidence, __version__).run("stdio")
