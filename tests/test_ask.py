import json
import os
import re
from pathlib import Path

import pytest

from dureader.documents import text_files
from helpers import COMMAND, SAMPLE, dureader, shell

NOTES = (SAMPLE / "notes.md").read_text("utf-8")
QUESTION = "借期是多久？"
FILLER = "河边新修了步道和凉亭，晚饭以后有不少人沿着河岸散步。\n"


def ask(*arguments):
    return dureader("ask", *arguments, "--json").json()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_answer_has_its_file_and_line(encoding, newline):
    Path("须 知.md").write_bytes(NOTES.replace("\n", newline).encode(encoding))
    answer = ask(QUESTION, "须 知.md")
    [span] = answer["spans"]
    assert (
        "三十天"
        in answer["text"]
        == NOTES.split("\n")[span["paragraph"]][span["start"] : span["end"]]
    )
    assert (answer["file"], answer["line"], answer["document"]) == ("须 知.md", 11, 0)


@pytest.mark.parametrize(
    "text", ["北京", "价格是5元", "鲁迅原名周树人。", "café 很好", "\x1b[31m你好\x07"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_short_files_decode_rightly(text, encoding):
    Path("a.txt").write_bytes(text.encode(encoding))
    assert text_files.read_text_files(["a.txt"])[0][0].text == text


@pytest.mark.parametrize("joint", ["\n", ""])
def test_a_fact_deep_inside_a_long_file(joint):
    lines = [FILLER.strip()] * 20_000
    lines[15_000] = "青溪大桥全长1260米，于2009年通车。"
    Path("long.txt").write_text(joint.join(lines), "utf-8")
    answer = ask("青溪大桥全长多少米？", "long.txt")
    assert "1260" in answer["text"] and len(re.findall("。", answer["text"])) <= 2
    assert answer["line"] == (15_001 if joint else 1)


def test_a_folder_is_read_and_what_is_skipped_is_named():
    Path("docs/more").mkdir(parents=True)
    Path("docs/more/notes.MD").write_text(NOTES, "utf-8")
    Path("docs/a.pdf").write_bytes(b"%PDF")
    Path("docs/b.txt").write_bytes(b"\0\xff\0\x81" * 9 + b"\xff")
    Path("docs/c.txt").touch()
    outcome = dureader("ask", QUESTION, "docs")
    assert re.search(r"docs/more/notes.MD:11: .*【.*三十天.*】", outcome.out)
    assert all(f"skipped docs/{name}" in outcome.err for name in ("a.pdf", "b.txt", "c.txt"))
    assert "no such file" in dureader("ask", QUESTION, "nowhere", code=1).err
    assert "no text" in dureader("ask", QUESTION, "docs/c.txt", code=1).err


def test_it_says_when_nothing_matches():
    assert (
        "nothing in these files matches"
        in dureader("ask", "火星的直径是多少？", SAMPLE / "notes.md").out
    )
    assert ask("火星的直径是多少？", SAMPLE / "notes.md")["spans"] == []


def test_the_order_of_files_counts_only_when_ranked(model):
    for name in "ab":
        Path(name).write_text("青溪镇的特产是绿茶。", "utf-8")
    flags = "青溪镇的特产是什么", "--load_dir", model
    assert ask(*flags, "a", "b")["file"] == ask(*flags, "b", "a")["file"]
    assert [ask(*flags, *order, "--ranked")["file"] for order in ("ab", "ba")] == ["a", "b"]


def test_control_characters_never_reach_the_terminal():
    Path("d").mkdir()
    Path("d/\x1b[2J.txt").write_text("\x1b]0;x\x07大桥全长\x9b1260\x1b[0m米\u202e\x08。", "utf-8")
    Path("d/\x1b[2J.bin").touch()
    for flags in ([], ["--json"]):
        outcome = dureader("ask", "大桥全长多少米？", "d", *flags)
        assert "1260" in outcome.out and not re.search(
            "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", outcome.out + outcome.err
        )


def test_standard_input_holds_the_text_or_the_questions():
    assert "三十天" in shell(*COMMAND, "ask", QUESTION, stdin=NOTES.encode("gbk")).out
    questions = f"{QUESTION}\n\n图书馆建于哪一年？\n".encode()
    lines = shell(*COMMAND, "ask", SAMPLE / "notes.md", "--json", stdin=questions).out.splitlines()
    assert [json.loads(line)["line"] for line in lines] == [11, 3]


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(text_files, "MAX_BYTES", 100)
    assert "name fewer" in dureader("ask", QUESTION, SAMPLE / "notes.md", code=1).err


@pytest.mark.parametrize(
    ("typed_in", "locale"),
    [
        ("gbk", {"PYTHONUTF8": 1, "PYTHONIOENCODING": "utf-8:strict"}),
        ("utf-8", {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}),
    ],
)
def test_a_question_that_is_not_in_the_locales_encoding_is_refused(typed_in, locale):
    typed, notes = QUESTION.encode(typed_in), SAMPLE / "notes.md"
    given = shell(*COMMAND, "ask", os.fsdecode(typed), notes, code=2, **locale)
    prompted = shell(*COMMAND, "ask", notes, stdin=typed, code=2, **locale)
    assert "LC_ALL" in given.err and "LC_ALL" in prompted.err
