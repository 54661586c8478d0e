"""What a row of a grid is: a title, a header, a line of a form, or data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dureader_ask.parsing.grid import Grid, GridCell, Row, distinct

# How the name of a column or a field usually ends. It needs to fit most names, not all.
_NAME = re.compile(
    r".{0,12}(?:[名称号码期间额价费数量率比值别型类项目人员者址点话箱色格级龄历务位况容明注述由因源途准求式态果计分度重积长限围能贯族款税序金薪方商稱號碼間額價費數別類項話]"
    r"|部门|手机|传真|经理|电压|编制|版本|来源|收入|支出|预算|结余|工资|成本|利润|摘要|材料|地区|城市|国家|产品|商品|设备|设置|事件|问题|答案|属性|指标|条件|窗口|班次|品种|学校|专业|目标|办法)"
    r"|[\w ]{0,20}\b(?:name|id|no|date|time|type|price|cost|total|value|description|default|status)"
    r"|.{1,12}[：:]",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"[（(][^（()）]*[）)]|[\s%*]+(?![A-Za-z])")  # a unit, or spaces for looks
_AMOUNT = re.compile(
    r"[-−+±≥≤≧≦<>约¥￥$€(]{0,2}\s?\d[\d,.:/~\s-]*\D{0,5}|\d[\d年月日时分秒\s:/.-]+"
)
_CODE = re.compile(r"(?=.*\d)[A-Z][\w./-]*", re.ASCII)
_YEAR = re.compile(r"(?:19|20)\d\d")
_PERIOD = re.compile(r"(?:19|20)\d\d\s?年.*|\d{1,2}\s?(?:月份?|季度)")
_DATE = re.compile(r"(?:\d{2,4}[-/.年])?\d\d?[-/月]\d\d?日?|\d{4}[-/.]\d\d?(?:\.\d\d?)?|\d\d?日")
_CLOCK = re.compile(r"\d\d?[:：]\d\d(?:\s?[-~～–至]\s?\d\d?[:：]\d\d)?")
_MEASURE = re.compile(r"\d[\d.~-]*\s?[^\W\d]{1,4}")
_NO_AMOUNT = re.compile(
    r"[面另电]议|[未暂]定|待.{1,2}|免.?|暂?无|不.{1,2}|电询|[详参]?见.*|[按据]实.*|赠送|[-—–/×√]+|N/?A"
)
_LABELLED = re.compile(r"[（(]?[^：:\d]{1,12}[：:].*|[\d\s]*年[\d\s]*月[\d\s日]*")
_LONGEST_NAME = 40
_ROWS_COMPARED = 8
_MOST_LEVELS = 4


def is_banner(row: Row) -> bool:
    """A title, or a line of notes such as `单位：万元`."""
    cells = distinct(row)
    return len(cells) == 1 or (len(cells) <= 4 and all(map(is_note, cells)))


def is_note(cell: GridCell) -> bool:
    return len(cell.text) <= _LONGEST_NAME and bool(_LABELLED.fullmatch(cell.text))


def is_name(cell: GridCell) -> bool:
    return (
        len(cell.text) <= _LONGEST_NAME
        and not _is_amount(cell)
        and bool(_NAME.fullmatch(_ASIDE.sub("", cell.text)))
    )


def form_fields(grid: Grid, number: int) -> list[tuple[GridCell | None, GridCell]]:
    """Names and values, if they take turns in the row, as in `姓名 | 江平 | 电话 | 123`."""
    cells, first = distinct(grid[number]), min(grid[number])
    around = [*grid[max(number - 1, 0) : number], *grid[number + 1 : number + 2]]
    names_a_group = len(cells) > 3 or any(row.get(first) is cells[0] for row in around)
    # Of an odd number, the first names a group of fields, or the last has no value.
    for before, after in ((1, 0), (0, 1)) if len(cells) % 2 else ((0, 0),):
        pairs = cells[before : len(cells) - after]
        labels, values = pairs[::2], pairs[1::2]
        are_names = all(map(is_name, labels + cells[len(cells) - after :]))
        if before > names_a_group or not labels or not (are_names or _are_codes(labels, values)):
            continue
        if any(cell.is_marked for cell in values):
            break
        # A value may happen to end as a name does. The names below it then show the form.
        below = [cell for row in grid[number + 1 : number + 4] for cell in distinct(row)[::2]]
        has_names_below = len(below) > 1 and sum(map(is_name, below)) >= 0.8 * len(below)
        looks_like_a_header = after or names_amounts(grid, number)
        has_values = any(map(_is_amount, values)) or _are_codes(labels, values)
        if looks_like_a_header and not has_names_below and not has_values:
            break
        has_no_blank = max(grid[number]) - first < len(grid[number])
        by_chance = (
            max(len(values) // 2, has_no_blank and not looks_like_a_header) * has_names_below
        )
        if sum(map(is_name, values)) <= by_chance:
            alone = [(None, cell) for cell in (*cells[:before], *cells[len(cells) - after :])]
            return [*alone[:before], *zip(labels, values, strict=True), *alone[before:]]
    return []


def _are_codes(labels: list[GridCell], values: list[GridCell]) -> bool:
    """Codes show a form, even if one of its names is unusual: `文件编号 | QA-07 | 版次 | B1`."""
    codes = [cell for cell in [*labels, *values] if _CODE.fullmatch(cell.text)]
    return len(labels) > 1 and is_name(labels[0]) and codes == values


def header_height(grid: Grid, number: int, is_at_a_start: bool, before: Sequence[Row]) -> int:
    """How many rows, from this one on, name the columns. `before` is the header so far."""
    cells, scale = distinct(grid[number]), _scale(grid, number)
    if number + 1 == len(grid) or not all(_may_name(cell) or cell in scale for cell in cells):
        return 0
    if all(cell.is_marked for cell in cells[1:] or cells):
        is_header = True
    elif is_at_a_start:
        is_header = not _is_of_a_form(grid, number) and (
            2 * sum(map(is_name, cells)) >= len(cells)
            or bool(scale)
            or names_amounts(grid, number)
            or _is_unlike_the_rest(grid, number)
        )
    else:
        is_header = _heads_again(grid, number, [cell for row in before for cell in row.values()])
    height = int(is_header)
    while 0 < height < _MOST_LEVELS and _is_next_level(grid, number + height):
        height += 1
    return height


def _heads_again(grid: Grid, number: int, names: list[GridCell]) -> bool:
    """In the midst of data, a header has the first one's words or looks, or a break before it."""
    above, row, below = grid[number - 1 : number + 2]
    cells, words = distinct(row), {cell.text for cell in names}
    if len(cells) < 2 or not set(cells).isdisjoint(above.values()):  # inside a merged cell's span
        return False
    shared = sum(cell.text in words for cell in cells)
    has_its_words = cells[0].text in words or 2 * shared >= len(cells)
    has_its_looks = all(c.is_bold for c in (*cells, *names)) and not all(
        cell.is_bold for cell in below.values()
    )
    # A line of a form, or another table's last row, has cells that lie across this one's.
    pairs = {(above[column], row[column]) for column in row if column in above}
    is_broken = len(pairs) > len(dict(pairs))
    return has_its_words or has_its_looks or (is_broken and (_is_of_names(row) or shared > 0))


def may_be_a_header(grid: Grid, number: int) -> bool:
    """Of a row that is taken for data: it has words above the amounts, which may be their names."""
    row = grid[number]
    if len(distinct(row)) < 2 or not all(map(_may_name, row.values())):
        return False
    over = list(_over_amounts(grid, number))
    if not over or len(set(over)) < len(over) or any(_NO_AMOUNT.fullmatch(c.text) for c in over):
        return False
    return len(over) > 1 or is_name(over[0])


def _scale(grid: Grid, number: int) -> set[GridCell]:
    """Years, dates or the like that head columns: several, with others above and below them."""
    row = grid[number]
    around = [other for other in grid[max(number - 1, 0) : number + 3] if other is not row]
    for kind in (_YEAR, _DATE, _PERIOD, _CLOCK, _MEASURE):
        cells = {cell for cell in row.values() if kind.fullmatch(cell.text)}
        near = [other[column] for other in around for column in other if row.get(column) in cells]
        alike = sum(bool(kind.fullmatch(cell.text)) for cell in near)
        by_chance = kind is _YEAR and 2 * alike < len(near)  # an amount may look like a year
        if len(cells) > 1 and (not alike or by_chance):
            return cells
    return set()


def _is_of_a_form(grid: Grid, number: int) -> bool:
    """Lines of names and values in turn, such as those of two parties, may stand above a table."""
    cells = distinct(grid[number])
    ends_blank = max(grid[number + 1], default=0) > max(grid[number])
    if form_fields(grid, number) or (ends_blank and len(form_fields(grid, number + 1)) > 1):
        return True
    if len(cells) % 2 or any(map(is_name, cells[1::2])):
        return False
    for lower in range(number + 1, min(number + _ROWS_COMPARED, len(grid))):
        names = distinct(grid[lower])
        if len(names) > 2 and sum(map(is_name, names)) >= 0.75 * len(names):
            return names_amounts(grid, lower) and not names_amounts(grid[:lower], number)
    return False


def column_names(header: Grid) -> dict[int, list[GridCell]]:
    """Each column's names, from the top level down."""
    names: dict[int, list[GridCell]] = {}
    lefts: dict[int, int] = {}  # of each level, the last column so far that has a cell
    for column in sorted({column for row in header for column in row}):
        levels = []
        for level, row in enumerate(header):
            if cell := row.get(column):
                lefts[level] = column
            elif any(column in lower for lower in header[level + 1 :]):
                # Where cells cannot merge, as in CSV, a name stands over the first of its columns.
                cell = row[lefts[level]] if lefts.get(level) in header[-1] else None
            levels += [cell] if cell else []
        names[column] = list(dict.fromkeys(levels))
    return names


def _is_amount(cell: GridCell) -> bool:
    return bool(_AMOUNT.fullmatch(cell.text))


def _may_name(cell: GridCell) -> bool:
    if cell.is_marked or _PERIOD.fullmatch(cell.text):
        return True
    return len(cell.text) <= _LONGEST_NAME and not _is_amount(cell) and cell.text[-1] not in "。？?"


def _is_of_names(row: Row) -> bool:
    cells = distinct(row)
    is_mostly = len(cells) > 2 and 2 * sum(map(is_name, cells)) > len(cells)
    return is_mostly and not any(map(_is_amount, cells))


def _columns_below(grid: Grid, number: int) -> list[tuple[GridCell, list[GridCell]]]:
    """Of each cell, down to the next header. One just below may be a lower level of this one."""
    first, *rest = grid[number + 1 : number + 1 + _ROWS_COMPARED] or [{}]
    rows = [first, *takewhile(lambda row: not _is_of_names(row), rest)]
    return [
        (cell, [row[column] for row in rows if row.get(column, cell) is not cell])
        for column, cell in grid[number].items()
    ]


def names_amounts(grid: Grid, number: int) -> bool:
    """Whether a word of the row stands above amounts of one unit."""
    over = _over_amounts(grid, number)
    return any(not (_is_amount(cell) or _NO_AMOUNT.fullmatch(cell.text)) for cell in over)


def _over_amounts(grid: Grid, number: int) -> Iterator[GridCell]:
    for cell, below in _columns_below(grid, number):
        units = Counter(re.sub(r"[\d\W]", "", other.text) for other in below if _is_amount(other))
        if max(units.values(), default=0) >= max(0.7 * len(below), 2):
            yield cell


def _is_unlike_the_rest(grid: Grid, number: int) -> bool:
    """A header of words alone is shorter than the rows under it; or the table is wide."""
    row = grid[number]
    lengths = [len(cell.text) for _, below in _columns_below(grid, number) for cell in below]
    own_length = sum(len(cell.text) for cell in row.values()) / len(row)
    return bool(lengths) and (
        len(distinct(row)) > 2 or sum(lengths) / len(lengths) > 2 * own_length
    )


def _is_next_level(grid: Grid, number: int) -> bool:
    """Whether the row divides the names of the one above it."""
    if number + 1 >= len(grid) or not grid[number]:
        return False
    above, row = grid[number - 1], grid[number]
    new = {column: cell for column, cell in row.items() if cell is not above.get(column)}
    under = Counter(
        owner for owner, _ in {(above.get(column), cell) for column, cell in new.items()}
    )
    divides = any(count > 1 for owner, count in under.items() if owner)
    first = min(above)
    if row.get(first) is above[first] and grid[number + 1].get(first) is not above[first]:
        return divides or all(map(_may_name, new.values()))  # the first name reaches down to here
    # Where cells cannot merge: a lower level, or a line of units.
    leaves_the_first_empty = first not in row and first in grid[number + 1]
    leaves_the_first_empty &= None in under or names_amounts(grid, number)
    is_marked = all(cell.is_marked for cell in row.values())
    return (divides or leaves_the_first_empty or is_marked) and all(map(_may_name, new.values()))
