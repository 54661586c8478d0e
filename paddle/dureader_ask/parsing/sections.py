"""Groups blocks into sections: what is retrieved and read."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from msgspec import Struct
from msgspec.structs import replace

from dureader.baseline.segmentation import Range
from dureader.extensions.language.paragraphs import split_paragraphs
from dureader_ask.parsing.blocks import Block, Cell, cut, row_block

LONGEST_LIST = 500  # characters
_LONGEST_ROW = 1000
_LINES = re.compile(r"[^\n].{0,300}(?=\n|\Z)|[^\n]{300}", re.DOTALL)
_FULL = 200  # characters; another paragraph joins a section only below it
_LONGEST_HEADING = 100
_LONGEST_CAPTION = 50
_TITLE = re.compile("[^。，；？！?!]*[^。，；？！?!：:]")
_LONGEST_KEY = 40


class Section(Struct, array_like=True):
    headings: list[str]  # from the file's title down
    blocks: list[Block]
    lead: str = ""  # what introduces its list or table, if that stands elsewhere
    is_first: bool = False  # under its heading
    opening: str = ""  # the file's first lines, where they read as a title and are no heading
    has_part_of_a_list: bool = False  # the rest of which is in the section before or after it

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    @property
    def cells(self) -> list[Cell]:
        """Only a table's row has any, and it is a section by itself."""
        return self.blocks[0].cells

    @property
    def path(self) -> list[str]:
        """The headings; for a row, also its table's title."""
        return [*self.headings, self.lead] if self.cells and self.lead else self.headings

    def spans(self) -> Iterator[tuple[Block, int, int]]:
        """Each block, with its range in `text`."""
        start = 0
        for block in self.blocks:
            yield block, start, start + len(block.text)
            start += len(block.text) + 1


def sections_of(blocks: Iterable[Block]) -> Iterator[Section]:
    """People often type a title as plain lines, before the first heading or sentence."""
    opening, is_open = "", True
    for section in _sections(blocks):
        for block in section.blocks if is_open else ():
            is_short = len(opening) + len(block.text) <= _LONGEST_HEADING
            is_plain = block.kind == "paragraph" and not section.headings
            if not (is_open := is_short and is_plain and bool(_TITLE.fullmatch(block.text))):
                break
            opening = f"{opening} {block.text}".strip()
        yield replace(section, opening=opening)


def _sections(blocks: Iterable[Block]) -> Iterator[Section]:
    path: list[Block] = []
    bare: Block | None = None  # a heading with nothing under it may say something itself
    names: list[str] = []
    for heading, body in _under_headings(blocks):
        if heading:
            if bare and heading.level <= bare.level:
                yield Section(names[:-1], [bare])
            path = [*(above for above in path if above.level < heading.level), heading]
        names = list(dict.fromkeys(above.text for above in path if above.text))
        bare = heading if heading and heading.text else None
        goes_on, runs = False, chain(_packed(_units(body)), [("", [])])
        for number, ((lead, run), (_, following)) in enumerate(pairwise(runs)):
            went_on, goes_on = goes_on, _list_goes_on(run, following)
            yield Section(names, run, lead, number == 0, has_part_of_a_list=went_on or goes_on)
            bare = None
    if bare:
        yield Section(names[:-1], [bare])


def _list_goes_on(run: list[Block], following: list[Block]) -> bool:
    if not following or following[0].stands_apart or following[0].kind not in ("item", "code"):
        return False
    return any(block.kind == "item" for block in run) and any(b.kind == "item" for b in following)


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[Block | None, Iterator[Block]]]:
    """Each body must be used up before the next is taken: a file may be too large to hold."""
    remaining = (block for block in blocks if block.text.strip() or block.kind == "heading")
    following: list[Block | None] = [None]

    def body() -> Iterator[Block]:
        for block in remaining:
            if block.kind == "heading":  # an empty one only ends those of its level
                if len(block.text) <= _LONGEST_HEADING and "。" not in block.text:
                    following.append(block)
                    return
                block = replace(block, kind="paragraph")  # no answer is cut from a heading
            yield from _shortened(block)

    while following:
        yield following.pop(), body()


def _shortened(block: Block) -> Iterator[Block]:
    text = block.text
    if len(text) <= (_LONGEST_ROW if block.cells else _FULL):
        yield block
        return
    if block.cells:
        yield from _parts_of_a_row(block)
        return
    ranges = _in_whole_lines(text) if block.kind == "code" else split_paragraphs(text)
    for (start, _), pieces in zip(ranges, cut(block.pieces, ranges), strict=True):
        yield replace(block, pieces=pieces, stands_apart=block.stands_apart and not start)


def _parts_of_a_row(row: Block) -> Iterator[Block]:
    """Each repeats the row's first short cells, which say what it is about."""
    text, keys, parts = row.text, list[Cell](), [list[Cell]()]
    for cell in row.cells:
        if cell.end - cell.start <= _LONGEST_KEY and _size(keys) < _FULL / 2:
            keys.append(cell)
            continue
        for start, end in split_paragraphs(text[cell.start : cell.end]):
            piece = Cell(cell.name, cell.start + start, cell.start + end)
            if parts[-1] and _size([*parts[-1], piece]) > LONGEST_LIST:
                parts.append([])
            parts[-1].append(piece)
    for part in parts:
        cells = sorted([*keys, *part], key=lambda cell: cell.start)
        values = cut(row.pieces, [(cell.start, cell.end) for cell in cells])
        yield row_block(zip((cell.name for cell in cells), values, strict=True), row.title)


def _size(cells: list[Cell]) -> int:
    return sum(len(cell.name) + cell.end - cell.start for cell in cells)


def _in_whole_lines(code: str) -> list[Range]:
    """Indentation is a part of code, so it is cut between its lines."""
    return [found.span() for found in _LINES.finditer(code)]


def _units(blocks: Iterable[Block]) -> Iterator[tuple[str, list[Block]]]:
    """What belongs together: a paragraph with its list and its code. Each comes with its lead."""
    unit: list[Block] = []
    lead, size = "", 0
    for block in blocks:
        follows = block.kind in ("item", "code") and unit and unit[-1].kind != "row"
        size += len(block.text) if block.kind == "item" else len(block.text) * 2
        if follows and size <= LONGEST_LIST and not block.stands_apart:
            unit.append(block)
            continue
        if unit:
            yield _with_title(lead, unit)
        if block.kind == "paragraph":
            lead, size = "", 0
        else:
            lead = _lead(unit, block, lead)
            size = len(block.text)
        unit = [block]
    if unit:
        yield _with_title(lead, unit)


def _lead(before: list[Block], block: Block, lead: str) -> str:
    """`lead` is that of the blocks before, which holds while their list or table goes on."""
    if not before or block.stands_apart:
        return ""
    if before[0].kind == "paragraph" and before[0].text.endswith(("：", ":")):
        return before[0].text[-_LONGEST_HEADING:]
    if block.kind == "row" and before[-1].kind != "row":
        caption = before[-1].text
        return (
            caption
            if len(caption) <= _LONGEST_CAPTION and not re.search("[。；□]", caption)
            else ""
        )
    return lead


def _with_title(lead: str, unit: list[Block]) -> tuple[str, list[Block]]:
    title = unit[0].title
    return title if lead in title else f"{lead} {title}".strip(), unit


def _packed(units: Iterable[tuple[str, list[Block]]]) -> Iterator[tuple[str, list[Block]]]:
    """Short units join. A row stands alone."""
    run: list[Block] = []
    first_lead = ""
    for lead, unit in units:
        size = sum(len(block.text) for block in run + unit)
        if run and (size > _FULL or run[0].cells or unit[0].cells or unit[0].stands_apart):
            yield first_lead, run
            run = []
        first_lead = first_lead if run else lead
        run = run + unit
    if run:
        yield first_lead, run
