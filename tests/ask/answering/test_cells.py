import re
from pathlib import Path

import pytest

from dureader import Collection
from helpers import read_lines, value_of

TABLE = """2023年仓库一览,,,,,
编号,名称,月租,,启用日期,说明
,,淡季,旺季,,
001,一号仓,5200元,5900元,2021-09-01,装卸免费，存放不得超过30天，逾期另算
002,二号仓,6100元,6800元,2021-09-08,只放冷藏品
003,三号仓,,7000元,2021-10-01,只放冷藏品
"""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("二号仓旺季的月租是多少？", "6800元"),
        ("编号为1的名称是什么？", "一号仓"),
        ("2021年9月8日启用的名称是什么？", "二号仓"),
        ("一号仓的说明里最多存放多少天？", "不得超过30天"),
        ("二号仓的月租是多少？", ""),  # two cells fit equally
        ("四号仓旺季的月租是多少？", ""),
        ("2024年二号仓旺季的月租是多少？", ""),
        ("二号仓的面积是多少？", ""),
    ],
)
def test_the_question_chooses_one_cell_or_none(reader, question, answer):
    Path("a.csv").write_text(TABLE, "utf-8")
    found = Collection("a.csv", reader).ask(question)
    assert found.text == answer
    if answer:
        assert found.headings == ("2023年仓库一览",) and found.parts[0].name == "编号"


def test_the_shared_cases_of_office_files(shared, reader):
    pytest.importorskip("docx")
    cases = read_lines(shared / "cases/office.jsonl")
    folders = {
        name: Collection(shared / "cases/office" / name, reader)
        for name in {c["file"] for c in cases}
    }

    def is_right(case):
        text = value_of(folders[case["file"]].ask(case["question"], min_confidence=0)).replace(
            " ", ""
        )
        wanted = [answer.replace(" ", "") for answer in case["answers"]]
        return not any(part in text for part in case.get("not", [])) and any(
            re.search(rf"(?<!\d){re.escape(own)}(?!\d)", text) and len(text) <= len(own) + 12
            for own in wanted
        )

    assert [case["question"] for case in cases if not is_right(case)] == []


STAFF = """工号,姓名,部门,工位,基本工资,入职日期,卡号
A017,韩梅,市场部,B区,6500,2019-04-08,6217003810045529186621700381004552918662（旧）
B017,李雷,研发部,C区,8800,2020-07-01,6228480402567713059622848040256771305962（旧）
"""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("工号为A017的员工的基本工资是多少？", "6500"),
        ("工号为B017的人在哪个部门？", "研发部"),
        ("员工李雷的基本工资具体是多少元？", "8800"),
        ("请问表中韩梅对应的工号是什么？", "A017"),
        ("帮我查一下李雷的部门", "研发部"),
        ("谁的工号是B017？", "李雷"),
        ("工号为A017的员工的妻子的基本工资是多少？", ""),
        ("李雷哪天走？", ""),
        ("A区的基本工资是多少？", ""),
    ],
)
def test_words_that_name_nothing_do_not_withhold_a_cell(reader, question, answer):
    Path("a.csv").write_text(STAFF, "utf-8")
    assert Collection("a.csv", reader).ask(question).text == answer
