"""What a word is, apart from any text: its class, its part of speech and its rarity.

Stored models depend on these tables. Add a new feature rather than changing one.
"""

import math
import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dureader.baseline.dictionary import dictionary_for
from dureader.data.records import SPLITTER

_MARKS = [
    SPLITTER,
    "。 ．",
    "! ！ ~ ～",
    "? ？",
    ", ，",
    "、",
    "; ；",
    ": ：",
    "( （ [ 【",
    ") ） ] 】",
    "“ 「 『 《 ‘",
    "” 」 』 》 ’",
    ". .. ... …",
]
_WORDS = [
    "是 为 即 就是 叫 叫做 称 称为 名为 指",
    "的 之",
    "在 于 由 从 被 以 到 至 位于",
    "和 与 及 或 以及 或者",
    "等 了",
    "不 没 没有 不能 不会 不是 不行 无 未 无法 不要 不用 否",
    "可以 能 会 有 需要 要 应该 是的 能够 当然",
    "年 月 日 世纪 年代 点 天 小时 分钟",
    "因为 由于 因 为了 所以 因此",
    "首先 第一 第一步 方法 步骤 做法 如下 答 答案 打开 建议",
    "我 我们 你 您 大家 小编 楼主 请 希望 采纳 谢谢 下面 今天",
    "什么 怎么 如何 哪些 吗 呢 多少 为什么 怎么样 哪个 怎样 请问",
    "1 一 ①",
]
_KINDS = {word: n for n, words in enumerate(_MARKS + _WORDS) for word in words.split()}
_OTHER_MARK, _NUMBER, _LATIN, _OTHER_WORD = range(len(_MARKS + _WORDS), len(_MARKS + _WORDS) + 4)
KINDS = _OTHER_WORD + 1
SPLITTER_KIND, QUESTION_MARK_KIND = 0, 3
SENTENCE_END_KINDS = (0, 1, 2, 3)
CLAUSE_END_KINDS = (0, 1, 2, 3, 4, 6, 7)

_TAGS = ("nr", "ns", "nt", "nz", "n", "v", "a", "m", "q", "t", "d", "p", "c", "r", "u", "f")
TAGS = len(_TAGS) + 2  # the others: any other tag, and not in the dictionary

# What a question asks for, by its question word. The first that fits counts.
_ASKS = [
    re.compile(pattern)
    for pattern in (
        "为什么|为何|什么原因|原因是什么",
        "什么时候|什么时间|何时|哪一?[年天月]|几月|几号|几点|多久|多长时间",
        "谁|哪一?位|什么人|何人",
        "哪里|哪儿|何处|何地|什么地方|(?<=在)哪(?![个些一])",
        "多少|多[大高长远重深宽]|几",
        "哪些|哪几",
        "怎么样|怎么办|怎么|怎样|如何",
        "哪一?[个种家部款所座条]?",
        "什么意思|什么是|是什么",
        "什么|啥|何",
        "吗|是否|是不是|能不能|有没有|可不可以|能否|会不会",
    )
]
ASKS = len(_ASKS) + 1
_WHEN, _WHO, _WHERE, _HOW_MANY = 1, 2, 3, 4


class Word(NamedTuple):
    kind: int
    tag: int
    rarity: float  # 0 for punctuation, 1 for a word that the dictionary lacks


@lru_cache(maxsize=200_000)
def describe(word: str) -> Word:
    if word == SPLITTER or not any(character.isalnum() for character in word):
        return Word(_KINDS.get(word, _OTHER_MARK), TAGS - 2, 0.0)
    dictionary = dictionary_for(word[0])
    tag = _tag_number(dictionary.tags.get(word))
    if word[0].isnumeric() and (word[0].isdigit() or tag in (_TAGS.index("m"), TAGS - 1)):
        shape = _NUMBER
    else:
        shape = _LATIN if word.isascii() else _OTHER_WORD
    count = dictionary.counts.get(word, 0)
    rarity = max(1 - math.log1p(count) / 14, 0.05)  # the commonest words reach e ** 13.7
    return Word(_KINDS.get(word, shape), tag, rarity)


def question_word(question: str) -> tuple[int, int, int]:
    """What the question asks for, and the range of the word that says so."""
    for number, pattern in enumerate(_ASKS):
        if found := pattern.search(question):
            return number, *found.span()
    return len(_ASKS), len(question), len(question)


def fits(ask: int, kinds: np.ndarray, tags: np.ndarray, following: np.ndarray) -> np.ndarray:
    """Whether each word, given the kind of the next, could answer that question word."""
    is_number, is_time = kinds == _NUMBER, following == _KINDS["年"]
    if ask in (_WHO, _WHERE):
        return np.asarray(tags == _TAGS.index("nr" if ask == _WHO else "ns"))
    if ask == _WHEN:
        return np.asarray(
            (tags == _TAGS.index("t")) | (kinds == _KINDS["年"]) | is_number & is_time
        )
    return np.asarray(is_number & ~is_time & (ask == _HOW_MANY))


def may_name(word: str) -> bool:
    """Whether it is a noun, or a word that the dictionary lacks."""
    return describe(word).tag <= _TAGS.index("n") or describe(word).tag == TAGS - 1


def is_a_name(word: str) -> bool:
    """Of a person, a place or an organisation; or a word that the dictionary lacks."""
    return describe(word).tag <= _TAGS.index("nt") or describe(word).tag == TAGS - 1


def is_a_verb(word: str) -> bool:
    return describe(word).tag == _TAGS.index("v")


def may_be_a_person(word: str) -> bool:
    """The dictionary lacks most people's names."""
    return describe(word).tag in (_TAGS.index("nr"), TAGS - 1)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


@cache
def _tag_number(tag: str | None) -> int:
    """Of a word's usual part of speech in jieba's dictionary; its tagger is ten times slower."""
    if tag is None:
        return TAGS - 1
    return next((n for n, start in enumerate(_TAGS) if tag.startswith(start)), TAGS - 2)
