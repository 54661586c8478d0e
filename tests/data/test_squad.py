import json
import zipfile
from pathlib import Path

import pytest

import ablate
from dureader.data import inputs as files
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import AnswerRange
from dureader.scoring.metrics import challenge_f1_and_exact_match
from helpers import dureader, read_lines, write_lines

CONTEXT = "北京很大。他毕业于北京大学，住在上海。"


def convert(*answers):
    questions = [{"id": f"q{n}", "question": "哪里", "answers": [a]} for n, a in enumerate(answers)]
    write_lines(
        "in.json",
        [{"data": [{"title": "题", "paragraphs": [{"context": CONTEXT, "qas": questions}]}]}],
    )
    log = dureader(
        "convert", "--from", "squad", "--to", "dureader", "in.json", "-o", "raw.json"
    ).err
    dureader("preprocess", "raw.json", "-o", "labelled.json")
    return read_lines("labelled.json"), log


def test_a_given_start_is_honoured_inside_a_word_and_the_tokens_do_not_give_it_away():
    (first, inside), log = convert(
        {"text": "北京", "answer_start": 0}, {"text": "北京", "answer_start": 9}
    )
    assert (first["fake_answers"], inside["fake_answers"]) == (["北京"], ["北京大学"])
    assert first["documents"] == inside["documents"] and "searched" not in log
    back = dureader("convert", "--from", "dureader", "--to", "squad", "labelled.json").json()
    answers = [article["paragraphs"][0]["qas"][0]["answers"] for article in back["data"]]
    assert answers == [[{"text": "北京", "answer_start": start}] for start in (0, 9)]


def test_a_wrong_start_is_searched_for_and_counted():
    records, log = convert({"text": "北京", "answer_start": 8}, {"text": "广州", "answer_start": 3})
    assert records[0]["answer_ranges"][0]["start"] == 9 and records[1]["answer_ranges"] == [None]
    assert "1 answers were searched for" in log and "1 answers do not occur" in log


def test_another_format_is_named_as_such(sample):
    write_lines("in.json", [{"question": "问"}])
    assert (
        "not in SQuAD form"
        in dureader("convert", "--from", "squad", "--to", "dureader", "in.json", code=1).err
    )


def test_small_reads_cmrc_better_than_copying_a_sentence(shared):
    dureader(
        "convert",
        "--from",
        "squad",
        "--to",
        "dureader",
        shared / "data/cmrc2018/dev.json",
        "-o",
        "all.json",
    )
    questions = read_lines("all.json")
    write_lines("train.json", questions[:2400:10])
    write_lines("held.json", questions[2410::10])
    dureader("train", "--recipe", "small", "--trainset", "train.json", "--pass_num", 4)
    dureader("predict", "--load_dir", "data/models/best", "--testset", "held.json")
    records = ablate.read_records(ablate.Inputs(["held.json"]))
    write_lines(
        "copied.json",
        [{"question_id": r.question_id, "answers": [ablate.sentence(r)]} for r, _ in records],
    )
    flags = "--scorer", "squad", "--against", "copied.json", "--json"
    result = dureader("score", "data/results/test_result.json", "held.json", *flags).json()
    assert result["difference"]["f1"] > 5 and result["exact_match"] > 5


QUESTION = {"id": "q", "question": "哪里", "answers": [{"text": "北京", "answer_start": 9}]}
FLAT = QUESTION | {"title": "题", "context": CONTEXT}
FORMS = {
    "1.1": {"data": [{"title": "题", "paragraphs": [{"context": CONTEXT, "qas": [QUESTION]}]}]},
    "checklist": {
        "data": [{"paragraphs": [{"title": "题", "context": CONTEXT, "qas": [QUESTION]}]}]
    },
    "hugging face": FLAT | {"answers": {"text": ["北京"], "answer_start": [9]}},
    "paddlenlp": FLAT | {"answers": ["北京"], "answer_starts": [9], "is_impossible": False},
    "wrapped": {"version": 1, "data": [FLAT]},
    "cmrc": [
        {
            "title": "题",
            "context_text": CONTEXT,
            "qas": [{"query_id": "q", "query_text": "哪里", "answers": ["北京"]}],
        }
    ],
}


def records_of(value, indent=None):
    Path("in.json").write_text(json.dumps(value, indent=indent))
    return [record for record, _ in read_records(Inputs(["in.json"]))]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_record(form, indent):
    [record] = records_of(FORMS[form], indent)
    [document], start = record.documents, 0 if form == "cmrc" else 9
    assert (record.question_id, record.question, record.answers) == ("q", "哪里", ["北京"])
    assert (document.title, document.paragraphs) == ("题", [CONTEXT])
    assert record.answer_ranges == [AnswerRange(0, 0, start, start + 2)]
    assert document.read_as == ("title_and_context" if form == "checklist" else "context")


@pytest.mark.parametrize(
    ("fields", "impossible"),
    [
        ({}, None),
        ({"answers": []}, None),
        ({"answers": [], "is_impossible": True}, True),
        ({"answers": [{"text": "", "answer_start": -1}]}, True),
        ({"answers": {"text": [], "answer_start": []}}, True),
        ({"answers": {"text": [""], "answer_start": [-1]}}, True),
    ],
)
def test_an_impossible_question_is_not_an_unlabelled_one(fields, impossible):
    [record] = records_of({"question": "问", "context": CONTEXT} | fields)
    assert (record.answers, record.is_impossible) == ([], impossible)


def test_a_file_of_one_line_may_be_longer_than_a_record(monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_CHARS", 900)
    monkeypatch.setattr("dureader.files.text.LONGEST_LINE", 900)
    paragraphs = [{"context": CONTEXT, "qas": [QUESTION | {"id": n}]} for n in range(30)]
    assert len(records_of({"data": [{"paragraphs": paragraphs}]})) == 30


def test_a_bad_question_is_placed_and_only_an_exact_repeat_is_passed_over():
    def error(second, code):
        write_lines(
            "in.json", [{"data": [{"paragraphs": [{"context": "文", "qas": [QUESTION, second]}]}]}]
        )
        return dureader("preprocess", "in.json", code=code).err

    assert "line 1, question 2: Object missing required field `question`" in error({"id": 1}, 1)
    assert "duplicate question_id q" in error(QUESTION | {"question": "谁"}, 1)
    assert "word for word" in error(QUESTION, 0)
    write_lines("in.json", [{"question": "问", "context": "文" * 100_001}])
    assert "100,000 characters" in dureader("extract", "test", "in.json", code=1).err


def test_a_context_is_read_whole_and_its_answer_is_never_tidied_or_from_the_title(sample):
    filler = "".join(f"第{n}号仓库今天照常开放，没有特别的事情发生。" for n in range(60))
    long = {"id": 0, "question": "图书馆建于哪一年？", "context": filler + "图书馆建于1987年。"}
    marked = {"id": 1, "question": "说明", "context": "好,<b>", "title": "说明书", "type": "t"}
    write_lines("in.json", [long, marked])
    dureader("extract", "test", "in.json", "-o", "extracted.json")
    for name in ("in.json", "extracted.json"):
        dureader("predict", "--load_dir", "starter", "--testset", name, "--tidy", "--n_best", 30)
        first, second = read_lines("data/results/test_result.n_best.json")
        assert "1987" in first["answers"][0]["text"]
        texts = {answer["text"] for answer in second["answers"]}
        assert "好,<b>" in texts and all(text in "好,<b>" for text in texts)


@pytest.mark.parametrize(
    ("candidate", "references", "expected"),
    [
        ("《北京》。", ["北京"], (1, 1)),
        ("北大京", ["上海", "北京"], (0.4, 0)),  # only a contiguous run counts
        ("iPhone 7手机", ["iphone 7"], (0.5, 0)),
        ("a=b", ["a=c"], (2 / 3, 0)),
        ("北京 ", ["北京"], (0.8, 0)),
    ],
)
def test_the_challenges_f1(candidate, references, expected):
    assert challenge_f1_and_exact_match(candidate, references) == pytest.approx(expected)


@pytest.mark.parametrize("scorer", ["robust", "checklist"])
def test_the_scorer_is_baidus(shared, scorer):
    files = shared / "expected/scores/checklist.pred.json", shared / "data/checklist/dev.json"
    found = dureader("score", *files, "--scorer", scorer, "--json").json()
    expected = json.loads((shared / "expected/scores/checklist.scores.json").read_bytes())
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=6e-4)
    assert found["by_type"]["phrase"]["questions"] == 35


def test_a_submission_in_squad_form():
    write_lines("test.json", [{"id": name, "question": "问", "context": "文"} for name in "ab"])
    write_lines("one.json", [{"b": "No Answer", "a": "文"}])
    dureader("submit", "one.json", "--testset", "test.json", "-o", "result.json")
    dureader("submit", "result.json", "--testset", "test.json")
    packed = zipfile.ZipFile("result.zip").read("result.json")
    assert packed == Path("result.json").read_bytes()
    assert list(json.loads(packed).items()) == [("a", "文"), ("b", "no answer")]
    Path("twice.json").write_text('{"a": "文", "a": "字"}', "utf-8")
    error = dureader("submit", "twice.json", "--testset", "test.json", code=1).err
    assert "missing ids: b" in error and "repeated ids: a" in error


@pytest.mark.parametrize(
    ("name", "questions", "impossible"),
    [
        ("data/checklist/train.jsonl", 2999, 1596),
        ("data/checklist/dev.json", 1130, 591),
        ("data/drcd/train_subset.jsonl", 1960, 0),
        ("data/mlqa/dev.zh.json", 504, 0),
        ("cases/records/cmrc-original.json", 1, 0),
    ],
)
def test_real_files(shared, name, questions, impossible):
    records = [record for record, _ in read_records(Inputs([str(shared / name)]))]
    assert (len(records), sum(bool(r.is_impossible) for r in records)) == (questions, impossible)
