"""What OCR found on a file's pages. It is kept in the cache, so that no page is read twice."""

import hashlib
import os
import statistics
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from dureader.files.stored import remove_unused, user_cache
from dureader_ask.parsing.pdf.lines import Line, tidy

_LEGIBLE = 0.5  # a line's mean probability; below it is a stamp, a signature or a drawing
_SIZE = 12.0  # points, of a page's usual text
_BOX_HEIGHT = 1.3  # in sizes of its text


class Text(msgspec.Struct, array_like=True):
    """One box, in pixels."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    doubts: str
    probability: float


class Scans:
    def __init__(self, data: bytes) -> None:
        self.path = _path(hashlib.sha256(data).hexdigest())
        self.pages: dict[int, list[Text]] = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else ():
            with suppress(msgspec.DecodeError):  # an interrupted run may leave half a line
                self.pages.update([msgspec.json.decode(line, type=tuple[int, list[Text]])])

    def lines(self, page: int, recognise: Callable[[], list[Text]], notes: list[str]) -> list[Line]:
        if page not in self.pages:
            self.pages[page] = recognise()
            with suppress(OSError):  # a cache that cannot be written only costs time
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
                with self.path.open("ab") as file:
                    file.write(b"\n" + msgspec.json.encode((page, self.pages[page])))
        texts = [text for text in self.pages[page] if text.probability >= _LEGIBLE]
        if any(len(text.text) > 3 and text.probability < _LEGIBLE for text in self.pages[page]):
            notes.append(f"some text on page {page} is not legible")
        return _lines(texts, page) if texts else []


def keep_scans(present: Iterable[str], gone: Iterable[str]) -> None:
    """By the files' SHA-256. What no index has used for a while goes too."""
    with suppress(OSError):
        stored, kept = set(_path("").parent.iterdir()), set(map(_path, present))
        for path in stored & kept:
            os.utime(path)
        for path in stored & set(map(_path, gone)) - kept:
            path.unlink()
        remove_unused(_path("").parent, ".jsonl")


def _path(digest: str) -> Path:
    return user_cache() / "scans" / f"{digest[:24]}.jsonl"


def _lines(texts: list[Text], page: int) -> list[Line]:
    """The heights of boxes vary too much to tell sizes apart, except those of titles."""
    usual = statistics.median(text.height for text in texts for _ in text.text)
    scale = _SIZE * _BOX_HEIGHT / usual
    lines = []
    for text in texts:
        width = sum(0.5 if character.isascii() else 1 for character in text.text)
        is_large = min(text.height / usual, (text.right - text.left) * scale / width / _SIZE) > 1.3
        size = 1.5 * _SIZE if is_large else _SIZE
        left, right, baseline = text.left * scale, text.right * scale, text.middle * scale
        lines.append(
            Line(
                tidy(text.text),
                left,
                right,
                baseline,
                size,
                page,
                is_scanned=True,
                doubts=text.doubts,
            )
        )
    return lines
