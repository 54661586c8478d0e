"""From a user's file to sections."""

import io
import random
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import Collection, DuReaderError
from dureader.documents import converted, extent, markdown
from dureader.documents.parsing.files import decoded, parse
from dureader.documents.answering.finding import located
from dureader.documents.parsing.forms import for_matching
from dureader.documents.parsing.plain import parse_plain
from dureader.documents.questions import Labelled, read_questions
from dureader.documents.parsing.sections import sections_of
from helpers import SAMPLE

MANUAL = """---
title: 手册
layout: post
---
# 安装

见[官网](https://example.org/官网)的**说明**，再运
行 `setup`。

```sh
# 不是标题
```

## 端口

| 名称 | 端口 |
|---|---|
| 网关 | 80 |
"""


def sections(name, data):
    return list(sections_of(parse(name, data.encode() if isinstance(data, str) else data, [])))


def test_markdown_gives_prose_under_its_headings():
    assert [(own.headings, own.text) for own in sections("a.md", MANUAL)] == [
        (["手册", "安装"], "见官网的说明，再运行 setup。\n# 不是标题"),
        (["手册", "安装", "端口"], "名称：网关；端口：80"),
    ]


def test_markdown_is_the_same_when_parsed_in_parts(monkeypatch):
    whole = sections("a.md", MANUAL * 3)
    monkeypatch.setattr(markdown, "_LINES_AT_ONCE", 3)
    assert sections("a.md", MANUAL * 3) == whole


PARTS = [
    "甲",
    "乙丙。",
    "a",
    " ",
    "\n",
    "\n\n",
    "# ",
    "- ",
    "**",
    ",",
    '"',
    "问：",
    "答：",
    "？",
    "|",
]


@given(st.lists(st.sampled_from([*PARTS, "长句" * 90]), max_size=30).map("".join))
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv"])
def test_spans_lead_back_to_the_file_and_no_text_is_lost(name, text):
    lines, found = text.split("\n"), sections(name, text + " " * 4 + "\n")
    for section in found:
        own = located(name, section, 0, len(section.text))
        source = "".join(lines[span.paragraph][span.start : span.end] for span in own.spans)
        kept = [piece.text for b in section.blocks for piece in b.pieces if piece.line is not None]
        assert source.split() == "".join(kept).split()
    if name == "a.txt":
        everything = "".join(text for own in found for text in (*own.headings, own.text))
        assert everything.count("丙") >= text.count("丙")


@given(st.text())
def test_folding_keeps_each_character_in_its_place(text):
    assert len(for_matching(text)) == len(text)


def test_folding():
    assert for_matching("Ｇ３０５圖書館⼆楼⻔") == "g305图书馆二楼门"


@pytest.mark.parametrize(
    "value",
    [
        "-18.5℃",
        "41,275人",
        "2021-03-15",
        "2005年4月1日",
        "a_b@x.org",
        "https://x.org/a?b=7",
        "三十天",
    ],
)
def test_no_part_of_a_value_is_an_answer(value):
    text = f"答案是{value}，请记住。"
    for start in range(3, 3 + len(value)):
        if text[start].isalnum():
            assert text[slice(*extent.whole(text, start, start + 1))] == value


@pytest.mark.parametrize(
    "text", ["北京", "价格是5元", "鲁迅原名周树人。", "café 很好", "\x1b[31m你好\x07"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_short_files_decode_rightly(text, encoding):
    assert decoded(text.encode(encoding)) == text


def test_big5_and_gbk_are_told_apart():
    notes, chance = (SAMPLE / "notes.md").read_text("utf-8"), random.Random(0)
    for start in chance.sample(range(len(notes) - 40), 50):
        assert decoded(notes[start : start + 40].encode("gbk")) == notes[start : start + 40]
    text = "本館每週一休館，開放時間為上午九點到下午五點。"
    assert decoded(text.encode("big5")) == text


def test_office_and_html_files():
    openpyxl, pptx = pytest.importorskip("openpyxl"), pytest.importorskip("pptx")
    book, slides = openpyxl.Workbook(), pptx.Presentation()
    for cells in (["城市", "住宿费", "人数"], ["上海", "590元", None], ["天津", "430元", 7]):
        book.active.append(cells)
    book.save("a.xlsx")
    for title in ("封面", "日程"):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, f"{title}的内容。"
    slides.save("a.pptx")
    rows, pages = (sections(name, Path(name).read_bytes()) for name in ("a.xlsx", "a.pptx"))
    assert [own.text for own in rows] == [
        "城市：上海；住宿费：590元",
        "城市：天津；住宿费：430元；人数：7",
    ]
    assert [(own.headings, own.blocks[0].page) for own in pages] == [(["封面"], 1), (["日程"], 2)]
    html = "<title>站名</title><script>x=1</script><h2>价格</h2><p>每月45元。</p>".encode("gbk")
    assert [(own.headings, own.text) for own in sections("a.html", html)] == [
        (["站名", "价格"], "每月45元。")
    ]


def test_real_files_are_read(shared):
    pytest.importorskip("markitdown")
    for path in (shared / "data/formats").iterdir():
        found = sections(path.name, path.read_bytes())
        assert sum(len(own.text) for own in found) > 100, path.name
        assert (found[-1].blocks[0].page is None) == (path.suffix in (".docx", ".html"))


def test_a_file_that_cannot_be_read_is_named_with_its_cause(monkeypatch):
    pdfium = pytest.importorskip("pypdfium2")
    Path("d").mkdir()
    scan = pdfium.PdfDocument.new()
    scan.new_page(100, 100)
    scan.save("d/scan.pdf")
    keys = b"/O <" + b"00" * 32 + b"> /U <" + b"00" * 32 + b">"
    lock = b"/Encrypt <</Filter /Standard /V 1 /R 2 /P -1 " + keys + b">> /Root"
    large = io.BytesIO()
    with zipfile.ZipFile(large, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "x" * 2000)
    monkeypatch.setattr(converted, "MOST_UNPACKED_BYTES", 1000)
    causes = {
        "locked.pdf": (Path("d/scan.pdf").read_bytes().replace(b"/Root", lock), "password"),
        "cut.pdf": (b"%PDF-1.4", "damaged"),
        "locked.docx": (b"\xd0\xcf\x11\xe0", "password"),
        "cut.xlsx": (b"PK\x03\x04", "damaged"),
        "large.docx": (large.getvalue(), "unpacks to more"),
        "old.doc": (b"x", "save it as DOCX"),
    }
    for name, (data, _) in causes.items():
        Path("d", name).write_bytes(data)
    Path("d/good.txt").write_text("大桥全长1260米。", "utf-8")
    collection = Collection("d")
    notes = dict(note.split(": ", 1) for note in collection.skipped)
    assert all(cause in notes[f"d/{name}"] for name, (_, cause) in causes.items()), notes
    assert "scan" in notes["d/scan.pdf"] and collection.ask("大桥全长多少米？").text == "1260米"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(DuReaderError, match=r'pip install ".\[documents\]"'):
        sections("a.pdf", b"%PDF")


def test_a_page_that_was_pasted_as_one_line_gets_its_structure_back():
    paragraphs = [
        "一、办理时间",
        "每周一至周五办理。" * 20,
        "二、所需材料",
        "1.身份证。",
        "2.照片。" * 40,
    ]
    clean, pasted = (sections("a.txt", gap.join(paragraphs)) for gap in ("\n", " \u3000\u3000"))
    assert [own.headings[-1] for own in clean] == ["一、办理时间", "二、所需材料"]
    assert [(own.headings, own.text) for own in pasted] == [(o.headings, o.text) for o in clean]


def test_wrapped_lines_that_were_pasted_as_one_join_again():
    text = "经过三年的施工，全长一千二百米的青溪大桥已经通车，" * 20
    pasted = " ".join(text[start : start + 33] for start in range(0, len(text), 33))
    assert [block.text for block in parse_plain(pasted)] == [text]


@pytest.mark.parametrize("line", ["张三 李四 王五", "运行 npm install 即可，共 3 步。" * 14])
def test_other_spaces_end_no_paragraph(line):
    assert [block.text for block in parse_plain(line)] == [line]


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("向地方法人银行发放多少贷款？", "value"),
        ("对方法定代表人是谁？", "name"),
        ("清洗滤网的方法是什么？", "statement"),
        ("核对方法是什么？", "statement"),
    ],
)
def test_what_a_question_wants(question, wanted):
    assert extent.wanted_by(question) == wanted


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("title", ["", "差旅标准\n\n", "差旅标准,,\n,,\n"])
def test_a_table_as_spreadsheets_save_it(title, delimiter):
    text = f"{title}城市,住宿费,餐补\n上海,590元,100元\n".replace(",", delimiter)
    *above, row = sections("a.csv", text)
    assert row.text == "城市：上海；住宿费：590元；餐补：100元"
    assert [own.text for own in above] == (["差旅标准"] if title else [])


def test_a_semicolon_in_one_cell_is_no_delimiter():
    assert [own.text for own in sections("a.csv", "备注\n甲\n乙;丙\n丁\n")] == [
        "备注\n甲\n乙;丙\n丁"
    ]


def test_a_title_above_the_names_of_a_sheet():
    book = pytest.importorskip("openpyxl").Workbook()
    for cells in (["差旅标准"], ["城市", "住宿费", "餐补"], ["上海", "590元", "100元"]):
        book.active.append(cells)
    book.active.merge_cells("A1:C1")
    book.save("a.xlsx")
    found = sections("a.xlsx", Path("a.xlsx").read_bytes())
    assert [own.text for own in found] == ["差旅标准", "城市：上海；住宿费：590元；餐补：100元"]


def test_a_table_of_keys_and_values_has_no_title():
    [row] = sections("a.md", "| 规格 | |\n|---|---|\n| 重量 | 2千克 |")
    assert row.text == "规格：重量；2千克"


@pytest.mark.parametrize("delimiter", ",;\t")
def test_questions_as_spreadsheets_save_them(delimiter):
    text = "问题,答案\n几点开门？,九点\n  \n谁是馆长？,\n"
    Path("q.csv").write_text(text.replace(",", delimiter), "utf-8")
    assert read_questions("q.csv") == [Labelled("几点开门？", ["九点"]), Labelled("谁是馆长？", [])]
