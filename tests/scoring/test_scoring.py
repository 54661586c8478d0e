import json
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.scoring.metrics import bleu_statistics, exact_match_and_f1, rouge_l
from helpers import dureader, read_lines, write_lines

REFERENCES = [
    {"question_id": 1, "question_type": "ENTITY", "source": "search", "answers": ["北京大学"]},
    {"question_id": 2, "question_type": "YES_NO", "source": "zhidao", "answers": ["可以的吧"]},
    {"question_id": 3, "question_type": "ENTITY", "source": "zhidao", "answers": []},
]


def answer(number, text="", **more):
    return {"question_id": number, "answers": [text], **more}


@pytest.mark.parametrize("pair", ["dev", "large"])
@pytest.mark.parametrize("scorer", ["baseline", "mrc2018", "lic2019"])
def test_scores_match_the_originals(shared, pair, scorer):
    folder = shared / "expected/scores"
    files = folder / f"{pair}.pred.json", folder / f"{pair}.ref.json"
    result = dureader("score", *files, "--scorer", scorer, "--json").json()
    for name, value in json.loads((folder / "scores.json").read_text())[pair][scorer].items():
        assert result[name] == pytest.approx(value, abs=0.01)
        assert result["interval"][name][0] < value < result["interval"][name][1]
    assert result["scorer"] == scorer


@given(
    st.text("甲乙丙", max_size=12), st.lists(st.text("甲乙丙", max_size=12), min_size=1, max_size=3)
)
def test_clipped_matches_equal_a_plain_count(candidate, references):
    for n in range(1, 5):
        own, *others = (
            Counter(t[i : i + n] for i in range(len(t) - n + 1)) for t in [candidate, *references]
        )
        expected = sum(
            min(count, max(other[gram] for other in others)) for gram, count in own.items()
        )
        assert bleu_statistics(candidate, references)[n - 1] == expected


def test_rouge_takes_precision_and_recall_from_different_references():
    assert rouge_l("abcd", ["ab", "abcdefgh"]) == 1
    assert rouge_l("ab", ["abcd"]) == pytest.approx(2.44 * 0.5 / (0.5 + 1.44))


def test_squad_figures_ignore_whitespace_and_punctuation():
    assert exact_match_and_f1("《北京 大学》。", ["清华", "北京大学"]) == (1, 1)
    assert exact_match_and_f1("北京", ["北京大学"]) == (0, pytest.approx(2 / 3))


def test_a_result_counts_breaks_down_and_compares():
    write_lines("ref.json", REFERENCES)
    write_lines("ours.json", [answer("1", "北京 大学"), answer(9, "x")])
    write_lines("other.json", [answer(1, "北京大学"), answer(2, "可以的吧")])
    result = dureader("score", "ours.json", "ref.json", "--against", "other.json", "--json").json()
    assert [result[k] for k in ("rouge_l", "questions", "missing", "unknown")] == [50, 2, 1, 1]
    assert (
        result["by_source"]["search"]["rouge_l"] == 100
        and result["by_type"]["YES_NO"]["rouge_l"] == 0
    )
    assert result["difference"]["rouge_l"] == -50
    same = dureader("score", "ours.json", "ref.json", "--against", "ours.json", "--json").json()
    assert same["difference"]["interval"]["rouge_l"] == [0, 0]
    assert "ROUGE-L  50.00" in dureader("score", "ours.json", "ref.json").out


def test_submit_merges_in_the_order_of_the_test_set():
    write_lines("test.json", REFERENCES)
    write_lines("a.json", [answer("3"), answer(2, "可以的吧", yesno_answers=["yes"])])
    write_lines("b.json", [answer(1, "北京大学")])
    dureader("submit", "a.json", "b.json", "--testset", "test.json", "-o", "result.zip")
    lines = read_lines(zipfile.ZipFile("result.zip").extract("result.json"))
    assert [line["question_id"] for line in lines] == [1, 2, 3]
    assert lines[1] == answer(
        2, "可以的吧", question_type="YES_NO", yesno_answers=["Yes"], entity_answers=[[]]
    )
    assert dureader("score", "result.zip", "test.json", "--json").json()["rouge_l"] == 100


def test_submit_lists_what_is_wrong(tmp_path):
    write_lines("test.json", REFERENCES)
    write_lines("a.json", [answer(1), answer(1), answer(2, yesno_answers=["Maybe"]), answer(7)])
    error = dureader("submit", "a.json", "--testset", "test.json", code=1).err
    for fault in ("missing ids: 3", "repeated ids: 1", "unknown ids: 7", "2 'Maybe'"):
        assert fault in error
    assert not (tmp_path / "result.zip").exists()


@pytest.mark.parametrize("sources", [20, 21])
def test_many_sources_are_given_without_intervals_and_none_reaches_the_terminal(sources):
    lines = [
        {"question_id": n, "answers": ["甲"], "source": f"\x1b[{n}m\x9b"} for n in range(sources)
    ]
    files = write_lines("pred.json", lines), write_lines("ref.json", lines)
    printed, as_json = dureader("score", *files), dureader("score", *files, "--json")
    assert not {"\x1b", "\x9b"} & set(printed.out + as_json.out)
    groups = as_json.json()["by_source"].values()
    assert [("interval" in group) for group in groups] == [sources == 20] * sources


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answers": ["甲", "乙"]}, "several answers"),
        ({"yesno_answers": ["Yes", "No"]}, "too many yes/no labels"),
        ({"answers": ["甲<splitter>乙"]}, "<splitter>"),
        ({"answers": [" "]}, "every answer is empty"),
    ],
)
def test_submit_refuses_what_cannot_be_meant(change, cause):
    question = {"question_id": 1, "question_type": "YES_NO", "question": "是吗", "documents": []}
    write_lines("test.json", [question | {"answers": ["甲"]}])
    write_lines("a.json", [{"question_id": 1, "answers": ["甲"], "yesno_answers": ["No"]} | change])
    assert cause in dureader("submit", "a.json", "--testset", "test.json", code=1).err
    is_told = "only the first counts" in dureader("score", "a.json", "test.json").err
    assert is_told == (cause == "several answers")
