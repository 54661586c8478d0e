"""The order of a slide's boxes. Those that stand together make a section."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from dureader_ask.parsing.blocks import Block, Piece, joined


class Box(NamedTuple):
    across: tuple[int, int]
    down: tuple[int, int]
    blocks: list[Block]

    def lies_outside(self, width: int, height: int) -> bool:
        return (
            min(self.across[1], self.down[1]) < 0 or self.across[0] > width or self.down[0] > height
        )

    def overlaps(self, other: "Box") -> bool:
        pairs = (self.across, other.across), (self.down, other.down)
        return all(ours[0] < theirs[1] and theirs[0] < ours[1] for ours, theirs in pairs)


def on_the_slide(
    boxes: list[Box], number: int, size: tuple[int, int], notes: list[str]
) -> list[Box]:
    if any(box.blocks and box.lies_outside(*size) for box in boxes):
        notes.append(f"a shape beside slide {number} is not read")
    return [box for box in boxes if not box.lies_outside(*size)]


def slide_blocks(
    boxes: list[tuple[Box, bool]], number: int, size: tuple[int, int], notes: list[str]
) -> Iterator[Block]:
    """Each box comes with whether it is meant for the title."""
    title, shown = None, []
    for box, is_title in boxes:
        if title is None and is_title and box.blocks:
            title = joined(block.pieces for block in box.blocks)
        else:
            shown.append(box)
    yield Block("heading", title or [], 1)
    yield from arranged(on_the_slide(shown, number, size, notes))


def arranged(boxes: list[Box]) -> Iterator[Block]:
    for together in _groups([box for box in boxes if box.blocks]):
        blocks = [block for box in together for block in box.blocks]
        for block in blocks[:1]:
            block.stands_apart = True
        yield from blocks


def text_blocks(lines: list[list[Piece]]) -> list[Block]:
    """Of one box."""
    return [Block("item" if len(lines) > 1 else "paragraph", line) for line in lines]


def _groups(boxes: list[Box]) -> list[list[Box]]:
    """Cuts at the widest gap, again and again, until a group is one column or one row of boxes."""
    cuts = [_widest_gap(boxes, "across"), _widest_gap(boxes, "down")]
    in_order = sorted(boxes, key=lambda box: (box.down[0], box.across[0]))
    (across, _, _), (down, _, _) = cuts
    is_one_row = not down and len(boxes) <= 2
    if (
        not across
        and all(not _widest_gap(part, "across")[0] for part in _rows(in_order))
        or is_one_row
    ):
        return [in_order]
    gap, before, after = max(cuts, key=lambda cut: cut[0])
    return [*_groups(before), *_groups(after)] if gap else [in_order]


def _rows(boxes: list[Box]) -> list[list[Box]]:
    gap, before, after = _widest_gap(boxes, "down")
    return [*_rows(before), *_rows(after)] if gap else [boxes]


def _widest_gap(boxes: list[Box], direction: str) -> tuple[int, list[Box], list[Box]]:
    """Its size, or 0 if there is none, and the boxes on each side. Boxes that touch have a gap."""
    boxes = sorted(boxes, key=lambda box: getattr(box, direction))
    ends = itertools.accumulate((getattr(box, direction)[1] for box in boxes), max)
    gaps = [getattr(box, direction)[0] - end + 1 for box, end in zip(boxes[1:], ends, strict=False)]
    if max(gaps, default=0) <= 0:
        return 0, boxes, []
    place = gaps.index(max(gaps)) + 1
    return max(gaps), boxes[:place], boxes[place:]
