"""Office's older formats give what their newer twins do. LibreOffice converted the fixtures."""

import io
import random

import pytest

from dureader import DuReaderError
from helpers import ROOT, section_texts, sections

pytest.importorskip("olefile")

FOLDER = ROOT / "tests/fixtures/older-office"


def read(name, under=None):
    notes = []
    found = sections(under or name, (FOLDER / name).read_bytes(), notes)
    return [(section.headings, section.text) for section in found], notes


@pytest.mark.parametrize("name", ["rules.doc", "deck.ppt", "prices.xls"])
def test_a_file_reads_as_its_newer_twin(name):
    (old, old_notes), (new, new_notes) = read(name), read(name + "x")
    assert old == new and len(new) > 1 and "机密" not in str(old)
    assert sorted(old_notes) == sorted(new_notes) != []


def test_deleted_text_is_left_out_and_merged_cells_keep_their_columns():
    texts = [text for _, text in read("rules.doc", under="rules.wps")[0]]
    assert "月租金为6800元。" in texts[0] and texts[-1] == "地区：省内；职级：职员；住宿费：260元"


@pytest.mark.parametrize(
    "text",
    [
        "型号\t售价\nT8\t1599\n",
        "<table><tr><th>型号<th>售价<tr><td>T8<td>1599</table>",
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Table>'
        "<Row><Cell><Data>型号</Data></Cell><Cell><Data>售价</Data></Cell></Row>"
        "<Row><Cell><Data>T8</Data></Cell><Cell><Data>1599</Data></Cell></Row>"
        "</Table></Worksheet></Workbook>",
    ],
)
def test_an_export_under_the_name_xls_is_read_as_what_it_is(text):
    assert section_texts("a.xls", text) == ["型号：T8；售价：1599"]


@pytest.mark.parametrize("name", ["rules.doc", "deck.ppt", "prices.xls"])
def test_damage_ends_in_text_or_a_message(name, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no LibreOffice
    whole, chance, refused = (FOLDER / name).read_bytes(), random.Random(name), 0
    for number in range(30):
        data = bytearray(whole[: chance.randrange(600, len(whole))] if number % 3 == 0 else whole)
        for _ in range(len(whole) // 1500):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            sections(name, bytes(data))
        except DuReaderError:
            refused += 1
    assert 0 < refused < 30


@pytest.mark.parametrize("stored", [b"\x03\0\0\0\0\0\xff\xff\0", bytes(8) + b"\x02"])
def test_a_formula_that_was_never_calculated_is_named_and_is_not_0(stored):
    xlwt = pytest.importorskip("xlwt")
    book, file, notes = xlwt.Workbook(), io.BytesIO(), []
    sheet = book.add_sheet("采购")
    for row, cells in enumerate([["品名", "单价", "金额"], ["笔", 3, xlwt.Formula("B2*2")]]):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    book.save(file)
    data = file.getvalue().replace(b"\x03\0\0\0\0\0\xff\xff\0", stored)
    assert (
        section_texts("a.xls", data, notes)[0] == "品名：笔；单价：3" and "uncomputed" in notes[0]
    )
