"""What OCR found on a file's pages. It is kept in the cache, so that no page is read twice."""

import statistics
from collections.abc import Callable
from contextlib import suppress

import msgspec

from dureader_ask.parsing.kept import kept_path
from dureader_ask.parsing.pdf.lines import Line, Rule, tidy
from dureader_ask.parsing.pdf.ruled import tables_and_rest

SIZE = 12.0  # points, of a page's usual text
_LEGIBLE = 0.5  # a line's mean probability; below it is a stamp, a signature or a drawing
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


class Scan(msgspec.Struct):
    texts: list[Text] = []
    horizontal: list[Rule] = []
    vertical: list[Rule] = []
    has_watermark: bool = False  # that could not be taken out


class Scans:
    def __init__(self, data: bytes) -> None:
        self.path = kept_path(data, ".jsonl")
        self.pages: dict[int, Scan] = {}
        for line in self.path.read_bytes().splitlines() if self.path.is_file() else ():
            with suppress(msgspec.DecodeError):  # an interrupted run may leave half a line
                self.pages.update([msgspec.json.decode(line, type=tuple[int, Scan])])

    def lines(self, page: int, recognise: Callable[[], Scan], notes: list[str]) -> list[Line]:
        """And the ruled tables."""
        if page not in self.pages:
            self.pages[page] = recognise()
            with suppress(OSError):  # a cache that cannot be written only costs time
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
                with self.path.open("ab") as file:
                    file.write(b"\n" + msgspec.json.encode((page, self.pages[page])))
        scan = self.pages[page]
        texts = [text for text in scan.texts if text.probability >= _LEGIBLE and text.text]
        if any(len(text.text) > 3 and text.probability < _LEGIBLE for text in scan.texts):
            notes.append(f"some text on page {page} is not legible")
        if scan.has_watermark:
            notes.append(f"text under the watermark or stamp on page {page} may be lost")
        if not texts:
            return []
        usual = statistics.median(text.height for text in texts for _ in text.text)
        scale = SIZE * _BOX_HEIGHT / usual
        horizontal, vertical = (
            [Rule(*(scale * side for side in rule)) for rule in rules]
            for rules in (scan.horizontal, scan.vertical)
        )
        lines = [_line(text, scale, page) for text in texts]
        tables, rest = tables_and_rest(lines, horizontal, vertical, page)
        return [*rest, *tables]


def _line(text: Text, scale: float, page: int) -> Line:
    """The heights of boxes vary too much to tell sizes apart, except those of titles."""
    width = sum(0.5 if character.isascii() else 1 for character in text.text)
    is_large = min(text.height / _BOX_HEIGHT, (text.right - text.left) / width) * scale > 1.3 * SIZE
    place = text.left * scale, text.right * scale, text.middle * scale
    size = 1.5 * SIZE if is_large else SIZE
    return Line(tidy(text.text), *place, size, page, is_scanned=True, doubts=text.doubts)
