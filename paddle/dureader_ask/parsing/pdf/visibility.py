"""What a viewer shows of a page differs from its content: layers may be off, and forms filled."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2.raw as raw

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # a text field's flag
_DEEPEST = 15  # of forms inside forms


class Layers:
    def __init__(self, data: bytes) -> None:
        """The list of layers may lie in a compressed stream. A form's own entries cannot."""
        self.may_exist = b"/OCProperties" in data or b"/ObjStm" in data
        self.of_forms = self.may_exist and bool(re.search(rb"/OC\s*(?:\d+\s+\d+\s+R|<<)", data))

    def leave_out_hidden(self, page: Any) -> bool:
        """Whether there was any. PDFium does not say which layers are off, but draws without them;
        so texts are hidden if the page looks the same when they are gone."""
        groups = defaultdict(list)
        for key, text in (
            self._texts(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, ())
            if self.may_exist
            else ()
        ):
            groups[key].append(text)
        whole, has_hidden = _look(page) if groups else b"", False
        for texts in groups.values():
            for text in texts:
                raw.FPDFPageObj_SetIsActive(text, False)
            is_shown = _look(page) != whole
            for text in texts:
                raw.FPDFPageObj_SetIsActive(text, is_shown)
            has_hidden |= not is_shown
        return has_hidden

    def _texts(
        self, parent: Any, count: Any, get: Any, above: tuple
    ) -> Iterator[tuple[tuple, Any]]:
        """Each text that may lie in a layer, with what would hide it."""
        for shape in (get(parent, index) for index in range(count(parent))):
            kind = raw.FPDFPageObj_GetType(shape)
            if kind == raw.FPDF_PAGEOBJ_TEXT and (key := (*above, *_layers_of(shape))):
                yield key, shape
            elif kind == raw.FPDF_PAGEOBJ_FORM and len(above) < _DEEPEST:
                own = [ctypes.addressof(shape.contents)] if self.of_forms else []
                key = (*above, *_layers_of(shape), *own)
                yield from self._texts(
                    shape, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, key
                )


def filled_in(page: Any) -> Iterator[tuple[str, tuple[float, float, float, float]]]:
    """The text of each field and typed note, with its left, bottom, right and top."""
    box = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        kind, text = raw.FPDFAnnot_GetSubtype(note), ""
        if kind == raw.FPDF_ANNOT_FREETEXT:
            text = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            text = _value(page.formenv.raw, note)
        is_shown = not raw.FPDFAnnot_GetFlags(note) & _NOT_SHOWN and raw.FPDFAnnot_GetRect(
            note, box
        )
        raw.FPDFPage_CloseAnnot(note)
        if text.strip() and is_shown and box.left != box.right:
            yield " ".join(text.split()), (box.left, box.bottom, box.right, box.top)


def _value(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☑" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if (
        kind == raw.FPDF_FORMFIELD_PUSHBUTTON
        or raw.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD
    ):
        return ""
    options = range(raw.FPDFAnnot_GetOptionCount(form, field))  # its value may be a code for one
    chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, field, n)]
    labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, field, n) for n in chosen]
    return "、".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(function: Callable[..., int], *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _layers_of(shape: Any) -> Iterator[object]:
    for index in range(raw.FPDFPageObj_CountMarks(shape)):
        mark = raw.FPDFPageObj_GetMark(shape, index)
        name, size = (raw.FPDF_WCHAR * 3)(), ctypes.c_ulong()
        raw.FPDFPageObjMark_GetName(mark, name, 6, size)
        if bytes(name) == "OC\0".encode("utf-16-le"):
            yield ctypes.addressof(mark.contents)


def _look(page: Any) -> bytes:
    return bytes(page.render(800 / max(page.get_size()), grayscale=True).buffer)
