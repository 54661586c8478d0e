"""A user's own paragraph scores and prior."""

import copy
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given

from dureader.baseline.overlap import f1_score
from dureader.extensions.negatives import without_answer
from dureader.models.recipes import TextSettings
from dureader.models.stages import run_stages
from helpers import (
    ROOT,
    SAMPLE,
    blocks,
    commands,
    dureader,
    read_lines,
    records,
    shell,
    spaced,
    train,
    write_lines,
)


@given(records())
def test_scores_that_are_f1_give_the_baselines_passages(record):
    other = copy.deepcopy(record)
    for document in record.documents:
        wanted = Counter(record.segmented_question)
        document.extra["paragraph_scores"] = [
            f1_score(p, wanted) for p in document.segmented_paragraphs
        ]
    run_stages(record, "train", TextSettings(9, 2, extraction="given"))
    run_stages(other, "train", TextSettings(9, 2, extraction="baseline"))
    assert [d.origin for d in record.documents] == [d.origin for d in other.documents]
    assert record.answer_spans == other.answer_spans


@pytest.mark.parametrize("clean", [False, True])
def test_the_best_scored_paragraph_stays(clean):
    record = spaced("甲", ["", "<p>", "甲 甲 甲", "乙 乙 乙"])
    record.documents[0].extra["paragraph_scores"] = [-3, -2, -1.5]
    run_stages(record, "test", TextSettings(4, 1, extraction="given", clean=clean))
    assert record.documents[0].segmented_paragraphs == [["<splitter>", "乙", "乙", "乙"]]


def test_a_negative_keeps_the_scores_of_what_is_left():
    record = spaced("问", ["", "答案。", "别的。"], answers=["答案"])
    record.documents[0].extra["paragraph_scores"] = [5, 7]
    assert without_answer(record).documents[0].extra["paragraph_scores"] == [7]


def with_priors(sample, priors):
    lines = read_lines(sample / "search.dev.json")
    for record in lines:
        for document, prior in zip(record["documents"], priors, strict=False):
            document["prior"] = prior
    return lines


def test_given_priors_decode_as_the_same_weights_by_rank_do(sample, model):
    write_lines("dev.json", with_priors(sample, [0.1, 0, 0.9, 0, 0]))
    found = []
    for prior in (["given"], [0.1, 0, 0.9, 0], ["none"]):
        dureader(
            "predict",
            "--load_dir",
            model,
            "--testset",
            "dev.json",
            "--n_best",
            1,
            "--rank_prior",
            *prior,
        )
        found.append(read_lines("data/results/test_result.n_best.json"))
    assert found[0] == found[1] != found[2]


def test_a_model_remembers_that_its_prior_is_given(sample):
    train(
        sample,
        "run",
        "--rank_prior",
        "given",
        "--devset",
        write_lines("dev.json", with_priors(sample, [1] * 5)),
    )
    flags = "predict", "--load_dir", "run/best", "--testset", sample / "few.json"
    assert "has no `prior`" in dureader(*flags, code=1).err
    dureader(*flags, "--rank_prior", "none")


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("prior", None, "has no `prior`"),
        ("prior", -1, "not negative"),
        ("prior", [0.5, 0.5], "one number"),
        ("paragraph_scores", None, "has no `paragraph_scores`"),
        ("paragraph_scores", [1] * 99, "but 99 `paragraph_scores`"),
        ("paragraph_scores", ["high"], "no list of numbers"),
    ],
)
def test_a_field_that_does_not_fit_names_its_record(sample, model, field, value, cause):
    lines = with_priors(sample, [1] * 5)
    for document in (document for record in lines for document in record["documents"]):
        document["paragraph_scores"] = [0] * len(document["paragraphs"])
    lines[2]["documents"][1][field] = value
    flags = (
        "--testset",
        write_lines("dev.json", lines),
        "--extraction",
        "given",
        "--rank_prior",
        "given",
    )
    error = dureader("predict", "--load_dir", model, *flags, code=1).err
    assert "dev.json, line 3" in error and "document 1" in error and cause in error


def test_the_page_runs():
    page = ROOT / "docs/baseline/own-scorer.md"
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    Path("annotate.py").write_text(blocks(page, "python")[0])
    for program, *words in commands(page):
        outcome = dureader(*words) if program == "dureader" else shell(sys.executable, *words)
    assert outcome.out.count("BM25, own prior") == 3 and "one seed" in outcome.err
