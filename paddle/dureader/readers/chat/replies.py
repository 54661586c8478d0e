"""Reads a chat model's reply, and finds what it points at. None of its own words go further."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from dureader.baseline.segmentation import Range
from dureader.data.records import YESNO_LABELS

Reply = dict[str, Any]

SURE, UNSURE, THRESHOLD = 0.9, 0.5, 0.3  # confidences: marks for its own verdict, and no chances
_THINKING = re.compile(r".*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_KEYS = {"section", "document", "queries"}
_NUMBER = re.compile(r"(?:(?<![A-Za-z\d%-])[-−])?\d+(?:[.,:]\d+)*[%％]?")


def object_in(text: str) -> Reply | None:
    """The last one of our forms, whatever thinking, prose or code fence stands around it."""
    text, found = _THINKING.sub("", text), None
    decoder, start = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", start) + 1) > 0:
        with suppress(ValueError, RecursionError):
            value, start = decoder.raw_decode(text, start - 1)
            found = value if _KEYS & value.keys() else found
    return found


def number_in(reply: Reply, key: str, count: int) -> int | None:
    """From 0, if it is one of the `count` numbers that the model was shown."""
    text = str(reply.get(key)).strip()
    return int(text) - 1 if re.fullmatch(r"[0-9]{1,6}", text) and 1 <= int(text) <= count else None


def label_in(reply: Reply) -> str | None:
    label = str(reply.get("yesno")).capitalize()
    return label if label in YESNO_LABELS else None


def confidence_in(reply: Reply) -> float:
    return UNSURE if str(reply.get("sure")).lower() == "false" else SURE


def quoted(reply: Reply, texts: list[str]) -> tuple[int, Range] | None:
    """The section that it names, and its quote's range there."""
    number, quote = number_in(reply, "section", len(texts)), reply.get("quote")
    if number is None or not isinstance(quote, str | int | float):
        return None
    span = find_quote(str(quote), texts[number])
    return (number, span) if span else None


def declines(reply: Reply) -> bool:
    return "section" in reply and (not reply["section"] or not reply.get("quote"))


def find_quote(quote: str, text: str) -> Range | None:
    """Only spaces and punctuation are ignored. A number is never cut: 5天 is not in 15天."""
    kept = [place for place, character in enumerate(text) if _counts(character)]
    wanted = "".join(filter(_counts, quote))
    if not wanted:
        return None
    exact = [match.span() for match in re.finditer(re.escape(quote.strip()), text)]
    starts = re.finditer(f"(?={re.escape(wanted)})", "".join(text[place] for place in kept))
    loose = [(kept[match.start()], kept[match.start() + len(wanted) - 1] + 1) for match in starts]
    numbers = [match.span() for match in _NUMBER.finditer(text)]
    for start, end in exact + loose:
        touched = [(low, high) for low, high in numbers if low < end and high > start]
        low, high = min([start, *(s[0] for s in touched)]), max([end, *(s[1] for s in touched)])
        added = text[low:start] + text[end:high]
        if not any(map(str.isdigit, added)):  # only a sign or a %
            return low, high
    return None


def _counts(character: str) -> bool:
    return not character.isspace() and unicodedata.category(character)[0] != "P"
