"""What a viewer shows differs from its content: text may be unseen, and forms filled."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pypdfium2.raw as raw

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # a text field's flag
_SIDE = 800  # pixels, of the drawn page
_FAINTEST = 3  # levels of grey; a smaller change is not seen
_INK, _DARK = 60, 50  # levels: the contrast of a scanned character, and a black bar

Box = Sequence[float]  # left, bottom, right, top


def unseen(
    page: Any, text_page: Any, texts: list[Any], boxes: dict[int, Box], pictures: list[Box]
) -> set[int]:
    """The characters, by their indexes, that change nothing when the page is drawn. They are
    covered, clipped, transparent, in a layer that is off, or in the colour of their ground."""
    if not boxes:
        return set()
    indexes, scale = np.array(list(boxes)), _SIDE / max(page.get_size())
    ground = _drawn(page, scale, texts)
    place = _placing(page, ground.shape)
    middles = place(np.array(list(boxes.values())), 0.2)

    def owner(index: int) -> int:
        return _address(raw.FPDFText_GetTextObject(text_page, int(index)))

    # Texts that lie on each other are drawn apart, or one would pass for the other.
    on_top = set(map(owner, indexes[_overlapping(middles)]))
    is_on_top = np.array([owner(n) in on_top for n in boxes] if on_top else [False] * len(boxes))
    missing = []
    for side in set(is_on_top.tolist()):
        others = [text for text in texts if (_address(text) in on_top) != side] if on_top else []
        changed = np.abs(_drawn(page, scale, others) - ground) > _FAINTEST
        for n in np.flatnonzero((is_on_top == side) & ~_is_hit(changed, middles)):
            # A comma lies at the edge of its box.
            exact = place(np.array([_exact_box(text_page, int(indexes[n]))]), 0)[0]
            if min(exact[2:] - exact[:2]) < 4:  # a dot may be drawn a pixel beside its place
                exact = np.maximum(exact + [-1, -1, 1, 1], 0)
            if not _cut(changed, exact).any():
                missing.append(n)
    is_barred = {n: _cut(ground, middles[n]).max(initial=0) < _DARK for n in missing}
    kept = {n for n in missing if _has_no_glyph(text_page, int(indexes[n]))}
    for left, top, right, bottom in place(np.array(pictures), 0) if pictures and missing else ():
        on_it = [
            n for n in missing if left <= middles[n][0] < right and top <= middles[n][1] < bottom
        ]
        inked = sum(np.ptp(part) > _INK for n in on_it if (part := _cut(ground, middles[n])).size)
        kept.update(on_it if 3 * inked > len(on_it) else ())  # a scan's text layer
    return {int(indexes[n]) for n in missing if is_barred[n] or n not in kept}


def _drawn(page: Any, scale: float, without: list[Any]) -> np.ndarray:
    for text in without:
        raw.FPDFPageObj_SetIsActive(text, False)
    grey = np.array(page.render(scale, grayscale=True).to_numpy(), np.int16)
    for text in without:
        raw.FPDFPageObj_SetIsActive(text, True)
    return grey.reshape(grey.shape[:2])


def _address(shape: Any) -> int:
    return ctypes.addressof(shape.contents) if shape else 0


def _placing(page: Any, shape: tuple[int, ...]) -> Callable[[np.ndarray, float], np.ndarray]:
    """From boxes, less a share at each side, to their left, top, right and bottom pixels."""
    (height, width), x, y, corners = shape, ctypes.c_double(), ctypes.c_double(), []
    for pixel in ((0, 0), (width, 0), (0, height)):
        raw.FPDF_DeviceToPage(page.raw, 0, 0, width, height, 0, *pixel, x, y)
        corners.append(np.array([x.value, y.value]))
    steps = np.array([(corners[1] - corners[0]) / width, (corners[2] - corners[0]) / height])

    def place(boxes: np.ndarray, share: float) -> np.ndarray:
        points = (boxes.reshape(-1, 2, 2) - corners[0]) @ np.linalg.inv(steps)
        low, high = points.min(1), points.max(1)
        inset = share * (high - low)
        found = np.hstack([np.floor(low + inset), np.ceil(high - inset)])
        return np.asarray(found.clip(0, [width, height] * 2), int)

    return place


def _cut(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    return picture[box[1] : box[3], box[0] : box[2]]


def _is_hit(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """At one of 16 points of each box. That settles nearly all characters at once."""
    steps, last = np.arange(4) / 4 + 0.125, np.array(picture.shape) - 1
    ys, xs = (
        (low[:, None] + (high - low)[:, None] * steps).astype(int).clip(0, most)
        for low, high, most in zip(boxes.T[[1, 0]], boxes.T[[3, 2]], last, strict=True)
    )
    return np.asarray(picture[ys[:, :, None], xs[:, None, :]].any((1, 2)))


def _overlapping(boxes: np.ndarray) -> list[int]:
    """Of each two neighbours in a line that share half the width of one, the later."""
    left, top, right, bottom = boxes.T
    found = []
    for offset in (0, 4):  # bands of 8 pixels, twice, so that no edge parts two of them
        band = ((top + bottom) // 2 + offset) // 8
        order = np.lexsort((left, band))
        a, b = order[:-1], order[1:]
        shared = np.minimum(right[a], right[b]) - left[b]
        narrower = np.minimum((right - left)[a], (right - left)[b])
        meet = (band[a] == band[b]) & (2 * shared > narrower) & (narrower > 2)
        found += np.maximum(a, b)[meet].tolist()
    return found


def _exact_box(text_page: Any, index: int) -> Box:
    left, right, bottom, top = (ctypes.c_double() for _ in range(4))
    raw.FPDFText_GetCharBox(text_page, index, left, right, bottom, top)
    return left.value, bottom.value, right.value, top.value


def _has_no_glyph(text_page: Any, index: int) -> bool:
    """The file only names its font, and this machine has none to stand in. Another may."""
    text = raw.FPDFText_GetTextObject(text_page, index)
    font = raw.FPDFTextObj_GetFont(text) if text else None
    if not font or raw.FPDFFont_GetIsEmbedded(font) == 1:
        return not font
    return not raw.FPDFFont_GetGlyphPath(font, raw.FPDFText_GetUnicode(text_page, index), 12)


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
