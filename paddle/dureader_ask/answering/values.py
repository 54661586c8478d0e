"""Several values in one clause, as in 一等奖5000元，二等奖3000元, and the words of each."""

import re
from typing import NamedTuple

from dureader.baseline.segmentation import Range, segment
from dureader.extensions.language.lexicon import is_a_verb
from dureader_ask.answering.changes import is_replaced
from dureader_ask.answering.quantities import quantities_within

_COMMA = re.compile("[，,、]")


class Words(NamedTuple):
    """Those that stand with a value, from comma to comma."""

    all: str = ""
    inner: str = ""  # what comes before the first value, or after the last, may be meant for all


def rivals_in(text: str, span: Range, clause: Range) -> list[Range]:
    """The other values of the span's unit that still hold. Beside a plain value, a range is a
    condition."""
    (start, end), (low, high) = span, clause
    own = quantities_within(text, start, end)
    return [
        (other.start, other.end)
        for other in quantities_within(text, low, high)
        if (other.end <= start or other.start >= end)
        and any(other.unit == q.unit and other.is_a_range <= q.is_a_range for q in own)
        and not text.startswith("的，", other.end)
        and not is_replaced(text[other.end : high])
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


def shared_ending(text: str, span: Range, rivals: list[Range], rest: Range) -> str:
    """In 甲于3日内、乙于5日内退还, the first value has the last one's ending. It has not in
    成立于2008年，2019年上市, where it has a verb of its own. `rest` starts at its statement."""
    if not rivals or rivals[-1] < span:
        return ""
    between = text[span[1] : rivals[-1][0]]
    verbs = filter(is_a_verb, segment(text[rest[0] : span[0]]))
    has_its_own = any(verb not in between for verb in verbs) and "、" not in between
    return "" if has_its_own else text[rivals[-1][1] : rest[1]].split("，")[0]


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
