"""The text of a paragraph as it is shown, with its symbols, tick boxes and equations."""

import itertools
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from dureader_ask.parsing.blocks import raised
from dureader_ask.parsing.office.equations import equation_text
from dureader_ask.parsing.office.symbols import UNKNOWN, in_font, symbol
from dureader_ask.parsing.office.trees import (
    attribute,
    child,
    is_on,
    name_of,
    shown,
    value_of,
)
from dureader_ask.parsing.word.styles import Settings, Styles, setting

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DRAWINGS = ("drawing", "pict", "object", "AlternateContent")
# The field EQ draws one character over another, or a fraction.
_OVERLAID = re.compile(r"\s*EQ\s*\\o\s*(?:\\a[clr]\s*)?\(([□○])[,;，](.*)\)\s*", re.IGNORECASE)
_FRACTION = re.compile(r"\s*EQ\s*\\f\s*\((\w+)[,;](\w+)\)\s*", re.IGNORECASE)
_WITH_SOUNDS = re.compile(r"\s*EQ.*\\s\\up.*\)[,;](.*)\)\s*", re.IGNORECASE)


class Content(NamedTuple):
    text: str
    is_bold: bool  # all of it
    drawings: list[Any]


class Runs:
    """It must see paragraphs in order, since a field may span several."""

    def __init__(self, styles: Styles, notes: list[str]) -> None:
        self.styles, self.notes = styles, notes
        self._is_on_paper = cache(_is_on_paper)
        self.fields: list[str | None] = []  # the instruction of each open one; None in its result

    def of(self, paragraph: Any, settings: Settings) -> Content:
        runs: list[tuple[bool, str]] = []  # whether it is raised, and its text
        is_bold, drawings = True, []
        for run in shown(paragraph, "r", "oMath"):
            if name_of(run) == "oMath":
                gap = " " if runs and runs[-1][1][-1:].isdigit() else ""
                runs.append((False, gap + equation_text(run)))
                continue
            look = self.styles.of_run(run, settings)
            text = "".join(self._parts(run, look))
            is_tiny = setting(look, "sz") in ("0", "1", "2")  # half points
            if is_on(setting(look, "vanish")) or is_tiny or self._blends(run, look, settings):
                self.notes += ["hidden text is not read"] if text.strip() else []
            elif not (is_on(setting(look, "strike")) or is_on(setting(look, "dstrike"))):
                drawings += [part for part in run if name_of(part) in _DRAWINGS]
                runs += [(_is_raised(text, look), text)] if text else []
                is_bold = is_bold and (not text.strip() or is_on(setting(look, "b")))
        groups = itertools.groupby(runs, key=lambda run: run[0])
        texts = [(is_raised, "".join(text for _, text in group)) for is_raised, group in groups]
        text = "".join(raised(text) if is_raised else text for is_raised, text in texts)
        return Content(text, is_bold, drawings)

    def _blends(self, run: Any, look: Settings, paragraph: Settings) -> bool:
        """Whether it is certain to have the colour of its ground."""
        ink = (setting(look, "color") or "auto").upper()
        if ink == "AUTO":  # Word makes that white on a dark ground
            return False
        if (marker := setting(look, "highlight")) not in (None, "none"):
            return ink == {"black": "000000", "white": "FFFFFF"}.get(marker or "")
        cells = [child(cell, "tcPr/shd") for cell in run.iterancestors("{*}tc")]
        for shading in (look.get("shd"), paragraph.get("shd"), *cells):
            if attribute(shading, "val") not in (None, "clear", "nil"):  # a pattern
                return False
            if (fill := (attribute(shading, "fill") or "auto").upper()) != "AUTO":
                return ink == fill
        tables = run.iterancestors("{*}tbl")
        if ink != "FFFFFF" or any(map(self.styles.may_shade, tables)):
            return False
        return self._is_on_paper(run.getroottree().getroot())

    def _parts(self, run: Any, look: Settings) -> Iterator[str]:
        for part in shown(run, "t", "sym", "fldChar", "instrText", *_CHARACTERS, *_DRAWINGS):
            name = name_of(part)
            if name == "fldChar":
                yield self._field(part)
            elif any(instruction is not None for instruction in self.fields):
                if self.fields[-1] is not None:
                    self.fields[-1] += part.text or ""
            elif name == "t":
                latin, other = (attribute(look.get("rFonts"), kind) for kind in ("ascii", "hAnsi"))
                text = in_font(part.text or "", latin, self.notes)
                yield in_font(text, other, self.notes, only_private=True)
            elif name == "sym":
                code, font = attribute(part, "char") or "20", attribute(part, "font") or ""
                yield symbol(int(code, 16), font, self.notes)
            else:  # an embedded equation between two digits must not join them
                yield " " if name == "object" else _CHARACTERS.get(name, "")

    def _field(self, mark: Any) -> str:
        """What a field shows without storing it as its result."""
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self.fields.append("")
            return _control(child(mark, "ffData"))
        instruction = self.fields.pop() if self.fields else None
        if kind == "separate":
            self.fields.append(None)
        if not instruction or not re.match(r"\s*EQ\b", instruction, re.IGNORECASE):
            return ""
        if overlaid := _OVERLAID.fullmatch(instruction):
            sign = overlaid[2].strip()
            return {"√": "☑", "✓": "☑", "×": "☒", "": "☐"}.get(sign, f"({sign})")
        if fraction := _FRACTION.fullmatch(instruction):
            return f" {fraction[1]}/{fraction[2]}"
        if base := _WITH_SOUNDS.fullmatch(instruction):
            return base[1]
        self.notes.append("an equation in a field cannot be read")
        return UNKNOWN


def _is_on_paper(root: Any) -> bool:
    """A floating shape, or the page's own colour, may lie under white text."""
    under = root.iter("{*}anchor", "{*}pict", "{*}background")
    return next(under, None) is None


def _is_raised(text: str, look: Settings) -> bool:
    """People also lift an exponent by hand. The position is in half points."""
    position = setting(look, "position") or ""
    is_lifted = position.isdecimal() and int(position) >= 4 and len(text) <= 3
    return is_lifted or setting(look, "vertAlign") == "superscript"


def _control(data: Any) -> str:
    """A form's tick box, or the chosen entry of its list."""
    if (box := child(data, "checkBox")) is not None:
        state = value_of(box, "checked")
        return "☑" if is_on(value_of(box, "default") if state is None else state) else "☐"
    if (choices := child(data, "ddList")) is not None:
        chosen = int(value_of(choices, "result") or value_of(choices, "default") or 0)
        entries = choices.findall("{*}listEntry")[chosen : chosen + 1]
        return "".join(attribute(entry, "val") or "" for entry in entries)
    return ""
