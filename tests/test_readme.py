import re
import sys
from pathlib import Path

import pytest

from dureader.cli import modes
from dureader.cli.main import declare
from dureader.cli.options import Parser
from helpers import ROOT, SAMPLE, blocks, commands, dureader, shell

READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
PAGES = [*READMES, *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("paddle/**/README.md"))]


def anchors(page):
    headings = re.findall("^#+ (.+)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", READMES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_of_the_readme_run(page):
    """The scripts that it names have tests of their own."""
    Path("data").mkdir()
    Path("data/sample").symlink_to(SAMPLE)
    ours = [
        words[1:]
        for words in commands(page)
        if words[0] == "dureader" and "extracted" not in str(words)
    ]
    printed = {words[0]: dureader(*words).out for words in ours}
    assert len(printed) >= 5 and f"# {printed['ask'].splitlines()[0]}" in page.read_text("utf-8")
    assert len(page.read_text("utf-8").splitlines()) <= 100
    page = ROOT / "docs/ask" / page.name
    assert printed["ask"] == blocks(page, "text")[0]
    [program] = blocks(page, "python")
    assert shell(sys.executable, "-c", program).out.strip() == program.split("# ")[-1].strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_scripts_and_flags_exist(page):
    text = page.read_text("utf-8")
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (link, anchor)
    for path in re.findall(r"`(\w+/\w+\.py)`", text):
        assert any(
            (ROOT / up / path).exists()
            for up in ("", "paddle", "paddle/dureader", "paddle/dureader_ask")
        ), path
    for path in re.findall(r"\b(?:benchmarks|scripts|paddle|data)/[\w/]+\.(?:sh|py)\b", text):
        assert (ROOT / path).exists(), path
    for words in commands(page):
        parser = Parser(page.name)
        if words[0] == "dureader":
            declare(words[1], parser, words)
            parser.parse(words[2:])
        elif entries := [
            n for n, word in enumerate(words) if word in ("paddle/run.py", "paddle/run.sh")
        ]:
            modes.declare(None, parser)
            parser.parse(words[entries[0] + 1 :])
