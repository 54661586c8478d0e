"""Chooses the device: a card that has passed its trial, or else the CPU."""

import logging
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from dureader.devices.cluster import Cluster
from dureader.devices.runtime import load_paddle
from dureader.errors import DuReaderError

log = logging.getLogger(__name__)


def choose_device(use_gpu: bool | None) -> str:
    """None means a GPU where one works. Returns `cpu` or `gpu:N`."""
    paddle = load_paddle()
    card = os.environ.get("FLAGS_selected_gpus", "0").split(",")[0]  # noqa: SIM112 (the launcher's)
    device = "cpu"
    if use_gpu is not False:
        if paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0:
            device = _if_it_works(f"gpu:{card}", bool(use_gpu))
        elif remedy := _remedy():
            cause = f"there is an NVIDIA card, but this Paddle cannot use it; {remedy}"
            _without_a_gpu(cause, bool(use_gpu))
        elif use_gpu:
            _without_a_gpu("Paddle finds no GPU, and there seems to be no NVIDIA card", True)
    paddle.set_device(device)
    log.info("device: %s (Paddle %s)", device, paddle.__version__)
    return device


@contextmanager
def on_device(use_gpu: bool | None) -> Iterator[None]:
    """Afterwards the device is again the host program's, unless that is a card that fails."""
    before = load_paddle().get_device()
    device = choose_device(use_gpu)
    try:
        yield
    finally:
        if before != device and (device != "cpu" or use_gpu is False):
            load_paddle().set_device(before)


def leave_a_broken_card() -> None:
    """A GPU build of Paddle starts on the first card that it counts."""
    paddle = load_paddle()
    if paddle.get_device().startswith("gpu"):
        paddle.set_device(_if_it_works(paddle.get_device()))


def _if_it_works(device: str, is_required: bool = False) -> str:
    from dureader.devices import trial

    if fault := trial.fault_of(device):
        _refuse_to_part_from_the_others(device, fault)
        _without_a_gpu(f"{device} fails: {fault}; {_remedy(True)}", is_required)
        return "cpu"
    return device


def _remedy(is_counted: bool = False) -> str:
    """Empty where there is no card."""
    if not (is_counted or shutil.which("nvidia-smi")):
        return ""
    from dureader.devices.cards import find_cards, remedy

    return remedy(cards) if (cards := find_cards()) or is_counted else ""


def _without_a_gpu(cause: str, is_required: bool) -> None:
    if is_required:
        raise DuReaderError(f"--use_gpu true: {cause}; with --use_gpu false, this runs on the CPU")
    log.warning("this runs on the CPU: %s", cause)


def _refuse_to_part_from_the_others(device: str, fault: str) -> None:
    """On the CPU it would join by another back end. The launcher ends all when one fails."""
    from dureader.devices import trial

    cluster = Cluster.from_environment()
    if cluster.size == 1:
        return
    others = {f"gpu:{number}" for number in range(load_paddle().device.cuda.device_count())} - {
        device
    }
    if cluster.size > cluster.local_size or not all(map(trial.fault_of, sorted(others))):
        raise DuReaderError(
            f"{device} on {socket.gethostname()} fails its test: {fault}; leave that card out of "
            "CUDA_VISIBLE_DEVICES, or give --use_gpu false"
        )
