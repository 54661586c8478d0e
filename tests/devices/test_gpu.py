"""What can be checked of the GPU path without a card, and what needs one."""

import re
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import numpy as np
import paddle
import pytest

from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import Document
from dureader.devices.cluster import Cluster
from dureader.devices.selection import choose_device
from dureader.models.model import Model
from dureader.models.stages import run_stages
from dureader.readers.network import NetworkAnswerer
from dureader.readers.questions import make_question
from dureader.training.steps import add_gradients, make_step
from helpers import dureader, largest_gap, read_lines, train, updater_of
from tiny_encoder import PRETRAINED, write_encoder

HAS_CARD = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0
needs_card = pytest.mark.skipif(not HAS_CARD, reason="no GPU")
# The statistics list some operators under older names than their kernels'.
KERNEL_OF = {
    "fill_any_like": "full_like",
    "arg_max": "argmax",
    "elementwise_add": "add",
    "elementwise_div": "divide",
    "elementwise_floordiv": "floor_divide",
    "elementwise_max": "maximum",
    "elementwise_mod": "remainder",
    "elementwise_mul": "multiply",
    "elementwise_sub": "subtract",
    "fill_constant": "full",
    "flatten_contiguous_range": "flatten",
    "lookup_table_v2": "embedding",
    "range": "arange",
    "top_k_v2": "topk",
    "transfer_dtype": "cast",
}


@pytest.fixture(scope="module", params=["baseline", "plus", "small", "pretrained"])
def folder(request, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("gpu")
    flags = [*PRETRAINED, write_encoder(path / "encoder")] if request.param == "pretrained" else []
    train(
        sample,
        path,
        "--recipe",
        request.param,
        *flags,
        "--vocab_dir",
        path / "vocab",
        "--drop_rate",
        0.1,
    )
    return path / "best"


class Work:
    """A training step and a decoding, on questions that include empty ones."""

    def __init__(self, folder, sample):
        self.model = Model.load(folder, to_train=True)
        self.recipe, self.answerer = (
            self.model.config.recipe,
            NetworkAnswerer([self.model], buckets=2),
        )
        records = [record for record, _ in read_records(Inputs([str(sample / "few.json")]))][:4]
        records[0].question, records[0].segmented_question = "", []
        records[1].documents[-1] = Document(is_selected=False)
        for record in records:
            run_stages(record, "train", self.recipe.text)
        self.questions = [make_question(self.answerer.vectorizers, deepcopy(r)) for r in records]
        labelled = [records[0], *records[2:]]
        examples = [
            self.model.vectorizer.encode_with_labels(r, self.recipe.supervision) for r in labelled
        ]
        self.step = make_step(examples, [0, 1, 2], 2, Cluster(), 2)
        self.updater = updater_of(self.model)

    def gradients(self):
        self.model.network.train()
        return add_gradients(self.model.network, self.step, self.updater, self.recipe)

    def run(self):
        self.gradients()
        self.updater.step(0, 0.5)
        self.model.network.eval()
        scores = self.answerer.scores(self.questions)
        self.answerer.decode(self.questions, *scores, 1)  # it has operators of its own
        return self.answerer.decode(self.questions, *scores, 3)


@pytest.mark.skipif(
    not paddle.is_compiled_with_cuda(), reason="only the GPU build lists its kernels"
)
def test_every_operator_has_a_gpu_kernel(folder, sample):
    work, core = Work(folder, sample), paddle.base.core
    with paddle.amp.debugging.collect_operator_stats():
        work.run()
        used = {
            KERNEL_OF.get(name) or re.sub(r"^reduce_|(_v2|2|_)$", "", name)
            for name in core.get_low_precision_op_list()
        }
    kernels = core._get_registered_phi_kernels()
    used |= {f"{name}_grad" for name in used} & kernels.keys()  # the backward pass is not listed
    assert {"rnn", "rnn_grad", "argmax"} < used
    assert [
        name for name in used if not any(re.search("gpu", k, re.I) for k in kernels.get(name, []))
    ] == []


def test_nothing_is_copied_to_the_host_and_no_lstm_gets_length_zero(folder, sample, monkeypatch):
    work, copies, lengths = Work(folder, sample), [], []
    forward = paddle.nn.LSTM.forward

    def watched(self, inputs, sequence_length):
        lengths.append((sequence_length, inputs.shape[1]))
        return forward(self, inputs, sequence_length=sequence_length)

    def spy(name, original):
        return lambda *args, **more: copies.append(name) or original(*args, **more)

    with monkeypatch.context() as patch:
        patch.setattr(paddle.nn.LSTM, "forward", watched)
        for name in "numpy tolist item cpu __bool__ __int__ __float__ __index__ __array__".split():
            patch.setattr(paddle.Tensor, name, spy(name, getattr(paddle.Tensor, name)))
        spans = work.run()
        assert copies == []
        spans[1].numpy()
        assert copies == ["numpy"]
    assert lengths and all(own.min() >= 1 and own.max() == padded for own, padded in lengths)


def test_a_card_that_paddle_cannot_use_is_warned_of(sample, model, monkeypatch, tmp_path):
    monkeypatch.setattr(paddle, "is_compiled_with_cuda", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    command = "predict", "--load_dir", model, "--testset", sample / "few.json"
    assert "warning" not in dureader(*command).err
    assert "finds no GPU" in dureader(*command, "--use_gpu", "True", code=1).err
    Path("nvidia-smi").write_text("#!/bin/sh\necho GPU 0: P40\n")
    Path("nvidia-smi").chmod(0o755)
    assert "this Paddle cannot use it" in dureader(*command).err
    assert "this Paddle cannot use it" in dureader(*command, "--use_gpu", "true", code=1).err


@contextmanager
def device(use_gpu):
    before = paddle.get_device()
    choose_device(use_gpu)
    yield
    paddle.set_device(before)


@pytest.mark.gpu
@needs_card
def test_a_gpu_gives_the_probabilities_gradients_and_answers_of_the_cpu(
    folder, sample, monkeypatch
):
    monkeypatch.setattr(paddle.nn.functional, "dropout", lambda values, *_, **__: values)
    found = []
    for use_gpu in (False, True):
        with device(use_gpu):
            work = Work(folder, sample)
            output, batch = work.answerer.scores(work.questions)
            arrays = [side.numpy()[batch.mask.numpy()] for side in (output.start, output.end)]
            answers = [own.answers[0].spans for own in work.answerer.answer(work.questions)]
            work.gradients()
            found.append(
                (answers, arrays + [w.grad.numpy() for w in work.updater.weights.values()])
            )
    assert found[0][0] == found[1][0]
    for on_cpu, on_gpu in zip(found[0][1], found[1][1], strict=True):
        np.testing.assert_allclose(on_gpu, on_cpu, atol=5e-3, rtol=5e-3)  # cards may use TF32


@pytest.mark.gpu
@needs_card
def test_mixed_precision_follows_float32(sample):
    for name, amp in (("full", False), ("mixed", True)):
        train(sample, name, "--optim", "sgd", "--use_gpu", "--amp", amp)
    full, mixed = (read_lines(f"{name}/log.jsonl")[-1]["loss"] for name in ("full", "mixed"))
    assert mixed == pytest.approx(full, rel=0.02) and 0 < largest_gap("full/1", "mixed/1") < 0.01
