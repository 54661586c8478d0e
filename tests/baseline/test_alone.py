import sys
from pathlib import Path

from helpers import TINY, shell

PROGRAM = """
import sys
from pathlib import Path
from dureader.cli.main import run_modes
assert run_modes(sys.argv[1:], Path("data")) == 0
print("LOADED", *(m.__file__ for n, m in sys.modules.items() if n.startswith("dureader")))
"""


def test_the_baseline_loads_only_what_it_uses(sample):
    data = [
        word
        for split in ("train", "dev", "test")
        for word in (f"--{split}set", sample / "few.json")
    ]
    modes = "--train", "--evaluate", "--predict", "--pass_num", 1
    loaded = shell(sys.executable, "-c", PROGRAM, *modes, *data, *TINY).out
    files = [Path(name) for name in loaded.split("LOADED")[1].split()]
    assert any(file.name == "pipeline.py" for file in files)
    assert not {"dureader_ask", "chat", "report"} & {part for f in files for part in f.parts[-3:]}
    extensions = {file.stem for file in files if "extensions" in file.parts[-3:]}
    assert extensions == {"__init__", "batches", "examples", "network"}
    assert sum(len(file.read_text("utf-8").splitlines()) for file in files) <= 8000
