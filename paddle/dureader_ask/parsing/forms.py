"""Sees through the form of text. Every function keeps each character in its place."""

import re
import unicodedata
from functools import cache

import opencc

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
WIDE = HAN + "\u2e80-\u2fdf\u3001-\u303f\uff01-\uff0f\uff1a-\uff20“”‘’"  # with punctuation


def _normalised(*ranges: range) -> dict[int, str]:
    forms = {code: unicodedata.normalize("NFKC", chr(code)) for codes in ranges for code in codes}
    return {code: form for code, form in forms.items() if len(form) == 1}


# Unicode gives no equivalents for the simplified radicals, which PDFs use all the same.
_RADICALS = _normalised(range(0x2E80, 0x2FD6), range(0xF900, 0xFB00)) | str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
_NARROW = {
    code: form
    for code, form in _normalised(range(0xFF01, 0xFF5F), range(0x3000, 0x3001)).items()
    if form not in ",;:!?()"  # Chinese prose has these in full width
}
_RADICAL = re.compile("[\u2e80-\u2fd5\uf900-\ufaff]")


def without_radicals(text: str) -> str:
    """Kangxi radicals look like characters, and are a fault of the file."""
    return text.translate(_RADICALS) if _RADICAL.search(text) else text


def for_reading(text: str) -> str:
    """As the readers' training data is: simplified, with letters and digits in half width."""
    narrow = without_radicals(text).translate(_NARROW).replace("\0", " ")
    simplified: str = _converter().convert(narrow)
    return simplified if len(simplified) == len(narrow) else narrow


def for_matching(text: str) -> str:
    return for_reading(text).replace("İ", "I").lower()  # the one letter that would become two


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
