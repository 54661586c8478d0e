"""A PNG or JPEG file, as a scan of one page."""

import io
from collections.abc import Iterator

import numpy as np

from dureader.errors import MissingExtra, Unreadable
from dureader_ask.parsing.blocks import Block
from dureader_ask.parsing.limits import check_pixels
from dureader_ask.parsing.pdf.flow import blocks_of
from dureader_ask.parsing.pdf.ocr import LONGEST_SIDE, engine, recognised
from dureader_ask.parsing.pdf.order import in_reading_order
from dureader_ask.parsing.pdf.scans import Scans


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
