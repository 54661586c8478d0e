"""Loss scaling, which a CPU can run although it computes in float32."""

from contextlib import nullcontext
from pathlib import Path

import paddle
import pytest

from dureader.models.config import read_arrays
from dureader.training import precision
from dureader.training.precision import Precision
from dureader.training.steps import total_loss
from helpers import dureader, largest_gap, train


@pytest.fixture
def as_on_a_card(monkeypatch):
    def pretend(capability):
        monkeypatch.setattr(precision, "on_gpu", lambda: True)
        monkeypatch.setattr(paddle.device.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(Precision, "context", lambda _: nullcontext())

    return pretend


@pytest.mark.parametrize("flags", [[], ["--sparse_updates"]])
def test_scaling_changes_no_step(sample, as_on_a_card, flags):
    flags = [*flags, "--optim", "sgd", "--clip_norm", 5, "--accumulate", 2, "--use_gpu", "false"]
    train(sample, "plain", *flags)
    as_on_a_card((7, 5))
    assert "float16" in train(sample, "scaled", "--amp", *flags).err
    assert largest_gap("plain/1", "scaled/1") < 1e-6


@pytest.mark.parametrize("flags", [[], ["--sparse_updates"]])
def test_an_overflow_leaves_out_the_step_and_halves_the_scale(
    sample, model, as_on_a_card, monkeypatch, flags
):
    as_on_a_card((7, 0))
    monkeypatch.setattr(precision, "_FIRST_SCALE", 2.0**127)
    monkeypatch.setattr(
        "dureader.training.steps.total_loss", lambda *given: total_loss(*given) * 1e6
    )
    assert "overflowed" in train(sample, "run", "--amp", "--load_dir", model, *flags).err
    assert largest_gap("run/1", model) == 0
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert read_arrays(Path("run/checkpoint-2-6/optimizer.safetensors"))["loss_scale"] == 2.0**121


def test_bfloat16_is_taken_where_the_card_has_it(as_on_a_card):
    as_on_a_card((8, 0))
    chosen = Precision.for_device(amp=True)
    assert (chosen.dtype, chosen.scale) == ("bfloat16", 1)
