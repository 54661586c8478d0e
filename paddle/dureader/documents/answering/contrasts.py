"""Signs that a candidate speaks of another thing, in almost the question's words."""

import re

from dureader.documents.answering.account import Account
from dureader.documents.answering.asked import Asked, Places
from dureader.documents.answering.extent import QUANTITY
from dureader.documents.answering.rivals import SLIGHT
from dureader.documents.answering.wording import BREAK, wording_of

_LINKS_AT_THE_END = re.compile(r"[为是：:的则均各约\s]+$")


def gap_in(asked: Asked, account: Account, lacking: Places) -> float:
    """A short gap in words that otherwise match shows another thing: 数控铣床 and 数控车床."""
    worst = 0.0
    for first in (n for n in lacking if n - 1 not in lacking):
        last = first
        while last + 1 in lacking:
            last += 1
        gap = frozenset(range(first, last + 1))
        if len(gap) <= 3 and gap & (asked.nouns | asked.keys | asked.latin):
            left = max((n for n in asked.all if first - 3 < n < first), default=None)
            right = min((n for n in asked.all if last < n < last + 3), default=None)
            sides = len({left, right} & account.in_scope) / 2
            worst = max(worst, sides * min(max(asked.weights[n] for n in gap), 1))
    return worst


def has_another_modifier(asked: Asked, account: Account, lacking: Places) -> bool:
    """Whether each puts a word of its own before the same one: 紧急故障 and 一般故障."""

    def is_swapped(n: int, text: str, matched: Places) -> bool:
        wording, shared = wording_of(text), "".join(asked.tokens[n + 1 : n + 3])
        is_modified = wording.count(shared) > (BREAK + wording).count(BREAK + shared)
        return {n + 1, n + 2} <= matched and is_modified

    in_part = asked.matched(account.part)
    stated = account.in_scope if account.candidate.form == "faq" else account.in_statement
    return any(is_swapped(n, account.said, stated) for n in lacking) or any(
        is_swapped(n, account.part, in_part) and _must_stand_beside(asked, account, n)
        for n in asked.all - in_part
    )


def _must_stand_beside(asked: Asked, account: Account, n: int) -> bool:
    """A whole word may stand in a heading or an earlier part. The 甲 of 甲方 may not, nor the 新 of
    an earlier clause. Nor may a noun before a role: the 景区负责人 is not the 售票处负责人."""
    if asked.wanted == "name" and n in asked.nouns:
        return True
    word, shortest = asked.words[n], 2 if n in account.in_scope else 1
    return word.startswith(asked.tokens[n]) and shortest <= len(word) <= 3


def has_another_key(asked: Asked, account: Account) -> bool:
    """The nearest key of a kind decides: 2023年有90人 is not of 2024年, whatever a title says."""
    beside = wording_of(account.part.replace(account.text, "，"))
    for n in asked.keys - asked.matched(account.part) - asked.in_tier(account.part, [])[0]:
        unit = "".join(asked.tokens[n + 1 : n + 2])
        of_its_kind = re.sub(r"\d+", r"\\d+", re.escape(asked.tokens[n]))
        if unit.isalpha() and re.search(f"(?<![比较]){of_its_kind}{unit}", beside):
            return asked.tokens[n] + unit not in beside
    return False


def has_another_end(asked: Asked, account: Account) -> bool:
    """A later tier leaves out what the first has said, but this one has other words there.
    In 单人间租金900元，双人间押金800元, nothing is the 双人间租金."""
    if asked.wanted != "value":
        return False
    inherited, scope = account.in_sentence - account.in_scope, account.scope
    goes_on = scope.after[:2].isalpha() and len(scope.after) > 1
    if goes_on and asked.weight(inherited & frozenset(asked.after)) > SLIGHT:
        return True
    last_word = _LINKS_AT_THE_END.sub("", scope.before)[-2:]
    if asked.subject in inherited and last_word.isalpha() and not asked.matched(last_word):
        return True
    topic = scope.before.rpartition("，")[0]  # as in 收入增长8%；利润3亿元，下降4%
    is_a_new_topic = QUANTITY.search(topic) and not asked.matched(topic)
    return bool(is_a_new_topic) and asked.weight(inherited & asked.nouns) > SLIGHT


def is_another_field(asked: Asked, account: Account) -> bool:
    """A blank field, such as 设计单位：, does not introduce the field below it."""
    label, colon, _ = account.part.replace(":", "：").partition("：")
    lead = account.scope.lead
    if not (colon and lead.endswith(("：", ":")) and asked.before) or asked.share_of(label) == 1:
        return False
    own = asked.matched(label) | asked.by_synonym(label) | asked.in_tier(label, [])[0]
    return asked.before[0] in asked.matched(lead[-3:]) and own <= asked.matched(lead)
