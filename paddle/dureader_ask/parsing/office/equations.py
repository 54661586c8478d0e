"""An equation in one line, such as `(a+b)/2` or `10^3` (ECMA-376, part 1, 22.1)."""

import re
import unicodedata
from typing import Any

from dureader_ask.parsing.office.trees import child, name_of, value_of

_FORMS = {  # each name in braces is a part of the element
    "f": "{num}/{den}",
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup} {e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "func": "{fName} {e}",
}
_SEPARATORS = {"m": "; ", "mr": ", ", "eqArr": "; "}
_ONE_TERM = re.compile(r"[-−]?[\w.]*%?|\([^()]*\)")


def equation_text(element: Any) -> str:
    name = name_of(element)
    if name == "t":  # italic letters have codes of their own
        return re.sub(
            "[\U0001d400-\U0001d7ff]",
            lambda c: unicodedata.normalize("NFKC", c[0]),
            element.text or "",
        )
    if name == "del" or name.endswith("Pr"):
        return ""
    if name in _FORMS:
        return re.sub(r"\{(\w+)\}", lambda part: _term(element, part[1]), _FORMS[name])
    if name == "rad":
        degree, base = _term(element, "deg"), _term(element, "e")
        return f"{base}^(1/{degree})" if degree else f"√{base}"
    if name == "nary":
        limits = [
            sign + text
            for sign, part in (("_", "sub"), ("^", "sup"))
            if (text := _term(element, part))
        ]
        return f"{value_of(element, 'naryPr/chr') or '∫'}{''.join(limits)} {_term(element, 'e')}"
    parts = [part for part in element if not name_of(part).endswith("Pr")]
    if name == "d":
        first, between, last = (
            default if (own := value_of(element, f"dPr/{setting}")) is None else own
            for setting, default in (("begChr", "("), ("sepChr", "|"), ("endChr", ")"))
        )
        return first + between.join(map(equation_text, parts)) + last
    texts = list(map(equation_text, parts))
    for number in range(1, len(parts)):  # 1 and 1/2 are not 11/2, nor are 10^3 and 2 10^32
        is_built = {name_of(parts[number - 1]), name_of(parts[number])} & _FORMS.keys()
        if is_built and (texts[number - 1][-1:] + texts[number][:1]).isdigit():
            texts[number] = " " + texts[number]
    return _SEPARATORS.get(name, "").join(texts)


def _term(element: Any, name: str) -> str:
    part = child(element, name)
    text = "" if part is None else equation_text(part)
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
