"""A value that its own sentence takes back is never given as today's."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import Collection
from dureader_ask.answering.changes import is_of_another_time
from helpers import value_of

NOTICE = """# 关于调整标准的通知

通讯补贴由每月100元提高到每月150元。交通补贴原为每月300元，现调整为每月400元。
生日礼金200元不再发放。取暖费补贴600元已于2023年停发。节日慰问金拟提高至500元。

## 安全

消防演练原定于10月20日举行，现改为11月3日。隐患整改期限由15天缩短至7天。

## 仓库

原料保质期为18个月。
"""


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("通讯补贴是多少", "150元"),
        ("交通补贴每月多少钱", "400元"),
        ("生日礼金是多少", ""),
        ("取暖费补贴是多少", ""),
        ("消防演练是哪天", "11月3日"),
        ("消防演练原定哪天举行", "10月20日"),
        ("隐患整改期限是多少天", "7天"),
        ("原料保质期多久", "18个月"),
    ],
)
def test_a_notice_of_changes(reader, question, answer):
    Path("a.md").write_text(NOTICE, "utf-8")
    assert value_of(Collection("a.md", reader).ask(question)) == answer


@given(
    st.sampled_from(["由", "从", "原为"]),
    st.sampled_from(["调整为", "改为", "提高到", "下调至", "，现变更为", "，后降至"]),
    st.sampled_from(["原来", "原先"]),
)
def test_a_question_gets_the_old_value_or_the_new_and_never_both(start, change, former):
    old, new = (f"餐补{start}", f"{change}20元"), (f"餐补{start}15元{change}", "")
    assert is_of_another_time("餐补是多少", *old)
    assert not is_of_another_time("餐补是多少", *new)
    assert not is_of_another_time(f"餐补{former}是多少", *old)
    assert is_of_another_time(f"餐补{former}是多少", *new)


@pytest.mark.parametrize(
    ("before", "after"),
    [("罚款", "，情节严重的提高到500元"), ("原则上不超过", ""), ("迟到", "取消全勤奖")],
)
def test_other_values_still_hold(before, after):
    assert not is_of_another_time("是多少", before, after)
