"""Word, slides, HTML and PDF."""

from pathlib import Path

import pytest

from compound_files import compound
from dureader import Collection, DuReaderError
from helpers import section_texts, sections
from pdf_files import pdf

docx, pptx, pdfium = map(pytest.importorskip, ("docx", "pptx", "pypdfium2"))

from dureader_ask.parsing import limits  # noqa: E402
from dureader_ask.parsing.word.numbers import written  # noqa: E402

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def test_word_shows_its_numbers_and_marks():
    document = docx.Document()
    level = '<w:start w:val="10"/><w:numFmt w:val="chineseCounting"/><w:lvlText w:val="第%1条"/>'
    for xml in (
        f'<w:abstractNum {W} w:abstractNumId="90">'
        f'<w:lvl w:ilvl="0">{level}</w:lvl></w:abstractNum>',
        f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
    ):
        document.part.numbering_part.element.append(docx.oxml.parse_xml(xml))
    outline = docx.oxml.parse_xml(f'<w:outlineLvl {W} w:val="0"/>')
    document.add_paragraph("总则")._p.get_or_add_pPr().append(outline)
    for text in ("货架是3*4|2米。", "上限是10"):
        paragraph = document.add_paragraph(text)
        paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = 90
    paragraph.add_run("5").font.superscript = True
    paragraph.add_run("旧").font.strike = True
    paragraph.add_run("密").font.hidden = True
    document.save("a.docx")
    notes = []
    [section] = sections("a.docx", Path("a.docx").read_bytes(), notes)
    assert section.text == "第十条 货架是3*4|2米。\n第十一条 上限是10^5"
    assert (section.headings, notes) == (["总则"], ["hidden text is not read"])


@pytest.mark.parametrize(
    ("look", "text", "shown"),
    [('w:position w:val="8"', "3", "10^3"), ('w:rFonts w:hAnsi="Symbol"', "\uf0b12", "10±2")],
)
def test_a_run_of_word_reads_as_it_looks(look, text, shown):
    document = docx.Document()
    run = f"<w:r {W}><w:rPr><{look}/></w:rPr><w:t>{text}</w:t></w:r>"
    document.add_paragraph("10")._p.append(docx.oxml.parse_xml(run))
    document.save("a.docx")
    assert section_texts("a.docx", Path("a.docx").read_bytes()) == [shown]


@pytest.mark.parametrize(
    ("number", "style", "text"),
    [
        (105, "chineseCounting", "一百零五"),
        (20, "japaneseCounting", "二十"),
        (14, "lowerRoman", "xiv"),
        (27, "upperLetter", "AA"),
        (3, "decimalEnclosedCircle", "③"),
    ],
)
def test_word_writes_a_number_in_its_style(number, style, text):
    assert written(number, style) == text


def test_merged_and_nested_tables_of_word():
    document = docx.Document()
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells,
        ["地区", "职级", "住宿费", "省内", "经理", "380元", "", "职员", "260元"],
        strict=True,
    ):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    inner = table.cell(2, 2).add_table(2, 2)
    for cell, text in zip(inner._cells, ["名称", "单价", "早餐", "20元"], strict=True):
        cell.text = text
    document.save("a.docx")
    assert section_texts("a.docx")[1:] == [
        "地区：省内；职级：职员；住宿费：260元",
        "名称：早餐；单价：20元",
    ]


def test_slides_keep_bullets_and_boxes_apart():
    deck, notes = pptx.Presentation(), []
    first, second, hidden = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 5, 1))
    first.shapes.title.text, first.placeholders[1].text = "须知", "限额5000\n3天到账"
    for left, texts in ((0, ("银卡", "年费88元")), (3000, ("金卡", "年费299元"))):
        for top, text in zip((1000, 2100), texts, strict=True):
            second.shapes.add_textbox(left, top, 2000, 1000).text = text
    hidden.shapes.title.text = "旧价格"
    hidden.element.set("show", "0")
    deck.save("a.pptx")
    found = sections("a.pptx", Path("a.pptx").read_bytes(), notes)
    assert [(own.blocks[0].page, own.text) for own in found] == [
        (1, "限额5000\n3天到账"),
        (2, "银卡\n年费88元"),
        (2, "金卡\n年费299元"),
    ]
    assert found[0].headings == ["须知"] and notes == ["the hidden slide 3 is not read"]


def test_html_is_read_as_a_browser_shows_it():
    html = (
        "<title>站名</title><script>x=1</script><table><tr><td>首页<td><h2>价格</h2>"
        "<p>每月<s>60</s>45元，<b>a*b</b>。<p hidden>旧价<ol><li>下单<li>付款</ol></table>"
    )
    found = sections("a.html", html.encode("gbk"))
    assert (found[1].headings, found[1].text) == (
        ["站名", "价格"],
        "每月45元，a*b。\n1. 下单\n2. 付款",
    )


def ruled(*rows, top=200):
    across = [
        f"100 {800 - top - 20 * n} m 300 {800 - top - 20 * n} l S" for n in range(len(rows) + 1)
    ]
    down = [f"{x} {800 - top} m {x} {800 - top - 20 * len(rows)} l S" for x in (100, 200, 300)]
    return (
        across
        + down
        + [
            (105 + 100 * c, top + 15 + 20 * r, 10, text)
            for r, row in enumerate(rows)
            for c, text in enumerate(row)
        ]
    )


def test_a_sentence_goes_on_past_the_running_lines():
    def page(number, *lines):
        return [(50, 30, 8, "Staff Handbook"), *lines, (290, 780, 8, f"- {number} -")]

    first = page(
        1,
        (50, 150, 18, "Rules"),
        (50, 200, 14, "Leave"),
        (50, 230, 10, "Those who marry are given a paid leave of"),
    )
    found = sections("a.pdf", pdf(first, page(2, (50, 150, 10, "13 days."))))
    assert [own.text for own in found] == ["Those who marry are given a paid leave of 13 days."]
    assert found[0].headings == ["Rules Staff Handbook", "Leave"]


def test_a_number_at_the_edge_is_a_page_number_only_if_it_counts_the_pages():
    first = [(50, 30, 8, "Journal"), (500, 30, 8, "7"), (50, 300, 10, "One.")]
    second = [
        (50, 30, 8, "8"),
        (500, 30, 8, "Spring"),
        (50, 770, 10, "Total"),
        (300, 770, 10, "52"),
    ]
    assert section_texts("a.pdf", pdf(first, second)) == ["One.\nTotal 52"]


def test_two_columns_are_read_in_turn():
    left = ["Children ride with an adult, and", "each of them pays a fare of just", "15 yuan."]
    right = ["Seniors may take the quick lane,", "and each of them pays a fare of", "22 yuan."]
    lines = [
        (x, 200 + 14 * n, 10, side[n]) for n in range(3) for x, side in ((50, left), (320, right))
    ]
    assert section_texts("a.pdf", pdf(lines)) == [f"{' '.join(left)}\n{' '.join(right)}"]


@pytest.mark.parametrize("header", [[], [("name", "price")]])
def test_a_ruled_table_goes_on_across_pages(header):
    found = sections(
        "a.pdf", pdf(ruled(("name", "price"), ("tea", "5")), ruled(*header, ("rice", "7")))
    )
    assert [(own.text, own.blocks[0].page) for own in found] == [
        ("name：tea；price：5", 1),
        ("name：rice；price：7", 2),
    ]


def unruled(*lines):
    """Each line is its height, and a text for each column. A letter is 6 wide."""
    return [
        (x, y, 10, text)
        for y, *texts in lines
        for x, text in zip((100, 160, 260), texts, strict=True)
        if text
    ]


def test_cells_that_stand_close_stay_apart():
    page = unruled(
        (200, "name", "price", "note"),
        (220, "tea", "5", "hot"),
        (240, "", "6", "cold"),
        (260, "rice", "7", "dry"),
    )
    page.insert(6, (97, 240, 10, "black tea"))  # it ends 9 before the next cell
    assert section_texts("a.pdf", pdf(page))[1] == "name：black tea；price：6；note：cold"


@pytest.mark.parametrize("name_at", [0, 6], ids=["at the top", "in the middle"])
def test_cells_that_wrap_side_by_side_are_one_row(name_at):
    def row(top, name, number, note):
        return [
            (top + name_at, name, "", ""),
            (top, "", number[:12], note[0]),
            (top + 12, "", number[12:], note[1]),
        ]

    lines = [
        (200, "name", "id", "note"),
        *row(226, "Ann", "91330106MA27XK4T6B", ("east", "bank")),
        (264, "Bo", "12", "none"),
        *row(290, "Cy", "6217003810045529186", ("west", "")),
    ]
    assert section_texts("a.pdf", pdf(unruled(*sorted(lines)))) == [
        "name：Ann；id：91330106MA27XK4T6B；note：east bank",
        "name：Bo；id：12；note：none",
        "name：Cy；id：6217003810045529186；note：west",
    ]


def test_a_page_with_only_a_scanners_stamp_is_named(monkeypatch):
    scan = [
        "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q",
        (400, 780, 8, "CamScanner"),
    ]
    notes = []
    assert section_texts("a.pdf", pdf([(50, 200, 10, "Hello")], scan), notes) == ["Hello"]
    assert notes == ["no text, perhaps a scan, on page 2"]
    monkeypatch.setattr(limits, "MOST_PAGES", 1)
    with pytest.raises(DuReaderError, match="more than 1 pages"):
        sections("a.pdf", pdf([], []))


def test_a_page_of_garbled_text_is_named():
    notes = []
    garbled = pdf([(50, 200, 10, "Hello")], [(50, 200, 10, r"\003\004\005\006\016\017\020\021")])
    assert section_texts("a.pdf", garbled, notes) == ["Hello"] and notes == [
        "garbled text on page 2"
    ]


def test_real_files_are_read(shared):
    for path in (shared / "data/formats").iterdir():
        found = sections(path.name, path.read_bytes())
        assert sum(len(own.text) for own in found) > 100, path.name
        assert (found[-1].blocks[0].page is None) == (path.suffix in (".docx", ".html"))


def test_a_file_that_cannot_be_read_is_named_with_its_cause(monkeypatch):
    monkeypatch.setenv("PATH", "")  # no LibreOffice
    Path("d").mkdir()
    keys = b"/O <" + b"00" * 32 + b"> /U <" + b"00" * 32 + b">"
    lock = b"/Encrypt <</Filter /Standard /V 1 /R 2 /P -1 " + keys + b">> /Root"
    causes = {
        "blank.pdf": (pdf([]), "empty"),
        "locked.pdf": (pdf([]).replace(b"/Root", lock), "password"),
        "cut.pdf": (b"%PDF-1.4", "damaged"),
        "locked.docx": (compound({"EncryptedPackage": b"x"}), "password"),
        "cut.xlsx": (b"PK\x03\x04", "damaged"),
        "old.doc": (b"{\\rtf1 x}", "apt install libreoffice"),
        "mail.eml": (b"Subject: x", "e-mail is not supported"),
        "bill.ofd": (b"PK", "OFD is not supported"),
    }
    for name, (data, _) in causes.items():
        Path("d", name).write_bytes(data)
    Path("d/good.txt").write_text("大桥全长1260米。", "utf-8")
    collection = Collection("d")
    notes = dict(note.split(": ", 1) for note in collection.skipped)
    assert all(cause in notes[f"d/{name}"] for name, (_, cause) in causes.items()), notes
    assert collection.search("大桥")[0].text == "大桥全长1260米。"
