import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from dureader.api.options import parse_options
from dureader.files import parallel
from helpers import ENVIRONMENT, ROOT, TINY, dureader, largest_gap, read_lines, shell, train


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


def test_sparse_updates_on_two_processes_equal_one(sample):
    flags = "--sparse_updates", "--optim", "sgd", "--clip_norm", 5, "--pass_num", 1
    data = "--trainset", sample / "few.json", "--vocab_dir", "vocab", "--save_dir", "two"
    launch("--train", *data, *TINY, *flags, "--batch_size", 1, "--accumulate", 5)
    train(sample, "one", *flags, "--batch_size", 10)
    assert largest_gap("one/1", "two/1") < 1e-6


@contextmanager
def two_machines(*flags):
    """The manual's command, twice on loopback, each with a cache of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        master = f"127.0.0.1:{free.getsockname()[1]}"
    variables = os.environ | ENVIRONMENT | {"GLOO_SOCKET_IFNAME": "lo", "no_proxy": "127.0.0.1"}
    nodes = []
    try:
        for name in "ab":
            launcher = "-m", "paddle.distributed.launch", "--master", master, "--nnodes", 2
            own = "--host", "127.0.0.1", "--nproc_per_node", 1, "--log_dir", f"logs-{name}"
            folders = "--vocab_dir", "vocab", "--cache_dir", f"cache-{name}", "--save_dir", "two"
            command = (
                sys.executable,
                *launcher,
                *own,
                "--",
                ROOT / "paddle/run.py",
                *folders,
                *flags,
            )
            with open(f"{name}.log", "w") as log:
                streams = {"stdout": log, "stderr": log, "start_new_session": True}
                nodes.append(subprocess.Popen(list(map(str, command)), env=variables, **streams))
        yield nodes
    finally:
        for node in nodes:
            kill(node)


def kill(node):
    """The launcher and its worker, which is in a group of its own."""
    for children in Path(f"/proc/{node.pid}/task").glob("*/children"):
        for child in children.read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
    node.kill()
    node.wait()


@pytest.mark.slow
def test_two_machines_equal_one_process_also_after_one_is_killed(sample):
    flags = *TINY, "--optim", "sgd", "--pass_num", 8, "--devset", sample / "few.json"
    command = "--train", "--resume", "--trainset", sample / "few.json", *flags, "--batch_size", 2
    with two_machines(*command, "--save_minutes", 0) as nodes:
        deadline = time.monotonic() + 300
        while not list(Path("two").glob("checkpoint-[1-9]*")):
            assert time.monotonic() < deadline and all(node.poll() is None for node in nodes)
            time.sleep(0.02)
        kill(nodes[1])
    assert not Path("two/8").exists()
    with two_machines(*command) as nodes:
        assert [node.wait(timeout=300) for node in nodes] == [0, 0], Path("a.log").read_text()
    train(sample, "one", *flags)
    assert largest_gap("one/8", "two/8") < 1e-5 < largest_gap("one/7", "one/8")
    assert all(list(Path(f"cache-{name}").glob("encoded-*")) for name in "ab")


def test_each_process_takes_its_share_of_the_cores(monkeypatch):
    monkeypatch.setattr(parallel, "all_cores", lambda: 64)
    monkeypatch.setenv("PADDLE_LOCAL_SIZE", "8")
    assert parse_options({}).inputs([]).workers == 8


def test_run_sh_uses_the_launcher_for_several_cards(tmp_path):
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\necho "$@" $https_proxy_original\n')
    python.chmod(0o755)
    several, one = (
        shell(
            "sh",
            ROOT / "paddle/run.sh",
            "--train",
            PYTHON=python,
            CUDA_VISIBLE_DEVICES=cards,
            https_proxy="http://127.0.0.1:9",
        ).out
        for cards in ("0,2,3", "1")
    )
    assert "paddle.distributed.launch" in several and "--nproc_per_node 3" in several
    assert several.endswith("http://127.0.0.1:9\n")
    assert one.split() == [str(ROOT / "paddle/run.py"), "--train"]
