"""What users stored must open in every later version. Never rewrite a fixture: add a new one."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import ROOT, dureader, largest_gap, read_lines

STORED = ROOT / "tests/fixtures/format-1"


@pytest.mark.parametrize("name", ["baseline", "small", "plus", "pretrained"])
def test_a_model_folder_gives_its_answers_on_extracted_data(name):
    dureader(
        "predict",
        "--load_dir",
        STORED / name,
        "--testset",
        STORED / f"{name}.extracted.json",
        "--n_best",
        1,
    )
    found, expected = (
        read_lines("data/results/test_result.n_best.json"),
        read_lines(STORED / f"{name}.answers.json"),
    )
    for line in expected:
        [answer] = line["answers"]
        answer["score"] = pytest.approx(answer["score"], rel=1e-3)
        answer.setdefault("confidence", answer["score"])
    assert found == expected


def test_a_checkpoint_resumes_to_the_same_weights():
    shutil.copytree(STORED / "run", "run")
    dureader(
        "train",
        "--resume",
        "--save_dir",
        "run",
        "--trainset",
        STORED / "questions.json",
        "--pass_num",
        2,
    )
    assert (
        largest_gap("run/2", STORED / "baseline")
        < 2e-3
        < largest_gap("run/2", STORED / "run/checkpoint-1-3")
    )


def test_a_vocabulary_and_prior_are_used():
    flags = (
        "--vocab_dir",
        STORED / "vocab",
        "--cache_dir",
        "cache",
        "--embed_size",
        4,
        "--hidden_size",
        3,
    )
    dureader("train", "--trainset", STORED / "questions.json", *flags, "--pass_num", 1)
    assert read_json("data/models/1/vocab.json") == read_json(STORED / "vocab/vocab.json")
    assert (
        read_json("data/models/1/config.json")["rank_prior"]
        == read_json(STORED / "vocab/rank_prior.json")["prior"]
    )


def read_json(path):
    return json.loads(Path(path).read_bytes())
