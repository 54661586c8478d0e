"""The unit that a question asks for, and whether an answer has it."""

import re
from typing import Literal

from dureader.documents.answering.extent import NUMBERED, QUANTITY

Fit = Literal["same", "akin", "other", "unknown"]

_IS_WHAT = r"(?:最[高低])?[是为有]?多少(?!\w)"
# What asks for a kind of quantity, and the units of that kind.
_KINDS = [
    (f"多少钱|(?:多少|几)[万亿]?[元块]|(?:价格|[单售总票]价|金额){_IS_WHAT}", "元|块|[¥￥$€]|免费"),
    (f"百分之(?:几|多少)|几成|几折|[利税格成席用勤]率{_IS_WHAT}", "%|％|‰|分之|折|成"),
    (f"(?:温度|[水气室体]温){_IS_WHAT}|(?:多少|几)(?:摄氏)?度", "℃|°|度"),
    (
        "(?:什么|啥)时[候间]|何时|哪一?[年天月日]|几[点号月]",
        rf"[年月日天时点周期纪]|号(?!{NUMBERED})|\d[-/.:：]\d|分钟",
    ),
    (
        "多久|多长时间|(?:多少|几)个?(?:[天日年月周秒]|工作日|小时|分钟|星期)",
        "[天日年月周秒]|小时|分钟|星期|[\\d ](?:[mu]?s|h|min)(?![a-z])",
    ),
    ("多重|(?:多少|几)(?:[千毫]?克|公?斤|吨)", "克|斤|吨|[\\d ][km]?g(?![a-z])"),
    ("多[高远宽深厚]|(?:多少|几)(?:[千厘毫]?米|公里)", "米|公里|[\\d ][kcm]?m(?![a-z])"),
    ("(?:多少|几)[个名位]?人|(?:多少|几)[名位]", "[人名位]"),
]
_DATE = re.compile(r"\d月\d\d?[日号]")
_OF_TIME = re.compile("(?:[日期]|(?<!小)时).{0,5}$|when")  # in the words that are asked of
_PERIOD = "(年|季|月|周|星期|天|日|晚|小时|次)"
_EACH = "每人?|/|(?<![第十同])一"
_SAME_PERIOD = {"星期": "周", "日": "天", "晚": "天"}
_NAMED = re.compile(r"(?:多少|几)个?([^\W\d_]|%)")


def fit_of_unit(question: str, answer: str, column: str = "") -> Fit:
    """三个月 is `akin` to 几天, and 50元 is `other`. A bare number has its column's unit."""
    named = _NAMED.search(question)
    units = next((units for asks, units in _KINDS if re.search(asks, question)), None)
    text = f"{answer} {column}".lower().replace("日", "日天")
    if named and named[1] in text:
        return "same"
    if units and re.search(units, text):
        return "akin" if named and re.search(units, named[1]) else "same"
    if _DATE.search(answer) and not _OF_TIME.search(question):
        return "other"
    has_a_unit = any(not found[0][-1].isdigit() for found in QUANTITY.finditer(answer))
    is_known = units or (
        named and (named[0] == f"几{named[1]}" or QUANTITY.fullmatch(f"1{named[1]}"))
    )
    return "other" if is_known and has_a_unit else "unknown"


def is_for_another_period(question: str, statement: str) -> bool:
    """每月200元 does not say how much it is in a year."""

    def periods(before: str, text: str) -> set[str]:
        return {_SAME_PERIOD.get(p, p) for p in re.findall(f"(?:{before})个?{_PERIOD}", text)}

    asked = periods(_EACH, question)
    return bool(asked and periods(_EACH, statement)) and not asked & periods("", statement)


def unit_of(quantity: str) -> str:
    """Without a prefix, since 25MB and 2GB are of one kind. So are 2019年 and 7月1日."""
    if _DATE.search(quantity) or re.match(r"(?:19|20)\d\d年", quantity):
        return "date"
    unit = re.sub(r"^.*[\d零〇一二两三四五六七八九十百千万亿半]\s*[个多余]?", "", quantity)
    return re.sub("^[厘毫kKMGTcm](?=.)", "", unit)
