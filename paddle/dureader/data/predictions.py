"""Reads what the scorers compare: predictions and references, in any form."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from dureader.data import forms, marco, squad
from dureader.data.dureader_form import RECORD_FIELDS, as_list, convert, tidied
from dureader.data.inputs import Entry, Inputs, read_entries
from dureader.data.reading import map_values
from dureader.data.records import (
    MARCO,
    NO_ANSWER,
    Place,
    Prediction,
    Reference,
    as_reference,
)
from dureader.errors import DuReaderError


def read_references(inputs: Inputs) -> list[Reference]:
    return list(map_values(inputs, read_entries(inputs), partial(_handle_line, _reference)))


def read_predictions(inputs: Inputs, unique: bool = True) -> list[Prediction]:
    """A line to a question, or one object of {id: answer}."""
    entries = (line for entry in read_entries(inputs) for line in _prediction_lines(entry))
    found = list(map_values(inputs, entries, partial(_handle_line, _prediction), None, unique))
    if not found:
        raise DuReaderError(f"{inputs}: there are no predictions")
    return found


def _prediction(value: Any, place: Place) -> Prediction:
    return parse_prediction(marco.as_prediction(value) if forms.is_marco(value) else value, place)


def _reference(value: Any, place: Place) -> Reference:
    if forms.is_marco(value):
        return marco.reference_of(value, place.number)
    if forms.is_flat(value) and "question" in value:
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


def _handle_line(parse: Callable[[Any, Place], Any], value: Any, place: Place) -> tuple[Any, Any]:
    line = parse(value, place)
    return line.question_id, line


def parse_prediction(value: Any, place: Place) -> Prediction:
    fields = tidied(value, RECORD_FIELDS)
    if "documents" in fields:
        raise DuReaderError("this is a data set record, with `documents`, not a prediction")
    if "question_id" not in fields and "id" in fields["extra"]:
        raise DuReaderError("the line has `id`; name that field `question_id`")
    if "answers" not in fields:
        raise DuReaderError("the field `answers` is missing")
    return convert(fields | {"no_answer": fields["extra"].get("no_answer") is True}, Prediction)


def parse_reference(value: Any, place: Place) -> Reference:
    """Reads a line of a reference file or of a data set."""
    fields = tidied(value, RECORD_FIELDS)
    if "question" in fields:
        fields["question_id"] = place.identify(fields.get("question_id"))
    if isinstance(category := fields["extra"].get("type"), str):
        fields["category"] = category
    documents = as_list(fields.get("documents", []))
    fields["has_context"] = any(isinstance(item, dict) and "read_as" in item for item in documents)
    reference = convert(fields, Reference)
    reference.source = place.source(reference.source)
    if reference.source == MARCO:
        reference.question_type = None  # it has finer types
    return reference
