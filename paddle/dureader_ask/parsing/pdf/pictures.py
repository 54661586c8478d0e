"""A PNG, JPEG, WebP or TIFF file, as a scan."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from dureader.errors import MissingExtra, Unreadable
from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.limits import check_pages, check_pixels
from dureader_ask.parsing.pdf.flow import blocks_of
from dureader_ask.parsing.pdf.ocr import LONGEST_SIDE, engine, recognised, scale_for
from dureader_ask.parsing.pdf.order import in_reading_order
from dureader_ask.parsing.pdf.scans import Scan, Scans


def parse_picture(data: bytes, notes: list[str]) -> Iterator[Block]:
    picture, scans, lines = _opened(data), Scans(data), []
    pages = picture.n_frames if picture.format == "TIFF" else 1
    check_pages(pages)
    for page in range(1, pages + 1):
        found = scans.lines(page, partial(_recognised, picture, page), notes)
        notes += [] if found else [f"OCR found no text on page {page}"]
        lines += in_reading_order(found)
    if not lines:
        raise Unreadable("OCR found no text in it")
    blocks = list(blocks_of(lines, []))
    for piece in (piece for block in blocks for piece in block.pieces) if pages == 1 else ():
        piece.page = 0
    return iter(blocks)


def _opened(data: bytes) -> Any:
    """Not by `Image.open`, which has a limit and messages of its own."""
    try:
        from PIL import JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin
    except ImportError:
        raise MissingExtra.of("reading a scan or a picture", "ocr") from None
    kinds: dict[bytes, Any] = {
        b"\x89P": PngImagePlugin.PngImageFile,
        b"RI": WebPImagePlugin.WebPImageFile,
    }
    kinds |= dict.fromkeys((b"II", b"MM"), TiffImagePlugin.TiffImageFile)
    return kinds.get(data[:2], JpegImagePlugin.JpegImageFile)(io.BytesIO(data))


def _recognised(picture: Any, page: int) -> Scan:
    from PIL import Image, ImageOps

    picture.seek(page - 1)
    check_pixels(picture.width * picture.height)
    engine()
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(picture)
    if upright.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    upright = upright.convert("RGBA")
    scale = scale_for(*upright.size)
    upright.thumbnail((upright.width * scale, upright.height * scale))
    on_paper = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return recognised(np.asarray(on_paper.convert("RGB"))[:, :, ::-1])
