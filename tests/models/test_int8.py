import shutil

import numpy as np
import pytest

from dureader import Reader
from dureader.extensions.encoders import bert_int8
from dureader.files.stored import user_cache
from dureader.models import int8
from dureader.models.model import Model
from dureader.models.sources import PACKAGED, STARTER, runs_in_int8
from helpers import ROOT, dureader, train
from tiny_encoder import PRETRAINED, write_encoder

pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.skipif(not bert_int8.processor_gains(), reason="int8 is not used here")

FIXTURES = ROOT / "tests/fixtures"
PAIRS = [(np.arange(5, 9), np.arange(5, 35) % 30), (np.arange(7, 9), np.arange(100) % 30)]


def error_of(folder):
    exact, fast = (Model.load(folder, in_int8=flag).encoder for flag in (False, True))
    assert fast.int8 and not exact.int8
    expected, found = (encoder.vectors(PAIRS).numpy() for encoder in (exact, fast))
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("family", ["bert", "distilbert", "ernie", "roberta", "xlm-roberta"])
def test_each_family_gives_nearly_the_vectors_of_float32(family):
    assert 0 < error_of(FIXTURES / "ready-made" / family) < 0.1


def test_adapters_are_merged_and_the_conversion_is_kept(tmp_path):
    shutil.copytree(FIXTURES / "format-2", tmp_path, dirs_exist_ok=True)
    assert 0 < error_of(tmp_path / "adapters") < 0.1
    [kept] = user_cache().glob("int8/*.onnx")
    kept.write_bytes(kept.read_bytes()[:100])
    first = Reader.load("adapters", precision="int8").answer("特产是什么", ["特产是绿茶。"])
    shutil.rmtree("encoder")
    assert Reader.load("adapters", precision="int8").answer("特产是什么", ["特产是绿茶。"]) == first


def test_only_base_runs_so_unasked_and_only_where_the_processor_gains(monkeypatch):
    assert runs_in_int8(PACKAGED / "base", None) and not runs_in_int8(PACKAGED / "base", "float32")
    assert not runs_in_int8(STARTER, None) and int8.is_of_use()
    monkeypatch.setattr(bert_int8, "processor_gains", lambda: False)
    assert Model.load(FIXTURES / "ready-made/bert", in_int8=True).encoder.int8 is None


def test_a_frozen_encoder_keeps_its_int8_vectors_apart(sample, tmp_path):
    flags = (
        *PRETRAINED,
        write_encoder(tmp_path / "e", like_torch=True),
        "--freeze_encoder",
        "--max_p_len",
        30,
    )
    for precision in ("float32", "int8"):
        train(sample, precision, *flags, "--cache_dir", "cache", "--precision", precision)
    assert len(list(tmp_path.glob("cache/vectors-*"))) == 2
    dureader(
        "predict",
        "--load_dir",
        "int8/best",
        "--testset",
        sample / "few.json",
        "--precision",
        "int8",
    )
