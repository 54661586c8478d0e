"""Plain text and Markdown."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import DuReaderError
from dureader.errors import Unreadable
from dureader_ask.answering.finding import located
from dureader_ask.parsing import markdown
from dureader_ask.parsing.decoding import decoded
from dureader_ask.parsing.forms import for_matching
from dureader_ask.parsing.plain import parse_plain
from dureader_ask.retrieval.search import Hit
from helpers import SAMPLE, section_texts, sections

MANUAL = """---
title: 手册
layout: post
---
# 安装

见[官网](https://example.org/官网)的**说明**，再运
行 `setup`。

```sh
# 不是标题
```

## 端口

| 名称 | 端口 |
|---|---|
| 网关 | 80 |
"""


def test_markdown_gives_prose_under_its_headings():
    assert [(own.headings, own.text) for own in sections("a.md", MANUAL)] == [
        (["手册", "安装"], "见官网（https://example.org/官网）的说明，再运行 setup。\n# 不是标题"),
        (["手册", "安装", "端口"], "名称：网关；端口：80"),
    ]


def test_markdown_is_the_same_when_parsed_in_parts(monkeypatch):
    whole = sections("a.md", MANUAL * 3)
    monkeypatch.setattr(markdown, "_LINES_AT_ONCE", 3)
    assert sections("a.md", MANUAL * 3) == whole


PARTS = [
    "甲",
    "乙丙。",
    "a",
    " ",
    "\n",
    "\n\n",
    "# ",
    "- ",
    "**",
    ",",
    '"',
    "问：",
    "答：",
    "？",
    "|",
]


@given(st.lists(st.sampled_from([*PARTS, "长句" * 90]), max_size=30).map("".join))
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv"])
def test_spans_lead_back_to_the_file_and_no_text_is_lost(name, text):
    try:
        lines, found = text.split("\n"), sections(name, text + " " * 4 + "\n")
    except Unreadable as error:
        assert name == "a.csv" and '"' in text and "quote is not closed" in str(error)
        return
    for section in found:
        own = located(Hit(name, 0, section, "", set(), 0.0), 0, len(section.text))
        source = "".join(lines[span.paragraph][span.start : span.end] for span in own.spans)
        kept = [piece.text for b in section.blocks for piece in b.pieces if piece.line is not None]
        assert source.split() == "".join(kept).split()
    if name == "a.txt":
        everything = "".join(text for own in found for text in (*own.headings, own.text))
        assert everything.count("丙") >= text.count("丙")


@given(st.text())
def test_folding_keeps_each_character_in_its_place(text):
    assert len(for_matching(text)) == len(text)


def test_folding():
    assert for_matching("Ｇ３０５圖書館⼆楼⻔") == "g305图书馆二楼门"


@pytest.mark.parametrize(
    "text", ["北京", "价格是5元", "鲁迅原名周树人。", "café 很好", "\x1b[31m你好\x07"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_short_files_decode_rightly(text, encoding):
    assert decoded(text.encode(encoding)) == text


def test_big5_and_gbk_are_told_apart():
    notes, chance = (SAMPLE / "notes.md").read_text("utf-8"), random.Random(0)
    for start in chance.sample(range(len(notes) - 40), 50):
        assert decoded(notes[start : start + 40].encode("gbk")) == notes[start : start + 40]
    text = "本館每週一休館，開放時間為上午九點到下午五點。"
    assert decoded(text.encode("big5")) == text


def test_a_page_that_was_pasted_as_one_line_gets_its_structure_back():
    paragraphs = [
        "一、办理时间",
        "每周一至周五办理。" * 20,
        "二、所需材料",
        "1.身份证。",
        "2.照片。" * 40,
    ]
    clean, pasted = (sections("a.txt", gap.join(paragraphs)) for gap in ("\n", " \u3000\u3000"))
    assert [own.headings[-1] for own in clean] == ["一、办理时间", "二、所需材料"]
    assert [(own.headings, own.text) for own in pasted] == [(o.headings, o.text) for o in clean]


def test_wrapped_lines_that_were_pasted_as_one_join_again():
    text = "经过三年的施工，全长一千二百米的青溪大桥已经通车，" * 20
    pasted = " ".join(text[start : start + 33] for start in range(0, len(text), 33))
    assert [block.text for block in parse_plain(pasted)] == [text]


@pytest.mark.parametrize("line", ["张三 李四 王五", "运行 npm install 即可，共 3 步。" * 14])
def test_other_spaces_end_no_paragraph(line):
    assert [block.text for block in parse_plain(line)] == [line]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("登录用 ssh <user>@<host> 即可", "登录用 ssh <user>@<host> 即可"),
        ("<user>\n", "<user>"),
        ("尺寸是30*20*10厘米，即长*宽*高", "尺寸是30*20*10厘米，即长*宽*高"),
        ("这是*很重要*的", "这是很重要的"),
        ("**期限：**十五天", "期限：十五天"),
        ("2**3**4 与 src/**/a", "2**3**4 与 src/**/a"),
        ("原价~~12元~~8元，需1~~3天或5~~7天", "原价8元，需1~~3天或5~~7天"),
        ("原价<del>12元</del>8元，共10<sup>5</sup>个", "原价8元，共10^5个"),
        ("见[下文](#a)", "见下文"),
        ("每斤5\n10斤起送", "每斤5\n10斤起送"),
        ("地点是第三职\n业学校。", "地点是第三职业学校。"),
        ("```\nif a:\n    b()\n```", "if a:\n    b()"),
        ("---\n注意: 周一闭馆\n请提前预约\n---\n", "注意: 周一闭馆请提前预约"),
        ("周一闭馆。\n---\n", "周一闭馆。"),
        ("<table><tr><th>名称<th>面积\n\n<tr><td>一号仓<td>42</table>", "名称：一号仓；面积：42"),
    ],
)
def test_markdown_reads_as_it_was_meant(source, shown):
    assert section_texts("a.md", source) == [shown]


def test_a_deep_list_loses_nothing_and_a_deeper_one_is_refused():
    def nested(depth):
        return "".join(f"{'  ' * level}- 第{level}层\n" for level in range(depth))

    assert "第39层" in "".join(section_texts("a.md", nested(40)))
    with pytest.raises(DuReaderError, match="nested"):
        section_texts("a.md", nested(120))


@pytest.mark.parametrize("text", ["It is -20°C, ±0.5°C.", "é", "5×3"])
def test_valid_utf8_is_utf8(text):
    assert decoded(text.encode()) == text


def test_a_question_and_its_answer_on_one_line_are_parted_but_an_address_is_not():
    text = "快递多久能送到？四十八小时内。\n报名请打开 https://a.org/b?id=7\n"
    assert [(own.headings, own.text) for own in sections("a.txt", text)] == [
        (["快递多久能送到？"], "四十八小时内。"),
        ([], "报名请打开 https://a.org/b?id=7"),
    ]


def test_a_line_that_opens_with_a_label_is_not_the_rest_of_the_one_above():
    text = "甲方（出租人）：周海生，电话13900001111\n乙方（承租人）：马小芸，电话13700002222"
    assert section_texts("a.txt", text) == [text]
