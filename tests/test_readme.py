import re
import shlex
import sys
from pathlib import Path

import pytest

from dureader.cli import modes
from dureader.cli.main import COMMANDS
from dureader.cli.options import Parser
from helpers import ROOT, SAMPLE, dureader, shell

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def test_the_examples_of_the_readme_run():
    """The scripts that it names have tests of their own."""
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    printed = [dureader(*words[1:]).out for words in commands(PAGES[0]) if words[0] == "dureader"]
    assert len(printed) >= 5 and printed[0] == blocks(PAGES[0], "text")[0]
    [program] = blocks(PAGES[0], "python")
    assert shell(sys.executable, "-c", program).out.strip() == program.split("# ")[-1].strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_scripts_and_flags_exist(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for path in re.findall(r"\b(?:scripts|paddle|data)/[\w/]+\.(?:sh|py)\b", text):
        assert (ROOT / path).exists(), path
    for words in commands(page):
        parser = Parser(page.name, "", "")
        if words[0] == "dureader":
            COMMANDS[words[1]].declare(parser)
            parser.parse(words[2:])
        elif entries := [
            n for n, word in enumerate(words) if word in ("paddle/run.py", "paddle/run.sh")
        ]:
            modes.declare(None, parser)
            parser.parse(words[entries[0] + 1 :])
