"""A .doc or .wps file as the tree of a .docx, so that both are read by the same rules."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from lxml.builder import E

from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.notes import PICTURES
from dureader_ask.parsing.office.compound import Compound, number_at, numbers_at
from dureader_ask.parsing.office.drawings import LARGE_PICTURE
from dureader_ask.parsing.word.body import Body
from dureader_ask.parsing.word.doc_definitions import (
    Style,
    fonts_of,
    numbering_of,
    styles_of,
    valued,
)
from dureader_ask.parsing.word.doc_file import STYLE, Codes, DocFile, entries, value
from dureader_ask.parsing.word.doc_tables import Paragraph, with_tables

_SWITCHES = {0x0835: "b", 0x0837: "strike", 0x2A53: "dstrike", 0x083C: "vanish"}
_DELETED, _RUN_STYLE, _RAISED, _FONT, _SYMBOL = 0x0800, 0x4A30, 0x2A48, 0x4A4F, 0x6A09
_DATA_OFFSET, _IS_FORM, _IS_OBJECT = 0x6A03, 0x0806, 0x080A
_OF_PARAGRAPHS = {0x460B: "numId", 0x260A: "ilvl", 0x2640: "outlineLvl"}
_COLOUR, _OLD_COLOUR, _MARKERS = 0x6870, 0x2A42, (0x2A0C, 0x4866, 0xCA71)  # of a run
_GROUNDS = {0x2416, 0x442D, 0xC64D}  # of a paragraph: it lies in a table, or is shaded
_HAS_TITLE_PAGE = 0x300A
_FIELD_MARKS = {"\x13": "begin", "\x14": "separate", "\x15": "end"}
_CHARACTERS = {"\t": "tab", "\x0b": "br", "\x0c": "br", "\x0e": "br", "\x1e": "noBreakHyphen"}
_PARTS = re.compile("[\x00-\x1f\ufffe\uffff]|[^\x00-\x1f\ufffe\uffff]+")
_EMU_IN_A_TWIP = 635


def parse_doc(streams: Compound, notes: list[str]) -> Iterator[Block]:
    file = DocFile(streams)
    trees = _Trees(file, notes)
    main, footnotes, endnotes = (
        trees.story(file.stories[name]) for name in ("main", "footnotes", "endnotes")
    )
    in_groups = [trees.story(places) for places in trees.boxes.values()]  # they have no anchor
    styles = E("styles", E("style", valued("name", "title"), styleId="title"))
    body = Body(styles, numbering_of(file), notes)
    margins = [*_margins(file), *_boxes(file, "PlcfHdrtxbxTxt", "margin boxes").values()]
    return body.document(main, [*in_groups, footnotes, endnotes], list(map(trees.story, margins)))


class _Trees:
    def __init__(self, file: DocFile, notes: list[str]) -> None:
        self.file, self.notes = file, notes
        self.fonts, self.styles = dict(enumerate(fonts_of(file))), styles_of(file)
        places, shapes = entries(file.structure("PlcSpaMom"), 26)
        self.anchors = {
            place: number_at(shape, 0) for place, shape in zip(places, shapes, strict=False)
        }
        self.boxes = _boxes(file, "PlcftxbxTxt", "boxes")
        # A page break has the same character as the end of a section.
        self.section_ends = {place - 1 for place in entries(file.structure("PlcfSed"), 12)[0]}

    def story(self, places: range) -> Any:
        paragraphs: list[Paragraph] = []
        parts: list[tuple[int, str, Codes]] = []
        for run in self.file.runs(places):
            for part in _PARTS.finditer(run.text):
                parts.append((place := run.start + part.start(), part[0], run.codes))
                if part[0] in "\r\x07" or (part[0] == "\x0c" and place in self.section_ends):
                    paragraphs.append(self._paragraph(parts, run.paragraph))
                    parts = []
        paragraphs += [self._paragraph(parts, {})] if parts else []
        return E("txbxContent", *with_tables(paragraphs, self.notes))

    def _paragraph(self, parts: list[tuple[int, str, Codes]], own: Codes) -> Paragraph:
        style = self.styles.get(value(own, STYLE), Style({}))
        codes = style.codes | own
        settings = [
            valued(name, value(codes, code))
            for code, name in _OF_PARAGRAPHS.items()
            if code in codes
        ]
        _, mark, of_mark = parts[-1]
        is_deleted = bool(value(of_mark, _DELETED) & 1)
        look = self._look(of_mark, style)
        is_on_paper = not self.anchors and _GROUNDS.isdisjoint(codes)
        look.extend([E("del")] if is_deleted else [])
        element = E(
            "p", E("pPr", *settings, look, valued("pStyle", "title" if style.is_title else ""))
        )
        for place, text, of_run in parts:
            content = self._content(place, text, of_run)  # a deleted box must be taken too
            if content and not value(of_run, _DELETED) & 1:
                element.append(E("r", self._look(of_run, style, is_on_paper), *content))
        return Paragraph(element, codes, mark == "\x07", is_deleted)

    def _look(self, own: Codes, style: Style, is_on_paper: bool = False) -> Any:
        of_run = self.styles.get(value(own, _RUN_STYLE, -1), Style({})).codes
        look = E("rPr")
        for code, name in _SWITCHES.items():
            is_on = 0
            for codes in (style.codes, of_run, own):  # 0x80 is as the style is, 0x81 the opposite
                said = value(codes, code, 0x80)
                is_on = is_on ^ (said & 1) if said & 0x80 else said
            look.extend([E(name)] if is_on else [])
        codes = style.codes | of_run | own
        is_white = (
            codes[_COLOUR][:4] == b"\xff\xff\xff\0"
            if _COLOUR in codes
            else value(codes, _OLD_COLOUR) == 8
        )
        if is_white and is_on_paper and not any(value(codes, code) for code in _MARKERS):
            look.append(E("vanish"))
        if value(codes, _RAISED) == 1:
            look.append(valued("vertAlign", "superscript"))
        look.append(E("rFonts", ascii=self._font(value(codes, _FONT, -1))))
        return look

    def _content(self, place: int, text: str, codes: Codes) -> list[Any]:
        if _SYMBOL in codes and text[0] >= " ":
            font, code = numbers_at(codes[_SYMBOL], 0, 2, "H")
            return [E("sym", font=self._font(font), char=f"{code:x}") for _ in text]
        if text in _FIELD_MARKS:
            return [
                E("fldChar", fldCharType=_FIELD_MARKS[text]),
                *([E("object")] if value(codes, _IS_OBJECT) else []),
            ]
        if text in _CHARACTERS:
            return [E(_CHARACTERS[text])]
        if text == "\x08" and (box := self.boxes.pop(self.anchors.get(place, -1), None)):
            return [E("pict", self.story(box))]
        if text == "\x01" and _DATA_OFFSET in codes and not value(codes, _IS_OBJECT):
            return self._picture_or_box(value(codes, _DATA_OFFSET), bool(value(codes, _IS_FORM)))
        if not " " <= text[0] < "\ufffe":
            return []
        return [E("t", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))]

    def _picture_or_box(self, offset: int, is_form: bool) -> list[Any]:
        data = self.file.data[offset : offset + 1000].ljust(1000, b"\0")
        if not is_form:
            width, height, across, down = numbers_at(data, 28, 4, "H")  # scales are in thousandths
            if width * height * across * down * (_EMU_IN_A_TWIP / 1000) ** 2 > LARGE_PICTURE:
                self.notes.append(PICTURES)
            return []
        if number_at(data, 68) != 0xFFFFFFFF or data[72] & 3 != 1:
            self.notes += ["a form's drop-down list is not read"] if data[72] & 3 == 2 else []
            return []
        state = data[72] >> 2 & 0x1F
        if state == 25:  # its default, which follows its name
            state = data[82 + 2 * data[78]]
        box = E("ffData", E("checkBox", valued("checked", state)))
        return [E("fldChar", box, fldCharType="begin"), E("fldChar", fldCharType="end")]

    def _font(self, number: int) -> str:
        return "".join(filter(str.isprintable, self.fonts.get(number, "")))


def _boxes(file: DocFile, structure: str, story: str) -> dict[int, range]:
    """By their shapes' ids. The last entry, and a flagged one, are not in use."""
    places, boxes = entries(file.structure(structure), 22)
    first = file.stories[story].start
    return {
        number_at(box, 14): range(first + start, first + stop)
        for start, stop, box in zip(places, places[1:], boxes[:-1], strict=False)
        if not box[8] & 1
    }


def _margins(file: DocFile) -> Iterator[range]:
    """After six separators, each section has six: for even and odd pages twice, then the first."""
    story = file.stories["margins"]
    stories = list(pairwise(entries(file.structure("PlcfHdd"), 0)[0]))[6:]
    has_even = bool(int.from_bytes(file.structure("Dop")[:1], "little") & 1)
    for number, section in enumerate(entries(file.structure("PlcfSed"), 12)[1]):
        at, has_first = number_at(section, 2, "i") + 2, False
        if at > 1:
            codes = file.codes(file.main[at : at + number_at(file.main, at - 2, "H")])
            has_first = bool(value(codes, _HAS_TITLE_PAGE))
        is_used = (has_even, True, has_even, True, has_first, has_first)
        for (start, stop), used in zip(stories[6 * number :], is_used, strict=False):
            if used:
                yield story[start:stop]
