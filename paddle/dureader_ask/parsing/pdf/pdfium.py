"""What PDFium finds on each page: characters and ruled lines, with the text turned upright."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pypdfium2
import pypdfium2.raw as raw

from dureader.errors import Unreadable
from dureader_ask.parsing.limits import check_pages, check_pixels
from dureader_ask.parsing.office.symbols import in_font
from dureader_ask.parsing.pdf.lines import Character, Rule
from dureader_ask.parsing.pdf.ocr import scale_for
from dureader_ask.parsing.pdf.visibility import filled_in, unseen

_pdfium_in_use = threading.Lock()  # it is not safe in threads
_THICKEST_RULE = 3  # points
_LONGEST_STAMP = 60  # characters
_ICON = 28**2  # points: a square centimetre
_SCANNED_SHARE = 0.12  # of a page

Turn = Callable[[float, float], tuple[float, float]]


@dataclass
class Page:
    number: int
    top: float
    bottom: float
    characters: list[Character]
    horizontal: list[Rule]
    vertical: list[Rule]
    fault: str = ""  # why its own text cannot be used
    picture: Callable[[], np.ndarray] | None = None  # for OCR; it works until the next page
    has_pictures: bool = False
    scan_top: float | None = None  # where they are large enough to be a scan among typed lines


def read_pages(data: bytes, notes: list[str]) -> Generator[tuple[Page, int], None, None]:
    """Each with the number of all pages."""
    with _pdfium_in_use:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise Unreadable("it is locked with a password") from None
            raise
        with document:
            check_pages(len(document))
            document.init_forms()
            for number in range(len(document)):
                page = document[number]
                yield _read(page, number + 1, notes), len(document)
                page.close()


def _read(page: Any, number: int, notes: list[str]) -> Page:
    text_page, edges = page.get_textpage(), page.get_bbox()
    written_shapes, shapes = list[Any](), list[Any]()
    _gather(page, None, written_shapes, shapes)
    images = [shape for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_IMAGE]
    pictures = [_placing(image).on_rect(0, 0, 1, 1) for image in images]
    for image in images:
        check_pixels(math.prod(image.get_px_size()))
    indexed = dict(_raw_characters(text_page.raw, notes))
    inside = {n: e[1] for n, e in indexed.items() if _is_inside(e[1], edges) and not e[0].isspace()}
    if hidden := unseen(page, text_page.raw, written_shapes, inside, pictures):
        notes.append("hidden text is not read")
    outside = {
        n for n, entry in indexed.items() if n not in inside and not _is_inside(entry[1], edges)
    }
    found = [entry for n, entry in indexed.items() if n not in hidden and n not in outside]
    if any(not indexed[n][0].isspace() for n in outside):
        notes.append("text outside a page's crop box is not read")
    turns = Counter(entry[-1] for entry in found if entry[-1] is not None)
    quarter = max(turns, key=turns.__getitem__, default=0)
    turn = _turn(quarter)
    characters = []
    for text, box, origin, size, direction in found:
        if direction is not None:  # a slanting one is a watermark
            left, right = sorted([turn(*box[:2])[0], turn(*box[2:])[0]])
            characters.append(Character(text, left, right, turn(*origin)[1], size))
    for text, box in filled_in(page):
        if _is_inside(box, edges):
            characters.append(_field(text, box, turn, characters))
    top, bottom = sorted([turn(*edges[:2])[1], turn(*edges[2:])[1]])
    result = Page(number, top, bottom, characters, [], [], picture=partial(_picture, page, None))
    for shape in shapes:
        if shape.type == raw.FPDF_PAGEOBJ_PATH:
            _add_rules(result, shape, turn)
    area, pictured = page.get_width() * page.get_height(), sum(map(_area, pictures))
    texts = [character.text for character in characters if not character.text.isspace()]
    is_picture = pictured > 0.7 * area
    if not texts or (is_picture and len(texts) < _LONGEST_STAMP and _is_in_margins(result)):
        result.fault = "no text, perhaps a scan," if raw.FPDFPage_CountObjects(page.raw) else ""
    elif _is_garbled(texts, text_page.raw):
        result.fault = "garbled text"
    elif bare := _without_text(pictures, list(inside.values())):
        result.has_pictures = True
        large = np.array([box for box in bare if _area(box) > _SCANNED_SHARE * area])
        if len(large) and not quarter and not page.get_rotation():
            box = (*large.min(0)[:2], *large.max(0)[2:])
            result.scan_top = turn(*box[2:])[1]
            result.picture = partial(_picture, page, box)
    return result


def _without_text(pictures: list[Any], characters: list[Any]) -> list[Any]:
    """Of their boxes. Text that lies on a picture is its text layer, or makes it a background."""
    pictures = [box for box in pictures if _area(box) > _ICON]
    sides = np.array(characters if pictures else []).reshape(-1, 4).T
    return [box for box in pictures if np.sum(_is_inside(sides, box)) < _LONGEST_STAMP]


def _gather(page: Any, form: Any, texts: list[Any], shapes: list[Any]) -> None:
    """Texts stay bare handles, since there is often one for each character."""
    parent, count, get = page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject
    if form is not None:
        parent, count, get = form.raw, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject
    for index in range(count(parent)):
        handle = get(parent, index)
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append(handle)
            continue
        shape = pypdfium2.PdfObject(handle, page=page, pdf=page.pdf, container=form)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            _gather(page, shape, texts, shapes)
        else:
            shapes.append(shape)


def _area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _is_inside(box: Any, edges: Sequence[float]) -> Any:
    """Of one box, or of arrays of sides."""
    return (box[2] >= edges[0]) & (box[0] <= edges[2]) & (box[3] >= edges[1]) & (box[1] <= edges[3])


def _field(text: str, box: Sequence[float], turn: Turn, others: list[Character]) -> Character:
    """On the line of the text that stands at its height, which is usually its name."""
    (left, right), (top, bottom) = map(sorted, zip(turn(*box[:2]), turn(*box[2:]), strict=True))
    level = [other for other in others if top <= other.baseline <= bottom + 0.3 * other.size]
    name = min(level, key=lambda other: abs(other.right - left), default=None)
    baseline, size = (name.baseline, name.size) if name else (min(top + 12, bottom), 10.0)
    return Character(text, left, min(right, left + size * len(text)), baseline, size)


def _picture(page: Any, box: Sequence[float] | None) -> np.ndarray:
    """Of the page; or of a part, without the page's own text."""
    scale, crop = scale_for(*page.get_size()), (0.0, 0.0, 0.0, 0.0)
    if box is not None:
        left, bottom, right, top = page.get_bbox()
        crop = tuple(np.maximum([box[0] - left, box[1] - bottom, right - box[2], top - box[3]], 0))
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFPageObj_SetIsActive(text.raw, False)
    check_pixels(math.prod(page.get_size()) * scale**2)
    return np.array(page.render(scale, crop=crop).to_numpy()[:, :, :3])


def _raw_characters(
    text_page: Any, notes: list[str]
) -> Iterator[tuple[int, tuple[str, Any, Any, float, int | None]]]:
    """By its index: its text, box, origin and size, and the quarter turns of its direction."""
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    high = ""  # the first half of a surrogate pair
    for index in range(raw.FPDFText_CountChars(text_page)):
        code = raw.FPDFText_GetUnicode(text_page, index)
        if code in (10, 13) or code > 0x10FFFF:
            continue
        if 0xD800 <= code < 0xDC00:
            high = chr(code)
            continue
        text = "-" if code in (2, 0xFFFE) else chr(code)  # its marks for a hyphen at a line's end
        if 0xDC00 <= code < 0xE000:
            text = (high + text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        elif 0xF020 <= code <= 0xF0FF:
            text = in_font(text, _font_of(text_page, index), notes)
        raw.FPDFText_GetLooseCharBox(text_page, index, box)
        raw.FPDFText_GetCharOrigin(text_page, index, x, y)
        raw.FPDFText_GetMatrix(text_page, index, matrix)
        scale, direction = _slant(matrix.a, matrix.b, matrix.c, matrix.d)
        size = raw.FPDFText_GetFontSize(text_page, index) * scale
        corners = box.left, box.bottom, box.right, box.top
        yield index, (text, corners, (x.value, y.value), abs(size), direction)


@lru_cache(maxsize=100)
def _slant(a: float, b: float, c: float, d: float) -> tuple[float, int | None]:
    quarters = math.atan2(b, a) / (math.pi / 2)
    return math.hypot(c, d), round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else None


def _font_of(text_page: Any, index: int) -> str:
    """`ABCDEF+Wingdings2` is a part of Wingdings 2."""
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    found = re.search(rb"(Symbol|Wingdings|Webdings)\W*(?:#20)?([23]?)", name.value)
    return b" ".join(found.groups()).decode().strip() if found else ""


def _turn(quarter: int) -> Turn:
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][quarter]
    return lambda x, y: (cos * x + sin * y, sin * x - cos * y)


def _placing(shape: Any) -> Any:
    """The matrix from the shape's own coordinates to the page's."""
    matrix = shape.get_matrix()
    while (shape := shape.container) is not None:
        matrix = matrix.multiply(shape.get_matrix())
    return matrix


def _add_rules(page: Page, shape: Any, turn: Turn) -> None:
    """A rule is drawn as a stroke, or as a thin filled rectangle."""
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(shape.raw, fill, is_stroked)
    for points in _outlines(shape, turn):
        xs, ys = zip(*points, strict=True)
        edges = [((min(xs), min(ys)), (max(xs), max(ys)))]
        if is_stroked.value:
            edges = list(zip(points, points[1:], strict=False))
        for (x0, y0), (x1, y1) in edges:
            width, height = abs(x1 - x0), abs(y1 - y0)
            if height < _THICKEST_RULE < width:
                page.horizontal.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
            elif width < _THICKEST_RULE < height:
                page.vertical.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))


def _outlines(shape: Any, turn: Turn) -> list[list[tuple[float, float]]]:
    """The corners of each part of a path. One with a curve is a drawing, and has none."""
    matrix, x, y = _placing(shape), ctypes.c_float(), ctypes.c_float()
    outlines: list[list[tuple[float, float]]] = []
    for index in range(raw.FPDFPath_CountSegments(shape.raw)):
        segment = raw.FPDFPath_GetPathSegment(shape.raw, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append(turn(*matrix.on_point(x.value, y.value)))
        if raw.FPDFPathSegment_GetClose(segment):
            outlines[-1].append(outlines[-1][0])
    return outlines


def _is_in_margins(page: Page) -> bool:
    """A scanner's stamp is. The title on a cover's picture is not."""
    margin = 0.15 * (page.bottom - page.top)
    return not any(
        page.top + margin < character.baseline < page.bottom - margin
        for character in page.characters
    )


def _is_garbled(written: list[str], text_page: Any) -> bool:
    """A font without a map to Unicode gives unmapped, private or unassigned characters."""
    indexes = range(0, raw.FPDFText_CountChars(text_page), 3)
    unmapped = sum(raw.FPDFText_HasUnicodeMapError(text_page, index) == 1 for index in indexes)
    odd = sum(text == "\ufffd" or unicodedata.category(text[0])[0] == "C" for text in written)
    return odd > 0.3 * len(written) or unmapped > 0.5 * len(indexes)
