import json
import os
import re
from pathlib import Path

import pytest

from dureader import Collection, DuReaderError
from dureader_ask.parsing import limits
from helpers import COMMAND, SAMPLE, dureader, read_lines, shell, write_lines

NOTES = (SAMPLE / "notes.md").read_text("utf-8")
QUESTION = "借期是多久？"
FILLER = "河边新修了步道和凉亭，晚饭以后有不少人沿着河岸散步。\n"


def ask(*arguments):
    return dureader("ask", *arguments, "--json").json()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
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


@pytest.mark.parametrize("joint", ["\n", ""])
def test_a_fact_deep_inside_a_long_file(joint):
    lines = [FILLER.strip()] * 5_000
    lines[4_000] = "青溪大桥全长1260米，于2009年通车。"
    Path("long.txt").write_text(joint.join(lines), "utf-8")
    answer = ask("青溪大桥全长多少米？", "long.txt")
    assert "1260" in answer["text"] and len(re.findall("。", answer["text"])) <= 2
    assert answer["line"] == (4_001 if joint else 1)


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
    assert "nothing in these files matches" in dureader("ask", "Mars?", SAMPLE / "notes.md").out
    assert ask("火星的直径是多少？", SAMPLE / "notes.md")["spans"] == []


def test_the_order_of_files_counts_only_when_ranked(model):
    for name in "ab":
        Path(name).write_text("青溪镇的特产是绿茶。", "utf-8")
    flags = "青溪镇的特产是什么", "--load_dir", model
    flags += "--min_confidence", 0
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
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    assert "split it" in dureader("ask", QUESTION, SAMPLE / "notes.md", code=1).err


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


def test_a_refusal_shows_the_nearest_sections_unless_any_confidence_will_do():
    flags = "图书馆的 WiFi 密码是什么？", SAMPLE / "notes.md"
    refusal = ask(*flags)
    assert (refusal["text"], refusal["file"]) == ("", None) and refusal["nearest"][0]["line"]
    assert re.search(r"No section has “wifi”.*notes.md:\d+", dureader("ask", *flags).out, re.S)
    assert ask(*flags, "--min_confidence", 0)["text"]
    assert not ask(QUESTION, flags[1], "--min_confidence", 1)["text"]


def test_the_library_and_the_command_give_the_same_answers():
    printed = ask("借期是多久？", SAMPLE / "notes.md", "--n_best", 2)
    found = Collection(SAMPLE / "notes.md").ask("借期是多久？", 2)
    answers = [(own.text, own.line, own.confidence) for own in (found, *found.others)]
    assert answers == [
        (o["text"], o["line"], o["confidence"]) for o in (printed, *printed["others"])
    ]
    assert len(set(answers)) == 2 and sorted(answers, key=lambda own: -own[2]) == answers
    assert found.headings and found.context[1] == found.text


def test_an_answer_is_of_the_kind_that_is_asked_for():
    notes = Collection(SAMPLE / "notes.md")
    place = notes.ask("读书会在哪里举办？").guess.text
    assert "报告厅" in place and "周六" not in place
    assert notes.ask("可以借几本书").guess.text == "八本"


def test_a_cell_may_share_a_word_with_the_name_of_its_row():
    table = "| 设置 | 描述 | 默认值 |\n|-|-|-|\n| code_dir | 代码文件夹 | downloads/code |\n"
    Path("a.md").write_text(table, "utf-8")
    assert Collection("a.md").ask("code_dir 的默认值是什么？").text == "downloads/code"


def test_bad_arguments_are_named():
    notes = Collection([SAMPLE / "notes.md"])
    for call in (
        lambda: Collection(3),
        lambda: Collection([]),
        lambda: notes.ask(" "),
        lambda: notes.ask(QUESTION, 0),
        lambda: notes.ask(QUESTION, min_confidence="1"),
    ):
        with pytest.raises(DuReaderError):
            call()


STEPS = "# 打印机\n\n更换墨盒的步骤如下：\n\n1. 打开前盖\n2. 取出旧的\n3. 装入新的\n\n机身重8千克。"


@pytest.mark.parametrize(
    ("name", "text", "question", "expected"),
    [
        ("a.md", STEPS, "更换墨盒有哪些步骤？", "1. 打开前盖 2. 取出旧的 3. 装入新的"),
        ("a.md", STEPS, "打印机有多重？", "8千克"),
        ("a.csv", "型号,功率,重量\nX1,60瓦,2千克\nX2,90瓦,3千克", "x2的功率是多少？", "90瓦"),
        ("a.txt", "Q: 忘了密码怎么办？\nA: 联系管理员重置。\n", "忘了密码怎么办", "联系管理员重置"),
        ("a.txt", "经过三年的施工，青溪大桥全\n长1260米，已经通车。", "大桥全长多少米？", "1260米"),
        ("a.txt", "倉庫的溫度是－２０℃，不得調高。", "仓库的温度是多少？", "－２０℃"),
    ],
)
def test_the_answer_follows_the_structure_and_the_question(name, text, question, expected):
    Path(name).write_text(text, "utf-8")
    assert ask(question, name)["guess"]["text"] == expected


def test_the_shared_cases(shared):
    cases = read_lines(shared / "cases/ask.jsonl")
    folders = {case["file"]: Collection(shared / "cases/ask" / case["file"]) for case in cases}
    for case in cases:
        text = folders[case["file"]].ask(case["question"], min_confidence=0).text
        assert case["answers"][0] in text and "。" not in text, case["question"]


@pytest.fixture
def towns():
    Path("towns").mkdir()
    questions = []
    for number, town in enumerate(
        "青溪 白沙 红岭 金塘 石桥 龙泉 梅林 竹山 松岗 柳河 枫亭 莲湖".split()
    ):
        Path(f"towns/{number}.md").write_text(f"# {town}镇\n\n全镇有{number + 31}个村。", "utf-8")
        questions.append({"question": f"{town}镇有多少个村？", "answers": [f"{number + 31}个"]})
    return questions


def test_evaluation_says_what_lost_each_question(towns):
    more = [
        {"question": "青溪镇有多少个村？", "answers": ["全镇有三十一个"]},
        {"question": "白沙镇有多少个村？", "answers": ["山顶"]},
        {"question": "Who wrote it?", "answers": []},
    ]
    with Path("towns/1.md").open("a", encoding="utf-8") as file:
        file.write("山顶很美。")
    write_lines("q.jsonl", towns[:3] + more)
    rows = [f"{own['question']},{''.join(own['answers'])}" for own in towns[:3] + more]
    Path("q.csv").write_bytes("\r\n".join(["question,answer", *rows]).encode("gbk"))
    flags = "evaluate", "--documents", "towns", "--questions"
    tally = dureader(*flags, "q.jsonl", "--json").json()
    assert tally == dureader(*flags, "q.csv", "--json").json()
    counts = "right", "lost_by_retrieval", "lost_by_reading", "refused", "marked_rightly"
    assert [tally[name] for name in counts] == [3, 1, 1, 1, 3]
    assert "lost by declining: 3" in dureader(*flags, "q.csv", "--min_confidence", 1).out
    write_lines("q.jsonl", [towns[0], {"question": "多少？"}])
    assert "q.jsonl, line 2" in dureader(*flags, "q.jsonl", code=1).err
    assert "go together" in dureader(*flags[:3], code=2).err


def test_a_reader_is_tuned_on_a_folder(towns):
    write_lines("q.jsonl", [*towns, {"question": "镇长是谁？", "answers": ["诸葛孔明"]}])
    flags = "train", "--documents", "towns", "--questions", "q.jsonl", "--load_dir", "starter"
    log = dureader(*flags, "--pass_num", 1).err
    assert "left out" in log and "training on 20 questions, 10 of them impossible" in log
    assert "35" in ask("石桥镇有多少个村？", "towns", "--load_dir", "data/models/best")["text"]
    write_lines("q.jsonl", towns[:3])
    assert "at least 10" in dureader(*flags, code=1).err
