"""HTML as a browser shows it, also where it stands inside Markdown."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import lxml.etree
import lxml.html

from dureader.errors import Unreadable
from dureader_ask.parsing.blocks import Block, Piece, cleaned, joined, stripped, text_of
from dureader_ask.parsing.grid import GridCell, laid_out, without_columns
from dureader_ask.parsing.limits import check_cells
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.plain import classified
from dureader_ask.parsing.style_sheets import Looks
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
_CELL = re.compile(r"<t[dh]\b", re.IGNORECASE)
_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)

Steps = Iterator[Any]  # blocks, and further steps to take in their place
Place = Callable[[str], list[Piece]]  # gives a text its place in the file


def parse_html(text: str, notes: list[str]) -> Iterator[Block]:
    numbers = itertools.count()
    return html_blocks(text, lambda shown: cleaned(shown, next(numbers)), notes)


def html_blocks(text: str, place: Place, notes: list[str]) -> Iterator[Block]:
    check_cells(len(_CELL.findall(text)))
    text = _END.sub("", text)  # a browser reads on after them
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.etree.fromstring(text.encode(), parser) if text.strip() else None
    if root is None:
        return
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise Unreadable("its tags are nested too deeply")
    if title := " ".join((root.findtext("head/title") or "").split()):
        yield Block("heading", place(title))
    yield from _Flow(place, notes, Looks(root)).whole(root)


class _Flow:
    """Gathers inline text until a block ends."""

    def __init__(self, place: Place, notes: list[str], looks: Looks) -> None:
        self.place, self.notes, self.looks = place, notes, looks
        self.pieces: list[Piece] = []
        self.marker: str | None = None  # the number of the list item that is open

    def whole(self, element: Any) -> Iterator[Block]:
        """Without recursion, since tags that are never closed nest deeply."""
        opened: list[Steps] = [self._ended(), self._inside(element)]
        while opened:
            step = next(opened[-1], None)
            if step is None:
                opened.pop()
            elif isinstance(step, Block):
                yield step
            else:
                opened.append(step)

    def _inside(self, element: Any) -> Steps:
        self._add_own(element, element.text)
        numbers = _numbers(element, self.looks) if element.tag == "ol" else {}
        for child in element:
            if self._is_shown(child):
                yield self._element(child, numbers.get(child, ""))
            self._add_own(element, child.tail)

    def _add_own(self, element: Any, text: str | None) -> None:
        if text and text.strip() and self.looks.hides_text_of(element):
            self.notes.append("hidden text is not read")
        else:
            self._add(text)

    def _element(self, element: Any, number: str) -> Steps:
        tag = element.tag
        if tag == "sup" and re.match(r"[-−+]?\w", element.text_content()):
            self.pieces.append(Piece("^"))
        if tag == "img":
            self.notes.append(PICTURES)
        if tag in ("input", "select"):
            self._add_own(element, _value_of(element))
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
            for part in filter(self.looks.hides_text_of, element.iter("*")):
                part.text = None
                for inner in part:
                    inner.tail = None
            for line_break in element.iter("br"):
                line_break.text = "\n"
            lines = element.text_content().strip("\n").split("\n")
            yield Block("code", joined(map(self.place, lines), "\n"))
        elif tag == "table" and _holds_data(element):
            yield from self._table(element)
        else:
            self.marker = number if tag == "li" else self.marker
            yield from self._inside(element)
            yield from self._ended()
            self.marker = None if tag == "li" else self.marker

    def _table(self, table: Any) -> Iterator[Block]:
        for caption in filter(self._is_shown, table.findall("caption")):
            yield Block("paragraph", self._in_one_line(caption))
        rows = [
            [self._cell(cell) for cell in row.xpath("td|th") if self._is_shown(cell)]
            for row in _rows(table)
            if self._is_shown(row.getparent()) and self._is_shown(row)
        ]
        columns = [
            c
            for c in table.xpath("col|colgroup/col")
            for _ in range(min(_integer(c.get("span"), 1), _MOST_SPANNED))
        ]
        collapsed = [n for n, column in enumerate(columns) if self.looks.hides_text_of(column)]
        grid = laid_out(rows)
        if collapsed:
            self.notes.append("a hidden column of a table is not read")
            grid = without_columns(grid, collapsed)
        yield from table_blocks(grid)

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
