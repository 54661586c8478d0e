"""What a person sees in a file is read, and nothing else."""

import re
import unicodedata

import pytest

from helpers import SHARED, read_lines, sections

PATH = SHARED / "cases/shown.jsonl"
CASES = read_lines(PATH) if PATH.exists() else []


def bare(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_shared_cases(case):
    pytest.importorskip("rapidocr" if "scanned" in case["kind"] else "docx")
    found = sections(case["file"], (SHARED / "cases/shown" / case["file"]).read_bytes())
    lines = [line for section in found for line in (*section.path, *section.text.split("\n"))]
    shown = list(map(bare, lines))
    for strings in case["holds"]:
        wanted = [list(map(bare, alternatives.split("|"))) for alternatives in strings]
        assert any(all(any(a in line for a in own) for own in wanted) for line in shown), lines
    assert [text for text in case["not"] if any(bare(text) in line for line in shown)] == []
    assert [text for text in case.get("unbroken", []) if text not in "\n".join(lines)] == []
