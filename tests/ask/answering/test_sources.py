"""An answer's source must still hold."""

from pathlib import Path

import pytest

from dureader import Collection
from helpers import value_of

RULE = "# 用车办法\n\n第五条 司机的夜班补助为每次{}元。\n\n第六条 洗车费为每月90元。\n"
QUESTION = "司机的夜班补助是多少？"


def folder_of(reader, files):
    for name, text in files.items():
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).write_text(text, "utf-8")
    return Collection("d", reader)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("用车办法补充规定.md", "经研究，原办法第五条的标准改为75元。"),
        ("通知.md", "《用车办法》自即日起废止。"),
        ("通知.md", "自下月起，夜班补助上调至75元。"),
        ("通知.md", "司机夜班补助现已取消。"),
        ("须知.md", "司机的夜班补助按75元发放，随工资到账，不必另行申请，有疑问请找车队长。"),
    ],
)
def test_a_value_that_another_file_amends_is_shown_with_that_file(reader, name, text):
    found = folder_of(reader, {"用车办法.md": RULE.format(60), name: text}).ask(QUESTION)
    assert found.outcome == "passage"
    assert {Path(section.file).name for section in found.nearest[:2]} == {"用车办法.md", name}


def test_what_a_supplement_leaves_alone_is_still_answered(reader):
    files = {"用车办法.md": RULE.format(60), "用车办法补充规定.md": "原办法第五条的标准改为75元。"}
    assert value_of(folder_of(reader, files).ask("洗车费每月多少钱？")) == "90元"


@pytest.mark.parametrize("note", ["注：苏州的住宿费应为380元。", "更正：上表的350元改为380元。"])
def test_a_correction_under_a_table(reader, note):
    table = f"| 城市 | 住宿费 |\n|-|-|\n| 苏州 | 350元 |\n| 宁波 | 320元 |\n\n{note}\n"
    found = folder_of(reader, {"标准.md": table}).ask("苏州的住宿费是多少？")
    assert value_of(found) in ("", "380元")
    assert found.text or {"350元", "380元"} <= {
        value for value in ("350元", "380元") for shown in found.nearest if value in shown.text
    }


@pytest.mark.parametrize(
    "name",
    [
        "用车办法2025（征求意见稿）.md",
        "用车办法2025-作废.md",
        "已失效/用车办法2025.md",
        "drafts/用车办法2025.md",
        "用车办法2025_DRAFT.md",
    ],
)
def test_a_draft_or_a_void_file_is_never_sure_and_never_newer(reader, name):
    alone = folder_of(reader, {name: RULE.format(75)}).ask(QUESTION)
    assert alone.outcome == "passage" and "draft or as void" in alone.reason
    assert alone.confidence > 0.5  # a veto leaves the number alone
    assert value_of(folder_of(reader, {"用车办法2024.md": RULE.format(60)}).ask(QUESTION)) == "60元"


@pytest.mark.parametrize("name", ["发票作废流程.md", "关于废止旧章程的通知.md"])
def test_a_file_about_voiding_is_in_force(reader, name):
    assert value_of(folder_of(reader, {name: RULE.format(60)}).ask(QUESTION)) == "60元"


@pytest.mark.parametrize("count", [9, 130])
def test_the_newest_of_any_number_of_versions_answers(reader, count):
    files = {f"用车办法v{n}.md": RULE.format(100 + n) for n in range(1, count + 1)}
    assert value_of(folder_of(reader, files).ask(QUESTION)) == f"{100 + count}元"


def test_a_cell_in_another_unit_is_a_passage(reader):
    table = "经费表,\n单位：万元,\n部门,经费\n研发部,86\n市场部,52\n"
    funds = folder_of(reader, {"经费.csv": table})
    assert "another unit" in funds.ask("研发部的经费是多少元？").reason
    assert funds.ask("研发部的经费是多少万元？").text == "86"
