"""The structures of a .doc file, by their names in Microsoft's [MS-DOC].

A document is one run of characters. Settings are lists of codes with operands, and are found by
where a character lies in the file.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dureader.errors import Unreadable
from dureader_ask.parsing.office.compound import Compound, number_at, numbers_at
from dureader_ask.parsing.office.converting import Foreign

Codes = dict[int, bytes]  # from a setting's code to its operand

STYLE = 0x4600  # of a paragraph
TABLE_DEFINITION, _VERTICAL_MERGE = 0xD608, 0xD62B
_IN_DATA_STREAM = 0x6646
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a code's first three bits; 0 if it states its own
_STRUCTURES = {
    "Stshf": 1, "PlcfSed": 6, "PlcfHdd": 11, "PlcBteChpx": 12, "PlcBtePapx": 13, "SttbfFfn": 15,
    "Dop": 31, "Clx": 33, "PlcSpaMom": 40, "PlcftxbxTxt": 56, "PlcfHdrtxbxTxt": 58, "PlfLst": 73,
    "PlfLfo": 74,
}  # fmt: skip
_STORIES = (
    "main",
    "footnotes",
    "margins",
    "macros",
    "comments",
    "endnotes",
    "boxes",
    "margin boxes",
)
# A fast save may store one setting in a piece itself, under a short code.
_SHORT_CODES = {
    0x0C: 0x260A, 0x18: 0x2416, 0x19: 0x2417, 0x41: 0x0800, 0x55: 0x0835, 0x57: 0x0837,
    0x5C: 0x083C, 0x68: 0x2A48, 0x73: 0x2A53, 0x78: 0x2640,
}  # fmt: skip


class Run(NamedTuple):
    start: int  # its place among the document's characters
    text: str  # one character for each place, so surrogates are not yet paired
    codes: Codes
    paragraph: Codes  # they count only where the run ends a paragraph


class DocFile:
    def __init__(self, streams: Compound) -> None:
        self.main, self.data = streams["WordDocument"], streams["Data"]
        flags = number_at(self.main, 10, "H")
        if flags & 0x100:
            raise Unreadable("it is locked with a password")
        if number_at(self.main, 2, "H") < 0xC0:
            raise Foreign("it is in the format of Word 95 or before")
        self.table = streams["1Table" if flags & 0x200 else "0Table"]
        self.stories, start = dict[str, range](), 0
        for name, length in zip(_STORIES, numbers_at(self.main, 76, len(_STORIES)), strict=True):
            self.stories[name], start = range(start, start + length), start + length
        self.codes = cache(self._codes)
        self.characters, self.paragraphs = (
            self._pages(is_paragraph=False),
            self._pages(is_paragraph=True),
        )
        self.pieces = list(self._pieces())

    def offset_of(self, name: str) -> tuple[int, int]:
        """In the table stream, with its size."""
        offset, size = numbers_at(self.main, 154 + 8 * _STRUCTURES[name], 2)
        return offset, size

    def structure(self, name: str) -> bytes:
        offset, size = self.offset_of(name)
        return self.table[offset : offset + size]

    def runs(self, places: range) -> Iterator[Run]:
        """None goes over a change of settings, nor over a paragraph's end."""
        for piece, offset, width, added in self.pieces:
            start, stop = max(piece.start, places.start), min(piece.stop, places.stop)
            while start < stop:
                low = offset + (start - piece.start) * width
                (codes, end), (paragraph, other_end) = (
                    _at(self.characters, low),
                    _at(self.paragraphs, low),
                )
                count = max(min(stop - start, (min(end, other_end) - low) // width), 1)
                units = numbers_at(self.main, low, count, "H" if width == 2 else "B")
                text = (
                    "".join(map(chr, units))
                    if width == 2
                    else bytes(units).decode("cp1252", "replace")
                )
                yield Run(start, text, codes | added, paragraph | added)
                start += count

    def _codes(self, data: bytes) -> Codes:
        codes: Codes = {}
        at = 0
        while at + 2 < len(data):
            code, at = number_at(data, at, "H"), at + 2
            size = _OPERAND_SIZES[code >> 13]
            if code == TABLE_DEFINITION:
                size, at = number_at(data, at, "H") - 1, at + 2
            elif not size:
                size, at = data[at], at + 1
            operand, at = data[at : at + size], at + max(size, 0)
            if code == _IN_DATA_STREAM:
                low = number_at(operand, 0) + 2
                codes |= self.codes(self.data[low : low + number_at(self.data, low - 2, "H")])
            else:  # there is one merge for each cell
                codes[code] = codes.get(code, b"") + operand if code == _VERTICAL_MERGE else operand
        return codes

    def _pages(self, is_paragraph: bool) -> tuple[list[int], list[Codes]]:
        """Where each run of equal settings ends in the file, and its settings."""
        ends, settings = list[int](), list[Codes]()
        for number in entries(self.structure("PlcBtePapx" if is_paragraph else "PlcBteChpx"), 4)[1]:
            start = 512 * (number_at(number, 0) & 0x3FFFFF)
            page = self.main[start : start + 512]
            count = page[511]
            ends += numbers_at(page, 4, count)
            for index in range(count):
                at = 2 * page[4 * (count + 1) + index * (13 if is_paragraph else 1)]
                if not at:
                    settings.append({})
                elif not is_paragraph:
                    settings.append(self.codes(page[at + 1 : at + 1 + page[at]]))
                else:
                    at, size = (
                        (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
                    )
                    settings.append(
                        {STYLE: page[at : at + 2]} | self.codes(page[at + 2 : at + size])
                    )
        return ends, settings

    def _pieces(self) -> Iterator[tuple[range, int, int, Codes]]:
        """Its places, its offset in the file, the bytes of a character, and added settings."""
        clx, at, added = self.structure("Clx"), 0, []
        while clx[at] == 1:
            size = number_at(clx, at + 1, "H")
            added.append(self.codes(clx[at + 3 : at + 3 + size]))
            at += 3 + size
        places, pieces = entries(clx[at + 5 :], 8)
        for start, stop, piece in zip(places, places[1:], pieces, strict=False):
            offset, change = number_at(piece, 2), number_at(piece, 6, "H")
            short = _SHORT_CODES.get(change >> 1 & 0x7F)
            codes = (
                added[change >> 1] if change & 1 else {short: bytes([change >> 8])} if short else {}
            )
            if offset & 1 << 30:
                yield range(start, stop), (offset - (1 << 30)) // 2, 1, codes
            else:
                yield range(start, stop), offset, 2, codes


def entries(data: bytes, size: int) -> tuple[list[int], list[bytes]]:
    """A PLC: places, and an entry of this size between each two."""
    if not data:
        return [], []
    count = (len(data) - 4) // (4 + size)
    first = 4 * (count + 1)
    return numbers_at(data, 0, count + 1), [
        data[first + n * size : first + (n + 1) * size] for n in range(count)
    ]


def value(codes: Codes, code: int, default: int = 0) -> int:
    return int.from_bytes(codes[code], "little") if code in codes else default


def cell_merges(row: Codes, count: int) -> list[tuple[bool, bool]]:
    """Whether each cell is a part of the one to its left, and of the one above."""
    definition = row[TABLE_DEFINITION].ljust(3 + 22 * count, b"\0")
    flags = [definition[3 + 2 * count + 20 * cell] for cell in range(count)]
    changes = row.get(_VERTICAL_MERGE, b"")
    vertical = {n: flag >> 5 & 3 for n, flag in enumerate(flags)}
    vertical |= dict(zip(changes[::2], changes[1::2], strict=False))
    return [(bool(flag & 2), vertical[n] == 1) for n, flag in enumerate(flags)]


def _at(pages: tuple[list[int], list[Codes]], offset: int) -> tuple[Codes, int]:
    ends, settings = pages
    index = bisect_right(ends, offset)
    return (settings[index], ends[index]) if index < len(ends) else ({}, 1 << 32)
