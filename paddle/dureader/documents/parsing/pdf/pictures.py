"""A PNG or JPEG file, as a scan of one page."""

import io
from collections.abc import Iterator

import numpy as np

from dureader.documents.parsing.blocks import Block
from dureader.documents.parsing.limits import check_pixels
from dureader.documents.parsing.pdf.flow import blocks_of
from dureader.documents.parsing.pdf.ocr import LONGEST_SIDE, engine, recognised
from dureader.documents.parsing.pdf.order import in_reading_order
from dureader.documents.parsing.pdf.scans import Scans
from dureader.errors import MissingExtra, Unreadable


def parse_picture(data: bytes, notes: list[str]) -> Iterator[Block]:
    lines = Scans(data).lines(1, lambda: recognised(_pixels(data)), notes)
    if not lines:
        raise Unreadable("OCR found no text in it")
    for line in lines:
        line.page = 0
    return blocks_of(in_reading_order(lines), [])


def _pixels(data: bytes) -> np.ndarray:
    try:
        from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin
    except ImportError:
        raise MissingExtra.of("reading a scan or a picture", "ocr") from None
    # Not `Image.open`, which has a limit and messages of its own.
    kind = (
        PngImagePlugin.PngImageFile
        if data.startswith(b"\x89PNG")
        else JpegImagePlugin.JpegImageFile
    )
    picture = kind(io.BytesIO(data))
    check_pixels(picture.width * picture.height)
    engine()
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(picture)
    if upright.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
        upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
    upright = upright.convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    on_paper = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return np.asarray(on_paper.convert("RGB"))[:, :, ::-1]
