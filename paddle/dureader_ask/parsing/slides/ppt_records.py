"""The records of a .ppt file, as in Microsoft's [MS-PPT] and [MS-ODRAW]."""

from collections.abc import Iterator
from typing import NamedTuple

from dureader.errors import Unreadable
from dureader_ask.parsing.blocks import raised
from dureader_ask.parsing.office.compound import Compound, number_at, numbers_at
from dureader_ask.parsing.office.symbols import in_font

_WIDE_TEXT, _TEXT_STYLES, _NARROW_TEXT = 4000, 4001, 4008
_SLIDE_NUMBER, _DATE = 4056, 4087  # fields, each of which stands in the text as a star
_LOCKED = 0xF3D1C4DF
# A run's settings are there where its mask has one of these bits; with their sizes, in order.
_TAB_STOPS = 0x100000
_OF_PARAGRAPHS = (
    (0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2),
    (0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (_TAB_STOPS, 2), (0x10000, 2), (0xE0000, 2),
    (0x200000, 2),
)  # fmt: skip
_FONT, _SYMBOL_FONT, _POSITION = 0x10000, 0x800000, 0x80000
_OF_CHARACTERS = (
    (0xFFFF, 2), (_FONT, 2), (0x200000, 2), (0x400000, 2), (_SYMBOL_FONT, 2), (0x20000, 2),
    (0x40000, 4), (_POSITION, 2),
)  # fmt: skip


class Record(NamedTuple):
    kind: int
    instance: int
    data: bytes

    def children(self, *kinds: int) -> Iterator["Record"]:
        """Of these kinds, or all."""
        at = 0
        while at + 8 <= len(self.data):
            record = record_at(self.data, at)
            at += 8 + len(record.data)
            if not kinds or record.kind in kinds:
                yield record

    def child(self, *path: int) -> "Record":
        """An empty one if it is absent."""
        found = next(self.children(path[0]), Record(0, 0, b""))
        return found.child(*path[1:]) if path[1:] else found


def record_at(data: bytes, at: int) -> Record:
    head, kind = numbers_at(data, at, 2, "H")
    return Record(kind, head >> 4, data[at + 8 : at + 8 + number_at(data, at + 4)])


def current_records(streams: Compound) -> tuple[Record, dict[int, Record]]:
    """The document, and all records by their ids. Each save may add to the file, and leave the
    old slides in it; the last edit says which ones count."""
    user, stream = streams["Current User"], streams["PowerPoint Document"]
    if number_at(user, 12) == _LOCKED:
        raise Unreadable("it is locked with a password")
    at, offsets = number_at(user, 16), dict[int, int]()
    document = number_at(record_at(stream, at).data, 16)
    while at:
        before, directory_at = numbers_at(record_at(stream, at).data, 8, 2)
        directory = record_at(stream, directory_at).data
        while directory:
            count, first = divmod(number_at(directory, 0), 1 << 20)
            offsets = dict(enumerate(numbers_at(directory, 4, count), first)) | offsets
            directory = directory[4 + 4 * count :]
        at = before if before < at else 0
    records = {number: record_at(stream, offset) for number, offset in offsets.items()}
    return records[document], records


def text_of_records(records: list[Record], fonts: dict[int, str], notes: list[str]) -> str:
    """Of one box: its characters, and their styles."""
    parts = {record.kind: record.data for record in records}
    units = (
        numbers_at(wide, 0, len(wide) // 2, "H")
        if (wide := parts.get(_WIDE_TEXT))
        else list(parts.get(_NARROW_TEXT, b""))
    )
    fields = {
        number_at(record.data, 0) for record in records if record.kind in (_SLIDE_NUMBER, _DATE)
    }
    text = "".join(" " if place in fields else chr(unit) for place, unit in enumerate(units))
    styles, result, start = parts.get(_TEXT_STYLES, b""), "", 0
    _, at = _runs(styles, 0, len(text), 6, _OF_PARAGRAPHS)
    for count, look in _runs(styles, at, len(text), 4, _OF_CHARACTERS)[0]:
        run = in_font(text[start : start + count], fonts.get(look.get(_FONT, -1)), notes)
        run = in_font(run, fonts.get(look.get(_SYMBOL_FONT, -1)), notes, only_private=True)
        result, start = result + (raised(run) if look.get(_POSITION, 0) > 0 else run), start + count
    return (result + text[start:]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _runs(
    data: bytes, at: int, length: int, mask_at: int, sizes: tuple[tuple[int, int], ...]
) -> tuple[list[tuple[int, dict[int, int]]], int]:
    """The length and the settings of each run, and where they end. They cover the last mark too."""
    runs = []
    while length >= 0 and at + mask_at + 4 <= len(data):
        count, mask, look = number_at(data, at), number_at(data, at + mask_at), {}
        at += mask_at + 4
        for bits, size in sizes:
            if mask & bits:
                look[bits] = int.from_bytes(data[at : at + 2], "little", signed=True)
                at += size + (4 * abs(look[bits]) if bits == _TAB_STOPS else 0)
        runs.append((count, look))
        length -= count
    return runs, at
