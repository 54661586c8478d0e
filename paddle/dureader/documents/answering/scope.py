"""The text that speaks for a candidate. A table's row is read as one clause."""

import re
from typing import NamedTuple

from dureader.baseline.segmentation import Range
from dureader.documents.answering.extent import ARTICLE, QUANTITY
from dureader.documents.answering.tiers import amounts_in
from dureader.documents.answering.units import unit_of
from dureader.documents.parsing.blocks import Cell
from dureader.documents.parsing.sections import Section

CLAUSE = re.compile(r"[^。；;！？!?\n]+")
_INTRODUCES = re.compile(
    r".*[：:]|[^。，；：\d]{2,20}"
)  # or a short line, which reads as a heading


class Scope(NamedTuple):
    before: str  # of its statement: the clause, without the parts that state other values
    after: str
    sentence: str  # up to the statement's end: a later tier leaves out what the first has said
    lead: str  # what introduces the clause: a list's first line, an article's number, a label
    keys: tuple[str, ...] = ()  # the values of the row's other cells
    labels: tuple[str, ...] = ()  # their columns' names
    column: str = ""


def scope_of(section: Section, text: str, span: Range) -> Scope:
    """`text` is the section's, in the form for reading."""
    start, end = span
    cell = cell_at(section, start)
    first, last = (cell.start, cell.end) if cell else (0, len(text))
    low, high = _clause(text, span, first, last)
    if (
        not cell and start == low and ARTICLE.fullmatch(text, start, end)
    ):  # an article's number stands for all of it
        high = end + len(text[end:].partition("\n")[0])
    left, right = _statement(text, span, low, high)
    before, after = text[left:start], text[end:right]
    clause = re.split("[。！？\n]", text[first:left])[-1] + text[left:right]
    if not cell:
        return Scope(before, after, clause, _lead(section, text, low, span))
    others = keys_of(section, text, cell)
    labels, keys = tuple(label for label, _ in others), tuple(key for _, key in others)
    return Scope(before, after, clause, "", keys, labels, cell.name)


def keys_of(row: Section, text: str, leave_out: Cell | None = None) -> list[tuple[str, str]]:
    """The name and the value of each cell. A date that is spread over columns is one more."""
    keys = [(c.name, text[c.start : c.end]) for c in row.cells if c is not leave_out]
    date = "".join(
        value + name[-1]
        for name, value in keys
        if name[-1:] in ("年", "月", "日") and value.isdigit()
    )
    return [*keys, ("日期", date)] if "月" in date else keys


def cell_at(section: Section, place: int) -> Cell | None:
    return next((cell for cell in section.cells if cell.end > place), None)


def _clause(text: str, span: Range, first: int, last: int) -> Range:
    touched = [
        found.span()
        for found in CLAUSE.finditer(text, first, last)
        if found.start() < span[1] and found.end() > span[0]
    ]
    return (min(touched[0][0], span[0]), max(touched[-1][1], span[1])) if touched else span


def _statement(text: str, span: Range, low: int, high: int) -> Range:
    """In 一等奖5000元，二等奖3000元, each value has its own. Beside a plain value, a range
    is a condition."""
    start, end = span
    units = {unit_of(found[0]) for found in QUANTITY.finditer(text, start, end)}
    is_a_range = any(
        amount.is_a_range for amount in amounts_in(text[max(start - 5, low) : end + 2])
    )
    conditions = (
        set()
        if is_a_range
        else {
            low + place for a in amounts_in(text[low:high]) if a.is_a_range for place, _ in a.places
        }
    )
    rivals = [
        found
        for found in (QUANTITY.finditer(text, low, high) if units else ())
        if unit_of(found[0]) in units
        and found.start() not in conditions
        and not text.startswith("的，", found.end())
    ]
    if earlier := [found.end() for found in rivals if found.end() <= start]:
        comma = re.search("[，,、]", text[earlier[-1] : start])
        low = earlier[-1] + comma.end() if comma else low
    if later := [found.start() for found in rivals if found.start() >= end]:
        comma = re.search("[，,、]", text[end : later[0]])
        high = end + comma.start() if comma else high
    return low, high


def _lead(section: Section, text: str, clause_start: int, span: Range) -> str:
    line = text[text.rfind("\n", 0, clause_start) + 1 : clause_start]
    article = ARTICLE.match(line)
    label = re.search(r"([^。；;：:]*)[：:][^。：:]*$", line)
    introduction = ""
    for block, start, end in section.spans():
        if end >= span[0]:
            is_introduced = block.kind in ("item", "code") or _INTRODUCES.fullmatch(introduction)
            introduction = introduction if is_introduced else ""
            break
        if block.kind == "paragraph":
            introduction = re.split("。(?=.)", text[start:end])[-1]
    return "。".join([article[0] if article else "", label[1] if label else "", introduction])
