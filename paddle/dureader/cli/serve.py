"""`dureader serve`: answers over HTTP."""

import os
from argparse import Namespace
from contextlib import ExitStack, suppress

from dureader.api.options import Options
from dureader.api.prediction import loaded
from dureader.cli.ask import MODEL
from dureader.cli.options import Parser
from dureader.documents.collection import Collection
from dureader.errors import MissingExtra
from dureader.model.sources import STARTER
from dureader.reader import Reader

TOKEN = "DUREADER_TOKEN"


def declare(parser: Parser) -> None:
    parser.positional("files", "FILE", "files or folders for /ask and the page", nargs="*")
    host = f"(default: 127.0.0.1); any but loopback needs a token in ${TOKEN}"
    parser.add_argument("--host", default="127.0.0.1", help=host)
    parser.add_argument("--port", type=int, default=8000, help="0 for a free one (default: 8000)")
    parser.options(["load_dir", "min_confidence", "network", "use_gpu"], load_dir=MODEL)


def run(args: Namespace, options: Options) -> None:
    try:
        from dureader.server.app import Service
        from dureader.server.listening import Server
    except ModuleNotFoundError:
        raise MissingExtra.of("serving", "serve") from None

    service = Service(options.min_confidence)
    server = Server(service, args.host, args.port, os.environ.get(TOKEN, "").strip())
    with suppress(KeyboardInterrupt), server, ExitStack() as stack:  # a signal while it loads
        reader = Reader(stack.enter_context(loaded(options.with_defaults({"load_dir": STARTER}))))
        if args.files:
            service.collection = Collection(
                args.files, reader, follow_links=False, show_progress=True
            )
        service.reader = reader
        print(f"serving on {server.url}", flush=True)
        server.work()
