"""Tries a card in a child process before it is trusted.

Paddle counts a card that it has no code or no cuDNN for, and then crashes or computes nonsense.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from dureader.data.fingerprint import digest
from dureader.devices.cards import find_cards
from dureader.devices.runtime import load_paddle
from dureader.errors import DuReaderError
from dureader.files.stored import user_cache

TOLERANCE = 0.02  # of the largest value; cards may multiply in TF32
_VERSION = 2  # raise it when the test covers more, and cards are tested again
_SECONDS = 600  # a driver may first compile the kernels


class Trial(Struct):
    paddle: str = ""  # its version; empty where it does not load
    cuda: str = ""  # empty for the CPU build
    cudnn: str = ""
    fault: str = ""  # empty where the card works


def fault_of(device: str) -> str:
    """Why the device cannot be used, or nothing. A success is remembered."""
    paddle = load_paddle()
    build = paddle.__version__, paddle.version.commit, paddle.version.cuda(), ascii(paddle.__file__)
    passed = user_cache() / "cards" / digest(_VERSION, build, find_cards(), device)
    if passed.exists():
        return ""
    if not (fault := run_trial(device).fault):
        with suppress(OSError):  # without a home folder, it is tried each time
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.touch()
    return fault


def run_trial(device: str) -> Trial:
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__, device],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Trial(fault=f"a small network did not finish in {_SECONDS} seconds")
    trial = Trial()
    for line in done.stdout.splitlines():
        if line.startswith(b'{"paddle"'):
            trial = msgspec.json.decode(line, type=Trial)
    if done.returncode:
        trial.fault = f"Paddle crashed: {_cause(done.stderr.decode(errors='replace'))}"
    return trial


def difference(expected: list[np.ndarray], found: list[np.ndarray]) -> float:
    """The largest, as a share of its array's largest value. Not a number counts as infinite."""
    gaps = [np.abs(a - b).max() / np.abs(a).max() for a, b in zip(expected, found, strict=True)]
    return float(np.nan_to_num(gaps, nan=np.inf).max())


def network_numbers(paddle: Any, device: str) -> list[np.ndarray]:
    """The outputs and all gradients of a fixed BiLSTM, linear layer and attention of two heads."""
    paddle.set_device(device)
    random = np.random.default_rng(0)
    lstm, linear = paddle.nn.LSTM(8, 8, direction="bidirect"), paddle.nn.Linear(16, 16)
    weights = [*lstm.parameters(), *linear.parameters()]
    for weight in weights:
        weight.set_value(random.normal(0, 0.3, weight.shape).astype(np.float32))
    inputs = paddle.to_tensor(random.normal(size=(3, 6, 8)).astype(np.float32), stop_gradient=False)
    states = lstm(inputs, sequence_length=paddle.to_tensor([6, 4, 1]))[0]
    heads = linear(states).reshape([3, 6, 2, 8]).transpose([0, 2, 1, 3])
    attention = paddle.nn.functional.softmax(paddle.matmul(heads, heads, transpose_y=True))
    attended = paddle.matmul(attention, heads)
    (attended * attended).sum().backward()
    return [
        states.numpy(),
        attended.numpy(),
        *(tensor.grad.numpy() for tensor in [inputs, *weights]),
    ]


def _cause(errors: str) -> str:
    lines = [line.strip() for line in errors.splitlines() if line.strip()]
    named = [line for line in lines if "Error:" in line or "library" in line]
    return (named or lines or ["it gave no message"])[-1][:300]


def _child(device: str) -> None:
    """Prints all that it knows after each step, since the next may crash."""
    trial = Trial()

    def note(**facts: str) -> None:
        for name, value in facts.items():
            setattr(trial, name, value)
        print(json.dumps(msgspec.structs.asdict(trial)), flush=True)

    try:
        paddle = load_paddle()
    except DuReaderError:
        return note(fault="Paddle is not installed")
    note(paddle=paddle.__version__)
    if not paddle.is_compiled_with_cuda():
        return note(fault="this is the CPU build of Paddle")
    note(cuda=str(paddle.version.cuda()))
    note(cudnn=str(max(paddle.device.get_cudnn_version() or 0, 0) or ""))
    if not trial.cudnn:
        return note(fault="cuDNN does not load")
    if not paddle.device.cuda.device_count():
        return note(fault="Paddle finds no card")
    gap = difference(network_numbers(paddle, "cpu"), network_numbers(paddle, device))
    if gap > TOLERANCE:
        note(fault=f"a small network gives wrong numbers on the card, off by {gap:.0%}")


if __name__ == "__main__":
    _child(sys.argv[1])
