import sys

from helpers import TINY, shell

PROGRAM = """
import sys
from pathlib import Path
from dureader.cli.main import run_modes
assert run_modes(sys.argv[1:], Path("data")) == 0
print(*sys.modules)
"""


def test_the_baseline_loads_nothing_of_documents_chat_the_report_or_the_service(sample):
    data = [
        word
        for split in ("train", "dev", "test")
        for word in (f"--{split}set", sample / "few.json")
    ]
    modes = "--train", "--evaluate", "--predict", "--pass_num", 1
    loaded = shell(sys.executable, "-c", PROGRAM, *modes, *data, *TINY).out.split()
    extras = tuple(f"dureader.{name}" for name in ("documents", "readers.chat", "report", "server"))
    assert "dureader.baseline.bidaf" in loaded
    assert [name for name in loaded if name.startswith(extras)] == []
