"""An answer from prose is its whole sentence, with the value marked."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import Collection
from dureader_ask.answering.clauses import LONGEST_ANSWER, sentence_around
from helpers import SAMPLE, dureader

PROPOSAL = "有家长建议把春游费用定为每人80元；多数家长没有同意"


def asked(reader, text, question, name="a.md", **options):
    Path(name).write_text(text, "utf-8")
    return Collection(name, reader).ask(question, **options)


def test_the_text_is_the_sentence_and_the_guess_its_value(reader):
    found = asked(reader, f"周五开了家长会。{PROPOSAL}。散会。", "春游费用是多少", min_confidence=0)
    assert (found.text, found.guess.text, found.guess.line) == (PROPOSAL, "80元", 1)
    assert found.marked == ("有家长建议把春游费用定为每人", "80元", "；多数家长没有同意")
    printed = dureader("ask", "春游费用是多少", "a.md", "--min_confidence", 0).out
    assert printed.splitlines()[0] == PROPOSAL.replace("80元", "【80元】")


def test_a_value_in_a_list_comes_with_the_words_that_introduce_it(reader):
    text = "以下提议未获通过：\n\n1. 饭补每天30元；\n2. 车补每月500元。\n"
    found = asked(reader, text, "车补每月多少钱", min_confidence=0)
    assert found.text.startswith("以下提议未获通过") and found.guess.text == "500元"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "项目,费用\n春游,80元\n秋游,60元\n"), ("a.txt", "日期：4月2日\n春游费用：80元\n")],
)
def test_a_cell_and_a_field_stand_alone(reader, name, text):
    found = asked(reader, text, "春游费用是多少", name)
    assert found.text == found.guess.text == "80元"


def test_a_list_that_is_too_long_for_one_answer_is_a_passage(reader):
    items = "".join(f"- 第{n}号柜应当在使用前逐件检查外观和铅封，并填写记录\n" for n in range(30))
    found = asked(reader, f"值班员承担下列职责：\n\n{items}", "值班员承担哪些职责？")
    assert found.outcome == "passage" and "part of the list" in found.reason


def test_a_faq_may_answer_yes_or_no_and_other_text_may_not(reader):
    faq = "# 问答\n\n## 会员卡能退吗？\n\n开卡七天内可以退。\n\n## 其他\n\n礼品卡不能退。\n"
    assert asked(reader, faq, "会员卡能退吗").text == "开卡七天内可以退"
    found = asked(reader, faq, "礼品卡能退吗")
    assert (found.outcome, found.guess.text) == ("passage", "礼品卡不能退")


@given(st.lists(st.integers(1, 60), min_size=1, max_size=9), st.data())
def test_a_long_sentence_gives_whole_parts_around_the_value(lengths, data):
    parts = [chr(0x4E00 + n) * length for n, length in enumerate(lengths)]
    own = data.draw(st.sampled_from(parts))
    text = f"前文。{'，'.join(parts)}。后文。"
    shown = text[slice(*sentence_around(text, (text.index(own), text.index(own) + 1)))]
    kept = shown.split("，")
    assert own in kept and set(kept) <= set(parts) and len(shown) <= LONGEST_ANSWER
    first, last = parts.index(kept[0]), parts.index(kept[-1])
    beside = parts[max(first - 1, 0) : first] + parts[last + 1 : last + 2]
    assert all(len(shown) + 1 + len(part) > LONGEST_ANSWER for part in beside)


def test_a_reason_names_whole_words_and_only_files_whose_text_was_lost(reader):
    Path("d").mkdir()
    Path("d/a.html").write_text("<p>借期为三十天。</p><p hidden>旧文</p>", "utf-8")
    Path("d/b.txt").touch()
    reason = Collection("d", reader).ask("借期内生孩子有几天假").reason
    assert "“孩子”" in reason and "天假" not in reason and "not read" not in reason


def test_a_very_unlikely_guess_is_not_marked():
    question = "读者办理借书证的窗口有多高？", SAMPLE / "notes.md", "--min_confidence", 1
    found = dureader("ask", *question, "--json").json()
    assert found["guess"]["confidence"] < 0.1 and "【" not in dureader("ask", *question).out
