"""What a user asks for takes effect, or is refused. A run says what it needs."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from dureader import predict
from dureader.cli.main import run_modes
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.errors import UsageError
from dureader.models.recipes import RECIPES
from dureader.models.stages import run_stages
from dureader.readers import questions
from dureader.training.stale_labels import why_stale
from helpers import dureader, read_lines, train, write_lines


def test_a_finished_run_refuses_what_would_change_nothing(sample):
    train(sample, "run")
    for flags in (
        ["--rank_prior", "none"],
        ["--learning_rate", 1],
        ["--batch_size", 8],
        ["--scorer", "squad"],
        ["--devset", sample / "search.dev.json"],
    ):
        assert flags[0] in train(sample, "run", "--resume", *flags, code=2).err
    assert "finished" in train(sample, "run", "--resume", "--batch_size", 2, "--accumulate", 2).err
    assert (
        "--rank_prior"
        in train(sample, "run", "--resume", "--pass_num", 2, "--rank_prior", "none", code=2).err
    )
    train(sample, "run", "--resume", "--pass_num", 2, "--learning_rate", 0.1)
    assert read_lines("run/log.jsonl")[-1]["learning_rate"] == pytest.approx(0.1)


def edit_answers(record):
    record["answers"] = ["完全不同"]


def edit_answers_and_drop_their_tokens(record):
    record |= {"answers": ["完全不同"], "segmented_answers": None}


def edit_the_paragraph(record):
    document = record["documents"][record["answer_docs"][0]]
    document["paragraphs"][document["most_related_para"]] += "另有说明。"


def add_a_paragraph_with_its_tokens(record):
    document = record["documents"][record["answer_docs"][0]]
    document["paragraphs"].insert(0, "前言")
    document["segmented_paragraphs"].insert(0, ["前言"])


@pytest.mark.parametrize(
    "edit",
    [
        edit_answers,
        edit_answers_and_drop_their_tokens,
        edit_the_paragraph,
        add_a_paragraph_with_its_tokens,
    ],
)
def test_labels_that_no_longer_fit_are_named_until_they_are_made_anew(sample, edit):
    lines = read_lines(sample / "few.json")
    edit(lines[3])
    Path("new").mkdir()
    write_lines("few.json", lines)
    for folder in ("run", "cached"):
        log = train(Path(), folder).err
        assert f"line 4, question {lines[3]['question_id']}:" in log and "--relabel" in log
        assert "training on 10 questions" in log
    dureader("preprocess", "few.json", "--relabel", "-o", "new/few.json")
    assert "no longer fit" not in train(Path("new"), "again").err


def test_baidus_own_labels_fit(shared):
    for record, place in read_records(Inputs([str(shared / "data/mini/trainset")])):
        assert why_stale(record) == "", place
        run_stages(record, "train", RECIPES["small"].text)
        assert why_stale(record) == "", place


def test_a_run_states_its_disk_and_its_time_and_encodes_the_dev_set_once(sample, monkeypatch):
    import dureader.training.run  # noqa: F401  # or its estimate of the disk would be counted too

    made, make = [], questions.make_question
    monkeypatch.setattr(questions, "make_question", lambda *a: made.append(a) or make(*a))
    log = train(
        sample,
        "run",
        "--pass_num",
        3,
        "--workers",
        1,
        "--devset",
        sample / "search.dev.json",
        "--embed_size",
        600,
    ).err
    stated = int(re.search(r"(\d+) MB more in run", log)[1])
    written = sum(path.stat().st_size for path in Path("run").rglob("*.safetensors")) / 1e6
    assert written < stated < 2 * written + 1
    assert re.search(r"about \d+ s left for the whole run", log) and len(made) == 12
    assert 0 < read_lines("run/log.jsonl")[0]["share_waiting_for_data"] < 1


def test_too_small_a_disk_is_refused_before_encoding(sample, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "free some" in train(sample, "run", code=1).err
    assert not any(path.is_dir() for path in Path("data/vocab/cache").glob("encoded-*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict --load_dir starter --testset F --synonyms nofile --resume", "--synonyms"),
        ("predict --load_dir starter --testset F --requests 2", "--requests"),
        ("predict --load_dir chat:m --testset F --consensus 9", "--consensus"),
        ("predict --load_dir starter --testset F --rank_prior none", "--rank_feature false"),
        ("train --recipe small --trainset F --rank_prior none", "--rank_feature false"),
        ("train --trainset F --n_best 3", "--n_best"),
        ("evaluate --load_dir starter --devset F --embeddings default", "--embeddings"),
        ("evaluate --documents F --questions F --scorer squad", "--scorer"),
        ("prepare --trainset F --learning_rate 1", "--learning_rate"),
        ("report F --devset F --tidy", "--tidy"),
    ],
)
def test_a_flag_that_cannot_take_effect_is_refused(sample, arguments, cause):
    words = (sample / "few.json" if word == "F" else word for word in arguments.split())
    assert cause in dureader(*words, code=2).err


def test_run_py_takes_the_flags_of_2019_in_every_mode_and_no_others(sample, tmp_path):
    flags = ["--prepare", "--trainset", str(sample / "few.json"), "--learning_rate", "1"]
    assert run_modes(flags, tmp_path) == 0 and run_modes([*flags, "--amp"], tmp_path) == 2
    with pytest.raises(UsageError, match="--resume"):
        predict("starter", sample / "few.json", resume=True)


def test_the_loss_on_the_dev_set_is_logged_and_falls(sample):
    train(sample, "run", "--devset", sample / "few.json", "--pass_num", 3)
    losses = [line["loss"] for line in read_lines("run/log.jsonl") if line["kind"] == "dev"]
    assert len(losses) == 3 and 0 < losses[-1] < losses[0]
