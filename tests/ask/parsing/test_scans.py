"""Scans and photos. Only the first test runs RapidOCR."""

import io
import struct
import sys
import zlib
from pathlib import Path

import pytest
from tqdm import tqdm

from dureader import Collection, DuReaderError
from dureader.files import progress
from dureader.files.stored import user_cache
from helpers import dureader, section_texts
from pdf_files import pdf

pytest.importorskip("rapidocr")

import pypdfium2  # noqa: E402
from PIL import Image  # noqa: E402

from dureader_ask.parsing.pdf import document, ocr, pictures  # noqa: E402
from dureader_ask.parsing.pdf.lines import Rule  # noqa: E402
from dureader_ask.parsing.pdf.scans import Scan, Text  # noqa: E402
from dureader_ask.retrieval import indexed_files  # noqa: E402


def saved(picture, form, **more):
    picture.save(file := io.BytesIO(), form, **more)
    return file.getvalue()


def scan(pages):
    pictures = [Image.effect_noise((300, 400), 50 + number) for number in range(pages)]
    return saved(pictures[0], "PDF", save_all=True, append_images=pictures[1:])


def line(text, doubts=""):
    return Scan([Text(text, 100, 700, 200, 40, doubts, 0.99)])


def test_a_photo_that_lies_on_its_side_is_read():
    page = pypdfium2.PdfDocument(pdf([(70, 90, 14, "The gate code is 4711.")]))[0]
    picture = page.render(2).to_pil().crop((0, 0, 800, 400)).rotate(90, expand=True)
    assert "4711" in section_texts("a.jpg", saved(picture, "JPEG"))[0]


def test_each_page_is_read_once_through_an_interruption_and_an_upgrade(monkeypatch):
    calls = []

    def recognised(_):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return line(f"第{len(calls)}座大桥全长1260米。")

    monkeypatch.setattr(document, "recognised", recognised)
    Path("a.pdf").write_bytes(scan(3))
    with pytest.raises(KeyboardInterrupt):
        Collection("a.pdf")
    assert Collection("a.pdf").search("大桥")[0].ocr
    monkeypatch.setattr(indexed_files, "_LAYOUT", indexed_files._LAYOUT + 1)
    collection = Collection("a.pdf")
    assert len(calls) == 4 and len(list(user_cache().glob("indexes/*.sqlite"))) == 1
    Path("a.pdf").write_bytes(pdf([(70, 90, 10, "Now it has text.")]))
    assert not collection.search("text")[0].ocr and not list(user_cache().glob("scans/*"))


@pytest.mark.parametrize(("doubts", "outcome"), [("", "answer"), ("6", "passage")])
def test_a_value_with_a_doubtful_character_is_not_sure(monkeypatch, doubts, outcome):
    monkeypatch.setattr(pictures, "recognised", lambda _: line("青溪大桥全长1260米。", doubts))
    Path("a.png").write_bytes(saved(Image.new("RGB", (50, 50)), "PNG"))
    assert Collection("a.png").ask("青溪大桥全长多少米？").outcome == outcome


def test_too_many_pixels_are_refused_before_they_are_decoded():
    data = bytearray(saved(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(DuReaderError, match="pixels"):
        section_texts("a.png", bytes(data))


def test_without_the_extra_a_scan_is_named_with_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    ocr.engine.cache_clear()
    Path("a.pdf").write_bytes(scan(1))
    Path("b.png").write_bytes(saved(Image.new("RGB", (50, 50)), "PNG"))
    Path("c.txt").write_text("text")
    skipped = Collection(".").skipped
    assert len(skipped) == 2 and all('pip install ".[ocr]"' in cause for cause in skipped)


def test_a_quiet_command_shows_a_bar_for_the_pages(monkeypatch):
    monkeypatch.setattr(document, "recognised", lambda _: line("全长1260米。"))
    monkeypatch.setattr(progress, "tqdm", lambda **bar: tqdm(**bar | {"delay": 0}))
    Path("a.pdf").write_bytes(scan(2))
    assert "OCR" in dureader("search", "全长", "a.pdf").err


def test_a_deleted_files_words_go_after_an_interrupted_ocr(monkeypatch):
    pages = iter([line("机密编号7731。")])

    def recognised(_):
        if (found := next(pages, None)) is None:
            raise KeyboardInterrupt
        return found

    monkeypatch.setattr(document, "recognised", recognised)
    Path("a.pdf").write_bytes(scan(2))
    with pytest.raises(KeyboardInterrupt):
        Collection("a.pdf")
    assert list(user_cache().glob("scans/*"))
    Path("a.pdf").unlink()
    Path("b.txt").write_text("大桥全长1260米。", "utf-8")
    Collection("b.txt")
    assert not list(user_cache().glob("scans/*"))


@pytest.mark.parametrize(
    ("probabilities", "doubts"),
    [([1, 1, 1, 0.5, 1], "2"), ([1, 0.3, 1, 1, 1], ""), ([1, 1, 1, 1, 0.5], "3")],
)
def test_a_space_does_not_shift_the_doubts(probabilities, doubts):
    assert ocr.doubtful("A 123", probabilities[:-1], sum(probabilities) / 5) == doubts


def test_two_ruled_tables_on_a_scan_stay_apart(monkeypatch):
    rows = {
        20: ("城市", "住宿费"),
        60: ("上海", "590元"),
        160: ("岗位", "津贴"),
        200: ("司机", "80元"),
    }
    texts = [
        Text(text, x, x + 60, y, 24, "", 1)
        for y, row in rows.items()
        for x, text in zip((10, 210), row, strict=True)
    ]
    across = [Rule(top + y, 0, 400) for top in (0, 140) for y in (0, 40, 80)]
    down = [Rule(x, top, top + 80) for top in (0, 140) for x in (0, 200, 400)]
    monkeypatch.setattr(pictures, "recognised", lambda _: Scan(texts, across, down))
    found = section_texts("a.webp", saved(Image.new("RGB", (50, 50)), "WEBP"))
    assert "司机" in found[-1] and "80元" in found[-1] and "住宿费" not in found[-1]
