"""Streams records through a function, and accounts for every line that fails."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from dureader.corpus.files import MAX_RECORD_CHARS, Entry, Inputs, read_entries
from dureader.corpus.parallel import parallel_map
from dureader.corpus.parsing import decode_json, parse_prediction, parse_record, parse_reference
from dureader.corpus.progress import progress
from dureader.corpus.records import Place, Prediction, QuestionId, Record, Reference
from dureader.errors import DuReaderError, UsageError

log = logging.getLogger(__name__)

T = TypeVar("T")
Handler = Callable[[Any, Place], tuple[QuestionId, T]]

_SHOWN = 10


def map_records(
    inputs: Inputs, work: Callable[[Record, Place], T], title: str | None = None
) -> Iterator[T]:
    """Yields `work` of every record, in order. With a title it shows progress."""
    return _map_values(inputs, partial(_handle_record, work), title)


def read_records(inputs: Inputs) -> Iterator[tuple[Record, Place]]:
    return map_records(inputs, _with_place)


def read_references(inputs: Inputs) -> list[Reference]:
    return list(_map_values(inputs, partial(_handle_line, parse_reference)))


def read_predictions(inputs: Inputs, unique: bool = True) -> list[Prediction]:
    return list(_map_values(inputs, partial(_handle_line, parse_prediction), unique=unique))


def _map_values(
    inputs: Inputs, handle: Handler[T], title: str | None = None, unique: bool = True
) -> Iterator[T]:
    seen: dict[str, Place] = {}
    skipped = 0
    outcomes = parallel_map(partial(_attempt, handle), read_entries(inputs), inputs.workers)
    for place, problem, key, result in progress(outcomes, title, inputs):
        if not problem and unique and key in seen:
            problem = f"duplicate question_id {key}: repeated from {seen[key]}"
        if not problem:
            seen[key] = place
            yield result
        elif not inputs.skip_bad:
            raise DuReaderError(f"{place}: {problem}")
        elif (skipped := skipped + 1) <= _SHOWN:
            log.warning("skipping %s: %s", place, problem)
        else:
            log.warning("skipping %s", place)
    if skipped:
        log.warning("skipped %d bad records of %d in %s", skipped, skipped + len(seen), inputs)


def _attempt(handle: Handler[Any], entry: Entry) -> tuple[Place, str, str, Any]:
    if entry.text is None:
        return entry.place, f"the record is longer than {MAX_RECORD_CHARS:,} characters", "", None
    try:
        question_id, result = handle(decode_json(entry.text), entry.place)
    except UsageError:
        raise
    except DuReaderError as error:
        return entry.place, str(error), "", None
    return entry.place, "", str(question_id), result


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
