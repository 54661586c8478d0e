import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from dureader.models.config import read_arrays, read_config
from helpers import COMMAND, ENVIRONMENT, TINY, dureader, largest_gap, read_lines, train, updater_of

FLAGS = [
    *TINY,
    *"--pass_num 4 --drop_rate 0.2 --average_decay 0.9 --schedule linear --log_interval 1".split(),
]


def arguments(sample, folder, *more):
    data = "--trainset", sample / "few.json", "--devset", sample / "few.json"
    return list(map(str, ["train", *data, *FLAGS, "--save_dir", folder, *more]))


def start(sample, *more, **options):
    command = [*COMMAND, *arguments(sample, "run", "--resume", *more)]
    return subprocess.Popen(
        command, env=os.environ | ENVIRONMENT, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for_a_step(process):
    assert any("train: loss" in line for line in process.stderr)


@pytest.fixture(scope="module")
def unbroken(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    dureader(*arguments(sample, folder, "--vocab_dir", folder / "vocab"))
    return folder


def figures(folder):
    return [(line["step"], line.get("loss")) for line in read_lines(Path(folder, "log.jsonl"))]


def finish_and_compare(sample, unbroken):
    dureader(*arguments(sample, "run", "--resume"))
    assert sorted(os.listdir("run")) == sorted(set(os.listdir(unbroken)) - {"vocab"})
    for name in ("1", "4", "best"):
        assert largest_gap(f"run/{name}", unbroken / name) == 0
    assert figures("run") == figures(unbroken)


def test_kill_9_at_random_moments_and_during_a_save(sample, unbroken):
    chance = random.Random(0)
    for during_a_save in (True, False):
        with start(sample, "--save_minutes", 0) as process:
            wait_for_a_step(process)
            time.sleep(0 if during_a_save else chance.uniform(0, 0.1))
            while during_a_save and not list(Path("run").glob(".*.partial")):
                assert process.poll() is None
            process.kill()
        assert process.returncode == -signal.SIGKILL
        for folder in Path("run").glob("[0-9bc]*"):
            assert read_config(folder) and largest_gap(folder, folder) == 0
    finish_and_compare(sample, unbroken)


def test_a_kill_after_any_step_of_overwriting_leaves_one_whole_run(sample, monkeypatch):
    flags = "--pass_num", 2, "--log_interval", 1
    train(sample, "old", *flags, "--random_seed", 5)
    shutil.copytree("old", "new")
    copies = []  # what a kill would leave: a run's folder changes only by renaming

    def then_copy(move):
        def moved(source, target):
            move(source, target)
            if source.parent.name == "new":
                copies.append(shutil.copytree("new", f"killed-{len(copies)}"))

        return moved

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", then_copy(Path.rename))
        patch.setattr(Path, "replace", then_copy(Path.replace))
        train(sample, "new", *flags, "--overwrite")
    survivors = []
    for copy in copies:
        dureader("train", "--resume", "--save_dir", copy)
        survivors.append(run := "old" if largest_gap(f"{copy}/best", "old/best") == 0 else "new")
        for name in ("1", "2", "best", "checkpoint-2-6"):
            assert largest_gap(f"{copy}/{name}", f"{run}/{name}") == 0
        assert figures(copy)[:6] == figures(run) and not list(Path(copy).glob(".*.*"))
    assert survivors == ["old"] + ["new"] * (len(copies) - 1) and len(copies) > 8


@pytest.mark.parametrize("optim", ["adam", "adamw", "rprop"])
def test_a_checkpoint_before_the_first_resumed_step_keeps_the_moments(sample, optim):
    from dureader.models.model import Model

    train(sample, "run", "--optim", optim)
    [checkpoint] = Path("run").glob("checkpoint-*")
    model, stored = Model.load(checkpoint), read_arrays(checkpoint / "optimizer.safetensors")
    updater = updater_of(model)
    updater.restore(stored, checkpoint)
    assert stored
    np.testing.assert_equal(updater.state(), stored)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint(sample, unbroken, number):
    with start(sample) as process:
        wait_for_a_step(process)
        process.send_signal(number)
        error = process.stderr.read()
    assert (
        process.returncode == 1 and "continue with --resume" in error and "Traceback" not in error
    )
    assert len(list(Path("run").glob("checkpoint-*"))) == 1
    finish_and_compare(sample, unbroken)


def test_a_full_disk_leaves_the_last_checkpoint(sample, unbroken):
    with start(sample) as process:
        wait_for_a_step(process)
        process.terminate()
        process.stderr.read()
    [checkpoint] = Path("run").glob("checkpoint-*")
    # A limit on the size of files fails a write halfway, as a full disk does, and needs no root.
    room = (checkpoint / "optimizer.safetensors").stat().st_size // 2
    with start(
        sample, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    ) as process:
        error = process.stderr.read()
    assert process.returncode == 1 and "cannot write" in error and "Traceback" not in error
    assert list(Path("run").glob("checkpoint-*")) == [checkpoint] and not list(
        Path("run").glob(".*.partial")
    )
    finish_and_compare(sample, unbroken)


def test_resuming_refuses_other_data_and_other_settings(sample):
    train(sample, "run")
    assert (
        "other data"
        in train(sample, "run", "--resume", "--trainset", sample / "search.dev.json", code=1).err
    )
    assert "--drop_rate" in train(sample, "run", "--resume", "--drop_rate", 0.5, code=2).err


def test_the_best_score_so_far_survives_resuming(sample):
    train(sample, "run", "--devset", sample / "few.json", "--learning_rate", 1e-12)
    assert "of pass 1," in dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2).err


@pytest.mark.parametrize("format_1", [False, True])
def test_resuming_remembers_how_the_data_was_read_and_scored(sample, format_1):
    lines = (sample / "few.json").read_text("utf-8")
    Path("gbk.json").write_text(lines + "{broken\n", "gb18030")
    flags = "--encoding", "gb18030", "--skip_bad", "--scorer", "squad", "--log_interval", 1
    dureader(
        "train", "--trainset", "gbk.json", "--devset", "gbk.json", *TINY, "--pass_num", 1, *flags
    )
    if format_1:
        [path] = Path("data/models").glob("checkpoint-*/run.json")
        state = json.loads(path.read_bytes())
        del state["options"]
        path.write_text(json.dumps(state))
        assert "--encoding" in dureader("train", "--resume", "--pass_num", 2, code=1).err
    dureader("train", "--resume", "--pass_num", 2, *(flags if format_1 else ()))
    log = read_lines("data/models/log.jsonl")
    assert log[-1]["pass"] == 2 and "f1" in log[-1] and len(log) == 8
