"""Groups blocks into sections: what is retrieved and read."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from dureader.documents.blocks import Block, Cell, cut
from dureader.preprocess.paragraphs import split_paragraphs

LONGEST_LIST = 500  # characters
_FULL = 200  # characters; another paragraph joins a section only below it
_LONGEST_HEADING = 100


class Section(Struct, array_like=True):
    headings: list[str]  # from the file's title down
    blocks: list[Block]
    lead: str = ""  # the sentence that introduces its list or table, if that stands elsewhere
    is_first: bool = False  # under its heading

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    def spans(self) -> Iterator[tuple[Block, int, int]]:
        """Each block, with its range in `text`."""
        start = 0
        for block in self.blocks:
            yield block, start, start + len(block.text)
            start += len(block.text) + 1


def sections_of(blocks: Iterable[Block]) -> Iterator[Section]:
    path: list[Block] = []
    bare: Block | None = None  # a heading with nothing under it may say something itself
    names: list[str] = []
    for heading, body in _under_headings(blocks):
        if heading:
            if bare and heading.level <= bare.level:
                yield Section(names[:-1], [bare])
            path = [*(own for own in path if own.level < heading.level), heading]
        names = list(dict.fromkeys(own.text[:_LONGEST_HEADING] for own in path))
        bare = heading
        for number, (lead, run) in enumerate(_packed(_units(body))):
            yield Section(names, run, lead, is_first=number == 0)
            bare = None
    if bare:
        yield Section(names[:-1], [bare])


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[Block | None, Iterator[Block]]]:
    """Each body must be used up before the next is taken: a file may be too large to hold."""
    remaining = (block for block in blocks if block.text.strip())
    following: list[Block | None] = [None]

    def body() -> Iterator[Block]:
        for block in remaining:
            if block.kind == "heading" and len(block.text) <= 2 * _LONGEST_HEADING:
                following.append(block)
                return
            yield from _shortened(block)

    while following:
        yield following.pop(), body()


def _shortened(block: Block) -> Iterator[Block]:
    text = block.text
    if len(text) <= (LONGEST_LIST if block.cells else _FULL):
        yield block
        return
    ranges = split_paragraphs(text)
    for (start, end), pieces in zip(ranges, cut(block.pieces, ranges), strict=True):
        cells = [
            Cell(cell.name, max(cell.start - start, 0), min(cell.end, end) - start)
            for cell in block.cells
            if cell.start < end and cell.end > start
        ]
        yield replace(block, pieces=pieces, cells=cells)


def _units(blocks: Iterable[Block]) -> Iterator[tuple[str, list[Block]]]:
    """What belongs together: a paragraph with its list and its code. Each comes with its lead."""
    unit: list[Block] = []
    lead, size = "", 0
    for block in blocks:
        follows = block.kind in ("item", "code") and unit and unit[-1].kind != "row"
        size += len(block.text) if block.kind == "item" else len(block.text) * 2
        if follows and size <= LONGEST_LIST and block.page == unit[-1].page:
            unit.append(block)
            continue
        if unit:
            yield lead, unit
        if block.kind == "paragraph":
            lead, size = "", 0
        else:
            opens = unit and unit[0].kind == "paragraph" and unit[0].text.endswith(("：", ":"))
            lead = unit[0].text[-_LONGEST_HEADING:] if opens else lead
            size = len(block.text)
        unit = [block]
    if unit:
        yield lead, unit


def _packed(units: Iterable[tuple[str, list[Block]]]) -> Iterator[tuple[str, list[Block]]]:
    """Short units join. A row stands alone."""
    run: list[Block] = []
    first_lead = ""
    for lead, unit in units:
        size = sum(len(block.text) for block in run + unit)
        if run and (size > _FULL or run[0].cells or unit[0].cells or unit[0].page != run[0].page):
            yield first_lead, run
            run = []
        first_lead = first_lead if run else lead
        run = run + unit
    if run:
        yield first_lead, run
