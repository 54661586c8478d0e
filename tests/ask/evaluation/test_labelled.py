import json
from pathlib import Path

import pytest

from dureader import DuReaderError
from dureader.models.config import read_config
from dureader_ask.evaluation import fitting
from dureader_ask.evaluation.labelled import Labelled, read_questions
from helpers import ROOT, dureader, read_lines, write_lines

ROWS = [
    ["问题", "答案", "答案2", "answer_start"],
    ["几点开门？", "九点", 9, 14],
    [],
    ["谁是馆长？"],
]
READ = [Labelled("几点开门？", ["九点", "9"]), Labelled("谁是馆长？", [])]


@pytest.mark.parametrize(("name", "delimiter"), [("q.csv", ","), ("q.csv", ";"), ("q.tsv", "\t")])
def test_questions_as_spreadsheets_save_them(name, delimiter):
    Path(name).write_text("\n".join(delimiter.join(map(str, row)) for row in ROWS), "gbk")
    assert read_questions(name) == READ


def test_questions_in_a_workbook_under_a_title():
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["测试题"], *ROWS]:
        book.active.append(row)
    book.save("q.xlsx")
    assert read_questions("q.xlsx") == READ


def test_an_answer_may_be_a_number():
    Path("q.jsonl").write_text(
        '{"question": "a", "answer": 12.80}\n{"question": "b", "answers": [7]}'
    )
    assert [own.answers for own in read_questions("q.jsonl")] == [["12.80"], ["7"]]


def test_the_halves_go_by_the_file():
    halves = [
        Labelled(question, [], f"{number}.md").half for number in range(20) for question in "ab"
    ]
    assert halves[::2] == halves[1::2] and set(halves) == {1, 2}


def test_a_questions_file_in_the_folder_does_not_answer_itself():
    Path("d").mkdir()
    Path("d/a.txt").write_text("大桥全长1260米。", "utf-8")
    Path("d/q.csv").write_text("问题,答案\n隧道有多深？,77米\n大桥全长多少米？,1260米\n", "utf-8")
    tally = dureader("evaluate", "--documents", "d", "--questions", "d/q.csv", "--json").json()
    assert tally["right"] == 1 and tally["section_in_first"] == {"1": 1, "3": 1, "8": 1}


@pytest.mark.parametrize("fewest", [10, 100])
def test_tuning_fits_the_confidence_on_enough_questions_and_else_none(monkeypatch, fewest):
    monkeypatch.setattr(fitting, "FEWEST_QUESTIONS", fewest)
    monkeypatch.setattr(fitting, "PROMISE", 0.1)  # so few questions cannot show nine of ten
    name = "hr-薪酬福利手册.md"
    questions = [q for q in read_lines(ROOT / "data/example/questions.jsonl") if q["file"] == name]
    write_lines("q.jsonl", questions)
    flags = "--documents", ROOT / "data/example/documents" / name, "--questions", "q.jsonl"
    dureader("train", *flags, "--pass_num", 1, "--holdout", 0.6)
    tuned = read_config(Path("data/models/best")).section_calibration
    assert tuned.ranking and tuned.weights if fewest == 10 else tuned is None


def test_the_stored_threshold_is_that_of_ask():
    Path("a.txt").write_text("大桥全长1260米。", "utf-8")
    dureader("export", "--load_dir", "starter", "-o", "own")
    config = json.loads(Path("own/config.json").read_bytes())
    for stored, text in (
        ({"weights": {"bias": 1.0}, "threshold": 0.9}, ""),
        (None, "大桥全长1260米"),
    ):
        Path("own/config.json").write_text(json.dumps(config | {"section_calibration": stored}))
        assert (
            dureader("ask", "大桥全长多少米？", "a.txt", "--load_dir", "own", "--json").json()[
                "text"
            ]
            == text
        )


def test_filtered_rows_and_further_columns_of_answers_are_read():
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["问题", "答案", "答案二", "备选答案"], ["几点开门？", "九点", "9点", "上午九点"]]:
        book.active.append(row)
    book.active.row_dimensions[2].hidden = True
    book.save("q.xlsx")
    assert read_questions("q.xlsx") == [Labelled("几点开门？", ["九点", "9点", "上午九点"])]


def test_an_unclosed_quote_is_named():
    Path("q.csv").write_text('问题,答案\n几点开门？,"九点\n谁是馆长？,江平\n', "utf-8")
    with pytest.raises(DuReaderError, match="line 2: a quote is not closed"):
        read_questions("q.csv")
