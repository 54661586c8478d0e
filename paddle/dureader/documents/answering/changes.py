"""Values that a text itself takes back, as in 由15元调整为20元 and 原定于3月5日."""

import re

from dureader.baseline.segmentation import segment
from dureader.documents.answering.wording import ASIDE

_CHANGE = (
    "(?:调整|变更|[修更]?改|提[高升前]|降低?|[上下]调|缩[短减]|延[长期]|推迟|增[加长]|减少|涨)"
)
_CHANGED_TO = f"{_CHANGE}[为到至成]"
_FORMER = frozenset(
    "原 原为 原是 原价 原定 原定于 原来 原先 原有 原本 原计划 旧 旧版 此前 过去".split()
)
# With words of its own, as in 100元，情节严重的提高到500元, the change is another case.
_THEN_CHANGED = re.compile(f"(?:[^，]{{0,4}}，)?[现后]?已?{_CHANGED_TO}")
_ENDED = "取消|废止|作废|停[发收用止]|不再"
_THEN_ENDED = re.compile(
    f"[^，]*(?:，[自从现已][^，]*)?(?:{_ENDED})(?:发放|收取|执行|适用)?(?:，|$)"
)
_ONLY_PROPOSED = re.compile(f"拟[^，]*{_CHANGED_TO}")
_ASKS_FOR_THE_FORMER = re.compile(f"{_CHANGE}之?前|[由从](?:多少|几|哪|什么)")
_MAY_ASK_FOR_THE_FORMER = re.compile("[之以]前|最初|曾")  # 几号之前交 asks for today's
_ASKS_BY_HOW_MUCH = re.compile(f"{_CHANGE}了?(?:多少|几|多久)")


def is_replaced(before: str, after: str) -> bool:
    """`before` and `after` are the rest of the value's clause."""
    part = before.rpartition("，")[2]
    is_called_former = not _is_the_new(part) and _speaks_of_the_former(part)
    return is_called_former or bool(_THEN_CHANGED.match(after))


def is_of_another_time(question: str, before: str, after: str) -> bool:
    """A question asks for what holds now, unless it says otherwise."""
    part = before.rpartition("，")[2]
    wants_the_former = _speaks_of_the_former(question) or _ASKS_FOR_THE_FORMER.search(question)
    if is_replaced(before, after):
        return not wants_the_former
    if wants_the_former:
        return _is_the_new(part)
    if _is_the_new(part):
        return bool(
            _MAY_ASK_FOR_THE_FORMER.search(question)
            or _ASKS_BY_HOW_MUCH.search(question)
            or (_ONLY_PROPOSED.search(part) and not re.search("拟|计划|打算", question))
        )
    return bool(_THEN_ENDED.match(after)) and not re.search(_ENDED, question)


def _is_the_new(part: str) -> bool:
    return bool(re.search(f"(?:{_CHANGED_TO}|现在?[为是由价]|新标准)[^，]{{0,6}}$", part))


def _speaks_of_the_former(text: str) -> bool:
    """By whole words, since 原料 and 原则 do not. What stands in closed brackets is not meant."""
    text = ASIDE.sub("，", text)
    return any(word in text for word in _FORMER) and not _FORMER.isdisjoint(segment(text))
