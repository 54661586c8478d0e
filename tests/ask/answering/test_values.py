"""Of several values in one sentence, the answer is the one that the question's words stand with."""

from pathlib import Path

import pytest

from dureader import Collection
from helpers import value_of

TEXT = """# 会员须知

普通读者可于10日内、银卡读者可于20日内、金卡读者可于45日内办理免费续借手续。

本馆一级、二级、三级会员的折扣率分别为5%、8%、12%。

图书、期刊、光盘和地图的押金分别为40元和90元。

新馆员须接受馆级、部门级两级培训，合计36学时，其中馆级12学时、部门级24学时。

暑期24小时服务热线于2023年7月3日开通。

经理的交通补贴为每月600元。

完好的图书应在3天内上架；不完好的图书应在8天内送修。

成人证每年45元，儿童证每年25元，老人免费。

## 室温

少儿室室高4米。

## 其他

包场的团购价是720元。

书库的湿度应保持在45%至60%。
"""


@pytest.fixture
def library(reader):
    Path("a.md").write_text(TEXT, "utf-8")
    return Collection("a.md", reader)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("普通读者可于多少日内办理免费续借手续？", "10日内"),
        ("银卡读者可于多少日内办理免费续借手续？", "20日内"),
        ("金卡读者可于多少日内办理免费续借手续？", "45日内"),
        ("包场团购价是多少？", "720元"),
        ("书库的湿度应保持在多少？", "45%至60%"),
    ],
)
def test_the_value_with_the_questions_words_answers(library, question, answer):
    assert value_of(library.ask(question)) == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("一级会员的折扣率是多少？", "5%"),
        ("本馆二级会员的折扣率是多少？", "8%"),
        ("新馆员的培训中部门级是多少学时？", "24学时"),
        ("三级会员的折扣率是多少？", "12%"),
        ("四级会员的折扣率是多少？", ""),
        ("期刊的押金是多少？", ""),
        ("钻石卡读者可于多少日内办理免费续借手续？", ""),
        ("暑期24小时服务热线是多少？", ""),
        ("老人证多少钱？", "免费"),
        ("少儿室室温是多少？", ""),
        ("副经理的交通补贴是多少？", ""),
    ],
)
def test_another_value_never_does(library, question, answer):
    assert value_of(library.ask(question)) in ("", answer)
