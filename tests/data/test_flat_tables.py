import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from helpers import TINY, dureader, read_lines, write_lines

NAMES = ["question", "context", "answer"]
ROWS = [["建于哪一年", f'馆名"{n}",\n建于{1980 + n}年。', f"{1980 + n}年"] for n in range(6)]


def write_table(name, rows, delimiter=","):
    with open(name, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return name


def read(name):
    return [record for record, _ in read_records(Inputs([name]))]


@given(
    st.lists(st.text('甲a,;"\t\n ', min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;\t"),
)
def test_a_table_gives_the_records_of_json_lines(texts, delimiter):
    rows = [["问", f"前{text}后", text] for text in texts]
    lines = write_lines("a.jsonl", [dict(zip(NAMES, row, strict=True)) for row in rows])
    found = read(write_table("a.csv", [["标题"], NAMES, *rows], delimiter))
    assert found == read(lines) and all(record.answer_ranges[0] for record in found)


def test_ids_and_positions_are_used():
    [record] = read(
        write_table(
            "a.tsv", [["ID", *NAMES, "answer_start"], ["q7", "问", "甲乙甲", "甲", 2]], "\t"
        )
    )
    assert (record.question_id, record.answer_ranges[0].start) == ("q7", 2)


def test_a_table_trains_and_scores():
    write_table("a.csv", [NAMES, *ROWS])
    dureader("train", "--trainset", "a.csv", *TINY, "--pass_num", 1)
    scores = dureader(
        "evaluate", "--load_dir", "data/models/best", "--devset", "a.csv", "--json"
    ).json()
    assert (
        scores["questions"] == 6
        and scores == dureader("score", "data/results/dev_result.json", "a.csv", "--json").json()
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("q,c\n", "must name the columns"),
        ("question,context\na,b,c\n", "line 2: more cells"),
        ('question,context\na,"b\n', "line 2"),
    ],
)
def test_a_bad_table_is_named(text, cause):
    Path("a.csv").write_text(text)
    assert cause in dureader("preprocess", "a.csv", code=1).err


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("answers", """\"{'text': ['9元'], 'answer_start': [7]}\""""),
        (
            "answers",
            """\"{'text': array(['9元'], dtype=object), 'answer_start': array([7])}\"""",
        ),
        ("answers", """\"[{'text': '9元', 'answer_start': 7}]\""""),
        ("answer_text,answer_start", "9元,7"),
        ("answers.text,answers.answer_start", "['9元'],[7]"),
    ],
)
def test_answers_as_pandas_saves_them(columns, cells):
    Path("a.csv").write_text(
        f"passage,question,{columns}\n大杯9元，中杯9元,中杯多少钱,{cells}\n", "utf-8"
    )
    [(record, _)] = read_records(Inputs(["a.csv"]))
    assert record.answers == ["9元"] and record.answer_ranges[0].start == 7


def test_the_shared_forms(shared):
    pytest.importorskip("pyarrow")
    for case in read_lines(shared / "cases/forms.jsonl"):
        path = shared / "cases/forms" / case["file"]
        records = [record for record, _ in read_records(Inputs([str(path)]))]
        assert [record.answers for record in records] == case["answers"]
        for record, start in zip(records, case.get("starts", []), strict=False):
            assert record.answer_ranges[0].start == start
