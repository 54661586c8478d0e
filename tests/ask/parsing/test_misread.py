"""Files that could be misread in silence."""

import http.server
import io
import threading
from pathlib import Path

import pytest

from dureader import Collection, DuReaderError
from dureader.files.stored import user_cache
from dureader_ask.parsing.office import converting
from dureader_ask.parsing.pdf.series import headings_among
from dureader_ask.parsing.sheets.number_formats import EPOCH, shown_number
from helpers import dureader, read_lines, section_texts, sections
from pdf_files import pdf

needs_libreoffice = pytest.mark.skipif(not converting.libreoffice(), reason="it needs LibreOffice")
PUBLIC = (70, 90, 12, "The price is 100 yuan.")
SECRET = (70, 200, 12, "Floor 77.5 yuan")
BAR = "60 590 200 25 re f"


@pytest.mark.parametrize(
    "page",
    [
        [SECRET, f"0 g {BAR}"],
        [f"0 g {BAR}", SECRET],
        [SECRET, f"1 g {BAR} 0 g"],
        ["1 g", SECRET],
        ["3 Tr", SECRET],
        ["0 0 9 9 re W n", SECRET],
    ],
    ids=["under a bar", "on a bar", "under a patch", "white", "not drawn", "clipped"],
)
def test_pdf_text_that_does_not_show_is_named_and_not_read(page):
    notes = []
    assert [own.text for own in sections("a.pdf", pdf([PUBLIC, *page]), notes)] == [PUBLIC[3]]
    assert notes == ["hidden text is not read"]


@pytest.mark.parametrize(
    "page",
    [
        [f"0 g {BAR} 1 g", SECRET],
        ["1 1 0 rg", SECRET],
        [SECRET, SECRET],
        [(70, 200, 12, "Floor 99.9 euro"), f"1 g {BAR} 0 g", SECRET],
    ],
    ids=["white on black", "yellow", "drawn twice", "on a patch"],
)
def test_pdf_text_that_shows_is_read(page):
    text = " ".join(section_texts("a.pdf", pdf([PUBLIC, *page])))
    assert SECRET[3] in text and "9" not in text


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ('<p style="font-size:0">无<b style="font-size:9px">有</b>', "有"),
        ('<p style="visibility:hidden">无<b style="visibility:visible">有</b>', "有"),
        ('<p>有<font color="#FFF">无</font>', "有"),
        ('<p style="background:#000">有<b style="color:black">无</b>', "有"),
        ('<p style="background:url(a.png)"><b style="color:white">有</b>', "有"),
        ('<link rel=stylesheet href=a.css><b style="color:white">有</b>', "有"),
        ('有<p style="height:0;overflow:hidden">无', "有"),
        ('<p style="opacity:0;animation:in 1s">有', "有"),
        (
            "<style>p ~ p, .a > b, .a i, u + s {display:none}</style>"
            "<p class=a>有<b>无</b><u><i>无</i></u><p>无",
            "有",
        ),
        ("<b>" * 500 + "<div>" * 500 + "有", "有"),
    ],
    ids=range(10),
)
def test_html_follows_only_what_hides_for_certain(html, shown):
    assert section_texts("a.html", html) == [shown]


def test_white_text_is_read_only_on_another_ground():
    docx, openpyxl, pptx = map(pytest.importorskip, ("docx", "openpyxl", "pptx"))
    word, book, deck = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    for number, text in enumerate(["有", "无"]):
        run, cell = word.add_paragraph().add_run(text), book.active.cell(number + 1, 1, text)
        box = slide.shapes.add_textbox(0, 900_000 * number, 500_000, 500_000)
        box.text = text
        run.font.color.rgb = docx.shared.RGBColor(255, 255, 255)
        cell.font = openpyxl.styles.Font(color="FFFFFF")
        box.text_frame.paragraphs[0].runs[0].font.color.rgb = pptx.dml.color.RGBColor(255, 255, 255)
        if text == "有":
            run.font.highlight_color = docx.enum.text.WD_COLOR_INDEX.BLACK
            cell.fill = openpyxl.styles.PatternFill("solid", "000080")
            box.fill.solid()
            box.fill.fore_color.rgb = pptx.dml.color.RGBColor(0, 0, 128)
    for name, made in (("a.docx", word), ("a.xlsx", book), ("a.pptx", deck)):
        made.save(file := io.BytesIO())
        notes = []
        assert [own.text for own in sections(name, file.getvalue(), notes)] == ["有"] and notes, (
            name
        )


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (9.58 / 86_400, "ss.00", "09.58"),
        (3725.5 / 86_400, "[mm]:ss.0", "62:05.5"),
        (5000, '#!.0,"万元"', "0.5万元"),
        (12_345, '0\\.0,"万"', "1.2万"),
        (1.25, '0.0"x"0', "1.25"),
        (45_000, "ggge年m月", "2023-03-15"),
        (45_000, "[$-130000]yyyy-m-d", "2023-03-15"),
        (30, "yyyy-mm-dd", "30"),
    ],
)
def test_a_format_is_shown_exactly_or_the_stored_value_is_given(value, code, text):
    assert shown_number(value, code, EPOCH) == text


def test_a_numbered_line_heads_only_in_a_series_of_headings():
    texts = [
        "一、总则",
        "正文。",
        "1、身份证",
        "2、户口本",
        "二、报销",
        "正文。",
        "3 个工作日内办结",
        "正文。",
    ]
    assert headings_among(texts, [not text.endswith("。") for text in texts]) == {0, 4}


def test_a_header_without_a_break_gives_no_false_names():
    text = "城市,住宿费,餐费\n上海,590,100\n北京,650,120\n岗位,津贴,奖金\n司机,80,90\n厨师,70,60\n"
    last = sections("a.csv", text)[-1]
    assert "住宿费" not in last.text and last.blocks[0].pieces[-1].is_doubtful


def test_a_long_cell_and_the_euro_of_windows_are_read():
    assert "".join(section_texts("a.csv", "名,文\n甲," + "很长。" * 70_000)).count("很长") == 70_000
    assert section_texts("a.txt", "价格是".encode("gbk") + b"\x8012") == ["价格是€12"]


def test_a_training_csv_may_end_its_lines_with_cr():
    Path("a.csv").write_bytes(
        "question,context,answer\r多长,全长5米,5米\r多宽,宽3米,3米\r".encode()
    )
    dureader("convert", "--from", "squad", "--to", "dureader", "a.csv", "-o", "b.json")
    assert [record["answers"] for record in read_lines("b.json")] == [["5米"], ["3米"]]


@pytest.mark.parametrize("name", ["a.eml", "a.zip", "a.tar", "a.ofd"])
def test_mail_and_archives_are_never_read_as_text(name):
    with pytest.raises(DuReaderError, match="not supported"):
        sections(name, "Subject: 价格")


@pytest.mark.parametrize(("name", "row"), [("a.md", "|1|2|\n"), ("a.html", "<tr><td>1<td>2")])
def test_too_many_cells_are_refused_before_they_are_parsed(name, row):
    with pytest.raises(DuReaderError, match="cells"):
        sections(name, row * 1_000_001)


def test_a_deleted_file_goes_from_the_index_of_an_earlier_search():
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(f"secretword {name}")
    Collection("a.txt")
    Path("a.txt").unlink()
    Path("b.txt").write_text("other")
    Collection("b.txt")
    assert not any(b"secretword" in file.read_bytes() for file in user_cache().glob("indexes/*"))


@needs_libreoffice
def test_libreoffice_follows_no_link_runs_once_and_leaves_nothing(monkeypatch):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def handle(self):
            asked.append(1)

    Path("secret.txt").write_text("SECRET77")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
            for name, space in (("office", "office"), ("text", "text"), ("draw", "drawing"))
        )
        Path("a.fodt").write_text(
            f'<?xml version="1.0"?><office:document {spaces} '
            'xmlns:xlink="http://www.w3.org/1999/xlink" '
            'office:mimetype="application/vnd.oasis.opendocument.text"><office:body><office:text>'
            f"<text:p>Deposit 100<draw:frame>"
            f'<draw:image xlink:href="http://127.0.0.1:{server.server_port}/a.png"/>'
            '</draw:frame></text:p><text:section text:name="s"><text:section-source '
            f'xlink:href="{Path("secret.txt").absolute().as_uri()}" text:filter-name="Text"/>'
            "<text:p>Stored</text:p></text:section></office:text></office:body></office:document>"
        )
        text = Collection("a.fodt").search("deposit")[0].text
        server.shutdown()
    assert text == "Deposit 100\nStored" and not asked
    monkeypatch.setattr(converting, "_run", None)
    assert "Deposit" in section_texts("b.fodt", Path("a.fodt").read_bytes())[0]
    Path("a.fodt").unlink()
    Collection("secret.txt")
    assert not list(user_cache().glob("scans/*"))


@needs_libreoffice
def test_libreoffice_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(converting, "SECONDS", 0.01)
    with pytest.raises(DuReaderError, match="within"):
        sections("a.rtf", b"{\\rtf1 slow}")


@needs_libreoffice
@pytest.mark.parametrize(
    "data",
    [b"PK\x03\x04" + b"junk " * 300, b"\xd0\xcf\x11\xe0" + b"junk " * 300],
    ids=["zip", "compound"],
)
def test_libreoffice_does_not_turn_junk_into_text(data):
    with pytest.raises(DuReaderError, match="damaged"):
        sections("a.doc", data)
