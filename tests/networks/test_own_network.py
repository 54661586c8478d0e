import shlex
import sys
from pathlib import Path

import pytest

from dureader import DuReaderError, Reader
from helpers import ROOT, SAMPLE, blocks, commands, dureader, shell, train

PAGE = ROOT / "docs/own-network.md"


@pytest.fixture(autouse=True)
def module():
    Path("mynet.py").write_text(blocks(PAGE, "python")[0] + "\nopen('imported', 'w').close()\n")
    yield
    sys.modules.pop("mynet", None)


def test_the_pages_network_trains_resumes_and_predicts():
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    *_, printed = (dureader(*words[1:]).out for words in commands(PAGE))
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
        data = "--testset", sample / "few.json", "--trainset", sample / "few.json"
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
