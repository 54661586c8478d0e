"""The choice of a build, the trial of a card and `doctor`, with a stand-in for nvidia-smi."""

import os
import sys
from pathlib import Path

import numpy as np
import paddle
import pytest
from packaging.requirements import Requirement

from dureader import DuReaderError
from dureader.devices import selection as choice
from dureader.devices import trial
from dureader.devices.cards import builds_for
from helpers import COMMAND, ROOT, dureader, shell

FALLBACK = "paddlepaddle-gpu==2.6.2"
CPU = "paddlepaddle==3.3.1"


def program(name, text):
    Path("bin").mkdir(exist_ok=True)
    Path("bin", name).write_text(f"#!/bin/sh\n{text}\n")
    Path("bin", name).chmod(0o755)
    return Path("bin", name).absolute()


@pytest.fixture
def cards(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def plug_in(*rows):
        listed = "".join(f"GPU {n}: Card {n} (UUID: GPU-{n})\\n" for n in range(len(rows)))
        # An old driver does not know `compute_cap`.
        capable = "exit 2" if any("," not in row for row in rows) else ":"
        table = "".join(f"{row}\\n" for row in rows)
        cases = f'-L) printf "{listed}"; exit;; *compute_cap*) {capable};;'
        program("nvidia-smi", f'case "$1" in {cases} esac\nprintf "{table}"')

    return plug_in


def install(*flags, code=0, **variables):
    return shell(
        "bash",
        ROOT / "scripts/install.sh",
        *flags,
        code=code,
        DUREADER_VENV=Path("env").absolute(),
        **variables,
    )


@pytest.mark.parametrize(
    ("rows", "builds"),
    [
        ([], [CPU]),
        (["6.1, 580.65.06"], ["cu118", FALLBACK]),
        (["7.0, 560.35.03"], ["cu118", FALLBACK]),
        (["7.5, 535.104.05"], ["cu118", FALLBACK]),
        (["8.6, 550.54.14"], ["cu126", FALLBACK]),
        (["8.9, 550.40.07"], ["cu118", FALLBACK]),
        (["9.0, 570.86.10"], ["cu126", CPU]),
        (["9.0, 535.104.05"], ["cu126", CPU]),
        (["9.0, 520.61.05"], [CPU]),
        (["12.0, 575.51.03"], ["cu129", CPU]),
        (["12.0, 570.86.10"], ["cu129", CPU]),
        (["5.2, 535.104.05"], [CPU]),
        (["470.82.01"], ["cu118", FALLBACK]),
        (["440.33.01"], [CPU]),
        (["8.6, 560.35.03", "6.1, 560.35.03"], ["cu118", FALLBACK]),
    ],
)
def test_the_build_follows_the_card_and_its_driver(cards, rows, builds):
    cards(*rows)
    outcome = install("--dry_run")
    *choices, project = outcome.out.splitlines()
    assert len(choices) == len(builds) and project.startswith("pip install --editable")
    for line, build in zip(choices, builds, strict=True):
        assert line.startswith("pip install paddlepaddle") and build in line
        assert ("nvidia-cudnn-cu11" in line) == (build == FALLBACK)
    assert ("because" in outcome.err) == (CPU in builds) and not Path("env").exists()


def test_paddle_comes_from_its_own_index_alone_and_its_dependencies_from_any(cards):
    cards("8.6, 550.54.14")
    first, second = install("--dry_run").out.splitlines()[0].split(" && ")
    assert first.endswith("/cu126/ --no-deps") and "extra-index" not in first
    assert second.startswith("pip install paddlepaddle-gpu") and " -i " not in second


def test_only_visible_cards_count(cards):
    cards("6.1, 575.51.03", "12.0, 575.51.03")
    assert "cu129" in install("--dry_run", CUDA_VISIBLE_DEVICES=1).out
    assert "gpu" not in install("--dry_run", CUDA_VISIBLE_DEVICES="").out


def test_an_unsupported_python_is_named_before_anything_is_installed():
    error = install(code=1, PYTHON=program("python", "echo 3.14")).err
    assert "Python 3.14" in error and "3.10 to 3.13" in error and not Path("env").exists()


def test_the_fallback_is_installed_where_the_index_cannot_be_reached(cards):
    cards("7.5, 535.104.05")
    pip = 'echo "$*" >> pip.log; case "$*" in *cu118*) exit 1;; esac; exit 0'
    cases = f'"-m pip"*) {pip};; *find_spec*) exit 1;; *purelib*) echo env; exit;;'
    python = program("python", f'case "$*" in {cases} esac\nexec {sys.executable} "$@"')
    program("pip", "")
    Path("env").symlink_to(".")
    log = install(PYTHON=python).err
    first, second, third = Path("pip.log").read_text().splitlines()
    assert "cu118" in first and FALLBACK in second and "--editable" in third
    assert "cannot be reached" in log and "installing Paddle 2.6.2" in log


def test_the_trial_tells_right_numbers_from_wrong():
    device = paddle.get_device()
    first, second = (trial.network_numbers(paddle, "cpu") for _ in range(2))
    paddle.set_device(device)
    assert trial.difference(first, second) == 0 and len(first) == 13
    for factor in (0, 1.1, np.nan):
        assert trial.difference(first, [*second[:-1], second[-1] * factor]) > trial.TOLERANCE


def test_a_success_is_remembered_for_that_driver_and_a_failure_is_not(cards, monkeypatch):
    outcomes = ["cuDNN does not load", "", "wrong numbers"]
    monkeypatch.setattr(trial, "run_trial", lambda _: trial.Trial(fault=outcomes.pop(0)))
    cards("7.5, 535.104.05")
    assert [trial.fault_of("gpu:0") for _ in range(3)] == ["cuDNN does not load", "", ""]
    cards("7.5, 550.54.14")
    assert trial.fault_of("gpu:0") == "wrong numbers"


def test_a_card_that_crashes_its_trial_is_left_with_a_remedy(cards, sample, model, monkeypatch):
    cards("9.0, 570.86.10")
    monkeypatch.setattr(paddle, "is_compiled_with_cuda", lambda: True)
    monkeypatch.setattr(paddle.device.cuda, "device_count", lambda: 1)
    crash = program("python", "echo 'OSError: no kernel image is available' >&2; kill -SEGV $$")
    monkeypatch.setattr(sys, "executable", str(crash))
    log = dureader("predict", "--load_dir", model, "--testset", sample / "few.json").err
    assert "no kernel image" in log and "cu126" in log and "device: cpu" in log
    assert choice.choose_device(False) == "cpu"


@pytest.mark.skipif(paddle.get_device() != "cpu", reason="this card works")
def test_doctor_exits_with_1_only_for_a_card_that_cannot_be_used(cards):
    cards()
    assert paddle.__version__ in dureader("doctor").out
    cards("8.6, 550.54.14")
    report = dureader("doctor", code=1).out
    for fact in ("Python", "8.6", "550.54.14", "cuDNN", "pretrained", "gpu:0 fails", "install.sh"):
        assert fact in report


def test_doctor_works_without_paddle(cards):
    cards()
    Path("paddle.py").write_text("raise ModuleNotFoundError(name='paddle')")
    report = shell(*COMMAND, "doctor").out
    assert "Paddle is not installed" in report and CPU in report


@pytest.mark.parametrize(
    ("system", "machine", "version"),
    [("Linux", "aarch64", "3.2.2"), ("Darwin", "x86_64", "3.0.0"), ("Darwin", "arm64", "3.3.1")],
)
def test_a_platform_gets_the_newest_build_that_it_has(monkeypatch, system, machine, version):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert builds_for([])[0].commands == [[f"paddlepaddle=={version}"]]
    where = {"sys_platform": system.lower(), "platform_machine": machine}
    lines = [
        line
        for line in (ROOT / "requirements.txt").read_text().splitlines()
        if line.startswith("paddle")
    ]
    assert [
        f"{r.name}{r.specifier}" for r in map(Requirement, lines) if r.marker.evaluate(where)
    ] == [f"paddlepaddle=={version}"]


def test_one_failing_card_of_several_stops_the_run_and_is_named(monkeypatch):
    for name, value in (
        ("PADDLE_TRAINERS_NUM", "8"),
        ("PADDLE_LOCAL_SIZE", "8"),
        ("FLAGS_selected_gpus", "5"),
    ):
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(paddle, "is_compiled_with_cuda", lambda: True)
    monkeypatch.setattr(paddle.device.cuda, "device_count", lambda: 8)
    monkeypatch.setattr(trial, "fault_of", lambda device: "wrong numbers" * (device == "gpu:5"))
    with pytest.raises(DuReaderError, match="gpu:5 on .* wrong numbers"):
        choice.choose_device(None)
    monkeypatch.setattr(trial, "fault_of", lambda device: "no cuDNN")
    assert choice.choose_device(None) == "cpu"  # all of them agree on that


@pytest.mark.parametrize(("count", "shown"), [(8, "0,1,2,3,4,5,6,7 16"), (3, "0,1 32"), (0, " 32")])
def test_reproducing_uses_all_cards_that_divide_the_batch(cards, count, shown):
    cards(*["8.0, 550.54.14"] * count)
    script = f'set -euo pipefail; . "{ROOT}/scripts/common.sh"; split_batch 128 32; '
    script += 'echo "${CUDA_VISIBLE_DEVICES:-} $BATCH"'
    assert shell("bash", "-c", script).out == f"{shown}\n"
