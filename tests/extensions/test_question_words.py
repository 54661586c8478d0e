import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.extensions.language.question_words import wanted_by, without_asking


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("审批流程需要几天", "value"),
        ("审批流程是什么？", "list"),
        ("向地方法人银行发放多少贷款？", "value"),
        ("对方法定代表人是谁？", "name"),
        ("清洗滤网的方法是什么？", "prose"),
        ("核对方法是什么？", "prose"),
        ("茶几的颜色是什么？", "phrase"),
        ("几乎没人用的功能是什么？", "phrase"),
        ("一杯多少钱", "value"),
        ("可以借几本书", "value"),
        ("要住几晚", "value"),
        ("读书会在哪举办", "name"),
        ("最多长到哪里？", "name"),
        ("收费办法由哪个部门规定？", "phrase"),
        ("及格率是百分之几？", "value"),
        ("可以退货吗", "yesno"),
        ("How many seats are there?", "value"),
    ],
)
def test_what_a_question_wants(question, wanted):
    assert wanted_by(question) == wanted


def test_only_whole_words_are_taken_out():
    assert without_asking("酒吧几点开门呢").split() == ["酒吧", "点开门"]
    assert without_asking("我想问一下押金").split() == ["押金"]
    assert without_asking("who is whole").split() == ["whole"]


@pytest.mark.parametrize(
    "question", ["A座的月租", "方案 A 的价格", "A-001的单价", "ON档的功率", "price a017"]
)
def test_a_name_that_is_also_an_english_word_stays(question):
    assert without_asking(question) == question


@given(st.text(st.sampled_from("酒吧几多少什么İ a?")))
def test_every_other_character_keeps_its_place(question):
    assert all(
        new in (old, " ") for old, new in zip(question, without_asking(question), strict=True)
    )
