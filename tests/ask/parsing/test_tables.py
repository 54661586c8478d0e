"""The one table model, and the formats that are only tables."""

import csv
import io
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dureader import DuReaderError
from dureader_ask.parsing import limits
from dureader_ask.parsing.sheets.number_formats import LOCAL_FORMATS, shown_number
from helpers import section_texts, sections

ROW = "城市：上海；住宿费：590元；餐补：100元"


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", ["", "sep=,\n", "差旅标准\n\n", "差旅标准,,\n,,单位：元\n"])
def test_a_table_as_spreadsheets_save_it(above, delimiter):
    text = f"{above}城市,住宿费,餐补\n上海,590元,100元\n".replace(",", delimiter)
    row = sections("a.csv", text)[-1]
    assert row.text == ROW and ("差旅标准" in row.lead) == ("差旅标准" in above)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("负责部门,仓储部\n营业时间,8:30\n", ["负责部门：仓储部", "营业时间：8:30"]),
        (
            "车型,商务车,颜色,银灰\n座位数,7座,产地,长春\n",
            ["车型：商务车；颜色：银灰", "座位数：7座；产地：长春"],
        ),
        ("江平,财务,12\n夏宁,法务,15\n", ["江平；财务；12", "夏宁；法务；15"]),
        ("科目,2022,2023\n收入,5,6\n", ["科目：收入；2022：5；2023：6"]),
        (
            "房型,淡季,,旺季,\n,平日,周末,平日,周末\n标间,1,2,3,4\n",
            ["房型：标间；淡季 平日：1；淡季 周末：2；旺季 平日：3；旺季 周末：4"],
        ),
        (
            "名称,单价\n茶,5\n\n姓名,电话\n江平,123\n",
            ["名称：茶；单价：5", "姓名：江平；电话：123"],
        ),
        ("名称,单价\n茶,5\n\n水,2\n", ["名称：茶；单价：5", "名称：水；单价：2"]),
        ("名称,单价,,姓名,电话\n茶,5,,江平,123\n", ["名称：茶；单价：5", "姓名：江平；电话：123"]),
        ("名称,单价,名称,单价\n茶,5,水,2\n", ["名称：茶；单价：5", "名称：水；单价：2"]),
        ("名称,单价\n,元\n茶,5\n水,2\n", ["名称：茶；单价 元：5", "名称：水；单价 元：2"]),
        (
            "名称,单价\n茶,5\n,面议\n水,2\n",
            ["名称：茶；单价：5", "单价：面议", "名称：水；单价：2"],
        ),
        (
            ",2022年,2023年\n华东,2019,2021\n华南,1980,2044\n",
            ["华东；2022年：2019；2023年：2021", "华南；2022年：1980；2023年：2044"],
        ),
        (
            "文件编号,QA-07,版次,B1\n生效日期,2024-03-01,页码,1/3\n",
            ["文件编号：QA-07；版次：B1", "生效日期：2024-03-01；页码：1/3"],
        ),
        ("目的地,1kg,2kg\n北京,12,18\n", ["目的地：北京；1kg：12；2kg：18"]),
        ("房间,9:00,10:00\n东厅,销售,空\n", ["房间：东厅；9:00：销售；10:00：空"]),
        (
            "供应商,远帆五金\n联系人,贺敏\n手机,139\n品名,数量,单价\n螺丝,20,2\n",
            ["供应商：远帆五金", "联系人：贺敏", "手机：139", "品名：螺丝；数量：20；单价：2"],
        ),
        (
            "客户,青禾,业务员,贺敏\n地址,湖滨路,手机,139\n物料,牌号,吨数,小计\n钢板,Q2,2,84\n圆钢,Q3,1,46\n",
            [
                "客户：青禾；业务员：贺敏",
                "地址：湖滨路；手机：139",
                "物料：钢板；牌号：Q2；吨数：2；小计：84",
                "物料：圆钢；牌号：Q3；吨数：1；小计：46",
            ],
        ),
        (
            "项目,单价,数量\n贴砖,55,3\n设计费,看图报价,待确认\n吊顶,90,1\n",
            [
                "项目：贴砖；单价：55；数量：3",
                "项目：设计费；单价：看图报价；数量：待确认",
                "项目：吊顶；单价：90；数量：1",
            ],
        ),
        ("备注\n甲\n乙;丙\n丁\n", ["备注\n甲\n乙;丙\n丁"]),
    ],
)
def test_the_header_is_found(text, rows):
    assert section_texts("a.csv", text) == rows


def test_a_faq_sheet_has_its_questions_as_headings():
    [faq] = sections("a.csv", "分类,问题,答案\n考勤,忘记打卡怎么办？,三天内补签。\n")
    assert (faq.headings, faq.text) == (["考勤", "忘记打卡怎么办？"], "三天内补签。")


CELLS = [
    "",
    "",
    "名称",
    "单价",
    "姓名：",
    "江平",
    "12",
    "5元",
    "2023",
    "为什么？",
    "很长。" * 40,
    "答案",
    "问题",
]


@given(
    st.lists(
        st.lists(
            st.tuples(st.sampled_from(CELLS), st.integers(1, 2), st.integers(1, 3)), max_size=6
        ),
        max_size=7,
    )
)
def test_no_cell_is_lost_whatever_the_header_is_taken_for(rows):
    # A FAQ's header becomes its structure, and is not kept as text.
    texts = {own[0] for row in rows for own in row}
    assume("为什么？" not in texts and not {"问题", "答案"} <= texts)
    cell = '<td rowspan="{1}" colspan="{2}">{0}'.format
    html = "<table>" + "".join("<tr>" + "".join(cell(*own) for own in row) for row in rows)
    file = io.StringIO()
    csv.writer(file).writerows([[own[0] for own in row] for row in rows])
    for found in (sections("a.html", html), sections("a.csv", file.getvalue())):
        everything = "".join(text for own in found for text in (*own.headings, own.lead, own.text))
        assert all(text.rstrip("：") in everything for row in rows for text, _, _ in row)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (13812345678, "General", "13812345678"),
        (13812345678.0, "0.00E+00", "13812345678"),
        (0.1 + 0.2, "General", "0.3"),
        (0.075, "0.0%", "7.5%"),
        (86, "00000", "00086"),
        (1286543075.425, "#,##0.00", "1,286,543,075.43"),
        (13812345678, "000-0000-0000", "138-1234-5678"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (1317, '_ "¥"* #,##0.00_ ;_ * "-"??_ ', "¥1,317.00"),
        (12, 'General"米"', "12米"),
        (2.5, "0.##", "2.5"),
        (45963, LOCAL_FORMATS[31], "2025年11月2日"),
        (45963, LOCAL_FORMATS[58], "11月2日"),
        (45963.354166667, "yyyy/m/d h:mm", "2025/11/2 8:30"),
        (0.75, "h:mm AM/PM", "6:00 PM"),
        (1.5, "[h]:mm", "36:00"),
    ],
)
def test_a_number_is_what_excel_shows(value, code, text):
    assert shown_number(value, code, datetime(1899, 12, 30)) == text


@given(st.floats(-1e18, 1e18), st.text('0#?,.%E+-/"\\_*[]$;ymdhs@年 ', max_size=12))
def test_no_format_fails(value, code):
    assert isinstance(shown_number(value, code, datetime(1899, 12, 30)), str)


def test_merged_hidden_struck_and_stray_cells_of_a_workbook():
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    sheet = book.active
    for cells in (
        ["厂区", "班次", "比例", "底价"],
        ["南厂", "白班", 0.075, 1],
        [None, "夜班", 0.5, 2],
        ["旧厂", "夜班", 1, 3],
        ["北厂", "白班", 9, "=1+1"],
    ):
        sheet.append(cells)
    sheet.merge_cells("A2:A3")
    sheet["C2"].number_format = "0.0%"
    sheet["C5"].font = openpyxl.styles.Font(strike=True)
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["D"].hidden = True
    sheet["A1000000"] = "完"
    old = book.create_sheet("旧")
    old["A1"], old.sheet_state = "秘密", "hidden"
    book.save("a.xlsx")
    notes = []
    assert section_texts("a.xlsx", notes=notes) == [
        "厂区：南厂；班次：白班；比例：7.5%",
        "厂区：南厂；班次：夜班；比例：0.5",
        "厂区：北厂；班次：白班",
        "完",
    ]
    for cause in ("hidden rows", "hidden columns", "hidden sheet 旧", "no stored value"):
        assert cause in "; ".join(notes)


def test_the_older_format_of_excel():
    xlwt, _ = pytest.importorskip("xlwt"), pytest.importorskip("xlrd")
    book = xlwt.Workbook()
    sheet = book.add_sheet("名册")
    for column, name in enumerate(["部门", "工号"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "财务部")
    for row, number in ((1, 86), (2, 417)):
        sheet.write(row, 1, number, xlwt.easyxf(num_format_str="00000"))
    book.save("a.xls")
    assert section_texts("a.xls") == ["部门：财务部；工号：00086", "部门：财务部；工号：00417"]
    assert section_texts("b.xls", "<table><tr><th>部门<th>工号<tr><td>法务部<td>7") == [
        "部门：法务部；工号：7"
    ]


def test_input_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 5)
    with pytest.raises(DuReaderError, match="more than 5 cells"):
        sections("a.csv", "a,b\n" * 3)
    with zipfile.ZipFile("a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "x" * 2000)
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    pytest.importorskip("docx")
    with pytest.raises(DuReaderError, match="unpacks to more"):
        sections("a.docx", Path("a.docx").read_bytes())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "olefile", None)
    monkeypatch.delitem(sys.modules, "dureader_ask.parsing.office.compound", raising=False)
    with pytest.raises(DuReaderError, match=r'pip install ".\[documents\]"'):
        sections("a.xls", b"\xd0\xcf\x11\xe0")
