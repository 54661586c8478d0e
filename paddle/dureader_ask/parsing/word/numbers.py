"""The numbers that Word puts before paragraphs, such as 第三条 (ECMA-376, part 1, 17.9)."""

import re
from collections import defaultdict
from typing import Any

from dureader_ask.parsing.office.trees import attribute, is_on, value_of

_DIGITS = "〇一二三四五六七八九"
_ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "M CM D CD C XC L XL X IX V IV I".split(),
        strict=True,
    )
)


class Numbering:
    """Counts the paragraphs of each list, so it must see them in order."""

    def __init__(self, root: Any) -> None:
        self.definitions = _children(root, "abstractNum", "abstractNumId")
        self.lists = _children(root, "num", "numId")
        self.counts: dict[str | None, dict[int, int]] = defaultdict(dict)  # by definition, by level
        self.of_styles = {value_of(d, "styleLink"): n for n, d in self.definitions.items()}
        self.begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, level: int) -> str | None:
        """Empty for a bullet, and None for a paragraph that is in no list."""
        if (look := self._level(list_id, level)) is None:
            return None
        counts = self.counts[self._definition_of(list_id)]
        restart = value_of(self._override(list_id, level), "startOverride")
        if restart and (list_id, level) not in self.begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else _start(look)
        self.begun.add((list_id, level))
        for deeper in [other for other in counts if other > level]:
            # It restarts after the level that this names, from 1, or any above; 0 is never.
            if level < int(value_of(self._level(list_id, deeper), "lvlRestart") or deeper):
                del counts[deeper]
        if value_of(look, "numFmt") == "bullet":
            return ""

        def number(found: re.Match[str]) -> str:
            named = self._level(list_id, int(found[1]) - 1)
            style = "decimal" if is_on(value_of(look, "isLgl")) else value_of(named, "numFmt")
            return written(counts.get(int(found[1]) - 1, _start(named)), style or "decimal")

        return re.sub(r"%([1-9])", number, value_of(look, "lvlText") or "")

    def level_of_style(self, list_id: str, style: str | None) -> int:
        """A style that names no level is named by one."""
        named = (
            n for n in range(9) if style and value_of(self._level(list_id, n), "pStyle") == style
        )
        return next(named, 0)

    def _definition_of(self, list_id: str) -> str:
        """A list may take its levels from a style's."""
        own = value_of(self.lists.get(list_id), "abstractNumId") or ""
        style = value_of(self.definitions.get(own), "numStyleLink")
        return self.of_styles.get(style, own) if style else own

    def _override(self, list_id: str, level: int) -> Any:
        return _children(self.lists.get(list_id), "lvlOverride", "ilvl").get(str(level))

    def _level(self, list_id: str, level: int) -> Any:
        levels = _children(self.definitions.get(self._definition_of(list_id)), "lvl", "ilvl")
        return (levels | _children(self._override(list_id, level), "lvl", "ilvl")).get(str(level))


def written(number: int, style: str) -> str:
    if style == "none":
        return ""
    if re.match("chinese|japaneseCounting|taiwaneseCounting", style) and 0 < number < 10_000:
        import cn2an  # it takes a twentieth of a second

        return str(cn2an.an2cn(number, "up" if style == "chineseLegalSimplified" else "low"))
    if style == "ideographDigital":
        return "".join(_DIGITS[int(digit)] for digit in str(number))
    if style == "ideographTraditional" and 0 < number <= 10:
        return "甲乙丙丁戊己庚辛壬癸"[number - 1]
    if style.startswith("decimalEnclosedCircle") and 0 < number <= 20:
        return chr(ord("①") + number - 1)
    if style.endswith(("Letter", "Roman")) and 0 < number < 4000:
        letters = chr(ord("A") + (number - 1) % 26) * ((number + 25) // 26)
        text = letters if style.endswith("Letter") else _in_roman(number)
        return text.lower() if style.startswith("lower") else text
    return f"{number:02}" if style == "decimalZero" else str(number)


def _in_roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        text, number = text + letters * (number // value), number % value
    return text


def _start(level: Any) -> int:
    return int(value_of(level, "start") or 0)


def _children(element: Any, tag: str, key: str) -> dict[str, Any]:
    found = [] if element is None else element.findall(f"{{*}}{tag}")
    return {attribute(child, key) or "": child for child in found}
