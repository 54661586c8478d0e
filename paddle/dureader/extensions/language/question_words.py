"""The words that ask, and what kind of answer each wants. Each counts only as a whole word.

`lexicon` has another list, which stays as it is because stored models use it as a feature.
"""

import bisect
import importlib.util
import math
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

Wanted = Literal["list", "prose", "yesno", "value", "name", "phrase"]
SHORT: tuple[Wanted, ...] = ("value", "name", "phrase")  # such an answer lies inside one clause


class Entry(NamedTuple):
    wanted: Wanted
    pattern: str
    is_a_topic: bool = False  # documents have such a word too, so it is still searched for


_END = r"(?=(?:是什么|是啥)?[?？\s]*$)"
POLITE = Entry(
    "phrase", "请问|^(?:请|麻烦|能)?(?:帮我|告诉我|我想)(?:知道|[查看问]+(?:一?下)?)?|^[查问]一?下"
)
# Only in an English question. In a Chinese one they name something, as in A座 and ON档.
_ENGLISH_LINKS = Entry("phrase", "is|are|was|were|the|an?|of|in|on|to|do|does|did")
# Of the entries that a question has, the first decides what it wants.
TABLE = [
    Entry("list", "哪些|哪[几两三四五六七八九十\\d]|(?:什么|啥)(?=条件|材料|步骤|手续)"),
    Entry("prose", "怎么[样办]?|怎样|如何|咋[样办]?|为(?:什么|何|啥)"),
    Entry("prose", "(?:什么|啥|(?<=有)何)(?=措施|手段|政策|要求|处罚|后果)"),
    Entry("yesno", "吗|[是能可]否|是不是|能不能|有没有|可不可以|[会要用行算]不[会要用行算]"),
    Entry("value", "多少|(?<!第)几(?![乎何率近经])|(?<![最至])多(?:长时间|[久长大高重远宽深厚])"),
    Entry("value", "何时|(?:什么|啥)时[候间]|哪一?[年天月日]"),
    Entry("value", "(?:哪一?|第几)(?=[条章节款](?![件路线]))|第几(?=号)|百分之几"),
    Entry("value", r"how (?:many|much|long)|when"),
    Entry("name", "谁|哪[里儿位]|(?<=在)哪(?![一个种家项些])|什么地方"),
    Entry("name", "who|where"),
    Entry("phrase", "哪一?[个种家项]"),
    Entry("list", f"步骤|流程|(?:条件|材料){_END}", is_a_topic=True),
    Entry("prose", "原因|方法|措施|举措|作用|区别|意思", is_a_topic=True),
    Entry("prose", f"(?:办法|政策|规定|要求|意见|建议|内容){_END}", is_a_topic=True),
    Entry("value", f"(?:时间|日期|期限|有效期|价格|费用|电话|端口){_END}", is_a_topic=True),
    Entry("prose", "how|why"),
    Entry("phrase", "什么样?|有何|啥|哪一?|第几|[呢吧呀]"),
    POLITE,
    Entry("phrase", "what|which"),
    _ENGLISH_LINKS,
]
_PATTERNS = [
    re.compile(f"(?<![a-z0-9-])(?:{e.pattern})(?![a-z0-9-])" if e.pattern.isascii() else e.pattern)
    for e in TABLE
]
# A longer word may hold one that asks if it is a pronoun, a number or a set phrase: 几天, 多少钱.
_ASKING_TAGS = ("r", "m", "q", "l", "y")
_LONGEST_WORD = 6
_LOG_TOTAL = 17.9  # of the counts in jieba's dictionary


class Found(NamedTuple):
    entry: Entry
    start: int
    end: int


@lru_cache(maxsize=1000)
def question_words(question: str) -> list[Found]:
    """In the table's order."""
    text = question.replace("İ", "I").lower()
    words, is_chinese = _words(text), re.search("[\u4e00-\u9fff]", text)
    return [
        Found(entry, *match.span())
        for entry, pattern in zip(TABLE, _PATTERNS, strict=True)
        if not (is_chinese and entry is _ENGLISH_LINKS)
        for match in pattern.finditer(text)
        if not any(
            (start < match.start() < end or start < match.end() < end)
            and not (match.end() == end if entry.is_a_topic else tag.startswith(_ASKING_TAGS))
            for start, end, tag in words
        )
    ]


def wanted_by(question: str) -> Wanted:
    return next((found.entry.wanted for found in question_words(question)), "phrase")


def is_question(text: str) -> bool:
    asking = (found for found in question_words(text) if not found.entry.is_a_topic)
    return text.endswith(("?", "？")) or any(not found.entry.pattern.isascii() for found in asking)


def without_asking(question: str) -> str:
    """The words that only ask become spaces, so every other character keeps its place."""
    characters = list(question)
    for entry, start, end in question_words(question):
        if not entry.is_a_topic:
            characters[start:end] = " " * (end - start)
    return "".join(characters)


def _words(text: str) -> list[tuple[int, int, str]]:
    """The likeliest division into the words of jieba's dictionary, each with its part of speech.

    jieba itself would divide it so, but takes a second to load, and `search` must start at once.
    """
    # From each place on: the score, the word's end, and its tag.
    best = {len(text): (0.0, len(text), "")}
    for start in reversed(range(len(text))):
        ends = range(start + 1, min(start + _LONGEST_WORD, len(text)) + 1)
        known = {end: found for end in ends if (found := _look_up(text[start:end]))}
        best[start] = max(
            (math.log(count) - _LOG_TOTAL + best[end][0], end, tag)
            for end, (count, tag) in ({start + 1: (1, "")} | known).items()
        )
    words, start = [], 0
    while start < len(text):
        words.append((start, *best[start][1:]))
        start = best[start][1]
    return words


def _look_up(word: str) -> tuple[int, str] | None:
    lines, key = _dictionary(), f"{word} "
    line = lines[min(bisect.bisect(lines, key), len(lines) - 1)]
    if " " in word or not line.startswith(key):
        return None
    _, count, tag = line.split()
    return int(count), "m" if word[0] == "几" else tag  # it takes 几本书 for a noun


@cache
def _dictionary() -> list[str]:
    package = importlib.util.find_spec("jieba")
    assert package and package.origin
    return sorted(Path(package.origin).with_name("dict.txt").read_text("utf-8").splitlines())
