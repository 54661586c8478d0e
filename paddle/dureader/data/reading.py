"""Streams records through a function, and accounts for every line that fails."""

import itertools
import logging
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from dureader.data import forms
from dureader.data.dureader_form import (
    decode_json,
    parse_dureader,
)
from dureader.data.inputs import MAX_RECORD_CHARS, Entry, Inputs, read_entries
from dureader.data.records import (
    MARCO,
    Place,
    QuestionId,
    Record,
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
    if not (forms.is_marco(value) or forms.is_flat(value)):
        return parse_dureader(value)
    from dureader.data import marco, squad

    return marco.record_of(value) if forms.is_marco(value) else squad.record_of(value)


def map_records(
    inputs: Inputs, work: Callable[[Record, Place], T], title: str | None = None
) -> Iterator[T]:
    """Yields `work` of every record, in order. With a title it shows progress."""
    return map_values(inputs, read_entries(inputs), partial(_handle_record, work), title)


def read_records(inputs: Inputs) -> Iterator[tuple[Record, Place]]:
    return map_records(inputs, _with_place)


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
        value = decode_json(next(read_entries(first)).text or b"")
        return forms.is_marco(value) or (isinstance(value, dict) and value.get("source") == MARCO)
    return False


def map_values(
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
    checksum = zlib.crc32(entry.text.strip()) if forms.is_flat(value) else None
    return _Outcome(entry.place, "", str(question_id), result, checksum)


def _handle_record(
    work: Callable[[Record, Place], T], value: Any, place: Place
) -> tuple[QuestionId, T]:
    record = parse_record(value)
    return place.identify(record.question_id), work(record, place)


def _with_place(record: Record, place: Place) -> tuple[Record, Place]:
    return record, place
