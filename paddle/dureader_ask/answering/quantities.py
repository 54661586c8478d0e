"""The one parser of quantities, dates and their bounds, for a question and a text alike."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from dureader_ask.retrieval.numerals import NUMBER, in_digits

# Each kind's units. An = joins the spellings of one unit.
_UNITS = {
    "money": "元=块 美元 欧元 日元 港元",
    "time": "年=周年 月 周=星期 天=日 工作日 自然日 小时=h 分钟=min 秒=s 毫秒=ms "
    "号 时 点 世纪 年代",
    "share": "% ‰ 折",
    "temperature": "度=摄氏度=℃=°c=° °f",
    "weight": "毫克=mg 克=g 千克=公斤=kg 斤 吨",
    "length": "毫米=mm 厘米=cm 米=m 千米=公里=km",
    "people": "人=名=位 人次",
    "data": "kb mb gb tb",
    "": "岁=周岁 平方米 立方米 平方公里 公顷 亩 毫升 升 瓦 千瓦 户 家 倍 次 个 件 台 辆 本 册 张 "
    "页 行 条 项 层 楼 万 亿 号楼 号线 号门 号馆 号房 号厅 号院 号库 号柜 号机 号车",
}
# What asks for a kind without naming a unit.
_ASKS = {
    "money": r"多少钱|(?:价格|[单售总票]价|金额)[是为有]?多少(?!\w)",
    "time": "(?:什么|啥)时[候间]|何时|哪一?[年天月日]|多久|多长时间",
    "share": r"百分之(?:几|多少)|几成|[利税格成席用勤]率[是为有]?多少(?!\w)",
    "temperature": r"(?:温度|[水气室体]温)[是为有]?多少(?!\w)",
    "weight": "多重",
    "length": "多[高远宽深厚]",
}
# The words before a number: whether it is the lower end, and whether that end is inside.
_BOUNDS = {
    "不满|未满|不足|不到|未达到?|少于|低于|小于|<": (False, False),
    "[不未没][得应能]?(?:超过?|[高多大]于)|至多|最[多高长]|≤|<=|≦": (False, True),
    "满|达到|不[得应能]?[少低小]于|至少|最[少低]|≥|>=|≧": (True, True),
    "超过|超出|[高多大]于|>": (True, False),
}
_STEP = 1e-6  # into a range, from an end that it leaves out

_KINDS = {unit.split("=")[0]: kind for kind, units in _UNITS.items() for unit in units.split()}
_SPELLINGS = {
    spelling: unit.split("=")[0]
    for unit in " ".join(_UNITS.values()).split()
    for spelling in unit.split("=")
}
_UNIT = "|".join(
    spelling + "(?![a-z])" * spelling.isascii() * spelling.isalpha()
    for spelling in sorted(_SPELLINGS, key=len, reverse=True)
)
NUMERAL = "[零〇一二两三四五六七八九十百千万亿半]"
_COUNTED = f"[多余]?[万亿]?个?(?:{_UNIT})"
_DIGITS = r"(?:(?<![a-z\d])[-−+±])?[¥￥$€]?\d+(?:(?:-\d+){2,}|(?:(?:[.,:/*×x]|\^-?)\d+)*)"
_END = (
    rf"(?:百分之{NUMERAL}+|{_DIGITS}(?: ?{_COUNTED}|[a-z]+)?"
    rf"|(?<!第)(?<!{NUMERAL})(?!千[克米瓦]){NUMERAL}+?(?:{_COUNTED}|(?=[至到]{NUMERAL}+{_COUNTED})))+"
    r"(?:(?<=[时点])\d+分)?"
)
_NOTE = r" ?[\[(（][^\])）\n]{1,12}[\])）]"
_QUANTITY = re.compile(
    rf"(?:(?P<before>{'|'.join(_BOUNDS)}) ?)?(?P<first>{_END})"
    rf"(?:(?P<note>{_NOTE})? ?(?:起?[至到]|[-—–~～]+|以上) ?(?:[次当翌][年月日]|[上下]午)?"
    rf"(?P<last>{_END}))?"  # one end of a range is a wrong value
    rf"(?=(?P<after>\w?(?:{_NOTE})?(?:[及或]?以[上下内]|之?内|\s*(?:<=?|[≤≦])(?=\s*[^\W\d]))"
    rf"|{_NOTE})?)",
    re.IGNORECASE,
)
_PLAIN = re.compile(rf"(?<![a-z第])(?<![a-z]-)({NUMBER})\D*", re.IGNORECASE)
_DATE = re.compile(r"\d月\d\d?[日号]|^(?:19|20)\d\d[-/.年]\d|^(?:19|20)\d\d年|\d:\d\d")
_NAMED = re.compile(rf"(?:多少|几)(?![钱时])([万亿千]?)个?({_UNIT}|[^\W\d_])")
_OF_A_TABLE = re.compile(rf"(?:[（(/]|单位[：:为是 ]+)(?:人民币)?([万亿千百]*?)({_UNIT})(?!\w)")


class Quantity(NamedTuple):
    """A plain number is a range whose ends are equal. A date or an id has no ends."""

    start: int
    end: int
    unit: str
    low: float = math.nan
    high: float = math.nan
    numbers: tuple[tuple[int, float], ...] = ()  # where each starts, and a point of the range there

    @property
    def kind(self) -> str:
        return "time" if self.unit == "date" else _KINDS.get(self.unit, "")

    @property
    def is_a_range(self) -> bool:
        return self.low < self.high

    def holds(self, point: float) -> bool:
        return self.low <= point <= self.high

    def goes_with(self, unit: str) -> bool:
        """A table often has the unit in its column's name alone."""
        return self.unit == unit or not self.unit or not unit


@lru_cache(maxsize=5000)
def quantities_in(text: str) -> tuple[Quantity, ...]:
    """`text` is in the form for reading."""
    return tuple(map(_quantity, _QUANTITY.finditer(text)))


def quantities_within(text: str, start: int, end: int) -> list[Quantity]:
    return [q for q in quantities_in(text) if start <= q.start and q.end <= end]


def values_in(text: str) -> list[str]:
    return [text[q.start : q.end] for q in quantities_in(text)]


@lru_cache(maxsize=5000)
def tiers_in(text: str, unit: str) -> list[Quantity]:
    """Its ranges. A lower end and an upper end that follow one another are one: 满10年不满20年."""
    tiers: list[Quantity] = []
    for new in (q for q in quantities_in(text) if q.is_a_range and q.goes_with(unit)):
        if tiers and new.start - tiers[-1].end < 20:  # characters
            lower, upper = sorted([tiers[-1], new], key=lambda tier: -tier.low)
            if lower.high == -upper.low == math.inf and lower.low < upper.high:
                tiers[-1] = new._replace(low=lower.low, high=upper.high)
                continue
        tiers.append(new)
    return tiers


def is_the_tier(tier: Quantity, point: float, all_tiers: Iterable[Quantity]) -> bool:
    """Of 满1年, 满10年 and 满20年, only the last is the tier of 25. A shared end is no one's."""
    others = [t for t in all_tiers if t.holds(point) and (t.low, t.high) != (tier.low, tier.high)]
    return tier.holds(point) and not any(
        tier.low == other.high
        or tier.high == other.low
        or (tier.high == math.inf and other.low > tier.low)
        or (tier.low == -math.inf and other.high < tier.high)
        for other in others
    )


def unit_named_by(question: str) -> str:
    named = _NAMED.search(question)
    return named[2] if named else ""


def fit_of_unit(
    question: str, answer: str, column: str = ""
) -> Literal["same", "akin", "other", "unknown"]:
    """三个月 is `akin` to 几天, and 50元 is `other`. A bare number has its column's unit."""
    named, found = unit_named_by(question), quantities_in(answer)
    unit = _SPELLINGS.get(named, named)
    kind = next((k for k, asks in _ASKS.items() if re.search(asks, question)), _KINDS.get(unit))
    if unit and (named in answer + column or any(q.unit == unit for q in found)):
        return "same"
    kinds = {q.kind for q in found} | {
        _KINDS[_SPELLINGS[u]] for _, u in _OF_A_TABLE.findall(column)
    }
    if kind and (kind in kinds or (kind == "money" and re.search("[¥￥$€]|免费", answer))):
        return "akin" if unit else "same"
    if any(q.unit == "date" for q in found) and not re.search("[日期时].{0,5}$|when", question):
        return "other"
    is_known = kind is not None or (named and f"几{named}" in question)
    return "other" if is_known and any(q.unit for q in found) else "unknown"


def is_in_another_unit(question: str, cell: str, names: Iterable[str]) -> bool:
    """Whether the cell has no unit, and the first of the `names` that has one does not have the
    question's: 860 under 单位：万元 is not 860元."""
    stated = next(filter(None, map(_OF_A_TABLE.search, names)), None)
    asked = _NAMED.search(question.replace("多少钱", "多少元"))
    if not (stated and asked) or any(q.unit for q in quantities_in(cell)):
        return False
    ours, theirs = (_SPELLINGS.get(found[2], "") for found in (asked, stated))
    return (asked[1], ours) != (stated[1], theirs) and _KINDS.get(ours) == _KINDS[theirs] != ""


def _quantity(found: re.Match[str]) -> Quantity:
    ends = [name for name in ("first", "last") if found[name]]
    start, end = found.start("first"), found.end(ends[-1])
    value = found.string[start:end].lower()
    counted = re.search(rf"(?:\d|{NUMERAL}) ?[多余]?[万亿]?个?({_UNIT}|[a-z]+)$", value)
    unit = _SPELLINGS.get(counted[1], counted[1]) if counted else ""
    unit = "date" if _DATE.search(value) else "%" if "百分之" in value else unit
    plain = [_PLAIN.fullmatch(found.string, *found.span(name)) for name in ends]
    digits = [in_digits(number[1]) if number else "" for number in plain]
    if not all(re.fullmatch(r"[\d.]+", number) for number in digits):
        return Quantity(start, end, unit)
    low, high = _ends(found, float(digits[0]), float(digits[-1]))
    step = min(2 * _STEP, high - low)
    points = [min(max(float(number), low + step), high - step) for number in digits]
    return Quantity(
        start, end, unit, low, high, tuple(zip(map(found.start, ends), points, strict=True))
    )


def _ends(found: re.Match[str], first: float, last: float) -> tuple[float, float]:
    before = [side for words, side in _BOUNDS.items() if re.fullmatch(words, found["before"] or "")]
    after = found["after"] or ""
    if found["last"]:
        is_open = before == [(True, False)] or "不含" in (found["note"] or "")
        return first + _STEP * is_open, last - _STEP * ("不含" in after)
    if not before and not after.endswith(tuple("上下内<=≤≦")):
        return first, last
    is_lower, is_inside = before[0] if before else (after[-1] not in "下内", after[-1] != "<")
    note = re.match(r".{0,3}?[（(](不?)含", found.string[found.end() :][:8])
    step = 0 if (not note[1] if note else is_inside) else _STEP
    return (first + step, math.inf) if is_lower else (-math.inf, first - step)
