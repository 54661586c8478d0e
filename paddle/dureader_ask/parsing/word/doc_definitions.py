"""The fonts, styles and lists of a .doc file. Lists become the tree that a .docx has for them."""

from typing import Any, NamedTuple

from lxml.builder import E

from dureader_ask.parsing.office.compound import number_at
from dureader_ask.parsing.word.doc_file import Codes, DocFile

_OUTLINE_LEVEL = 0x2640
_TITLE = 62  # among the built-in styles, of which 1 to 9 are the headings
_NUMBER_STYLES = {
    1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 10: "ideographDigital",
    11: "japaneseCounting", 18: "decimalEnclosedCircle", 22: "decimalZero", 23: "bullet",
    28: "decimalEnclosedCircle", 30: "ideographTraditional", 33: "taiwaneseCounting",
    35: "taiwaneseCounting", 37: "chineseCounting", 38: "chineseLegalSimplified",
    39: "chineseCounting", 255: "none",
}  # fmt: skip


class Style(NamedTuple):
    codes: Codes  # with those of the styles that it is based on
    is_title: bool = False


def valued(name: str, value: object) -> Any:
    return E(name, val=str(value))


def fonts_of(file: DocFile) -> list[str]:
    data, at, names = file.structure("SttbfFfn"), 4, []
    while at < len(data):
        entry, at = data[at + 1 : at + 1 + data[at]], at + 1 + data[at]
        names.append(entry[39:].decode("utf-16-le", "ignore").partition("\0")[0])
    return names


def styles_of(file: DocFile) -> dict[int, Style]:
    data, own, bases = file.structure("Stshf"), {}, {}
    at, name_at = 2 + number_at(data, 0, "H"), number_at(data, 4, "H")
    for number in range(number_at(data, 2, "H")):
        size = number_at(data, at, "H")
        entry, at = data[at + 2 : at + 2 + size], at + 2 + size + size % 2
        if not entry:
            continue
        built_in, kind = number_at(entry, 0, "H") & 0xFFF, entry[2] & 0xF
        codes = {_OUTLINE_LEVEL: bytes([built_in - 1])} if 1 <= built_in <= 9 else {}
        low = name_at + 2 * number_at(entry, name_at, "H") + 4
        # A paragraph's style has two lists, and the first starts with the style's number.
        for skipped in {1: (2, 0), 2: (0,)}.get(kind, ()):
            size = int.from_bytes(entry[low : low + 2], "little")
            codes |= file.codes(entry[low + 2 + skipped : low + 2 + size])
            low += 2 + size + size % 2
        own[number], bases[number] = Style(codes, built_in == _TITLE), number_at(entry, 2, "H") >> 4
    styles = {}
    for number, (codes, is_title) in own.items():
        base = bases[number]
        for _ in range(20):  # styles may be based on each other in a circle
            if base in own:
                codes, base = own[base].codes | codes, bases[base]
        styles[number] = Style(codes, is_title)
    return styles


def numbering_of(file: DocFile) -> Any:
    root, table = E("numbering"), file.table
    start, size = file.offset_of("PlfLst")
    count = number_at(table, start, "H") if size else 0
    at = start + 2 + 28 * count  # the levels of all lists follow the lists
    for entry in range(start + 2, at, 28):
        root.append(E("abstractNum", abstractNumId=str(number_at(table, entry))))
        for depth in range(1 if table[entry + 26] & 1 else 9):
            level, at = _level(table, at, depth)
            root[-1].append(level)
    start, size = file.offset_of("PlfLfo")
    count = number_at(table, start) if size else 0
    at = start + 4 + 16 * count
    for number, entry in enumerate(range(start + 4, at, 16), 1):
        root.append(E("num", valued("abstractNumId", number_at(table, entry)), numId=str(number)))
        at += 4
        for _ in range(table[entry + 12]):
            first, flags, at = number_at(table, at), table[at + 4], at + 8
            root[-1].append(override := E("lvlOverride", ilvl=str(flags & 0xF)))
            if flags & 0x20:
                first = number_at(table, at)
                level, at = _level(table, at, flags & 0xF)
                override.append(level)
            if flags & 0x10:
                override.append(valued("startOverride", first))
    return root


def _level(table: bytes, at: int, depth: int) -> tuple[Any, int]:
    """And where it ends."""
    text_at = at + 28 + table[at + 24] + table[at + 25] + 2
    end = text_at + 2 * number_at(table, text_at - 2, "H")
    text = table[text_at:end].decode("utf-16-le", "ignore")  # a code below 9 is a level's number
    shape = "".join(f"%{ord(c) + 1}" if ord(c) < 9 else c if c.isprintable() else " " for c in text)
    level = E(
        "lvl",
        valued("start", number_at(table, at)),
        valued("numFmt", _NUMBER_STYLES.get(table[at + 4], "decimal")),
        valued("lvlText", shape.strip()),
        valued("isLgl", table[at + 5] >> 2 & 1),
        valued("lvlRestart", table[at + 26] if table[at + 5] & 8 else depth),
        ilvl=str(depth),
    )
    return level, end
