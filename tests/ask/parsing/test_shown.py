"""What a person sees in a file is read, and nothing else."""

import re
import unicodedata

import pytest

from dureader_ask.parsing.office.converting import libreoffice
from helpers import SHARED, read_lines, sections

CASES = [
    case | {"folder": folder}
    for folder in ("shown", "misread")
    for case in (read_lines(SHARED / f"cases/{folder}.jsonl") if SHARED.exists() else [])
]
NEEDING_LIBREOFFICE = "rtf rtf-named-doc word-xml odt ods old-sheet-protected".split()


def bare(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


def is_slow(kind):
    return kind in NEEDING_LIBREOFFICE or kind.startswith(("scan-", "long-picture"))


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case["kind"], marks=[pytest.mark.slow] * is_slow(case["kind"]))
        for case in CASES
    ],
)
def test_the_shared_cases(case):
    pytest.importorskip("rapidocr" if re.search("scan|picture", case["kind"]) else "docx")
    if case["kind"] in NEEDING_LIBREOFFICE and not libreoffice():
        pytest.skip("it needs LibreOffice")
    found = sections(case["file"], (SHARED / "cases" / case["folder"] / case["file"]).read_bytes())
    lines = [line for section in found for line in (*section.path, *section.text.split("\n"))]
    shown = list(map(bare, lines))
    for strings in case["holds"]:
        wanted = [list(map(bare, alternatives.split("|"))) for alternatives in strings]
        assert any(all(any(a in line for a in own) for own in wanted) for line in shown), lines
    assert [text for text in case["not"] if any(bare(text) in line for line in shown)] == []
    assert [text for text in case.get("unbroken", []) if text not in "\n".join(lines)] == []


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("a.md", '押金<span style="display:none">原为<span>90</span>元</span>60元', "押金60元"),
        ("a.md", "押金<b hidden>90元</b><del>80元</del>60元", "押金60元"),
        ("a.md", '押金<span style="color:red">60元</span>', "押金60元"),
        ("a.html", "<dialog>已售完</dialog><dialog open>有货</dialog>", "有货"),
        ("a.html", "房型<select><option>单间<option selected>套房</select>", "房型套房"),
        ("a.html", '<ol style="list-style: upper-alpha inside" start=2><li>转账</ol>', "B. 转账"),
        ("a.html", '<p style="position:relative;left:-2px">转账</p>', "转账"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(name, text, shown):
    assert [section.text for section in sections(name, text)] == [shown]
