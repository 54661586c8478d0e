import csv
import io
import re
import statistics
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import dureader as library
from dureader.data.records import Reference
from dureader.scoring import results
from dureader.scoring.comparison import compare
from helpers import SAMPLE, dureader, read_lines, write_lines

DEV = SAMPLE / "devset"
RECORDS = [record for path in sorted(DEV.iterdir()) for record in read_lines(path)]


@pytest.fixture(autouse=True)
def files():
    for name, length in (("a", 3), ("b", 6), ("lr=1", 9)):
        write_lines(
            name,
            [
                {"question_id": r["question_id"], "answers": [r["answers"][0][:length]]}
                for r in RECORDS
            ],
        )
    write_lines("part", read_lines("b")[:15])


def test_the_rows_are_what_score_gives():
    rows = library.compare({"one": "a", "two": "b", "seeds": ["b", "lr=1"]}, DEV).rows
    assert [row.group for row in rows] == ["all"] * 3 + ["search"] * 3 + ["zhidao"] * 3
    scores, third = library.score("b", DEV, against="a"), library.score("lr=1", DEV)
    for name in ("rouge_l", "bleu_4"):
        two, seeds = rows[1].figures[name], rows[2].figures[name]
        values = scores.figures()[name], third.figures()[name]
        assert [two.mean, *two.interval] == pytest.approx([values[0], *scores.interval[name]])
        assert two.difference_interval == pytest.approx(scores.difference.interval[name])
        assert (seeds.mean, seeds.spread) == pytest.approx(
            (statistics.mean(values), statistics.stdev(values))
        )
    assert rows[7].figures["rouge_l"].mean == pytest.approx(scores.by_source["zhidao"].rouge_l)


def test_a_name_stays_text_in_each_format():
    name = r"=a|<b>_\x & *50%*"

    def table(format):
        return dureader("compare", f"{name}=a,lr=1", "--devset", DEV, "--format", format).out

    assert name in table("text")
    assert r"<td>=a|&lt;b&gt;_\x &amp; *50%*</td>" in MarkdownIt().enable("table").render(
        table("markdown")
    )
    assert r"=a\textbar{}\textless{}b\textgreater{}\_\textbackslash{}x \& {*}50\%{*}" in table(
        "latex"
    )
    assert (
        len(
            {
                len(re.findall(r"(?<!\\)&", line))
                for line in table("latex").splitlines()
                if "&" in line
            }
        )
        == 1
    )
    assert next(csv.DictReader(io.StringIO(table("csv"))))["system"] == f"'{name}"


def test_missing_questions_are_named_or_left_out():
    flags = "compare", "A=b", "B=part", "--devset", DEV
    assert "part lacks 9 predictions" in dureader(*flags).err
    assert re.search(r"B +all \(15\).*\+0\.00", dureader(*flags, "--common").out)
    assert "NAME=FILE" in dureader("compare", "a", "--devset", DEV, code=2).err


@pytest.mark.parametrize("field", ["answer", "answers"])
def test_id_in_place_of_question_id_is_named(field):
    write_lines("x", [{"id": number, field: "a"} for number in range(2)])
    assert "name that field `question_id`" in dureader("score", "x", DEV, code=1).err


@pytest.mark.parametrize("text", ["", "[]", "{}"])
def test_a_file_without_predictions_is_refused(text):
    Path("x").write_text(text)
    assert "no predictions" in dureader("score", "x", DEV, code=1).err


def test_copied_references_and_a_second_against_get_warnings():
    write_lines("x", [{"question_id": r["question_id"], "answers": r["answers"]} for r in RECORDS])
    assert "equal the references" in dureader("score", "x", DEV).err
    log = dureader("score", "a", DEV, "--against", "b", "--against", "a").err
    assert "dureader compare" in log and "equal the references" not in log


def test_against_chooses_the_system_and_one_seed_is_named():
    table = library.compare({"one": "a", "two": ["b", "lr=1"]}, DEV, against="two")
    one, two = (row.figures["rouge_l"] for row in table.rows[:2])
    assert one.difference == pytest.approx(one.mean - two.mean) and two.difference is None
    flags = "compare", "A=a", "B=b,lr=1", "--devset", DEV
    assert "one seed of A, the intervals" in dureader(*flags).err
    assert "A, B" in dureader(*flags, "--against", "C", code=2).err


@pytest.mark.parametrize("between_seeds", [0.0, 0.015, 0.06])
def test_about_one_interval_in_twenty_misses_zero_for_equal_systems(monkeypatch, between_seeds):
    """Each has three seeds, and questions that suit it better or worse."""
    monkeypatch.setattr(results, "RESAMPLES", 100)
    random, size, trials = np.random.default_rng(1), 100, 400
    references = [Reference(number) for number in range(size)]

    def system(ease):
        ease = ease + random.normal(0, 0.05, size)
        seeds = ease + random.normal(0, between_seeds, (3, 1)) + random.normal(0, 0.15, (3, size))
        return [
            results.Result("robust", references, np.stack([np.ones(size), f1, f1], 1), 0, 0, 0)
            for f1 in seeds
        ]

    misses = 0
    for ease in random.normal(0.5, 0.2, (trials, size)):
        low, high = (
            compare({"a": system(ease), "b": system(ease)})[1].figures["f1"].difference_interval
        )
        misses += not low <= 0 <= high
    assert 0.02 <= misses / trials <= 0.08
