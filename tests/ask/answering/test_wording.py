import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader_ask.answering.quantities import (
    fit_of_unit,
    is_in_another_unit,
    is_the_tier,
    quantities_in,
    tiers_in,
    values_in,
)
from dureader_ask.answering.wording import NOT, placed_tokens, wording_of
from dureader_ask.parsing.forms import for_matching
from dureader_ask.retrieval.numerals import in_digits


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("第12条", "第十二条"),
        ("2024/3/5", "2024年3月5日"),
        ("20240305", "二〇二四年三月五号"),
        ("KR320", "kr-320"),
        ("1.5万元", "15,000元"),
        ("没有拆封", "未拆封"),
        ("禁止带入", "不得带入"),
        ("最多5天", "不得超过五天"),
        ("紧急的故障", "紧急故障"),
    ],
)
def test_one_thing_in_two_spellings_is_the_same(first, second):
    assert wording_of(first) == wording_of(second)


@pytest.mark.parametrize(
    ("part", "whole"),
    [("5天", "15天"), ("1-1-30", "1-1-301"), ("T8", "T8+"), ("3月5日", "3月15日"), ("2", "2.5")],
)
def test_a_key_is_not_found_inside_another(part, whole):
    assert wording_of(part) not in wording_of(whole)


@pytest.mark.parametrize("text", ["无线连接", "非常紧急", "不锈钢", "无锡分公司", "未来三年"])
def test_a_word_that_only_holds_a_negation_denies_nothing(text):
    assert NOT not in wording_of(text)


@given(st.text("第十二两万不未无非的月日号年 KRk-./+1205，⟨⟩|¬", max_size=14))
def test_placed_tokens_are_the_wording_in_order(text):
    tokens = list(placed_tokens(for_matching(text)))
    assert "".join(token.text for token in tokens) == wording_of(text)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)


@given(st.integers(0, 10**9))
def test_a_number_has_one_spelling(number):
    assert in_digits(f"{number:,}.00") == in_digits(f"00{number}") == str(number)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("满10年不满20年", [10, 19.9], [9.9, 20]),
        ("超过3000元至12000元的部分", [3001, 12000], [3000, 12001]),
        ("5000元（不含）以上", [5001], [5000]),
        ("三到五天", [3, 5], [2, 6]),
        ("85%≤G<95%", [85, 94], [84, 95]),
        ("不超过1万元", [0, 10000], [10001]),
    ],
)
def test_a_tier_has_its_ends(text, inside, outside):
    [tier] = tiers_in(text, "")
    assert all(map(tier.holds, inside)) and not any(map(tier.holds, outside))


@given(st.sets(st.integers(1, 40), min_size=2, max_size=5), st.integers(0, 50))
def test_of_open_tiers_only_the_nearest_holds(starts, years):
    tiers = [tiers_in(f"满{start}年", "年")[0] for start in starts]
    chosen = [tier.low for tier in tiers if is_the_tier(tier, years, tiers)]
    assert chosen == sorted(start for start in starts if start <= years)[-1:]
    assert all(tier.high == math.inf for tier in tiers)


@pytest.mark.parametrize(
    ("question", "answer", "fit"),
    [
        ("有几天", "五日", "same"),
        ("有几天", "三个月", "akin"),
        ("有几天", "50元", "other"),
        ("多少钱", "3台", "other"),
        ("热线是多少", "2020年2月9日", "other"),
        ("多少钱", "80", "unknown"),
    ],
)
def test_the_unit_fits_the_question(question, answer, fit):
    assert fit_of_unit(question, answer) == fit


@given(
    st.integers(1, 999),
    st.sampled_from(["毫升", "升", "个工作日", "万元", "平方米", "号楼", "mm", "%"]),
    st.sampled_from(["", "不超过", "每次"]),
)
def test_a_value_and_a_tier_have_the_same_unit(number, unit, before):
    assert values_in(f"用量{before}{number}{unit}，请注意") == [f"{number}{unit}"]
    [ours] = quantities_in(f"{before}{number}{unit}")
    assert tiers_in(f"{number}{unit}以上", ours.unit) and not tiers_in(f"{number}{unit}以上", "吨")


@pytest.mark.parametrize(
    ("question", "cell", "names", "differs"),
    [
        ("预算是多少元", "860", ["预算", "单位：万元"], True),
        ("预算是多少钱", "860", ["预算（千元）"], True),
        ("预算是多少万元", "860", ["预算（元）", "单位：万元"], True),
        ("预算是多少万元", "860", ["预算", "金额单位：人民币万元"], False),
        ("预算是多少元", "860万元", ["预算", "单位：万元"], False),
        ("编制是多少人", "12", ["编制", "单位：万元"], False),
    ],
)
def test_a_bare_cell_has_its_tables_unit(question, cell, names, differs):
    assert is_in_another_unit(question, cell, names) == differs
