"""Several values in one clause, as in 一等奖5000元，二等奖3000元, and the words of each."""

import re
from typing import NamedTuple

from dureader.baseline.segmentation import Range
from dureader.documents.answering.extent import QUANTITY
from dureader.documents.answering.tiers import amounts_in
from dureader.documents.answering.units import unit_of

_COMMA = re.compile("[，,、]")


class Words(NamedTuple):
    """Those that stand with a value, from comma to comma."""

    all: str = ""
    inner: str = ""  # what comes before the first value, or after the last, may be meant for all


def rivals_in(text: str, span: Range, clause: Range) -> list[Range]:
    """The other values of the span's unit. Beside a plain value, a range is a condition."""
    (start, end), (low, high) = span, clause
    units = {unit_of(found[0]) for found in QUANTITY.finditer(text, start, end)}
    if not units:
        return []
    conditions = set()
    if not any(amount.is_a_range for amount in amounts_in(text[max(start - 5, low) : end + 2])):
        ranges = [amount for amount in amounts_in(text[low:high]) if amount.is_a_range]
        conditions = {low + place for amount in ranges for place, _ in amount.places}
    return [
        found.span()
        for found in QUANTITY.finditer(text, low, high)
        if (found.end() <= start or found.start() >= end)
        and unit_of(found[0]) in units
        and found.start() not in conditions
        and not text.startswith("的，", found.end())
    ]


def statement_of(text: str, span: Range, rivals: list[Range], clause: Range) -> Range:
    """The clause, without the parts that state the rivals."""
    (start, end), (low, high) = span, clause
    if earlier := [last for _, last in rivals if last <= start]:
        comma = _COMMA.search(text, earlier[-1], start)
        low = comma.end() if comma else low
    if later := [first for first, _ in rivals if first >= end]:
        comma = _COMMA.search(text, end, later[0])
        high = comma.start() if comma else high
    return low, high


def words_of_each(text: str, values: list[Range], clause: Range) -> list[Words]:
    """`values` are two or more, in order. After 分别, only their order tells them apart."""
    ends = [clause[0], *(end for value in values for end in value), clause[1]]
    gaps = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
    last = len(values) - 1
    if "分别" in gaps[0]:
        return [Words()] * len(values)
    pieces, words = [re.split("[，,、：]", gap) for gap in gaps], []
    befores, afters = [gap[-1] for gap in pieces[:-1]], [gap[0] for gap in pieces[1:]]
    afters[-1] = afters[-1][: max(map(len, afters[:-1]))]  # the rest ends the sentence for all
    for n, (before, after) in enumerate(zip(befores, afters, strict=True)):
        inner = (before if n > 0 else "", after if n < last else "")
        words.append(Words(f"{before}，{after}", "，".join(inner)))
    return words
