"""The text that speaks for a candidate. A table's row is read as one clause."""

import re
from typing import NamedTuple

from dureader.baseline.segmentation import Range
from dureader_ask.answering.clauses import CLAUSE, FIELD, touched
from dureader_ask.answering.extent import ARTICLE
from dureader_ask.answering.values import (
    Words,
    rivals_in,
    shared_ending,
    statement_of,
    words_of_each,
)
from dureader_ask.parsing.blocks import Cell
from dureader_ask.parsing.sections import Section
from dureader_ask.retrieval.search import Hit

_LABEL = re.compile(r"[^\s：:]+[：:]")
_INTRODUCES = re.compile(r".*[：:]|[^。，；：\d]{2,20}")  # a short line reads as a heading


class Scope(NamedTuple):
    before: str  # of its statement: the clause, without the parts that state other values
    after: str  # up to the next comma
    later: str  # the rest of it
    sentence: str  # without the later values' parts: a tier leaves out what the first has said
    clause: tuple[str, str]  # all of it, before and after
    own: Words = Words()  # where its clause has rival values
    of_rivals: tuple[Words, ...] = ()
    lead: str = ""  # what introduces the clause: a list's first line, an article, a label
    keys: tuple[str, ...] = ()  # the values of the row's other cells
    labels: tuple[str, ...] = ()  # their columns' names
    column: str = ""


def scope_of(section: Section, text: str, span: Range) -> Scope:
    """`text` is the section's, in the form for reading."""
    start, end = span
    cell = cell_at(section, start)
    first, last = (cell.start, cell.end) if cell else (0, len(text))
    low, high = touched(CLAUSE, text, span, (first, last))
    is_an_article = not cell and start == low and ARTICLE.fullmatch(text, start, end)
    if is_an_article:
        high = end + len(text[end:].partition("\n")[0])  # an article's number stands for all of it
    rivals = rivals_in(text, span, (low, high))
    left, right = statement_of(text, span, rivals, (low, high))
    after, _, later = text[end:right].partition("\n" if is_an_article else "，")
    sentence = re.split("[。！？\n]", text[first:left])[-1] + text[left:end] + after
    ending = shared_ending(text, span, rivals, (left, high))
    scope = Scope(
        before=text[left:start],
        after=after if end < right else ending,
        later=later,
        sentence=f"{sentence}，{ending}",
        clause=(text[low:start], text[end:high]),
    )
    if rivals:
        values = sorted([span, *rivals])
        words = words_of_each(text, values, (low, high))
        own = words.pop(values.index(span))
        scope = scope._replace(own=own, of_rivals=tuple(words))
    if not cell:
        return scope._replace(lead=_lead(section, text, low, span))
    others = keys_of(section, text, cell)
    labels, keys = tuple(label for label, _ in others), tuple(key for _, key in others)
    return scope._replace(keys=keys, labels=labels, column=cell.name)


def context_without_labels(hit: Hit) -> str:
    """A form's first lines say what the file is about, but their labels speak for them alone."""
    opening = hit.section.opening
    values, labels = _LABEL.subn("", opening)
    return hit.context.replace(opening, values) if labels > 1 else hit.context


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


def _lead(section: Section, text: str, clause_start: int, span: Range) -> str:
    line = text[text.rfind("\n", 0, clause_start) + 1 : clause_start]
    article = ARTICLE.match(line)
    label = re.search(r"([^。；;：:]*)[：:][^。：:]*$", line)
    above = _introduction(section, text, span[0])
    return "。".join([article[0] if article else "", label[1] if label else "", above])


def _introduction(section: Section, text: str, place: int) -> str:
    """The line that introduces the block at `place`, or the run of fields that it belongs to.
    Below another field, 设计单位： may be a blank field, so it introduces one line at most."""
    introduction, covers_fields = "", False
    for block, start, end in section.spans():
        if end >= place:
            is_introduced = block.kind in ("item", "code") or _INTRODUCES.fullmatch(introduction)
            return introduction if is_introduced else ""
        is_covered = covers_fields and FIELD.fullmatch(text[start:end])
        if block.kind == "paragraph" and not is_covered:
            line = re.split("。(?=.)", text[start:end])[-1]
            covers_fields = line.endswith(("：", ":")) and not FIELD.match(introduction)
            introduction = line
    return ""
