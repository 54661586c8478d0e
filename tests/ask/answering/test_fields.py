"""Lines of a label and its value, as in a contract or a form."""

from pathlib import Path

import pytest

from dureader import Collection

FORM = """工程名称：滨江小学扩建工程
建设单位（以下简称甲方）：滨江区教育局
设计单位：
施工单位(总包)：浙江宏远建设公司
开户银行（乙方）：招商银行南京分行
联系电话：
传真：0571-88223344
开工日期：2024年3月1日
合同金额：
预付款：120万元
"""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("建设单位是哪家", "滨江区教育局"),
        ("甲方是谁", "滨江区教育局"),
        ("施工单位是谁", "浙江宏远建设公司"),
        ("开户银行是哪家", "招商银行南京分行"),
        ("甲方的开户银行是哪家", ""),
        ("设计单位是哪家", ""),
        ("设计单位的开户银行是哪家", ""),
        ("联系电话是多少", ""),
        ("传真是多少", "0571-88223344"),
        ("合同金额是多少", ""),
        ("预付款是多少", "120万元"),
    ],
)
def test_a_label_gets_its_own_value_and_a_blank_one_none(reader, question, answer):
    Path("a.txt").write_text(FORM, "utf-8")
    assert Collection("a.txt", reader).ask(question).text == answer


def test_a_line_with_a_colon_still_introduces_the_fields_below_it(reader):
    Path("a.txt").write_text("出差须知。\n住宿标准：\n北京：500元\n成都：380元\n", "utf-8")
    assert Collection("a.txt", reader).ask("成都的住宿标准是多少").text == "380元"
