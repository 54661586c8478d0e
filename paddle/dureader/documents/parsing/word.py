"""Word's files, through python-docx's tree of the document."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from dureader.documents.parsing.blocks import Block, Piece, cleaned, joined, raised, text_of
from dureader.documents.parsing.grid import Grid, GridCell, Row
from dureader.documents.parsing.limits import check_cells
from dureader.documents.parsing.plain import classified
from dureader.documents.parsing.tables import table_blocks
from dureader.documents.parsing.word_numbers import Numbering, value_of

# Deleted in a revision; a drawing's copy for older programs; the sounds above characters.
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_BODY_TEXT = 9  # as an outline level
_BOLD_LEVEL = 10
_MOST_COLUMNS = 64  # Word's own limit


def parse_word(data: bytes, notes: list[str]) -> Iterator[Block]:
    document = docx.Document(io.BytesIO(data))
    links = document.part.rels.values()
    parts = {
        link.reltype.rpartition("/")[2]: link.target_part for link in links if not link.is_external
    }
    trees = {
        n: parse_xml(parts[n].blob) for n in ("numbering", "footnotes", "endnotes") if n in parts
    }
    reader = _Reader(document.styles.element, Numbering(trees.pop("numbering", None)), notes)
    yield from reader.blocks(document.element.body)
    for tree in trees.values():
        yield Block("heading", [], 1)  # a footnote is not a part of the last chapter
        yield from reader.blocks(tree)


class _Reader:
    def __init__(self, styles: Any, numbering: Numbering, notes: list[str]) -> None:
        self.styles = {style.get(qn("w:styleId")): style for style in styles.findall(qn("w:style"))}
        self.numbering, self.notes, self.lines = numbering, notes, itertools.count()

    def blocks(self, parent: Any) -> Iterator[Block]:
        tables: list[Any] = []  # with only empty lines between them, as where a page ended
        for element in _shown(parent, "p", "tbl"):
            is_table = _name(element) == "tbl"
            if not is_table and tables and next(element.iter(qn("w:t")), None) is None:
                continue
            if tables and not (is_table and _width(element) == _width(tables[0])):
                yield from self._table(tables)
                tables = []
            if is_table:
                tables.append(element)
            else:
                yield from self._paragraph(element)
        yield from self._table(tables)

    def _paragraph(self, paragraph: Any) -> Iterator[Block]:
        label, level = self._label(paragraph), self._heading_level(paragraph)
        text, is_bold = self._text(paragraph)
        lines = [line.strip() for line in text.split("\n") if line.strip()]
        if lines and label:
            lines[0] = f"{label} {lines[0]}"
        parts = [cleaned(line, next(self.lines)) for line in lines]
        if level is not None and parts:
            yield Block("heading", joined(parts), level)
            parts = []
        for block in (block for pieces in parts for block in classified(pieces)):
            if block.kind != "heading" and is_bold and _may_head(block.text):
                block.kind, block.level = "heading", _BOLD_LEVEL
            elif block.kind == "paragraph" and label is not None and not label.startswith("第"):
                block.kind = "item"
            yield block
        for box in _shown(paragraph, "txbxContent"):
            yield from self.blocks(box)

    def _text(self, paragraph: Any) -> tuple[str, bool]:
        """And whether all of it is bold."""
        runs: list[tuple[bool, str]] = []  # whether it is raised, and its text
        is_bold = True
        for run in _shown(paragraph, "r", "txbxContent"):
            text = _run_text(run) if _name(run) == "r" else ""
            if not text or any(self._is_on(run, paragraph, name) for name in ("strike", "dstrike")):
                continue
            if self._is_on(run, paragraph, "vanish"):
                self.notes.append("hidden text is not read")
                continue
            is_raised = self._of_run(run, paragraph, "vertAlign") == "superscript"
            runs.append((is_raised or _name(run.getparent()) == "sup", text))  # also in a formula
            is_bold = is_bold and (text.isspace() or self._is_on(run, paragraph, "b"))
        groups = itertools.groupby(runs, key=lambda run: run[0])
        texts = [(is_raised, "".join(text for _, text in group)) for is_raised, group in groups]
        return "".join(raised(text) if is_raised else text for is_raised, text in texts), is_bold

    def _label(self, paragraph: Any) -> str | None:
        list_id = self._setting(paragraph, "pPr/pStyle", "pPr/numPr/numId")
        level = self._setting(paragraph, "pPr/pStyle", "pPr/numPr/ilvl")
        return self.numbering.next_label(list_id, int(level or 0)) if list_id else None

    def _heading_level(self, paragraph: Any) -> int | None:
        name = (value_of(self.styles.get(value_of(paragraph, "pPr/pStyle")), "name") or "").lower()
        level = self._setting(paragraph, "pPr/pStyle", "pPr/outlineLvl")
        if level and int(level) < _BODY_TEXT:
            return min(int(level) + 1, 6)
        if name.startswith("heading ") and name[-1].isdigit() and not level:
            return min(int(name[-1]), 6)
        return 0 if name == "title" else None

    def _is_on(self, run: Any, paragraph: Any, name: str) -> bool:
        return self._of_run(run, paragraph, name) not in (None, "0", "false", "off")

    def _of_run(self, run: Any, paragraph: Any, name: str) -> str | None:
        value = self._setting(run, "rPr/rStyle", f"rPr/{name}")
        return self._setting(paragraph, "pPr/pStyle", f"rPr/{name}") if value is None else value

    def _setting(self, element: Any, style_path: str, path: str) -> str | None:
        """The element's own, or else that of its style and of the styles that it is based on."""
        value, style = value_of(element, path), self.styles.get(value_of(element, style_path))
        for _ in range(20):  # styles may be based on each other in a circle
            if value is not None or style is None:
                break
            value, style = value_of(style, path), self.styles.get(value_of(style, "basedOn"))
        return value

    def _table(self, parts: list[Any]) -> Iterator[Block]:
        rows: list[list[Any]] = []
        for part in parts:  # after an empty row, a header is looked for again
            kept = (row for row in _shown(part, "tr") if value_of(row, "trPr/del") is None)
            rows += [[], *(list(_shown(row, "tc")) for row in kept)]
        check_cells(sum(map(len, rows)))
        if all(len(cells) < 2 for cells in rows):  # only a frame around some text
            yield from (block for cells in rows for cell in cells for block in self.blocks(cell))
            return
        grid: Grid = []
        nested: list[Block] = []
        for cells in rows:
            grid.append(self._row(cells, grid[-1], nested) if cells else {})
        yield from table_blocks(grid)
        yield from nested

    def _row(self, cells: list[Any], above: Row, nested: list[Block]) -> Row:
        """Adds the rows of the tables inside it to `nested`."""
        row: Row = {}
        properties = cells[0].getparent()
        column = int(value_of(properties, "trPr/gridBefore") or 0)
        for element in cells:
            blocks = list(self.blocks(element))
            cell: GridCell | None = GridCell(
                joined(block.pieces for block in blocks if block.kind != "row"),
                is_marked=value_of(properties, "trPr/tblHeader") in ("", "1", "true"),
            )
            if value_of(element, "tcPr/vMerge") in ("", "continue") and not blocks:
                cell = above.get(column)
            elif value_of(element, "tcPr/hMerge") in ("", "continue") and not blocks:
                cell = row.get(column - 1)
            width = min(int(value_of(element, "tcPr/gridSpan") or 1), _MOST_COLUMNS)
            for block in (block for block in blocks if block.kind == "row"):
                beside = row[min(row)].pieces if row else []
                block.title = text_of([*beside[:1], Piece(" "), Piece(block.title)]).strip()[:100]
                nested.append(block)
            if cell and cell.text:
                row.update(dict.fromkeys(range(column, column + width), cell))
            column += width
        return row


def _run_text(run: Any) -> str:
    """Without that of its text boxes."""
    parts = _shown(run, "t", "txbxContent", *_CHARACTERS)
    return "".join(
        p.text or "" if _name(p) == "t" else _CHARACTERS.get(_name(p), "") for p in parts
    )


def _width(table: Any) -> int:
    return len(table.findall(f"{qn('w:tblGrid')}/{qn('w:gridCol')}"))


def _may_head(text: str) -> bool:
    """A short bold line heads what follows, unless it says something itself."""
    return len(text) <= 30 and not any(mark in text for mark in "。，；：:！")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _shown(parent: Any, *names: str) -> Iterator[Any]:
    """The nearest descendants of these names, through links, controls and accepted changes."""
    for child in parent:
        if _name(child) in names:
            yield child
        elif _name(child) not in _NOT_SHOWN:
            yield from _shown(child, *names)
