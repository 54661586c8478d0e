"""From a JSON value to a typed record, accepting whatever can mean only one thing."""

import json
import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from dureader.data.records import (
    QUESTION_TYPES,
    YESNO_LABELS,
    Document,
    Record,
)
from dureader.errors import DuReaderError

MAX_DEPTH = 100
TOO_DEEP = f"the record is nested more than {MAX_DEPTH} levels deep"

T = TypeVar("T")
Fields = dict[str, Any]

RECORD_FIELDS = frozenset(Record.__struct_fields__) - {"extra"}
_DOCUMENT_FIELDS = frozenset(Document.__struct_fields__) - {"extra"}
_LABELS = {name.replace("_", "").lower(): name for name in QUESTION_TYPES + YESNO_LABELS}


def decode_json(text: bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise DuReaderError(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        if re.match(rb"\s*\{\s*u?'", text):
            cause = "this is a Python repr, with single quotes, not JSON; write it with json.dumps"
        elif "truncated" in str(error):
            cause = "the JSON is truncated: the line ends in the middle of a record"
        elif "trailing characters" in str(error):
            cause = f"{error}; write one record to a line, and end each line with \\n"
        elif re.search(rb"[:,\[]\s*-?(NaN|Infinity)\b", text):
            cause = f"{error}; JSON has no NaN or Infinity, so write null"
        else:
            cause = str(error)
        raise DuReaderError(cause) from None


@contextmanager
def naming_bad_json(name: str) -> Iterator[None]:
    """For the `json` module, which reads whole files because it knows lines."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise DuReaderError(f"{name}, line {error.lineno}: bad JSON: {error.msg}") from None
    except RecursionError:
        raise DuReaderError(f"{name}: {TOO_DEEP}") from None
    except ValueError as error:  # such as a number of thousands of digits
        raise DuReaderError(f"{name}: bad JSON: {error}") from None


def parse_dureader(value: Any) -> Record:
    fields = tidied(value, RECORD_FIELDS)
    if "question" not in fields and "segmented_question" in fields:
        fields["question"] = "".join(convert(fields["segmented_question"], list[str]))
    if "documents" in fields:
        fields["documents"] = [_document(item) for item in as_list(fields["documents"])]
    record = convert(fields, Record)
    for number, document in enumerate(record.documents):
        _check_document(document, number)
    if record.answers is None and record.segmented_answers is not None:
        record.answers = ["".join(tokens) for tokens in record.segmented_answers]
    return record


def convert(value: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise DuReaderError(str(error).replace("`$.", "`")) from None
    except UnicodeEncodeError:
        raise DuReaderError("the text holds half of a surrogate pair") from None


def set_aside(value: Mapping[str, Any], known: Container[str]) -> Fields:
    """The unknown fields, which pass through."""
    extra = {name: item for name, item in value.items() if name not in known}
    for item in extra.values():
        _check_depth(item)
    return extra


def tidied(value: Any, known: frozenset[str]) -> Fields:
    """Respells the known fields, and sets the others aside."""
    if not isinstance(value, (dict, Mapping)):  # dict first: the abstract check is slow
        raise DuReaderError(f"expected a JSON object, got {type(value).__name__}")
    if known is RECORD_FIELDS and "data" in value and known.isdisjoint(value):
        raise DuReaderError("this is SQuAD form, but no `context` and `qas` are found in it")
    fields = {
        name: _RESPELL[name](item) if name in _RESPELL else item
        for name, item in value.items()
        if name in known and item is not None
    }
    fields["extra"] = set_aside(value, known)
    return fields


def _document(value: Any) -> Any:
    if isinstance(value, (str, list, tuple)):
        value = {"paragraphs": value}
    if not isinstance(value, (dict, Mapping)):
        return value  # the typed conversion says what is wrong, and where
    fields = tidied(value, _DOCUMENT_FIELDS)
    if "paragraphs" not in value and "segmented_paragraphs" not in value:
        unread = [name for name, item in fields["extra"].items() if isinstance(item, str | list)]
        if "text" in unread:
            fields["paragraphs"] = _texts(value["text"])
        elif unread:
            raise DuReaderError(f"a document has `{unread[0]}` but no `paragraphs`")
    return fields


def _check_document(document: Document, number: int) -> None:
    texts, tokens = document.paragraphs, document.segmented_paragraphs
    if texts and tokens and len(texts) != len(tokens):
        raise DuReaderError(
            f"document {number} has {len(texts)} `paragraphs` but {len(tokens)} "
            "`segmented_paragraphs`; remove the latter to have it segmented again"
        )
    if document.read_as and len(document.texts()) != 1:
        raise DuReaderError(f"document {number} has `read_as`, so it must have one paragraph")
    if document.origin:
        noted = sum(piece.tokens + 1 for piece in document.origin) - 1
        if not tokens or noted != len(tokens[0]):
            raise DuReaderError(f"the `origin` of document {number} does not fit its passage")


def _check_depth(value: Any, depth: int = 2) -> None:
    if isinstance(value, (dict, list)):
        if depth > MAX_DEPTH:
            raise DuReaderError(TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, depth + 1)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, Mapping) and all(re.fullmatch(r"\d{1,9}", str(key)) for key in value):
        return [value[key] for key in sorted(value, key=int)]
    return [value]


def _text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _texts(value: Any) -> list[Any]:
    items = as_list(value)
    return items if set(map(type, items)) <= {str} else [_text(item) for item in items]


def _label(value: Any) -> Any:
    if isinstance(value, str):
        return _LABELS.get(re.sub(r"[\s_/-]", "", value).lower(), value) or None
    return value


def _lists(value: Any) -> list[Any]:
    """A list of lists, of which a flat list is the only one."""
    items = as_list(value)
    if set(map(type, items)) <= {list}:
        return items
    if not any(isinstance(item, list | tuple | Mapping) for item in items):
        return [items]
    return [as_list(item) if isinstance(item, Mapping) else item for item in items]


_RESPELL: dict[str, Callable[[Any], Any]] = {
    "question": _text,
    "title": _text,
    "question_type": _label,
    "paragraphs": _texts,
    "answers": _texts,
    "fake_answers": _texts,
    "yesno_answers": lambda value: [_label(item) or "" for item in as_list(value)],
    "entity_answers": lambda value: [_texts(item) for item in _lists(value)],
    "segmented_question": as_list,
    "segmented_title": as_list,
    "segmented_paragraphs": _lists,
    "segmented_answers": _lists,
    "answer_spans": _lists,
    "answer_docs": as_list,
    "match_scores": as_list,
    "paragraphs_length": as_list,
}
