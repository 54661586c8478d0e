"""Tells the forms of data apart. A form's own module is loaded only when it is met."""

import re
from collections.abc import Mapping
from typing import Any

OTHER_NAMES = {"passage": "context", "paragraph": "context", "answer_text": "answer"}


def is_flat(value: Any) -> bool:
    if not isinstance(value, Mapping) or "documents" in value:
        return False
    return any(OTHER_NAMES.get(name, name) == "context" for name in value)


def is_nested(value: Any) -> bool:
    if not isinstance(value, dict) or "documents" in value or "question" in value:
        return False
    return any(isinstance(value.get(name), list) for name in ("data", "paragraphs", "qas"))


NEEDS_CONVERTING = (
    "this is MS MARCO 2.1, one object of columns; "
    "first run `dureader convert --from marco --to marco FILE -o NEW_FILE`"
)


def is_marco(value: Any) -> bool:
    """CMRC has a `query_id` too, but its questions get other names as they are flattened."""
    if not isinstance(value, Mapping) or not {"documents", "question_id", "context"}.isdisjoint(
        value
    ):
        return False
    return "query_id" in value or ("query" in value and "passages" in value)


_START = re.compile(
    r'\s*\{\s*"(?:(?:answers|passages)"\s*:\s*\{\s*"\d+"\s*:\s*\['
    r'|(?:query|query_id|query_type|wellFormedAnswers)"\s*:\s*\{\s*"\d+")'
)


def is_in_columns(start: str) -> bool:
    """By the start of a file's text."""
    return bool(_START.match(start))
