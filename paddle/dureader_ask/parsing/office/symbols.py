"""Fonts that show a symbol in place of each letter, such as Wingdings.

`symbols.json` gives, for each font, runs of characters by the first one's code. Boxes of all
weights are ☐, ☑ or ☒.
"""

import json
import re
from functools import cache
from pathlib import Path

UNKNOWN = "\ufffd"  # it keeps the digits on its two sides apart
_CODES = re.compile("[\x20-\xff\uf020-\uf0ff]")  # Office stores a symbol in either range
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def in_font(text: str, font: str | None, notes: list[str], only_private: bool = False) -> str:
    """As it looks. `only_private` is for a font that applies to no ordinary letter."""
    symbols = _fonts().get((font or "").lower())
    if symbols is None:
        return text
    codes = _PRIVATE if only_private else _CODES
    text = codes.sub(lambda code: symbols.get(ord(code[0]) & 0xFF, UNKNOWN), text)
    if UNKNOWN in text:
        notes.append(f"a symbol of the font {font} cannot be read")
    return text


def symbol(code: int, font: str, notes: list[str]) -> str:
    """One that was inserted by its code, in any font."""
    text = in_font(chr(code), font, notes)
    if _PRIVATE.match(text):
        notes.append(f"a symbol of the font {font} cannot be read")
        return UNKNOWN
    return text


@cache
def _fonts() -> dict[str, dict[int, str]]:
    fonts = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {
        font: {
            code: sign
            for first, run in runs.items()
            for code, sign in enumerate(run, int(first, 16))
        }
        for font, runs in fonts.items()
    }
