"""Signs that a candidate's own clause denies what the question asks, or leaves it out."""

import re

from dureader.documents.answering.account import Account
from dureader.documents.answering.asked import Asked
from dureader.documents.answering.rivals import SLIGHT
from dureader.documents.answering.wording import NOT, wording_of

# Both are for a clause in which 。 stands for the candidate.
_EXCEPTION = re.compile(
    "(?<![解扣删排免拆消清去废开])除[^，。]{1,40}?外(?=[，,的其均都）)])"  # 除北京外
    "|[^，。（(]{1,40}除外"  # 偏远地区除外
    "|(?<=[，（(])不(?:含|包[括含])[^，。）)]+(?=[，）)]|$)"  # （不含运费）
)
_HAS_NONE = re.compile(  # 住院无免赔额，报销90%; or 等待期30天，意外无等待期
    "(?:无(?![故法需效证论线])|没有|不[收设])[^，。]{1,20}(?<![的时者])(?=，.*。)"
    "|[^，。]{2}(?:免费|面议|待定)(?=，.*。)"
    r"|，[^，。\d]{0,20}(?:[无未]|没有|不[收设]|免费|面议|待定)[^，。\d]{0,20}(?![^，]|.*。)"
)
_BOUNDS = [
    re.compile("最[多高大长晚迟]|至多|上限|不[得能应]?(?:超过|[多高大晚]于)"),
    re.compile("最[少低小短早]|至少|下限|不[得能应]?[少低小早]于"),
]


def is_denied(asked: Asked, account: Account) -> bool:
    checks = (_is_excepted, _has_the_other_bound, _is_a_denied_name)
    return any(check(asked, account) for check in checks)


def _is_excepted(asked: Asked, account: Account) -> bool:
    """The question has words that the clause has only where it leaves something out."""
    if not account.part:
        return False
    before, after = account.scope.clause
    patterns = [] if re.search("除|不含|不包[括含]", asked.text) else [_EXCEPTION]
    if asked.wanted == "value" and NOT not in asked.wording:
        patterns.append(_HAS_NONE)
    clause = rest = f"{before}。{after}"
    for pattern in patterns:
        rest = pattern.sub("，", rest)
    return asked.weight(asked.matched(clause) - asked.matched(rest)) > SLIGHT


def _has_the_other_bound(asked: Asked, account: Account) -> bool:
    """至少8位 does not say how many there may be at most."""

    def bounds(text: str) -> set[int]:
        return {n for n, bound in enumerate(_BOUNDS) if bound.search(text)}

    ours, theirs = bounds(asked.text), bounds(account.part + account.scope.column)
    return asked.wanted == "value" and bool(ours and theirs) and not ours & theirs


def _is_a_denied_name(asked: Asked, account: Account) -> bool:
    """A name stands with a negation that the question lacks: 不对受让方征收."""
    before = account.scope.before.rpartition("，")[2]
    is_a_name = asked.wanted in ("name", "phrase") and account.candidate.form == "prose"
    return (
        is_a_name
        and NOT in wording_of(before)[-3:] + wording_of(account.text)
        and NOT not in asked.wording
    )
