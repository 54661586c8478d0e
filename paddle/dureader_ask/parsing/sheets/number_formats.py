"""A number as Excel shows it, by its format code (ECMA-376, part 1, 18.8.30 and 18.8.31).

A code that is not understood in full gives the stored number, or the date as in ISO. Else it
departs from Excel only where Excel would hide something: a long number keeps every digit, and
a negative one has a minus sign where Excel has only red or brackets.
"""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from itertools import takewhile

EPOCH = datetime(1899, 12, 30)

# Built-in formats that depend on the locale, as Chinese Excel shows them; short dates as in ISO.
LOCAL_FORMATS = {
    14: "yyyy-mm-dd",
    22: "yyyy-mm-dd hh:mm",
    **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
    30: "m-d-yy",
    31: "yyyy年m月d日",
    32: "h时mm分",
    33: "h时mm分ss秒",
    **dict.fromkeys((34, 55), "上午/下午h时mm分"),
    **dict.fromkeys((35, 56), "上午/下午h时mm分ss秒"),
    **dict.fromkeys((5, 6), "¥#,##0"),
    **dict.fromkeys((7, 8), "¥#,##0.00"),
    **dict.fromkeys((41, 42), "#,##0"),
    **dict.fromkeys((43, 44), "#,##0.00"),
}

_TOKEN = re.compile(
    r'"[^"]*"|[\\!_*].|\[[^]]*\]|General|G/通用格式|AM/PM|上午/下午|E[+-]|y+|m+|d+|h+|s+|a{3,4}|.',
    re.IGNORECASE | re.DOTALL,
)
_OF_TIME = re.compile(r"[ymdhs]+|\[[hms]+\]|a{3,4}", re.IGNORECASE)
# Eras, other calendars, A/P, and a month's first letter.
_UNKNOWN = re.compile(r"[abegnqrw]|m{5,}|\[\$[^]]*-\w{5,8}\]|\[[^]]*=\D[^]]*\]", re.IGNORECASE)
_COLOUR = re.compile(r"\[(?:[A-Za-z]{3,7}\s?\d*|.色|颜色\s?\d+)\]")
_CONDITION = re.compile(r"\[(<=|>=|<>|[<>=])\s*(-?\d*\.?\d+(?:E[-+]?\d+)?)\]", re.IGNORECASE)
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq,
    "<>": operator.ne,
}  # fmt: skip
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown_number(value: float, code: str, epoch: datetime) -> str:
    """Empty where the format hides it. `epoch` is the workbook's day 0."""
    sections = [tokens for tokens in _sections(code or "General")[:3] if "@" not in tokens]
    tokens, gives_the_sign = _section_for(value, sections or [["General"]])
    if "[$-F800]" in code or "x-sysdate" in code:  # the system's long date
        tokens = _sections(LOCAL_FORMATS[31])[0]
    is_known = not any(map(_UNKNOWN.fullmatch, tokens))
    # Excel's days before March 1900 are not the calendar's.
    first = 61 if epoch == EPOCH and re.search("[yd]", _units(tokens)) else 0
    if _units(tokens) and first <= value < 2_958_000:
        iso = _sections("yyyy-mm-dd hh:mm:ss" if value % 1 else "yyyy-mm-dd")[0]
        return _moment(value, tokens if is_known else iso, epoch)
    tokens = tokens if is_known else ["General"]
    digits = abs(Decimal(value if isinstance(value, int) else f"{value:.15g}"))
    if value >= 0 or (gives_the_sign and _words(tokens) != _words(sections[0])):
        return _number(digits, tokens)
    text = _number(digits, [token for token in tokens if _literal(token) not in ("(", ")")])
    return f"-{text}" if re.search("[1-9]", text) and not text.startswith("-") else text


def has_colour(code: str) -> bool:
    return bool(_COLOUR.search(code))


def shown_text(text: str, code: str) -> str:
    sections = _sections(code)
    if len(sections) < 4 and "@" not in sections[-1]:
        return text
    return "".join(text if token == "@" else _literal(token) for token in sections[-1])


def _section_for(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """And whether it is for negative numbers alone. Without conditions, the sections are for
    positive numbers, negative ones and zero."""
    conditions = [
        next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections
    ]
    defaults = {
        2: [(">=", 0.0), None if conditions[0] else ("<", 0.0)],
        3: [(">", 0.0), ("<", 0.0), None],
    }
    tests = defaults.get(len(sections), [None])
    for tokens, condition, default in zip(sections, conditions, tests, strict=True):
        test = (condition[1], float(condition[2])) if condition else default
        if test is None:
            return tokens, False
        if _COMPARISONS[test[0]](value, test[1]):
            return tokens, test[0] in ("<", "<=", "=") and test[1] <= 0 and tokens is not sections[
                0
            ]
    return ["General"], False


def _words(tokens: list[str]) -> str:
    """What it shows around the number, apart from brackets."""
    return re.sub(
        r"[\s()]", "", "".join(_literal(token) for token in tokens if token not in "0#?.,")
    )


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":  # a colour, a locale, or a currency as in [$¥-804]
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    if token[0] in "_*":  # room, and filling
        return ""
    return token.strip('"') if token[0] == '"' else token[-1]


def _plain(number: Decimal) -> str:
    return f"{number.normalize(_EXACT):f}"


def _number(number: Decimal, tokens: list[str]) -> str:
    places = [n for n, token in enumerate(tokens) if token in ("0", "#", "?")]
    if not places:
        general = [
            n for n, token in enumerate(tokens) if token.lower() in ("general", "g/通用格式")
        ]
        if any(map(_OF_TIME.fullmatch, tokens)):  # a number that is no date
            return _plain(number)
        return "".join(
            _plain(number) if n in general else _literal(t) for n, t in enumerate(tokens)
        ).strip()
    if any(token.upper() in ("E+", "E-", "/") for token in tokens):
        return _plain(number)
    before, body = tokens[: places[0]], tokens[places[0] : places[-1] + 1]
    after = tokens[places[-1] + 1 :]
    if before[-1:] == ["."]:
        before, body = before[:-1], [".", *body]
    stored = number
    while after[:1] == [","]:  # each shows thousands
        number, after = number / 1000, after[1:]
    number *= 100 ** tokens.count("%")
    point = body.index(".") if "." in body else len(body)
    decimals = body[point + 1 :]
    among = set(body) - set("0#?")
    if set(decimals) - set("0#?") or ("," in among and among - set(",.")):
        return _plain(stored)
    rounded = number.quantize(Decimal(10) ** -len(decimals), context=_EXACT)
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    if not rounded and "0" not in body and "".join(map(_literal, before + after)).strip():
        whole = ""  # as in the accountants' "-"??
    text = _whole(whole, body[:point]) + (f".{fraction}" if fraction else "")
    text = f"0{text}" if text.startswith(".") else text  # so that no one reads .5 as 5
    return "".join([*map(_literal, before), text, *map(_literal, after)]).strip()


def _whole(digits: str, tokens: list[str]) -> str:
    """Fills the places from the right. Text may stand between them, as in 000-0000."""
    digits = digits.rjust(tokens.count("0"), "0")
    if "," in tokens:
        return f"{int(digits):,}" if digits else ""
    text = ""
    for token in reversed(tokens):
        if token in ("0", "#", "?"):
            digits, text = digits[:-1], digits[-1:] + text
        else:
            text = _literal(token) + text
    return digits + text


def _units(tokens: list[str]) -> str:
    return "".join(filter(_OF_TIME.fullmatch, tokens)).lower()


def _moment(days: float, tokens: list[str], epoch: datetime) -> str:
    point = next((n for n in range(len(tokens)) if tokens[n : n + 2] == [".", "0"]), len(tokens))
    places = len(list(takewhile("0".__eq__, tokens[point + 1 :])))
    seconds, fraction = divmod(round(days * 86_400 * 10**places), 10**places)
    if places:
        tokens = [*tokens[:point], f'".{fraction:0{places}}"', *tokens[point + 1 + places :]]
    moment = epoch + timedelta(seconds=seconds)
    tokens = [token.lower() if token[0] != '"' else token for token in tokens]
    hour = (moment.hour - 1) % 12 + 1 if {"am/pm", "上午/下午"} & set(tokens) else moment.hour
    weekday = "一二三四五六日"[moment.weekday()]
    words = {
        "am/pm": "AM" if moment.hour < 12 else "PM",
        "上午/下午": "上午" if moment.hour < 12 else "下午",
        "yy": f"{moment:%y}",
        "mmm": f"{moment:%b}",
        "mmmm": f"{moment:%B}",
        "ddd": f"{moment:%a}",
        "dddd": f"{moment:%A}",
        "aaa": weekday,
        "aaaa": f"星期{weekday}",
    }
    numbers = {"y": moment.year, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    units = [token.strip("[")[0] if _OF_TIME.fullmatch(token) else "" for token in tokens]
    text = ""
    for n, token in enumerate(tokens):
        is_minute = "".join(units[:n]).endswith("h") or "".join(units[n + 1 :]).startswith("s")
        if token in words:
            text += words[token]
        elif not units[n]:
            text += _literal(token)
        elif token[0] == "[":
            text += str(elapsed[units[n]]).rjust(len(token) - 2, "0")
        else:
            number = moment.minute if units[n] == "m" and is_minute else numbers[units[n]]
            text += str(number).rjust(min(len(token), 2), "0")
    return text.strip()
