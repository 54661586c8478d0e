import pytest

from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.evaluation.rightness import is_right


@pytest.mark.parametrize(
    ("reference", "answer", "right"),
    [
        ("5天", "15天", False),
        ("1.5%", "15%", False),
        ("2.4", "2.40元", True),
        ("1200", "１,２００", True),
        ("86", "00086", False),
        ("20℃", "-20℃", False),
        ("5天", "3-5天", True),
        ("2", "T-2", True),
        ("可以退货", "不可以退货", False),
        ("不可以退货", "可以退货", False),
        ("三天内提交补签单", "提交补签单", True),
        ("3天内提交补签单", "提交补签单", False),
        ("三天内在系统里提交补签单", "提交", False),
        ("是", "是" + "长" * 150, False),
    ],
)
def test_what_is_right(reference, answer, right):
    assert is_right(Labelled("问", [reference]), answer, "a.md") == right


def test_the_kind_and_the_file_count():
    assert not is_right(Labelled("T8的价", ["5元"], kind="table"), "5元 7元", None)
    assert is_right(Labelled("T8的价", ["5元"], kind="table"), "T8 5元", None)
    steps = Labelled("问", ["先开盖再取出"], "x/a.md", "structure")
    assert is_right(steps, "先开盖再取出" + "长" * 300, None) and not is_right(
        steps, "先开盖", "x/a.md"
    )
    steps.kind = None
    assert is_right(steps, "先开盖", "d/x/a.md") and not is_right(steps, "先开盖", "d/y/a.md")
