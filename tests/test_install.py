"""Slow: these install packages. Run them with `bash scripts/test.sh -m install`."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from chat_server import quoting
from helpers import ROOT, SAMPLE, TINY, call, read_lines, shell

pytestmark = pytest.mark.install

NOTES = SAMPLE / "notes.md"
QUESTION = "图书馆建于哪一年？"
PADDLE = os.environ.get("DUREADER_EXTRA", "cpu")
BERT = "--load_dir", ROOT / "tests/fixtures/ready-made/bert"
MCP_CLIENT = """
import asyncio, sys, mcp
async def main():
    server = mcp.StdioServerParameters(command=sys.argv[1], args=["mcp", sys.argv[2]])
    async with mcp.Client(server) as client:
        print((await client.call_tool("ask", {"question": "建于哪一年"})).structured_content)
asyncio.run(main())
"""


class Environment:
    """A new one, which cannot see the checkout. It may borrow the packages of others."""

    def __init__(self, name, *others):
        self.folder = Path(name).absolute()
        shell(sys.executable, "-m", "venv", self.folder, *(["--without-pip"] if others else []))
        [self.packages] = self.folder.glob("lib/*/site-packages")
        (self.packages / "others.pth").write_text("".join(f"{o.packages}\n" for o in others))

    def run(self, program, *arguments, code=0):
        return shell(self.folder / "bin" / program, *arguments, code=code, PYTHONPATH="")

    def dureader(self, *arguments, code=0):
        return self.run("dureader", *arguments, code=code)

    def install(self, source, extras):
        """The package itself is always installed here, so that it has its command."""
        pip = "python", "-m", "pip", "install", "--no-compile"
        self.run(*pip, "--no-deps", "--ignore-installed", source)
        self.run(*pip, f"dureader[{extras}] @ {source}")


def check_documents(environment):
    found = environment.dureader("sections", ROOT / "tests/fixtures/older-office").out
    assert found.count("6800") == 2 and "extra" not in found


def check_ocr(environment):
    picture = Image.new("RGB", (300, 80), "white")
    ImageDraw.Draw(picture).text((20, 20), "Built in 1987", "black", font_size=30)
    name = f"{environment.folder.name}.png"
    picture.save(name, dpi=(len(name), 72))  # other bytes, or the cache would answer
    assert "1987" in environment.dureader("search", "built", name).out


def check_chat(environment):
    assert "1987" in environment.dureader("ask", QUESTION, NOTES, "--load_dir", "chat:m").out


def check_mcp(environment):
    command = environment.folder / "bin/dureader"
    assert "1987" in environment.run("python", "-c", MCP_CLIENT, command, NOTES).out


def check_readers(environment):
    outcome = environment.dureader("ask", QUESTION, NOTES, *BERT, "--precision", "int8")
    assert "notes.md" in outcome.out and "extra" not in outcome.err


def check_export(environment):
    environment.dureader("export", "--load_dir", "starter", "--format", "onnx", "-o", "graphs")
    assert Path("graphs/spans.onnx").is_file()


def check_serve(environment):
    command = [environment.folder / "bin/dureader", "serve", NOTES, "--port", "0"]
    variables = os.environ | {"PYTHONPATH": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert "1987" in call(url, "/ask", {"question": QUESTION})[1]["text"]
        finally:
            server.terminate()


def check_training(environment):
    model, testset = ("--load_dir", "data/models/best"), ("--testset", SAMPLE / "testset")
    environment.dureader("train", "--trainset", "dev.json", *TINY, "--pass_num", 1, "--overwrite")
    environment.dureader("report", *model, "--devset", "dev.json")
    environment.dureader("predict", *model, *testset)
    environment.dureader("submit", "data/results/test_result.json", *testset, "-o", "result.zip")
    assert len(read_lines(zipfile.ZipFile("result.zip").extract("result.json"))) == 24


def test_the_wheel_with_each_extra_and_a_git_url_with_all(chat):
    chat.respond = quoting("1987年")
    shell(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", ROOT)
    [wheel] = Path("dist").absolute().iterdir()
    names = zipfile.ZipFile(wheel).namelist()
    assert "dureader/readers/base/weights.safetensors" in names
    assert "dureader_ask/parsing/office/symbols.json" in names
    assert "dureader/py.typed" in names and all(name.startswith("dureader") for name in names)

    bare = Environment("bare")
    bare.run("pip", "install", wheel)
    assert "1987" in bare.dureader("search", QUESTION, NOTES).out
    assert "【1987年】" in bare.dureader("ask", QUESTION, NOTES).out
    refused = bare.dureader("train", "--trainset", SAMPLE / "trainset", code=1)
    assert "pip install paddlepaddle" in refused.err
    assert "[serve]" in bare.dureader("serve", code=1).err
    bare.dureader("extract", "dev", SAMPLE / "devset", "-o", "dev.json")

    checks = {PADDLE: check_training, "readers": check_readers, "serve": check_serve}
    checks |= {"documents": check_documents, "ocr": check_ocr, "chat": check_chat, "mcp": check_mcp}
    checks |= {"export": check_export}
    alone = {}
    for extra, check in checks.items():
        paddle = [alone[PADDLE]] if extra in ("readers", "export") else []
        alone[extra] = Environment(extra, *paddle, bare)
        alone[extra].install(wheel.as_uri(), extra)
        check(alone[extra])

    together = Environment("together", *alone.values(), bare)
    together.install(f"git+file://localhost{ROOT}", ",".join([*checks, "pretrained"]))
    for check in checks.values():
        check(together)


def test_the_demo_uses_the_active_paddle_and_ends_with_an_answer(tmp_path):
    places = {"DUREADER_VENV": tmp_path / "env", "DUREADER_DEMO_DIR": tmp_path / "demo"}
    printed = shell("bash", ROOT / "scripts/demo.sh", **places).out
    assert "reference:" in printed and "result.zip: 24 answers" in printed and "报告厅" in printed
    assert float(printed.split("ROUGE-L")[1].split()[0]) > 80
    assert not list(tmp_path.glob("env/lib/*/site-packages/paddle"))
