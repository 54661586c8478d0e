"""A question as the ids that the network reads, and the span that training points at."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from dureader.baseline.passages import Passage
from dureader.data.records import Record


class Target(NamedTuple):
    passage: int
    start: int
    end: int  # inclusive


class NoTarget(Exception):
    """Says why a question cannot be trained on."""


class Example(Struct, kw_only=True):
    question: np.ndarray  # ids, never empty
    passages: list[np.ndarray]  # ids, none of them empty
    ranks: list[int]  # of each passage's document


def padded(rows: Sequence[Sequence[float] | np.ndarray], dtype: type) -> np.ndarray:
    """To the longest row, with zeros."""
    table: np.ndarray = np.zeros((len(rows), max(map(len, rows)), *np.shape(rows[0])[1:]), dtype)
    for number, row in enumerate(rows):
        table[number, : len(row)] = row
    return table


def labelled_target(record: Record, passages: list[Passage]) -> Target:
    """The record's own span."""
    if not record.answer_docs:
        raise NoTarget("no answer span" if record.answers else "no answer")
    if record.answer_document is None:
        raise NoTarget("answer_docs names no document")
    numbers = [passage.document for passage in passages]
    if record.answer_document not in numbers:
        raise NoTarget("the answer document is empty or past --max_p_num")
    number = numbers.index(record.answer_document)
    tokens = passages[number].tokens()
    start, end = record.answer_spans[0] if record.answer_spans else (-1, -1)
    if not 0 <= start <= end < len(tokens):
        raise NoTarget("the span is not inside the passage")
    text = "".join(tokens[start : end + 1])
    if record.extraction is None and record.fake_answers and text != record.fake_answers[0]:
        raise NoTarget("the span's text differs from fake_answers")
    return Target(number, start, end)
