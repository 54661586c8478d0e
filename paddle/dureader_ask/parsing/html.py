"""HTML as a browser shows it, also where it stands inside Markdown."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import lxml.etree
import lxml.html

from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined, stripped, text_of
from dureader_ask.parsing.grid import GridCell, laid_out
from dureader_ask.parsing.plain import classified
from dureader_ask.parsing.style_sheets import Looks, looks_of
from dureader_ask.parsing.tables import table_blocks
from dureader_ask.parsing.word.numbers import written

_NOT_SHOWN = set("title script style template noscript svg iframe object rt rp".split())
_STRUCK = {"s", "strike", "del"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = set(
    "address article aside blockquote body br caption center dd details div dl dt fieldset "
    "figcaption figure footer form header hr li main nav ol p section summary table "
    "td th tr ul".split()
)
_LIST_TYPES = {  # an attribute's or a style's value, and Word's name for it
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    **dict.fromkeys(("cjk-ideographic", "simp-chinese-informal"), "chineseCounting"),
}
_LONGEST_CELL = 1000  # characters; a table with a longer one only lays the page out
_MOST_SPANNED = 1000

Place = Callable[[str], list[Piece]]  # gives a text its place in the file


def parse_html(text: str, notes: list[str]) -> Iterator[Block]:
    numbers = itertools.count()
    return html_blocks(text, lambda shown: cleaned(shown, next(numbers)), notes)


def html_blocks(text: str, place: Place, notes: list[str]) -> Iterator[Block]:
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.etree.fromstring(text.encode(), parser) if text.strip() else None
    if root is None:
        return
    if title := " ".join((root.findtext("head/title") or "").split()):
        yield Block("heading", place(title))
    yield from _Flow(place, notes, looks_of(root)).whole(root)


class _Flow:
    """Gathers inline text until a block ends."""

    def __init__(self, place: Place, notes: list[str], looks: Looks) -> None:
        self.place, self.notes, self.looks = place, notes, looks
        self.pieces: list[Piece] = []
        self.marker: str | None = None  # the number of the list item that is open

    def whole(self, element: Any) -> Iterator[Block]:
        yield from self._inside(element)
        yield from self._ended()

    def _inside(self, element: Any) -> Iterator[Block]:
        self._add(element.text)
        numbers = _numbers(element, self.looks) if element.tag == "ol" else {}
        for child in element:
            if self._is_shown(child):
                yield from self._element(child, numbers.get(child, ""))
            self._add(child.tail)

    def _element(self, element: Any, number: str) -> Iterator[Block]:
        tag = element.tag
        if tag == "sup" and re.match(r"[-−+]?\w", element.text_content()):
            self.pieces.append(Piece("^"))
        if tag in ("input", "select"):
            self._add(_value_of(element))
            return
        if tag not in (*_BLOCKS, *_HEADINGS, "pre"):
            yield from self._inside(element)
            return
        yield from self._ended()
        if tag in _HEADINGS:
            yield Block("heading", self._in_one_line(element), _HEADINGS[tag])
        elif tag == "pre":
            for part in [part for part in element.iterdescendants() if not self._is_shown(part)]:
                part.drop_tree()
            for line_break in element.iter("br"):
                line_break.text = "\n"
            lines = element.text_content().strip("\n").split("\n")
            yield Block("code", joined(map(self.place, lines), "\n"))
        elif tag == "table" and _holds_data(element):
            yield from self._table(element)
        else:
            self.marker = number if tag == "li" else self.marker
            yield from self.whole(element)
            self.marker = None if tag == "li" else self.marker

    def _table(self, table: Any) -> Iterator[Block]:
        for caption in table.findall("caption"):
            yield Block("paragraph", self._in_one_line(caption))
        rows = [
            [self._cell(cell) for cell in row.xpath("td|th") if self._is_shown(cell)]
            for row in _rows(table)
            if self._is_shown(row)
        ]
        yield from table_blocks(laid_out(rows))

    def _cell(self, cell: Any) -> tuple[GridCell, int, int]:
        is_marked = cell.tag == "th" or cell.getparent().getparent().tag == "thead"
        height, width = (max(_integer(cell.get(name), 1), 1) for name in ("rowspan", "colspan"))
        return GridCell(self._in_one_line(cell), is_marked), height, min(width, _MOST_SPANNED)

    def _in_one_line(self, element: Any) -> list[Piece]:
        flow = _Flow(self.place, self.notes, self.looks)
        return joined(block.pieces for block in flow.whole(element))

    def _is_shown(self, element: Any) -> bool:
        if not isinstance(element.tag, str) or element.tag in _NOT_SHOWN | _STRUCK:
            return False  # a comment's tag is no string
        if element not in self.looks.hidden:
            return element not in self.looks.struck
        if element.text_content().strip():
            self.notes.append("hidden text is not read")
        return False

    def _add(self, text: str | None) -> None:
        for number, word in enumerate(re.split(r"(\s+)", text or "")):
            if number % 2 == 0:
                self.pieces += self.place(word) if word else []
            elif self.pieces and self.pieces[-1].text != " ":
                self.pieces.append(Piece(" "))

    def _ended(self) -> Iterator[Block]:
        pieces, self.pieces = stripped(self.pieces), []
        if text_of(pieces) and self.marker is not None:
            yield Block("item", [Piece(self.marker), *pieces])
            self.marker = ""
        else:
            yield from classified(pieces)


def _numbers(listing: Any, looks: Looks) -> dict[Any, str]:
    """The mark before each item of an `ol`."""
    items = [item for item in listing.findall("li") if item not in looks.hidden]
    step = 1 if listing.get("reversed") is None else -1
    number, marks = _integer(listing.get("start"), 1 if step > 0 else len(items)), {}
    for item in items:
        number = _integer(item.get("value"), number)
        styled = looks.numbered.get(item) or looks.numbered.get(listing)
        style = _LIST_TYPES.get(styled or item.get("type") or listing.get("type"), "decimal")
        marks[item], number = f"{written(number, style)}. ", number + step
    return marks


def _rows(table: Any) -> list[Any]:
    return list(table.xpath("tr|*[not(self::table)]/tr"))


def _holds_data(table: Any) -> bool:
    """Older pages use tables for their layout."""
    rows = [row.xpath("td|th") for row in _rows(table)]
    if (
        len(rows) < 2
        or max(map(len, rows)) < 2
        or table.xpath(".//h1|.//h2|.//h3|.//table[tr[2]|*/tr[2]]")
    ):
        return False
    return all(
        len("".join(cell.text_content().split())) <= _LONGEST_CELL for row in rows for cell in row
    )


def _value_of(field: Any) -> str:
    if field.tag == "select":
        chosen = field.xpath(".//option[@selected]") or field.xpath(".//option")[:1]
        return " ".join(option.text_content() for option in chosen)
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if field.get("checked") is None else "☑"
    return str(field.get("value", "")) if kind in ("text", "number", "date", "tel", "email") else ""


def _integer(attribute: str | None, default: int) -> int:
    found = re.match(r"\s*(-?\d{1,6})", attribute or "")
    return int(found[1]) if found else default
