"""Numbers, in digits or in Chinese."""

import re
from decimal import Decimal
from functools import lru_cache

IN_WORDS = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,15}"
NUMBER = rf"(?:\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?(?:[万亿]|千(?![米克瓦]))?|{IN_WORDS})"
_FACTORS = {"千": 3, "万": 4, "亿": 8}  # powers of ten


@lru_cache(maxsize=10_000)
def in_digits(number: str) -> str:
    """One spelling for each value: 十二 and 012 give 12, and 1.50万 gives 15000."""
    if found := re.fullmatch(r"([\d,.]{1,25})([千万亿]?)", number):
        value = Decimal(found[1].replace(",", "")).scaleb(_FACTORS.get(found[2], 0))
        return f"{value.normalize():f}"
    if number[0].isdigit():
        return number
    import cn2an  # it takes a twentieth of a second

    try:
        return str(int(cn2an.cn2an(number, "smart")))
    except (ValueError, KeyError, IndexError):  # such as 三五十
        return number
