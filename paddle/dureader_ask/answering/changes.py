"""Words that change or end a value, as in 由15元调整为20元."""

import re

from dureader.baseline.segmentation import segment

CHANGED = re.compile(
    "(?:调整|变更|[修更]?改|[更修订]正|提[高升前]|降低?|[上下]调|缩[短减]|[延顺][长期延]|推迟|增[加长]?|减少?|涨)"
    "[为到至成]|应为"
)
ENDED = re.compile("取消|废[止除]|作废|失效|停[发收用]|(?:停止|终止|不再)(?:发放|收取|执行|适用)")
_FORMER = frozenset("原 原为 原价 原定 原来 原先 旧 此前 之前 以前 调整前 最初".split())


def is_replaced(after: str) -> bool:
    """`after` is the rest of the value's clause. With words of its own, as in
    100元，情节严重的提高到500元, the change is another case."""
    return bool(re.match(f"(?:[^，]{{0,4}}，)?[现后]?已?(?:{CHANGED.pattern})", after))


def is_of_another_time(question: str, before: str, after: str) -> bool:
    """A question asks for what holds now, unless it says otherwise."""
    if _FORMER.isdisjoint(segment(question)):
        is_ended = re.match(f"[^，]*(?:，[自从现已][^，]*)?(?:{ENDED.pattern})(?:，|$)", after)
        return is_replaced(after) or bool(is_ended and not ENDED.search(question))
    return bool(CHANGED.search(before[-8:]))
