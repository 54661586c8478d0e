"""What users stored must open in every later version. Never rewrite a fixture: add a new one."""

import json
import shutil
from pathlib import Path

import pytest

from dureader import Collection
from dureader.models.config import read_config
from dureader_ask.evaluation.labelled import Labelled, read_questions
from helpers import ROOT, SAMPLE, dureader, largest_gap, read_lines

STORED, SECOND, THIRD, FOURTH = (
    ROOT / f"tests/fixtures/format-{number}" for number in (1, 2, 3, 4)
)
CHECKPOINT = "run/checkpoint-1-3"


def check_answers(model, questions, answers, *flags):
    dureader("predict", "--load_dir", model, "--testset", questions, "--n_best", 1, *flags)
    expected = read_lines(answers)
    for line in expected:
        [answer] = line["answers"]
        answer.setdefault("confidence", answer["score"])
        answer |= {name: pytest.approx(answer[name], rel=1e-3) for name in ("score", "confidence")}
    assert read_lines("data/results/test_result.n_best.json") == expected


@pytest.mark.parametrize("name", ["baseline", "small", "plus", "pretrained"])
def test_a_model_folder_gives_its_answers_on_extracted_data(name):
    check_answers(STORED / name, STORED / f"{name}.extracted.json", STORED / f"{name}.answers.json")


@pytest.mark.parametrize("name", ["match_lstm", "small", "adapters"])
def test_a_folder_of_format_2_answers_and_declines_as_it_did(name):
    shutil.copytree(SECOND, ".", dirs_exist_ok=True)  # the adapters name their encoder
    check_answers(name, "questions.extracted.json", f"{name}.answers.json")
    assert read_lines("data/results/test_result.json") == read_lines(f"{name}.result.json")


def test_a_checkpoint_of_format_2_resumes_to_the_same_weights():
    shutil.copytree(SECOND, ".", dirs_exist_ok=True)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert largest_gap("run/2", "adapters") < 2e-3 < largest_gap("adapters", SECOND / CHECKPOINT)


def test_an_own_network_on_an_encoder_of_format_3_answers_and_resumes():
    shutil.copytree(THIRD, ".", dirs_exist_ok=True)
    network = "--network", "stored_net:Net"
    check_answers("own", "questions.json", "own.answers.json", *network)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2, *network)
    assert largest_gap("run/2", "own") < 2e-3 < largest_gap("own", THIRD / "run/checkpoint-1-2")


def test_a_folder_of_format_3_answers_and_its_fit_to_the_old_evidence_is_not_used():
    check_answers(THIRD / "tuned", THIRD / "questions.json", THIRD / "tuned.answers.json")
    notes = Collection(SAMPLE / "notes.md", THIRD / "tuned")
    # That fit would give 0.73 to every candidate.
    assert notes.ask("借期是多久？").guess.text == "三十天"
    assert notes.ask("馆长的借期是几年？", min_confidence=0).confidence < 0.5


def test_a_folder_and_a_checkpoint_of_format_4_answer_and_resume():
    shutil.copytree(FOURTH, ".", dirs_exist_ok=True)
    check_answers("plus", "questions.json", "plus.answers.json")
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    [checkpoint] = FOURTH.glob("run/checkpoint-*")
    assert largest_gap("run/2", "plus") < 2e-3 < largest_gap("plus", checkpoint)


def test_a_folder_of_format_4_answers_and_its_fit_to_the_old_evidence_is_not_used():
    check_answers(FOURTH / "starter", FOURTH / "questions.json", FOURTH / "starter.answers.json")
    notes = Collection(SAMPLE / "notes.md", FOURTH / "starter")
    assert notes.ask("借期是多久？").guess.text == "三十天"
    assert read_config(FOURTH / "starter").section_calibration is None


def test_an_exported_folder_of_format_5_answers():
    check_answers(
        ROOT / "tests/fixtures/format-5/onnx",
        FOURTH / "questions.json",
        FOURTH / "plus.answers.json",
    )


def test_a_log_of_format_4_is_read_without_the_right_guess_that_it_logged_as_no_answer(caplog):
    assert read_questions(str(FOURTH / "asked.jsonl")) == [
        Labelled("借期多久", ["三十天"], "notes.md"),
        Labelled("有停车场吗", []),
    ]
    assert "line 4: skipped" in caplog.text


def test_a_log_of_questions_of_format_3_gives_the_marked_ones():
    assert read_questions(str(THIRD / "asked.jsonl")) == [
        Labelled("借期多久", ["三十天"], "notes.md"),
        Labelled("有停车场吗", []),
    ]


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
        largest_gap("run/2", STORED / "baseline") < 2e-3 < largest_gap("run/2", STORED / CHECKPOINT)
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
