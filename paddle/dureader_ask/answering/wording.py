"""A text as tokens that match whole: a number, a date, an id, a Latin word, or one character.

One thing in two spellings gives one token: 第12条 and 第十二条, 3月5日 and the end of 2024/3/5,
KR320 and KR-320, 未 and 没有. A token of several characters stands in ⟨brackets⟩, so a run of
tokens is found as a plain substring.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dureader.baseline.segmentation import segment
from dureader_ask.parsing.forms import HAN, for_matching
from dureader_ask.retrieval.numerals import IN_WORDS, NUMBER, in_digits

NOT, BREAK = "¬", "|"  # the tokens of any negation, and of any punctuation
ASIDE = re.compile(r"[（(].*?[）)]")  # such as a unit after a column's name

_SMALL = rf"\d\d?|{IN_WORDS}"
_LETTER = rf"[^\W\d_{HAN}]"
_RESPELLED = re.compile(
    rf"(?P<date>(?:19|20)\d\d(?:([-/.])\d\d?\2\d\d?|[01]\d[0-3]\d)(?!\d|\.\d))"
    rf"|(?P<month>{_SMALL}) ?月份?(?: ?(?P<day>{_SMALL}) ?[日号])?"
    rf"|(?P<id>(?:{_LETTER}+|\d+(?=-\d|\.\d+\.\d|{_LETTER}+\d))(?:[-.]?\d+|-?{_LETTER}+)*"
    r"(?:\+\+|[+#](?![a-z\d]))?)"
    rf"|(?P<number>{NUMBER})"
    r"|(?P<most>[最至]多)|(?P<least>[最至]少)"
    r"|(?P<negation>(?:[不未无非]|没有?)(?:可以|允许|需要|能够|[予得能可应准许要用需须法是])?"
    r"|[请切]?勿|禁止|严禁)"
    rf"|(?P<skipped>[的\s]+)|[^{HAN}%℃]"  # people add and drop 的 freely
)
_TOKEN = re.compile("⟨[^⟩]*⟩|.")
_HYPHEN = re.compile(r"(?<!\d)-|-(?!\d)")
# Words that hold a negation and deny nothing. 无 and 非 do so in too many words to list.
_NO_DENIAL = re.compile(
    "不(?:仅|但|论|管|过|断|久|同|锈钢|动产|定期|可抗力|少(?!于))|未来|未成年|没收"
)
_DENIALS = re.compile("[无非]|无[法需须权效故证].*|非[正本独居全工营公].*")


class Token(NamedTuple):
    text: str
    start: int
    end: int


@lru_cache(maxsize=10_000)
def wording_of(text: str) -> str:
    return _RESPELLED.sub(_respelled, for_matching(text))


@lru_cache(maxsize=10_000)
def with_parts(wording: str) -> str:
    """Followed by what its tokens imply: the 3月 of 3月5日, and the KR320 of KR 320."""
    parts = [part for token in re.findall("⟨([^⟩]{3,})⟩", wording) for part in _implied(token)]
    parts += map("".join, re.findall(r"⟨([a-z]+)⟩⟨(\d+)⟩", wording))
    return wording + "".join(f"{BREAK}⟨{part}⟩" for part in parts)


def tokens_in(wording: str) -> list[str]:
    return _TOKEN.findall(wording)


def placed_tokens(text: str) -> Iterator[Token]:
    """`text` is in the form for matching."""
    done = 0
    for found in _RESPELLED.finditer(text):
        yield from (Token(text[n], n, n + 1) for n in range(done, found.start()))
        yield from (Token(token, *found.span()) for token in tokens_in(_respelled(found)))
        done = found.end()
    yield from (Token(text[n], n, n + 1) for n in range(done, len(text)))


def _respelled(found: re.Match[str]) -> str:
    kind, text = found.lastgroup, found[0]
    if kind == "date":
        month, day = text[5:].split(found[2]) if found[2] else (text[4:6], text[6:])
        return f"⟨{text[:4]}⟩年⟨{int(month)}月{int(day)}日⟩"
    if kind in ("month", "day"):
        day = f"{in_digits(found['day'])}日" if found["day"] else ""
        return f"⟨{in_digits(found['month'])}月{day}⟩"
    if kind == "id":
        return f"⟨{_HYPHEN.sub(_joint, text)}⟩"
    if kind == "number":
        return f"⟨{in_digits(text)}⟩"
    if kind == "negation":
        return NOT if _denies(found.string, found.start()) else text
    return {"most": f"{NOT}超过", "least": f"{NOT}少于", "skipped": ""}.get(kind or "", BREAK)


def _joint(hyphen: re.Match[str]) -> str:
    """A hyphen between two letters stays. Between a letter and a digit it is often left out."""
    around = hyphen.string[hyphen.start() - 1] + hyphen.string[hyphen.end()]
    return "-" if around.isalpha() else ""


def _implied(token: str) -> list[str]:
    if token.endswith("日"):
        return [token[: token.index("月") + 1]]
    if token.endswith(("+", "#", "月")):  # T8+ is not T8
        return []
    parts = [*token.split("-"), *re.findall(r"[a-z]+|\d+(?:\.\d+)*", token)]
    return [part.lstrip("0") or "0" if part.isdigit() else part for part in parts]


def _denies(text: str, place: int) -> bool:
    if text[place] not in "无非":
        return not _NO_DENIAL.match(text, place)
    first = max(place - 3, 0)
    for word in segment(text[first : place + 5].replace(" ", "，")):
        first += len(word)
        if first > place:
            return bool(_DENIALS.fullmatch(word))
    return False
