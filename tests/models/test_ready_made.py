import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import DuReaderError, Reader
from dureader.data.reading import parse_record
from dureader.models.importers.pickles import read_pickled_weights
from dureader.readers.questions import make_question
from helpers import ROOT, SAMPLE, dureader, read_lines, shell, train, weights, write_lines
from tiny_encoder import PRETRAINED, write_encoder

FOLDERS = ROOT / "tests/fixtures/ready-made"
FAMILIES = ["bert", "roberta", "xlm-roberta", "ernie", "distilbert"]
TEXT = "青溪镇图书馆建于1987年,位于老街东口。\n<b>It is open</b> (http://a.cn)! " * 30


def log_probabilities(reader, question, context):
    answerer = reader.answerer
    record = parse_record({"question": question, "context": context, "title": "图书馆"})
    output, _ = answerer.scores([make_question(answerer.vectorizers, record)])
    return np.array([output.start.numpy()[0, 0], output.end.numpy()[0, 0]])


def assert_same_softmax(found, logits, tolerance):
    logits = np.array(logits)
    expected = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize("family", FAMILIES)
def test_files_that_pytorch_saved_give_the_logits_of_transformers(family):
    expected = json.loads((FOLDERS / family / "expected.json").read_bytes())
    found = log_probabilities(
        Reader.load(FOLDERS / family), expected["question"], expected["context"]
    )
    assert_same_softmax(found, expected["logits"], 1e-4)


@pytest.mark.download
def test_distilbert_by_its_name():
    name = "distilbert/distilbert-base-cased-distilled-squad"
    question, context = "When was it built?", "The Qingxi library was built in 1987, on Old Street."
    program = f"""
import json, transformers as t
inputs = t.AutoTokenizer.from_pretrained({name!r})({question!r}, {context!r}, return_tensors="pt")
output = t.AutoModelForQuestionAnswering.from_pretrained({name!r}).eval()(**inputs)
inside = [part == 1 for part in inputs.sequence_ids()]
print(json.dumps([side[0][inside].tolist() for side in (output.start_logits, output.end_logits)]))
"""
    reader, logits = Reader.load(name), shell(sys.executable, "-c", program).json()
    assert_same_softmax(log_probabilities(reader, question, context), logits, 1e-3)
    assert reader.answer(question, [context])[0].text == "1987"


@pytest.mark.parametrize("ready_made", [True, False])
def test_a_string_gets_the_answer_that_the_file_gets(sample, tmp_path, ready_made):
    folder = FOLDERS / "bert" if ready_made else "run/1"
    if not ready_made:
        train(sample, "run", *PRETRAINED, write_encoder(tmp_path / "e"), "--max_p_len", 100)
    write_lines("in.json", [{"question": "建于哪一年？", "context": TEXT, "title": "图书馆"}])
    dureader("predict", "--load_dir", folder, "--testset", "in.json", "--n_best", 5)
    [line] = read_lines("data/results/test_result.n_best.json")
    answers = Reader.load(folder).answer("建于哪一年？", [TEXT], top_k=5)
    assert [(a.text, a.spans[0].start) for a in answers] == [
        (a["text"], a["spans"][0]["start"]) for a in line["answers"]
    ]
    assert all(a.text == TEXT[a.spans[0].start : a.spans[0].end] for a in answers)


def test_it_is_trained_further_and_answers_from_files(sample):
    data = "--trainset", sample / "few.json", "--pass_num", 1, "--negatives", 0.5
    dureader("train", "--load_dir", FOLDERS / "distilbert", *data)
    dureader("export", "--load_dir", FOLDERS / "distilbert", "-o", "start")
    before, after = weights("start"), weights("data/models/best")
    moved = max(np.abs(after[name] - before[name]).max() for name in before)
    assert 0 < moved < 0.01 and any(name.startswith("no_answer") for name in after)
    for folder in ("data/models/best", FOLDERS / "distilbert"):
        flags = "--load_dir", folder, "--min_confidence", 0, "--json"
        assert dureader("ask", "图书馆建于哪一年？", SAMPLE / "notes.md", *flags).json()["text"]


def test_an_encoder_without_a_head_is_no_reader(tmp_path):
    with pytest.raises(DuReaderError, match="without a question-answering head"):
        Reader.load(write_encoder(tmp_path / "e", like_torch=True))


@pytest.fixture
def hub(monkeypatch):
    """Notes each download, with the proxy that it would use, and fails it."""
    asked = []

    def download(url, **_):
        asked.append(("/".join(url.split("/")[3:5]), os.environ.get("https_proxy")))
        raise OSError("404 Client Error\nand many lines more")

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", download)
    return asked


@pytest.mark.parametrize("name", ["modle", "./a/b", "here/bset", "gone/best", "a/b/c", Path("a/b")])
def test_a_mistyped_path_is_not_looked_for_online(hub, name):
    Path("here").mkdir()
    with pytest.raises(DuReaderError, match="no such model folder$"):
        Reader.load(name)
    assert not hub


def test_a_name_that_may_be_either_says_both_and_keeps_the_launchers_proxy(hub, monkeypatch):
    monkeypatch.delenv("https_proxy", raising=False)
    monkeypatch.setenv("https_proxy_original", "http://127.0.0.1:9")
    with pytest.raises(
        DuReaderError, match="no such model folder; .*Hugging Face.*404 Client Error"
    ):
        Reader.load("owner/name")
    assert hub == [("owner/name", "http://127.0.0.1:9")] and "https_proxy" not in os.environ


@pytest.mark.parametrize("name", ["pytorch_model.bin", "model_state.pdparams"])
def test_a_pickle_is_never_run(tmp_path, name):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    shutil.copytree(FOLDERS / "bert", "model", ignore=shutil.ignore_patterns("*.bin"))
    Path("model", name).write_bytes(pickle.dumps({"weight": Trap()}))
    with pytest.raises(DuReaderError, match="weights never need"):
        Reader.load("model")
    assert not Path("ran").exists()


@given(st.sampled_from(["bert", "roberta"]), st.floats(0, 0.999))
def test_a_file_that_was_cut_short_is_named(family, share):
    data = (FOLDERS / family / "pytorch_model.bin").read_bytes()
    Path("cut.bin").write_bytes(data[: int(share * len(data))])
    with pytest.raises(DuReaderError, match="cut.bin is damaged"):
        read_pickled_weights(Path("cut.bin"))
