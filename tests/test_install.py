"""Slow: these install packages. Run them with `bash scripts/test.sh -m install`."""

import os
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

from helpers import ROOT, SAMPLE, TINY, read_lines, shell

pytestmark = pytest.mark.install

QUESTION = "图书馆建于哪一年？", SAMPLE / "notes.md"
EXTRA = os.environ.get("DUREADER_EXTRA", "cpu")
OTHERS = "documents,pretrained,serve"


def outside(program, *arguments, code=0):
    """Runs a program of the new environment, which cannot see the checkout."""
    return shell(Path("env/bin", program).absolute(), *arguments, code=code, PYTHONPATH="")


def test_the_wheel_and_a_git_url_work_outside_the_checkout():
    shell(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT)
    [wheel] = Path("dist").iterdir()
    names = zipfile.ZipFile(wheel).namelist()
    assert "dureader/readers/base/weights.safetensors" in names
    assert "dureader/py.typed" in names and all(name.startswith("dureader") for name in names)
    shell(sys.executable, "-m", "venv", "env")

    outside("pip", "install", wheel)
    assert "pip install paddlepaddle" in outside("dureader", "ask", *QUESTION, code=1).err
    assert "[serve]" in outside("dureader", "serve", code=1).err
    outside("dureader", "extract", "dev", SAMPLE / "devset", "-o", "dev.json")

    for number, source in enumerate(
        [f"{wheel}[{EXTRA}]", f"dureader[{EXTRA},{OTHERS}] @ git+file://localhost{ROOT}"]
    ):
        outside("pip", "uninstall", "--yes", "dureader")
        outside("pip", "install", source)
        assert "1987" in outside("dureader", "ask", *QUESTION).out
        outside(
            "dureader", "train", "--trainset", "dev.json", *TINY, "--pass_num", 1, "--overwrite"
        )
        model, testset = ("--load_dir", "data/models/best"), ("--testset", SAMPLE / "testset")
        outside("dureader", "report", *model, "--devset", "dev.json")
        outside("dureader", "predict", *model, *testset)
        outside(
            "dureader", "submit", "data/results/test_result.json", *testset, "-o", f"{number}.zip"
        )
        assert len(read_lines(zipfile.ZipFile(f"{number}.zip").extract("result.json"))) == 24

    Path("page.html").write_text("<p>The bridge was built in 1987.</p>")
    reader = "--load_dir", ROOT / "tests/fixtures/ready-made/bert"
    command = ["env/bin/dureader", "serve", "page.html", "--port", "0", *reader]
    environment = os.environ | {"PYTHONPATH": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url, asked = server.stdout.readline().split()[-1], b'{"question": "bridge"}'
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"page.js" in direct.open(url).read()
            assert b"page.html" in direct.open(f"{url}/ask", asked).read()
        finally:
            server.terminate()


def test_the_demo_uses_the_active_paddle_and_ends_with_an_answer(tmp_path):
    places = {"DUREADER_VENV": tmp_path / "env", "DUREADER_DEMO_DIR": tmp_path / "demo"}
    printed = shell("bash", ROOT / "scripts/demo.sh", **places).out
    assert "reference:" in printed and "result.zip: 24 answers" in printed and "报告厅" in printed
    assert float(printed.split("ROUGE-L")[1].split()[0]) > 80
    assert not list(tmp_path.glob("env/lib/*/site-packages/paddle"))
