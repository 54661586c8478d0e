"""Tells numbered headings from numbered items, where their type does not differ."""

import re
from collections import defaultdict

_CHINESE = "一二三四五六七八九十"
_NUMBER = re.compile(
    rf"(?P<dotted>\d{{1,2}}(?:\.\d{{1,2}}){{1,3}})|[（(](?P<bracketed>[{_CHINESE}]{{1,3}})[）)]"
    rf"|(?P<chinese>[{_CHINESE}]{{1,3}})、|(?P<listed>\d{{1,2}})、|(?P<plain>\d{{1,2}})\s"
)


def headings_among(texts: list[str], may_head: list[bool]) -> set[int]:
    """The places of those that continue a series of numbers, most of whose members read as
    headings and have something under them."""
    series: dict[str, list[list[tuple[tuple[int, ...], int]]]] = defaultdict(list)
    for place, text in enumerate(texts):
        if found := _NUMBER.match(text):
            kind = found.lastgroup or ""
            number = tuple(map(_value, found[kind].split(".")))
            own = next((s for s in series[kind][:-4:-1] if _follows(number, s[-1][0])), None)
            if own is None:
                series[kind].append(own := [])
            own.append((number, place))
    headings: set[int] = set()
    for members in (members for kind in series.values() for members in kind if members[1:]):
        depths = {place: len(number) for number, place in members}
        # A list's items follow each other at once.
        listed = {q for p in depths if depths.get(p + 1) == depths[p] for q in (p, p + 1)}
        heading = [p for p in depths if may_head[p] and p not in listed]
        headings.update(heading if 2 * len(heading) > len(members) else ())
    return headings


def _follows(number: tuple[int, ...], before: tuple[int, ...]) -> bool:
    """After 2.3 may come 2.3.1, 2.4, 3.1 and so on."""
    if len(number) == 1:
        return number[0] == before[0] + 1
    return before < number and number[0] <= before[0] + 2


def _value(digits: str) -> int:
    if digits.isdigit():
        return int(digits)
    tens, ten, ones = digits.rpartition("十")
    return 10 * bool(ten) * (_CHINESE.find(tens) + 1) + (_CHINESE.find(ones) + 1 if ones else 0)
