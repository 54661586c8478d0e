import hashlib
import json
import sys
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.baseline.passages import Span
from dureader.data.reading import parse_record
from dureader.data.records import to_json_line
from dureader.extensions.cleaning import blank_noise, narrow, tidy
from dureader.models.recipes import Strategy, TextSettings
from dureader.models.stages import passages_of, run_stages
from helpers import ROOT, SAMPLE, dureader, read_lines, records, shell, spaced, write_lines

SETTINGS = st.builds(
    TextSettings,
    extraction=st.sampled_from([name for name in get_args(Strategy) if name != "given"]),
    max_p_len=st.integers(1, 30),
    top_k=st.integers(1, 3),
    clean=st.booleans(),
)


def passage(record, mode="test", **settings):
    run_stages(record, mode, TextSettings(splitter="|", **settings))
    return " ".join(record.documents[0].segmented_paragraphs[0])


def test_extraction_matches_the_original(shared):
    expected = {
        (e["question_id"], e["mode"]): e for e in read_lines(shared / "expected/extraction.jsonl")
    }
    past_the_cut = 0
    for mode in ("train", "dev", "test"):
        dureader("extract", mode, shared / f"data/mini/{mode}set", "-o", "out.json")
        for record in read_lines("out.json"):
            wanted = expected.pop((record["question_id"], mode))
            assert [d["segmented_paragraphs"][0] for d in record["documents"]] == wanted["passages"]
            if mode == "train":
                kept = [span for span in wanted["answer_spans"] if span[1] < 500]
                past_the_cut += kept != wanted["answer_spans"]
                assert record["answer_spans"] == kept
    assert not expected and past_the_cut == 5


@given(records(), st.sampled_from(["train", "dev"]), SETTINGS)
def test_a_span_has_the_same_text_after_extraction(record, mode, settings):
    run_stages(record, mode, settings)
    assert all(d.paragraphs_length[0] <= settings.max_p_len for d in record.documents)
    for start, end in record.answer_spans:
        tokens = record.documents[record.answer_docs[0]].segmented_paragraphs[0][start : end + 1]
        before = record.fake_answers[0]
        assert "".join(tokens) == (before.replace("<p>", "") if settings.clean else before)


@given(records(), SETTINGS)
def test_every_token_leads_back_to_its_original_text(record, settings):
    originals = [dict(enumerate(d.paragraphs)) | {None: d.title} for d in record.documents]
    run_stages(record, "test", settings)
    for own in passages_of(record, settings):
        assert own.tokens() == record.documents[own.document].segmented_paragraphs[0]
        for position, token in enumerate(own.tokens()):
            text, spans = own.cut(position, position)
            cut = [originals[own.document][s.paragraph][s.start : s.end] for s in spans]
            assert cut == ([] if token == "<splitter>" else [token]) and text == "".join(cut)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"max_p_len": 99}, "题 | a b c | 甲 x y | d | 甲 乙 | 乙 z z z"),
        ({"max_p_len": 12, "top_k": 2}, "题 | 甲 x y | 甲 乙"),
        ({"max_p_len": 12, "top_k": 1}, "题 | 甲 乙"),
        ({"extraction": "single"}, "甲 乙"),
        ({"max_p_len": 7, "extraction": "lead"}, "题 | a b c | 甲"),
        ({"max_p_len": 7, "extraction": "fill"}, "题 | 甲 x | 甲 乙"),
    ],
)
def test_strategies(settings, expected):
    record = spaced("甲 乙", ["题", "a b c", "甲 x y", "a b c", "d", "甲 乙", "乙 z z z"])
    assert passage(record, **settings) == expected


def test_liu2018_keeps_a_paragraph_the_next_and_first_sentences():
    later = [f"s{n} 。 x x x x" for n in range(12)]
    record = spaced("甲 乙", ["题", "a", "甲 乙 。 b", "c 。 d", *later])
    sentences = " | ".join(f"s{n} 。" for n in range(8))
    assert (
        passage(record, extraction="liu2018", max_p_len=50)
        == f"题 | 甲 乙 。 b | c 。 d | {sentences}"
    )


@pytest.mark.parametrize(
    ("mode", "expected", "spans"), [("train", "题 | 甲 | 答 案", [(4, 5)]), ("dev", "题 | 甲", [])]
)
def test_only_train_mode_keeps_the_answer_paragraph(mode, expected, spans):
    record = spaced("甲", ["题", "甲", "x y z", "答 案"], answers=["答 案"])
    assert passage(record, mode, max_p_len=8, top_k=1) == expected
    assert (record.answer_spans, record.answer_docs) == (spans, [0])


def test_clean_passages_still_point_into_the_original():
    text = '<p class="x">看\u200b http://a.cn/p?x=1 p 和&nbsp;a<b</p>'
    write_lines(
        "in.json",
        [{"question": "问", "documents": [{"title": "如何做茄子_百度知道", "paragraphs": [text]}]}],
    )
    record = parse_record(dureader("extract", "test", "in.json", "--clean").json())
    [own] = passages_of(record, TextSettings(clean=True))
    assert "".join(own.tokens()) == "如何做茄子<splitter>看p和a<b"
    position, start = own.tokens().index("p"), text.index(" p ") + 1
    assert own.cut(position, position) == ("p", (Span(0, start, start + 1),))


@pytest.mark.parametrize("title", ["COVID-19 的症状", "max_pool 是什么", "2017-2018赛季"])
def test_a_hyphen_inside_a_word_is_no_site_name(title):
    assert blank_noise(title, is_title=True) == title


@pytest.mark.parametrize(
    ("answer", "tidied"),
    [
        ("好,<br />很好(真的)!", "好，很好（真的）！"),
        ("在12:30卖了1,000个,", "在12:30卖了1,000个。"),
        ("见http://a.cn/?x=1&amp;y", "见http://a.cn/?x=1&y"),
        ("yes, it is (mostly)", "yes, it is (mostly)"),
    ],
)
def test_tidying(answer, tidied):
    assert tidy(answer) == tidied
    assert narrow(["，", "。"]) == [",", "。"]


def test_the_ceiling_is_what_the_passages_hold():
    write_lines(
        "in.json", [json.loads(to_json_line(spaced("甲", ["", "甲", "答 案"], answers=["答 案"])))]
    )
    flags = "extract", "dev", "in.json", "--ceiling", "--json", "--extraction"
    assert [dureader(*flags, name).json()["rouge_l"] for name in ("fill", "single")] == [100, 0]


def test_the_entry_script_is_a_filter(sample):
    source = sample / "search.dev.json"
    filtered = shell(
        sys.executable, ROOT / "paddle/para_extraction.py", "dev", stdin=source.read_bytes()
    )
    assert filtered.out == dureader("extract", "dev", source).out


def test_the_vocabulary_and_the_prior(shared):
    printed = dureader(
        "prepare", "--trainset", shared / "data/mini/trainset", "--vocab_dir", "v"
    ).out
    with open("v/rank_prior.json") as file:
        stored = json.load(file)
    assert stored == {
        "counts": [132, 58, 34, 22, 17],
        "prior": [n / 268 for n in (133, 59, 35, 23, 18)],
    }
    assert "0.496 0.220" in printed


def test_the_vocabulary_has_lower_cased_words_seen_twice():
    write_lines(
        "in.json",
        [json.loads(to_json_line(spaced("Go 一", ["GO 二", "三 三 三"], answers=["三"])))],
    )
    dureader("prepare", "--trainset", "in.json")
    with open("data/vocab/vocab.json", encoding="utf-8") as file:
        assert json.load(file) == ["<blank>", "<unk>", "<splitter>", "三", "go"]


@pytest.mark.parametrize(("limit", "expected"), [(3, "题 | 甲"), (4, "题 | a |")])
def test_ranking_goes_on_while_the_length_is_not_past_the_limit(limit, expected):
    record = spaced("甲 乙", ["题", "a", "甲 乙", "b b b"])
    assert passage(record, max_p_len=limit) == expected


@pytest.mark.parametrize("mode", ["train", "dev"])
def test_the_samples_labels_and_passages_are_those_of_the_2019_code(mode):
    lines = read_lines(ROOT / "tests/fixtures/2019/sample.jsonl")
    expected = {line["question_id"]: line for line in lines if line["mode"] == mode}
    dureader("preprocess", SAMPLE / f"{mode}set", "-o", "labelled.json")
    dureader("extract", mode, "labelled.json", "-o", "extracted.json")
    for whole, cut in zip(read_lines("labelled.json"), read_lines("extracted.json"), strict=True):
        passages = json.dumps(
            [document["segmented_paragraphs"][0] for document in cut["documents"]]
        )
        found = {
            "question_id": whole["question_id"],
            "mode": mode,
            "most_related_para": [document["most_related_para"] for document in whole["documents"]],
            "answer_docs": whole["answer_docs"],
            "answer_spans": whole["answer_spans"],
            "passages_sha1": hashlib.sha1(passages.encode()).hexdigest(),
        }
        if mode == "train":
            found["extracted_spans"] = cut["answer_spans"]
        assert found == expected.pop(whole["question_id"])
    assert not expected
