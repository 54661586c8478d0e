"""`dureader convert`: from one data set's form to another's."""

import itertools
import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from dureader.api.options import Options
from dureader.cli.filters import write_records
from dureader.cli.options import Parser
from dureader.data import marco, marco_columns, squad
from dureader.data.dureader_form import decode_json
from dureader.data.inputs import Inputs, read_entries
from dureader.data.reading import read_records
from dureader.data.records import Record, to_json_line
from dureader.errors import DuReaderError, UsageError
from dureader.files.streams import STDIN, read_texts
from dureader.files.writing import json_line

log = logging.getLogger(__name__)

_SQUAD_FILE = b'{"version":"1.1","data":[\n', b",\n", b"\n]}\n"


def declare_convert(parser: Parser) -> None:
    parser.positional(
        "input", "IN", "the file to read (default: standard input)", nargs="?", default="-"
    )
    for flag, name in (("--from", "source"), ("--to", "target")):
        parser.add_argument(flag, dest=name, choices=["dureader", "squad", "marco"], required=True)
    parser.options(["output", "encoding", "skip_bad"])


def convert(args: Namespace, options: Options) -> None:
    if args.target == "marco" and args.source != "marco":
        raise UsageError("--to marco turns MS MARCO 2.1 into 1.1, so it goes with --from marco")
    if args.source == args.target and args.target != "marco":
        raise UsageError("--from and --to name the same format")
    inputs = options.inputs([args.input])
    notes: Counter[str] = Counter()
    if args.target == "marco":
        count = write_records(
            inputs, args.output, map(json_line, _from_columns(inputs, args.output))
        )
    elif args.target == "squad":
        articles = map(msgspec.json.encode, squad.to_squad(read_records(inputs), notes))
        count = write_records(inputs, args.output, articles, _SQUAD_FILE)
    elif args.source == "squad":
        count = write_records(inputs, args.output, map(to_json_line, _from_squad(inputs, notes)))
    else:
        lines = (to_json_line(record) for record, _ in read_records(inputs))
        count = write_records(inputs, args.output, lines)
    log.info("converted %d questions", count)
    for note, times in notes.items():
        log.warning("%d %s", times, note)


def _from_squad(inputs: Inputs, notes: Counter[str]) -> Iterator[Record]:
    for entry in read_entries(inputs):
        try:
            if not squad.is_flat(value := decode_json(entry.text or b"")):
                raise DuReaderError("it has no `context`")
            yield squad.record_of(value, notes)
        except DuReaderError as error:
            raise DuReaderError(f"{entry.place}: not in SQuAD form: {error}") from None


def _from_columns(inputs: Inputs, output: str | None) -> Iterator[dict[str, Any]]:
    """Its temporary file is as large as the output, so it lies beside that."""
    scratch = (
        Path(output).parent
        if output and output != STDIN and not Path(output).is_char_device()
        else None
    )
    for path in inputs.files():
        for name, texts in read_texts(path, inputs.encoding, longest=1 << 20):
            head = list(itertools.islice(texts, 4))
            if not marco_columns.is_in_columns("".join(head)):
                raise DuReaderError(f"{name} is not MS MARCO 2.1; every command takes 1.1 as it is")
            for number, row in enumerate(
                marco_columns.rows_of(name, itertools.chain(head, texts), scratch)
            ):
                try:
                    marco.reference_of(row, number)
                except DuReaderError as error:
                    raise DuReaderError(f"{name}, row {number}: {error}") from None
                yield row
