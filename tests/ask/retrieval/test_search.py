import json
import sys
from pathlib import Path

import pytest

from dureader import Collection, DuReaderError
from helpers import SAMPLE, dureader, shell

FILES = {
    "hr/leave.md": "# 休假\n\n婚假为十天。\n\n# 设备\n\n计算机每三年更新。",
    "it/langs.txt": "C++ 组在三楼。\n\n## 其他\n\nC 组在五楼，紧挨着酒吧。",
    "prices.csv": "型号,售价,上市日期\nT8,1599元,2021-09-01\nT8+,2199元,2021-01-09\n",
}


@pytest.fixture(autouse=True)
def folder():
    for name, text in FILES.items():
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("question", "held"),
    [
        ("T8", "1599"),
        ("t8+", "2199"),
        ("C++", "三楼"),
        ("C", "五楼"),
        ("酒吧", "五楼"),
        ("9月1日", "1599"),
        ("电脑", "计算机"),
    ],
)
def test_the_best_section_comes_first(question, held):
    found = Collection("d").search(question)
    scores = [section.score for section in found]
    assert held in found[0].text == "".join(found[0].context)
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] <= scores[0] <= 1


def test_the_command_gives_what_the_library_does():
    lines = dureader("search", "售价", "d", "--top_k", 1, "--json").out.splitlines()
    [found] = Collection("d").search("售价", top_k=1)
    assert [(own["text"], own["line"]) for own in map(json.loads, lines)] == [
        (found.text, found.line)
    ]
    assert "d/hr/leave.md:3  score" in dureader("search", "婚假", "d").out
    assert "Nothing" in dureader("search", "Mars", "d").out
    assert "--top_k" in dureader("search", "婚假", "d", "--top_k", 0, code=2).err


@pytest.mark.parametrize("pattern", ["*.txt", "it", "it/", "langs.*", "d/it/*"])
def test_only_some_files_are_looked_in(pattern):
    assert {own.file for own in Collection("d").search("三", only=pattern)} == {"d/it/langs.txt"}


def test_only_holds_for_ask_too_and_must_match_a_file():
    assert (
        dureader("ask", "婚假几天", "d", "--json", "--only", "*.md").json()["text"] == "婚假为十天"
    )
    assert dureader("ask", "婚假几天", "d", "--json", "--only", "*.csv").json()["text"] == ""
    assert "no file" in dureader("search", "婚假", "d", "--only", "*.pdf", code=2).err


@pytest.mark.parametrize("line", ["喜事\t婚假 婚礼", "喜事,婚假,,", "喜事 婚假"])
def test_a_users_own_synonyms(line):
    Path("own.tsv").write_text(f"# 说法\n{line}\n", "gbk")
    assert not Collection("d").search("喜事")
    assert "十天" in Collection("d", synonyms="own.tsv").search("喜事")[0].text
    assert "十天" in dureader("search", "喜事", "d", "--synonyms", "own.tsv").out
    Path("own.tsv").write_text("喜事\n", "utf-8")
    with pytest.raises(DuReaderError, match="own.tsv: line 1"):
        Collection("d", synonyms="own.tsv")


def test_search_loads_neither_paddle_nor_a_model():
    program = (
        "import sys, dureader\n"
        f"print(dureader.Collection({str(SAMPLE / 'notes.md')!r}).search('借期')[0].line)\n"
        "print({'paddle', 'jieba'} & set(sys.modules))"
    )
    assert shell(sys.executable, "-c", program).out.split("\n")[1] == "set()"


def test_sections_shows_what_was_read_and_what_was_skipped():
    Path("d/id_rsa").write_text("secret")
    Path(".env").write_text("secret")
    Path("d/link.txt").symlink_to("../.env")
    printed = dureader("sections", "d").out
    for part in (
        "d/prices.csv: 2 sections, of which 2 are rows",
        "[休假]",
        "型号：T8+；售价：2199元",
    ):
        assert part in printed
    assert "skipped d/id_rsa: not a kind" in printed and "a link to a hidden file" in printed
    assert "secret" not in printed and "secret" in dureader("sections", "d/id_rsa").out
    assert json.loads(dureader("sections", "d", "--json").out.splitlines()[-1])["skipped"]
