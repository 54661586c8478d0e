import sys
from pathlib import Path

import pytest

from helpers import ROOT, TINY, dureader, largest_gap, read_lines, shell, train


def launch(*flags):
    launcher = (
        sys.executable,
        "-m",
        "paddle.distributed.launch",
        "--host",
        "127.0.0.1",
        "--nproc_per_node",
        2,
    )
    return shell(*launcher, "--", ROOT / "paddle/run.py", *flags, GLOO_SOCKET_IFNAME="lo")


@pytest.mark.parametrize(("batch", "accumulate"), [(2, 2), (5, 1)])
def test_two_processes_equal_one_at_the_same_total_batch(sample, batch, accumulate):
    """Of 11 questions, the last step has 3 in one case, and in the other none for one process."""
    flags = (
        "--optim",
        "sgd",
        "--pass_num",
        2,
        "--devset",
        sample / "search.dev.json",
        "--yesno_head",
    )
    paths = "--vocab_dir", "vocab", "--result_dir", "results", "--testset", sample / "few.json"
    launch(
        *("--prepare", "--train", "--evaluate", "--predict", "--trainset", sample / "few.json"),
        *(
            *TINY,
            *flags,
            *paths,
            "--save_dir",
            "two",
            "--batch_size",
            batch,
            "--accumulate",
            accumulate,
        ),
    )
    train(sample, "one", *flags, "--batch_size", 2 * batch * accumulate)
    assert largest_gap("one/2", "two/2") < 1e-6 < largest_gap("one/1", "one/2")
    one, two = (
        [line.get("loss", 0) for line in read_lines(f"{name}/log.jsonl")] for name in ("one", "two")
    )
    assert two == pytest.approx(one, abs=1e-4) and len(list(Path("two/tensorboard").iterdir())) == 1
    dureader("predict", "--load_dir", "two/best", "--testset", sample / "few.json")
    assert read_lines("results/test_result.json") == read_lines("data/results/test_result.json")
    assert (
        len(read_lines("results/test_result.json")) == 11
        and len(read_lines("results/dev_result.json")) == 12
    )


def test_run_sh_uses_the_launcher_for_several_cards(tmp_path):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    several, one = (
        shell(
            "sh", ROOT / "paddle/run.sh", "--train", PYTHON=python, CUDA_VISIBLE_DEVICES=cards
        ).out
        for cards in ("0,2,3", "1")
    )
    assert "paddle.distributed.launch" in several and "--nproc_per_node 3" in several
    assert one.split() == [str(ROOT / "paddle/run.py"), "--train"]
