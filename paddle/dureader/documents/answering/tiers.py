"""The ranges that tiers state, such as 满10年不满20年, and the points that questions give."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from dureader.documents.parsing.forms import for_matching
from dureader.documents.retrieval.numerals import NUMBER, in_digits

_STEP = 1e-6  # into a range, from an end that it leaves out
# Each word before a number: whether it gives the lower end, and whether that end is inside.
_BEFORE = {
    "不满|未满|不足|不到|未达到?|少于|低于|小于|<": (False, False),
    "[不未没]得?(?:超过?|[高多大]于)|至多|最多|≤|<=|≦": (False, True),
    "满|达到|不得?[少低小]于|至少|≥|>=|≧": (True, True),
    "超过|超出|[高多大]于|>": (True, False),
}
_AMOUNT = re.compile(
    rf"(?P<before>{'|'.join(_BEFORE)})?\s*(?<![a-z\d.第])(?P<number>{NUMBER})\s*"
    r"(?P<unit>个?(?:工作日|小时|分钟|公[里斤]|千[克米]|平方米|周[年岁]|[^\W\d_至到以及之的内不或]|%))?"
    r"(?:\s*[（(](?P<note>不?含)[^）)]{0,12}[）)])?"
    r"(?P<after>[及或]?以[上下内]|之?内|\s*(?:<=?|[≤≦])(?=\s*[^\W\d])|\s*[-~～—至到](?=\s*(?:\d|[一二两三四五六七八九十])))?"
)
_ID = re.compile(r"\d+(?:-\d+){2,}|[a-z]+-\d+(?:-\d+)*")  # or a date; its hyphens give no range
_SAME_UNIT = {"日": "天", "周年": "年", "周岁": "岁", "块": "元"}


class Amount(NamedTuple):
    """A plain number is a range whose ends are equal."""

    low: float
    high: float
    unit: str
    places: tuple[tuple[int, float], ...]  # where each of its numbers starts, and a point near it

    @property
    def is_a_range(self) -> bool:
        return self.low < self.high

    def holds(self, point: float) -> bool:
        return self.low <= point <= self.high

    def goes_with(self, unit: str) -> bool:
        """A table often has the unit in its column's name alone."""
        return self.unit == unit or not self.unit or not unit


@lru_cache(maxsize=5000)
def amounts_in(text: str) -> tuple[Amount, ...]:
    """A lower end and an upper end that follow one another are one range."""
    amounts: list[Amount] = []
    goes_on = False  # after the 至 of 3至5年
    for found in _AMOUNT.finditer(_ID.sub(lambda m: "#" * len(m[0]), for_matching(text))):
        if not re.fullmatch(r"[\d.]+", digits := in_digits(found["number"])):
            continue
        new = _amount(found, float(digits), goes_on)
        goes_on = bool(found["after"]) and found["after"][-1] not in "上下内<=≤≦"
        last = amounts[-1] if amounts else None
        if last and last.goes_with(new.unit) and _are_two_ends(last, new):
            low, high = max(last.low, new.low), min(last.high, new.high)
            amounts[-1] = Amount(low, high, new.unit or last.unit, last.places + new.places)
        else:
            amounts.append(new)
    return tuple(amounts)


def ranges_in(text: str, unit: str) -> list[Amount]:
    return [amount for amount in amounts_in(text) if amount.is_a_range and amount.goes_with(unit)]


def is_the_tier(tier: Amount, point: float, all_tiers: Iterable[Amount]) -> bool:
    """Of 满1年, 满10年 and 满20年, only the last is the tier of 25. A shared end is no one's."""
    others = [t for t in all_tiers if t.holds(point) and (t.low, t.high) != (tier.low, tier.high)]
    return tier.holds(point) and not any(
        tier.low == other.high
        or tier.high == other.low
        or (tier.high == math.inf and other.low > tier.low)
        or (tier.low == -math.inf and other.high < tier.high)
        for other in others
    )


def _amount(found: re.Match[str], value: float, ends_a_range: bool) -> Amount:
    unit = (found["unit"] or "").removeprefix("个")
    unit, start = _SAME_UNIT.get(unit, unit), found.start("number")
    before = [side for words, side in _BEFORE.items() if re.fullmatch(words, found["before"] or "")]
    if before:
        is_lower, is_inside = before[0]
    elif found["after"] or ends_a_range:
        is_lower = not ends_a_range and found["after"][-1] not in "下内"
        is_inside = not (found["after"] or "").endswith("<")
    else:
        return Amount(value, value, unit, ((start, value),))
    is_inside = found["note"] == "含" if found["note"] else is_inside
    inwards = _STEP if is_lower else -_STEP
    end = value if is_inside else value + inwards
    low, high = (end, math.inf) if is_lower else (-math.inf, end)
    return Amount(low, high, unit, ((start, value + 2 * inwards),))


def _are_two_ends(first: Amount, second: Amount) -> bool:
    lower, upper = (first, second) if first.high == math.inf else (second, first)
    is_near = second.places[0][0] - first.places[-1][0] < 24  # characters
    return is_near and lower.high == -upper.low == math.inf and lower.low < upper.high
