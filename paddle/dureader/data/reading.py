"""Streams records through a function, and accounts for every line that fails."""

import itertools
import json
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from dureader.data import marco, squad
from dureader.data.dureader_form import (
    decode_json,
    parse_dureader,
    parse_prediction,
    parse_reference,
)
from dureader.data.inputs import MAX_RECORD_CHARS, Entry, Inputs, read_entries
from dureader.data.records import (
    MARCO,
    NO_ANSWER,
    Place,
    Prediction,
    QuestionId,
    Record,
    Reference,
    as_reference,
)
from dureader.errors import DuReaderError, UsageError
from dureader.files.parallel import parallel_map
from dureader.files.progress import estimate_records, progress
from dureader.files.streams import read_texts

log = logging.getLogger(__name__)

T = TypeVar("T")
Handler = Callable[[Any, Place], tuple[QuestionId, T]]

_SHOWN = 10
_SIGN_OF_MARCO = re.compile('"(?:query_id|passage_text|marco)"')


class _Outcome(NamedTuple):
    place: Place
    problem: str
    key: str = ""
    result: Any = None
    checksum: int | None = None  # in SQuAD form: Checklist's own training file repeats a question


def parse_record(value: Any) -> Record:
    """A DuReader record at any stage, one of MS MARCO, or a question in flat SQuAD form."""
    if marco.is_marco(value):
        return marco.record_of(value)
    return squad.record_of(value) if squad.is_flat(value) else parse_dureader(value)


def map_records(
    inputs: Inputs, work: Callable[[Record, Place], T], title: str | None = None
) -> Iterator[T]:
    """Yields `work` of every record, in order. With a title it shows progress."""
    return _map_values(inputs, read_entries(inputs), partial(_handle_record, work), title)


def read_records(inputs: Inputs) -> Iterator[tuple[Record, Place]]:
    return map_records(inputs, _with_place)


def read_references(inputs: Inputs) -> list[Reference]:
    return list(_map_values(inputs, read_entries(inputs), partial(_handle_line, _reference)))


def read_predictions(inputs: Inputs, unique: bool = True) -> list[Prediction]:
    """A line to a question, or one object of {id: answer}."""
    entries = (line for entry in read_entries(inputs) for line in _prediction_lines(entry))
    found = list(_map_values(inputs, entries, partial(_handle_line, _prediction), None, unique))
    if not found:
        raise DuReaderError(f"{inputs}: there are no predictions")
    return found


def is_of_marco(inputs: Inputs) -> bool:
    """By the first record. A pipe is not looked into, since that would use it up."""
    first = Inputs(inputs.files()[:1], inputs.encoding)
    if not first.paths or not os.path.isfile(first.paths[0]):
        return False
    with suppress(DuReaderError, StopIteration):  # whoever reads the file reports its faults
        _, lines = next(texts := read_texts(first.paths[0], first.encoding, longest=1 << 16))
        with closing(texts):
            if not _SIGN_OF_MARCO.search("".join(itertools.islice(lines, 20))):
                return False
        entry = next(read_entries(first))
        return _reference(decode_json(entry.text or b""), entry.place).source == MARCO
    return False


def _prediction(value: Any, place: Place) -> Prediction:
    return parse_prediction(marco.as_prediction(value) if marco.is_marco(value) else value, place)


def _reference(value: Any, place: Place) -> Reference:
    if marco.is_marco(value):
        return marco.reference_of(value, place.number)
    if squad.is_flat(value) and "question" in value:
        return as_reference(squad.record_of(value), place)
    return parse_reference(value, place)


def _prediction_lines(entry: Entry) -> Iterator[Entry]:
    pairs = None
    if entry.text and b'"answers"' not in entry.text and b'"question_id"' not in entry.text:
        with suppress(ValueError, RecursionError):  # it is reported as any bad record is
            pairs = json.loads(entry.text, object_pairs_hook=tuple)  # which keeps repeated ids
    if pairs == ():
        return
    if not pairs or not isinstance(pairs, tuple) or "id" in dict(pairs):
        yield entry
        return
    for item, (key, text) in enumerate(pairs, 1):
        line = {"question_id": key, "answers": [text]}
        if isinstance(text, str) and text.lower() == NO_ANSWER:
            line |= {"answers": [""], "no_answer": True}
        yield Entry(msgspec.structs.replace(entry.place, item=item), json.dumps(line).encode())


def _map_values(
    inputs: Inputs,
    entries: Iterator[Entry],
    handle: Handler[T],
    title: str | None = None,
    unique: bool = True,
) -> Iterator[T]:
    seen: dict[str, tuple[Place, int | None]] = {}
    skipped = 0
    outcomes = parallel_map(partial(_attempt, handle), entries, inputs.workers)
    total = estimate_records(inputs.files()) if title else None
    for place, problem, key, result, checksum in progress(outcomes, title, total):
        if not problem and unique and key in seen:
            first, first_checksum = seen[key]
            if checksum is not None and checksum == first_checksum:
                log.warning("%s repeats %s word for word, and is read once", place, first)
                continue
            problem = f"duplicate question_id {key}: repeated from {first}"
        if not problem:
            seen[key] = place, checksum
            yield result
        elif not inputs.skip_bad:
            raise DuReaderError(f"{place}: {problem}")
        elif (skipped := skipped + 1) <= _SHOWN:
            log.warning("skipping %s: %s", place, problem)
        else:
            log.warning("skipping %s", place)
    if skipped:
        log.warning("skipped %d bad records of %d in %s", skipped, skipped + len(seen), inputs)


def _attempt(handle: Handler[Any], entry: Entry) -> _Outcome:
    if entry.text is None:
        return _Outcome(entry.place, f"the record is longer than {MAX_RECORD_CHARS:,} characters")
    try:
        value = decode_json(entry.text)
        question_id, result = handle(value, entry.place)
    except UsageError:
        raise
    except DuReaderError as error:
        return _Outcome(entry.place, str(error))
    checksum = zlib.crc32(entry.text.strip()) if squad.is_flat(value) else None
    return _Outcome(entry.place, "", str(question_id), result, checksum)


def _handle_record(
    work: Callable[[Record, Place], T], value: Any, place: Place
) -> tuple[QuestionId, T]:
    record = parse_record(value)
    return place.identify(record.question_id), work(record, place)


def _handle_line(parse: Callable[[Any, Place], Any], value: Any, place: Place) -> tuple[Any, Any]:
    line = parse(value, place)
    return line.question_id, line


def _with_place(record: Record, place: Place) -> tuple[Record, Place]:
    return record, place
