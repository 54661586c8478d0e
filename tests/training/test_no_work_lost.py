"""Nothing of the user's is deleted, and nothing of ours before its replacement is whole."""

import gzip
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from dureader.files.writing import remove_leftovers, whole_folder
from dureader.training import run
from helpers import (
    COMMAND,
    ENVIRONMENT,
    ROOT,
    TINY,
    dureader,
    largest_gap,
    read_lines,
    shell,
    train,
)


def put(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    return lambda: all(Path(path).read_text() == "mine" for path in paths)


def test_a_run_leaves_other_files_in_its_folder(sample):
    are_there = put("run/tensorboard/events.out.tfevents.1.host.7", "run/.notes.partial/a")
    train(sample, "run", "--pass_num", 3)
    shutil.copytree("run/best", "run/20240102")
    also = put("run/20240101/a.txt", "run/best/notes/a.txt", "run/3/a.txt", "run/9/config.json")
    train(sample, "run", "--overwrite", "--random_seed", 5)
    assert are_there() and also() and largest_gap("run/20240102", "run/best") > 0
    assert not Path("run/2").exists() and os.listdir("run/3") == ["a.txt"]
    assert len(list(Path("run").glob("checkpoint-*"))) == len(read_lines("run/log.jsonl")) == 1
    assert len(os.listdir("run/tensorboard")) == 2


@pytest.mark.parametrize("name", ["best/a.txt", "1/config.json", "best", "log.jsonl"])
def test_what_stands_in_a_runs_way_is_refused(sample, name):
    is_there = put(f"run/{name}")
    assert "not of a dureader run" in train(sample, "run", "--overwrite", code=1).err
    assert is_there()


def test_the_old_run_stays_whole_until_the_new_one_has_a_model(sample):
    train(sample, "run", "--pass_num", 2)
    shutil.copytree("run", "before")
    flags = "--load_dir", "run/best", "--overwrite", "--optim", "sgd", "--log_interval", 1
    assert "not finite" in train(sample, "run", *flags, "--learning_rate", 1e38, code=1).err
    for name in ("best", "1", "2", "checkpoint-2-6"):
        assert largest_gap(f"run/{name}", f"before/{name}") == 0
    assert read_lines("run/log.jsonl")[:2] == read_lines("before/log.jsonl")
    train(sample, "run", *flags)
    assert largest_gap("run/best", "before/best") > 0 and not Path("run/2").exists()


def test_a_second_run_is_refused_while_the_first_is_preparing(sample, monkeypatch):
    encode = run.encoded_set

    def with_a_rival(*arguments):
        data = "--trainset", sample / "few.json", "--save_dir", "run"
        assert "another run is writing" in shell(*COMMAND, "train", *data, *TINY, code=1).err
        return encode(*arguments)

    monkeypatch.setattr(run, "encoded_set", with_a_rival)
    train(sample, "run")


def test_prepare_does_not_replace_a_models_vocabulary(sample, model):
    shutil.copytree(model, "copy")
    dureader("prepare", "--trainset", sample / "few.json", "--vocab_dir", "copy", code=1)
    assert Path("copy/vocab.json").read_bytes() == (model / "vocab.json").read_bytes()


def test_files_in_another_order_have_the_same_vocabulary(sample):
    lines = (sample / "few.json").read_bytes().splitlines(keepends=True)
    Path("a.json").write_bytes(b"".join(lines[:5]))
    Path("b.json").write_bytes(b"".join(lines[5:]))
    for number, order in enumerate([("a.json", "b.json"), ("b.json", "a.json")]):
        dureader("prepare", "--trainset", *order)
        flags = "--trainset", *order[::-1], *TINY, "--pass_num", 1, "--save_dir", number
        log = dureader("train", *flags).err
        assert "other data" not in log and "counted" not in log
    assert "other data" in dureader("train", *flags, "--overwrite", "--holdout", 0.2).err


@pytest.mark.parametrize(
    ("pattern", "lost"),
    [
        ("encoded-*/offsets.bin", 16),
        ("encoded-*/examples.bin", 100),
        ("encoded-*/*.json", 3),
        ("prepared-*/vocab.json", 9),
    ],
)
def test_a_cache_that_was_cut_short_is_built_again(sample, pattern, lost):
    dureader("prepare", "--trainset", sample / "search.dev.json")  # so that the run counts its own
    train(sample, "whole")
    [path] = Path("data/vocab/cache").glob(pattern)
    os.truncate(path, path.stat().st_size - lost)
    train(sample, "again")
    assert largest_gap("whole/1", "again/1") == 0


def test_every_data_file_of_a_folder_is_read_and_the_others_are_named(sample):
    a, b, c, d, *_ = (sample / "few.json").read_bytes().splitlines(keepends=True)
    put("in/notes.txt", "in/more/e.json", "in/a.json.bak")
    Path("in/a.json").write_bytes(a)
    Path("in/B.JSON").write_bytes(b)
    with zipfile.ZipFile("in/c.zip", "w") as archive:
        archive.writestr("c.json", c)
    Path("in/d.GZ").write_bytes(gzip.compress(d))
    outcome = dureader("extract", "test", "in")
    assert len(outcome.out.splitlines()) == 4
    assert [outcome.err.count(name) for name in ("notes.txt", "in/more", "a.json.bak")] == [1, 1, 1]


@pytest.mark.parametrize(
    "command", ["extract test", "preprocess", "convert --from dureader --to squad"]
)
@pytest.mark.parametrize("content", ["", "[]", "{broken\n{broken\n"])
def test_no_records_replace_no_output(command, content):
    is_there = put("out.json")
    Path("in.json").write_text(content)
    error = dureader(*command.split(), "in.json", "-o", "out.json", "--skip_bad", code=1).err
    assert "no records" in error and is_there()


def test_an_earlier_n_best_file_goes_with_its_answers(sample, model):
    command = "predict", "--load_dir", model, "--testset", sample / "few.json"
    dureader(*command, "--n_best", 2)
    dureader(*command)
    assert os.listdir("data/results") == ["test_result.json"]
    is_there = put("data/results/test_result.n_best.json")
    assert "not of these answers" in dureader(*command).err and is_there()


def test_a_killed_commands_partial_file_goes_and_a_live_ones_stays(sample):
    def start():
        command = [*COMMAND, "extract", "test", "-o", "out/a.json"]
        before = set(Path("out").glob(".*.partial"))
        process = subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | ENVIRONMENT)
        while set(Path("out").glob(".*.partial")) <= before:
            assert process.poll() is None
            time.sleep(0.05)
        return process

    with start() as killed:
        killed.kill()
    [dead] = Path("out").glob(".*.partial")
    with start() as live:
        dureader("extract", "test", sample / "few.json", "-o", "out/b.json")
        [partial] = Path("out").glob(".*.partial")
        live.kill()
    assert partial != dead and not dead.with_suffix(".lock").exists()


@pytest.mark.parametrize("killed_at", ["mkdir", "unlink"])
def test_a_kill_just_before_or_after_the_partial_leaves_no_lock_for_good(killed_at):
    script = f"""
import os, pathlib
from dureader.files.writing import whole_folder
real = pathlib.Path.{killed_at}
def dying(path, *args, **options):
    if path.suffix == {".partial" if killed_at == "mkdir" else ".lock"!r}:
        os._exit(9)
    real(path, *args, **options)
pathlib.Path.{killed_at} = dying
with whole_folder(pathlib.Path("out/a")):
    pass
"""
    command = [sys.executable, "-c", script]
    assert subprocess.run(command, env=os.environ | ENVIRONMENT).returncode == 9
    assert [path.suffix for path in Path("out").glob(".*")] == [".lock"]
    is_there = put("out/.notes.lock")
    remove_leftovers(Path("out"))
    assert [path.name for path in Path("out").glob(".*")] == [".notes.lock"] and is_there()


def test_the_demo_keeps_a_folder_that_it_did_not_write(tmp_path):
    is_there = put("demo/extracted/a.json")
    put("data/trainset/a.json", "data/devset/a.json", "data/testset/a.json")
    Path("env/bin").mkdir(parents=True)
    for name in ("python", "pip"):  # a set-up that is done, and a first step that fails
        cases = '*"-m dureader"*) exit 1;; *"-m pip"*) exit 0;;'
        script = f'case "$*" in {cases} esac\nexec {sys.executable} "$@"'
        Path("env/bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("env/bin", name).chmod(0o755)
    places = {"DUREADER_VENV": tmp_path / "env", "DUREADER_DEMO_DIR": tmp_path / "demo"}
    assert "->" in shell("bash", ROOT / "scripts/demo.sh", "data", code=1, **places).err
    assert is_there()


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_folder_survives_a_stop_just_before_its_replacement_is_in_place(monkeypatch, is_killed):
    put("out/a/notes.txt")
    rename = Path.rename

    def stop_at_the_replacement(source, target):
        if source.suffix == ".partial":
            shutil.copytree("out", "killed")
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", stop_at_the_replacement)
    with pytest.raises(KeyboardInterrupt), whole_folder(Path("out/a")) as new:
        put(new / "new.txt")
    folder = Path("killed" if is_killed else "out")
    remove_leftovers(folder)
    assert os.listdir(folder) == ["a"] and os.listdir(folder / "a") == ["notes.txt"]


def test_resuming_a_run_that_saved_nothing_says_so():
    assert (
        "nothing was saved in run" in dureader("train", "--resume", "--save_dir", "run", code=2).err
    )
