import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from dureader import DuReaderError, Reader
from dureader.extensions.encoders.windows import BertInput
from dureader.models.config import write_arrays
from dureader.models.model import Model
from helpers import ROOT, SAMPLE, blocks, commands, dureader, read_lines, shell, train, weights
from tiny_encoder import PRETRAINED, write_encoder

PAGE = ROOT / "docs/baseline/own-network.md"


@pytest.fixture(autouse=True)
def module():
    Path("mynet.py").write_text(blocks(PAGE, "python")[0] + "\nopen('imported', 'w').close()\n")
    yield
    sys.modules.pop("mynet", None)


def test_the_pages_network_trains_resumes_and_predicts():
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    Path("variants.py").write_text(blocks(PAGE, "python")[1], "utf-8")
    *_, printed, _ = (dureader(*words[1:]).out for words in commands(PAGE))
    assert float(printed.split("ROUGE-L")[1].split()[0]) > 50 and Path("data/mine/6").exists()
    reader = Reader.load("data/mine/best", network=sys.modules["mynet"].MyNet)
    assert reader.answer("特产是什么", ["青溪镇的特产是绿茶。"])[0].text


def test_a_folder_runs_no_code_unless_its_network_is_named_again(sample):
    train(sample, "run", "--network", "mynet:MyNet", "--features", "--negatives", 0.5)
    Path("imported").unlink()
    del sys.modules["mynet"]
    for command in (
        "predict --load_dir run/1",
        "train --resume --save_dir run",
        "train --load_dir run/1",
    ):
        data = "--testset" if "predict" in command else "--trainset", sample / "few.json"
        assert "--network mynet:MyNet" in dureader(*shlex.split(command), *data, code=2).err
    with pytest.raises(DuReaderError, match="network='mynet:MyNet'"):
        Reader.load("run/1", network="other:MyNet")
    assert not Path("imported").exists()
    assert Reader.load("run/1", network="mynet:MyNet") and Path("imported").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere:Net", "No module named"),
        ("mynet:Other", "no class Other"),
        ("mynet:NetworkSizes", "paddle.nn.Layer"),
        ("mynet:Flat", "[passages, tokens, 2]"),
        ("mynet", "module:Class"),
    ],
)
def test_a_class_that_does_not_fit_is_explained(sample, name, cause):
    with open("mynet.py", "a") as file:
        file.write("class Flat(MyNet):\n    def forward(self, batch): return batch.passage_mask\n")
    assert cause in train(sample, "run", "--network", name, code=2).err


def test_a_class_in_the_main_script(sample):
    call = f"dureader.train({str(sample / 'few.json')!r}, network=MyNet, hidden_size=2, pass_num=1)"
    with open("mynet.py", "a") as file:
        file.write(f"import dureader\nprint(bool(dureader.Reader.load({call}, network=MyNet)))\n")
    assert shell(sys.executable, "mynet.py").out == "True\n"


WITH_A_LOSS = """
class Checked(MyNet):
    whole_questions = True

    def forward(self, batch):
        assert batch.passage_ids.shape == batch.passage_mask.shape
        assert batch.question_ids.shape == batch.question_mask.shape == batch.question.shape[:2]
        numbers = set(batch.question_numbers.tolist())
        assert numbers == set(range(len(numbers)))
        scores = super().forward(batch)
        if not self.training:
            return scores
        assert 0 < batch.answer_mask.sum() < batch.passage_mask.sum()
        return scores, scores.mean() * 0 + 1000
"""


@pytest.mark.parametrize("flags", [["--freeze_encoder"], ["--lora_rank", 2], []])
def test_a_class_on_an_encoder_with_a_loss_of_its_own(sample, tmp_path, flags):
    with open("mynet.py", "a") as file:
        file.write(WITH_A_LOSS)
    encoder = *PRETRAINED, write_encoder(tmp_path / "e", like_torch=True), "--max_p_len", 80
    train(sample, "run", *encoder, "--network", "mynet:Checked", "--selection_head", *flags)
    assert 1000 < read_lines("run/log.jsonl")[0]["loss"] < 1030
    reader = Reader.load("run/best", network="mynet:Checked")
    assert reader.answer("特产是什么", ["青溪镇的特产是绿茶。", "别的"])[0].text


def test_the_question_and_the_passage_get_their_own_vectors():
    encoder = Model.load(ROOT / "tests/fixtures/ready-made/bert").encoder
    question, passage = np.arange(5, 8), np.arange(8, 20)
    alone = encoder.vectors([(question, passage)]).numpy()
    encoder.with_question = True
    both = encoder.vectors([(question, passage)]).numpy()
    marks = encoder.subwords
    ids = np.concatenate(
        [[marks.first_id], question, marks.separator_ids, passage, marks.separator_ids]
    )
    assert np.array_equal(both[3:], alone) and np.allclose(
        both[:3], encoder([BertInput(ids, 5)]).numpy()[1:4]
    )


def test_the_page_from_the_baseline_to_a_table_runs():
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    printed = [dureader(*words[1:]).out for words in commands(ROOT / "docs/baseline/paper.md")[:-1]]
    assert printed[-1].startswith(r"\begin{tabular}") and printed[-1].count("MyNet &") == 3
    assert printed[-1].count(r"$\pm$") == 12  # two figures in each of six rows


def test_the_pages_command_for_an_encoder_runs(tmp_path):
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    tiny = (
        "--encoder",
        write_encoder(tmp_path / "e", like_torch=True),
        "--max_q_len",
        12,
        "--max_p_len",
        40,
    )
    dureader(*commands(ROOT / "docs/baseline/paper.md")[-1][1:], *tiny, "--pass_num", 1)
    assert "reader.own.scores.weight" in weights("data/paper/bert/best")


WITH_BUFFERS = """
class Counting(MyNet):
    def __init__(self, sizes):
        super().__init__(sizes)
        self.register_buffer("calls", paddle.zeros([], "int64"))
        self.register_buffer("floor", paddle.full([2], float("-inf")))
        self.register_buffer("scratch", paddle.zeros([2]), persistable=False)

    def forward(self, batch):
        if self.training:
            self.calls = self.calls + 1
        return super().forward(batch)
"""


def test_buffers_are_stored_and_a_model_without_them_opens(sample):
    with open("mynet.py", "a") as file:
        file.write(WITH_BUFFERS)
    flags = "--network", "mynet:Counting", "--buckets", 1

    def calls():
        [model] = Reader.load("run/best", network=flags[1]).answerer.models
        return model.network.network.own.calls.numpy().tolist()

    train(sample, "run", *flags)
    train(sample, "run", *flags, "--resume", "--pass_num", 2)
    stored = weights("run/best")
    assert calls() == 6 and "reader.own.scratch" not in stored
    del stored["reader.own.calls"], stored["reader.own.floor"]
    write_arrays(Path("run/best/weights.safetensors"), stored)
    assert calls() == 0


@pytest.mark.parametrize("flags", [[], ["--features"]])
@pytest.mark.parametrize(
    ("name", "own", "kept"),
    [("GRUFusion", "fusion", "predictor"), ("LinearPredictor", "predictor", "fusion")],
)
def test_the_manuals_variants_of_bidaf(sample, model, flags, name, own, kept):
    Path("variants.py").write_text(
        blocks(ROOT / "docs/baseline/own-network.md", "python")[1], "utf-8"
    )
    network = "--network", f"variants:{name}"
    train(sample, "run", *network, *flags)
    dureader("predict", "--load_dir", "run/best", "--testset", sample / "few.json", *network)
    changed = weights("run/best").keys() ^ weights(model).keys()
    assert any(own in key for key in changed) and not any(kept in key for key in changed)
