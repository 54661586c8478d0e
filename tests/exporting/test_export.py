import shutil
import sys
from pathlib import Path

import numpy as np
import paddle
import pytest

from dureader import Reader
from dureader.exporting.folder import compare
from dureader.models.config import read_config
from dureader.models.model import Model
from dureader.models.sources import STARTER
from helpers import ROOT, SAMPLE, blocks, dureader, read_lines, shell

pytest.importorskip("paddle2onnx")
pytestmark = pytest.mark.skipif(paddle.__version__.startswith("2."), reason="it needs Paddle 3")

STORED = ROOT / "tests/fixtures"
MODELS = {name: STORED / "format-1" / name for name in ("baseline", "plus", "small", "pretrained")}
SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("plus", "small", "pretrained")]


def answers(model, *flags):
    dureader("predict", "--load_dir", model, "--testset", SAMPLE / "testset", "--n_best", 3, *flags)
    found = [line["answers"] for line in read_lines("data/results/test_result.n_best.json")]
    return [[(a["spans"], a["yesno"]) for a in own] for own in found], [
        own[0]["score"] for own in found
    ]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    for form in ("onnx", "paddle"):
        dureader("export", "--load_dir", MODELS["baseline"], "--format", form, "-o", folder / form)
    return folder


@pytest.mark.parametrize("form", ["onnx", pytest.param("paddle", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["baseline", *SLOW])
def test_an_exported_model_gives_the_models_answers(name, form):
    dureader("export", "--load_dir", MODELS[name], "--format", form, "-o", "graphs")
    assert {file.suffix for file in Path("graphs").iterdir()} <= {".json", ".onnx", ".pdiparams"}
    for flags in ([], ["--rank_prior", 0.01, 0.99]):
        (spans, scores), (own_spans, own_scores) = (
            answers("graphs", *flags),
            answers(MODELS[name], *flags),
        )
        assert np.allclose(scores, own_scores, rtol=1e-2)
        assert sum(a[0] != b[0] for a, b in zip(spans, own_spans, strict=True)) <= 1  # a near tie


@pytest.mark.parametrize("name", ["baseline", *SLOW[::2]])
def test_int8_stays_close(name):
    dureader("export", "--load_dir", MODELS[name], "--format", "onnx", "-o", "graphs")
    rounded, exact = answers("graphs", "--precision", "int8")[1], answers("graphs")[1]
    assert rounded != exact and np.allclose(rounded, exact, rtol=0.1)


def test_the_graph_of_starter_equals_its_weights():
    compare(Model.load(STARTER), STARTER, read_config(STARTER))


def test_starter_runs_on_its_weights_where_its_graph_is_fixed():
    spans = answers("starter", "--max_a_len", 1, "--tidy", "false")[0]
    assert all(len(own[0][0]) == 1 for own in spans) and spans != answers("starter")[0]


def test_a_graph_that_differs_is_not_kept(monkeypatch):
    monkeypatch.setattr("dureader.exporting.to_onnx._restore_lengths", lambda graph: None)
    outcome = dureader(
        "export", "--load_dir", "starter", "--format", "onnx", "-o", "graphs", code=1
    )
    assert "differ" in outcome.err and not list(Path().glob("*graphs*"))


def test_match_lstm_is_refused_with_the_cause():
    model = STORED / "format-2/match_lstm"
    outcome = dureader("export", "--load_dir", model, "--format", "onnx", "-o", "graphs", code=1)
    assert "Match-LSTM cannot be exported" in outcome.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --trainset DATA --load_dir onnx", "no weights"),
        ("export --load_dir onnx -o again", "no weights"),
        ("predict --testset DATA --load_dir onnx paddle", "only alone"),
        ("predict --testset DATA --load_dir onnx --max_a_len 3", "--max_a_len"),
        ("predict --testset DATA --load_dir onnx --buckets 3", "--buckets"),
        ("predict --testset DATA --load_dir onnx --use_gpu true", "--format paddle"),
        ("predict --testset DATA --load_dir paddle --precision int8", "--format onnx"),
    ],
)
def test_what_a_graph_cannot_do_is_refused(exported, command, cause):
    shutil.copytree(exported, ".", dirs_exist_ok=True)
    words = [SAMPLE / "devset" if word == "DATA" else word for word in command.split()]
    assert cause in dureader(*words, code=2).err


def test_a_damaged_graph_is_named(exported):
    shutil.copytree(exported / "onnx", "graphs")
    Path("graphs/spans.onnx").write_bytes(b"damaged")
    with pytest.raises(Exception, match="spans.onnx is damaged"):
        Reader.load("graphs")


def test_onnx_and_starter_load_no_paddle(exported):
    program = (
        "import sys, dureader; "
        "[dureader.Reader.load(m).answer('哪年', ['1987年']) for m in (None, sys.argv[1])]; "
        "dureader.evaluate(sys.argv[1], sys.argv[2]); print('paddle' in sys.modules)"
    )
    assert (
        shell(sys.executable, "-c", program, exported / "onnx", SAMPLE / "devset").out == "False\n"
    )


def test_the_manuals_two_programs_give_the_same_spans(exported):
    program, other_run = blocks(ROOT / "docs/baseline/export.md", "python")
    printed = []
    for form, text in (
        ("onnx", program),
        ("paddle", program.replace("ids, lengths =", other_run + "\nids, lengths =")),
    ):
        shutil.copytree(exported / form, f"{form}/exported")
        printed.append(shell(sys.executable, "-c", text, cwd=form).out.splitlines()[-1])
    assert printed[0] == printed[1] and printed[0].count("[") == 3
