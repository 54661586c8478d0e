"""A near miss is never an answer. The texts are twins of the shared cases, in other words."""

import re
from pathlib import Path

import pytest

from dureader import Collection
from helpers import dureader, value_of

RULES = """# 门店守则

## 奖金

连续在岗满2年，奖金为800元；满6年，奖金为1500元；满15年，奖金为4000元。

## 退换

贴有封条的商品，9天内可以退换。没有封条的商品，2天内可以退换。

下列人员可以进入库房：

- 店长
- 理货员

下列人员不得进入库房：

- 顾客
- 送餐员

## 罚则

第七条 私用收银机的，罚款120元。

第八条 擅自打折的，罚款450元。
"""
ROUTES = """起点,终点,票价,班次
合肥,芜湖,58元,HF-21
合肥,安庆,73元,HF-22
蚌埠,芜湖,96元,BB-21
"""
NOTE = "备用金由出纳保管，每月盘点一次。\n\n门店的备用金上限为{}元。"


def folder_of(reader, **files):
    for name, text in files.items():
        Path("d").mkdir(exist_ok=True)
        Path("d", name).write_text(text, "utf-8")
    return Collection("d", reader)


@pytest.fixture
def shop(reader):
    return folder_of(reader, **{"守则.md": RULES, "班车.csv": ROUTES})


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("在岗满6年的奖金是多少？", "1500元"),
        ("在岗20年的奖金是多少？", "4000元"),
        ("未贴封条的商品几天内可以退换？", None),
        ("没有封条的商品几天内可以退换？", "2天内"),
        ("哪些人员禁止进入库房？", "顾客 送餐员"),
        ("第8条规定罚款多少元？", "450元"),
        ("哪一条规定了擅自打折的罚款？", "第八条"),
        ("合肥到安庆的票价是多少？", "73元"),
        ("哪些人员可以进入库房？", "店长 理货员"),
        ("合肥到安庆多少钱？", "73元"),
        ("HF22的终点是哪里？", "安庆"),
    ],
)
def test_what_tells_rivals_apart_chooses_the_answer(shop, question, answer):
    found = shop.ask(question)
    assert value_of(found) == answer if answer else value_of(found) in ("", "2天内")


@pytest.mark.parametrize(
    "question",
    [
        "在岗1年的奖金是多少？",
        "第九条规定罚款多少元？",
        "私用收银机的停职几天？",
        "蚌埠到安庆的票价是多少？",
        "安庆到合肥的票价是多少？",
        "HF-23的票价是多少？",
        "合肥到芜湖的里程是多少？",
    ],
)
def test_a_near_miss_is_no_answer(shop, question):
    found = shop.ask(question)
    assert found.outcome != "answer" and not found.text
    assert shop.ask(question, min_confidence=0).outcome == "answer"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("合肥到黄山的票价是多少？", "No section has “黄山”."),
        ("合肥的票价是多少？", "Several values fit"),
        ("合肥的票价加起来是多少？", "a sum or a count"),
    ],
)
def test_a_passage_has_its_guess_its_sections_and_its_reason(shop, question, reason):
    found = shop.ask(question)
    assert (found.outcome, found.text) == ("passage", "") and reason in found.reason
    assert "".join(found.guess.context) == found.nearest[0].text and len(found.nearest) == 3


def test_the_terminal_leads_with_the_section_and_names_unread_files(shop):
    Path("d/broken.pdf").write_bytes(b"%PDF")
    printed = dureader("ask", "合肥的票价是多少？", "d").out
    assert re.match(r"d/班车.csv:\d:\n  起点：合肥；.*【\?\d+元\?】", printed)
    assert "1 file was not read" in printed


def test_files_that_do_not_speak_of_it_give_nothing(shop):
    found = shop.ask("木星有多少颗卫星的轨道是逆行的？")
    assert (found.outcome, found.guess) == ("nothing", None)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("细则2021", "细则2023"),
        ("细则v2", "细则v10"),
        ("细则（第二版）", "细则（第三版）"),
        ("细则（旧版）", "细则（新版）"),
    ],
)
def test_the_newer_version_answers_and_the_other_is_named(reader, older, newer):
    files = {f"{older}.txt": NOTE.format(3000), f"{newer}.txt": NOTE.format(5000)}
    found = folder_of(reader, **files).ask("备用金上限是多少元？")
    assert value_of(found) == "5000元"
    assert [(other.file, value_of(other)) for other in found.versions] == [
        (f"d/{older}.txt", "3000元")
    ]
    assert f"another version, d/{older}.txt" in dureader("ask", "备用金上限是多少元？", "d").out


def test_the_version_that_the_question_names_answers(reader):
    notes = folder_of(
        reader, **{"细则2021.txt": NOTE.format(3000), "细则2023.txt": NOTE.format(5000)}
    )
    assert value_of(notes.ask("2021年的备用金上限是多少元？")) == "3000元"
    assert not notes.ask("2020年的备用金上限是多少元？").text


@pytest.mark.parametrize(
    "names", [("甲.txt", "乙.txt"), ("细则.txt", "细则2023.txt"), ("合肥2021.txt", "芜湖2023.txt")]
)
def test_files_that_disagree_are_both_shown(reader, names):
    files = dict(zip(names, map(NOTE.format, (3000, 5000)), strict=True))
    found = folder_of(reader, **files).ask("备用金上限是多少元？")
    assert found.outcome == "passage" and "Two files disagree" in found.reason
    assert {Path(section.file).name for section in found.nearest[:2]} == set(names)


def test_a_long_row_keeps_its_key_with_every_cell(reader):
    filler = "每班清理台面，检查油位。" * 120
    table = f"名称,保养,年限\n冲床,{filler},11年\n锯床,{filler},7年\n"
    assert folder_of(reader, **{"设备.csv": table}).ask("锯床的年限是多少？").text == "7年"


def test_a_network_gives_the_deciding_sentence_and_no_label(shop):
    found = shop.ask("没有封条的商品可以退换吗？", min_confidence=0)
    assert (found.text, found.yesno) == ("没有封条的商品，2天内可以退换", None)
    unsure = shop.ask("没有封条的商品可以退换吗？", min_confidence=0.01)
    assert (unsure.outcome, unsure.guess.text) == ("passage", found.text)


def test_a_faq_that_asks_the_same_answers_whole(reader):
    answer = "预约取消的由门店承担，其他情况由顾客承担"
    faq = f"# 问答\n\n## 手续费由谁承担？\n\n{answer}。\n\n## 几点开门？\n\n九点。\n"
    assert folder_of(reader, **{"问答.md": faq}).ask("手续费由谁承担？").text == answer


def test_a_long_list_answers_only_what_introduces_it(reader):
    items = [
        f"{name}应当在使用前逐件检查外观和铅封，并填写当班的交接记录" for name in "甲乙丙丁戊己"
    ]
    items[2] = "灭火器应当放在通道的明显位置，每月称重，并填写当班的交接记录"
    text = "# 守则\n\n值班员承担下列职责：\n\n" + "".join(f"- {item}\n" for item in items)
    rules = folder_of(reader, **{"守则.md": text})
    assert rules.ask("值班员承担哪些职责？").text == " ".join(["值班员承担下列职责：", *items])
    assert items[0] not in rules.ask("灭火器应当如何放置？").text
