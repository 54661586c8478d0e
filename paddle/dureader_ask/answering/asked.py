"""A question as weighted tokens, and which of them a text accounts for."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

from dureader.baseline.segmentation import segment
from dureader.extensions.language import lexicon
from dureader.extensions.language.question_words import (
    POLITE,
    question_words,
    wanted_by,
    without_asking,
)
from dureader_ask.answering.quantities import is_the_tier, quantities_in, tiers_in
from dureader_ask.answering.wording import (
    BREAK,
    NOT,
    Token,
    placed_tokens,
    tokens_in,
    with_parts,
    wording_of,
)
from dureader_ask.parsing.forms import for_matching
from dureader_ask.retrieval.search import Retrieval

Places = frozenset[int]  # of tokens in the question

# They join words, or speak of the document and not of its subject.
_NAME_NOTHING = frozenset(
    "为 是 在 有 里 中 了 和 与 及 或 到 时 后 按 由 从 对 且 并 来 的话 所在 属于 对应 具体 "
    "要 能 会 可 应 须 需 可以 需要 应当 应该 必须 我 给 就 才 都 还 得 个 着 请 一下 该 这个 这份 "
    "规定 约定 根据 按照 写 说 现在 目前 最新 记录 版 年版 表中 表里 表格 表格中".split()
)
_NO_WORDS = (BREAK, "第")
_VAGUE = ("金额", "数量", "名称", "内容")  # 借方金额 asks for 借方, and not for 金额
# They only say what a named thing is, as in 员工李雷 and 工号为A017的员工.
_CLASSES = "人 人员 员工 职工 学生 客户 公司 单位 产品 商品 物品 设备 项目 订单 发票".split()
# Too common to search for, but enough for a value or a column to answer these words.
_IN_OTHER_WORDS = {
    "谁": ["姓名"],
    "多少钱": ["元", "价"],
    "价格": ["单价", "售价"],
    "价钱": ["单价", "售价"],
}
_ENDS_IN_A_UNIT = re.compile(r"(?:多少|几)(?!个)\w\W*$")  # 多少元, 几天
_LINK = re.compile("([是为在有到要由和与])")
_NUMBER = re.compile(r"⟨[\d.]+⟩")
OTHER_TIME = re.compile("(?<![以线网马])[上下](?:[个一半]?[年月周]|季度)|[去明]年")
_KEY_WORD = re.compile(f"[甲乙丙丁][方类级等]|{OTHER_TIME.pattern}")
_YEAR = re.compile(r"⟨(?:19|20)\d\d⟩")
_SHORT_NUMBER = re.compile(r"⟨\d\d?⟩")
_DENIED = re.compile(f"{NOT}(?!超过|[少低高多大小]于|[满足到]⟨)([^{BREAK}⟨]{{1,2}})")  # no bound


class Asked:
    def __init__(self, retrieval: Retrieval) -> None:
        self.question = retrieval.question
        self.text = text = for_matching(retrieval.question)
        self.wanted = wanted_by(retrieval.question)
        rest = without_asking(text)
        gaps = [place for place, character in enumerate(text) if rest[place] != character]
        marked = "".join("？" if n in gaps else character for n, character in enumerate(text))
        self.found = list(placed_tokens(marked))
        self.tokens = [token.text for token in self.found]
        self.wording = "".join(self.tokens)
        words = [word for word in _words_of(re.sub(r"\s", "，", marked)) for _ in word]
        self.words = [words[min(token.start, len(words) - 1)] for token in self.found]
        self.weights = list(map(_weight, self.found, self.words))
        for n, token in enumerate(self.tokens[1:], 1):  # a file's name gives its year bare
            self.weights[n] *= not (token == "年" and _YEAR.fullmatch(self.tokens[n - 1]))
        self.all = self._where(lambda n: self.weights[n] > 0)
        self.keys = self._where(self._is_a_key)
        self.vague = self._where(self._is_vague)
        starts = (found.start for found in question_words(text) if found.entry is not POLITE)
        asking = min((start for start in starts if start in gaps), default=len(text))
        asks_at = sum(token.end <= asking for token in self.found)
        # The tokens on either side of the question word, the nearest first.
        self.before = sorted((n for n in self.all if n < asks_at), reverse=True)
        self.after = sorted(n for n in self.all if n >= asks_at)
        self.unit = frozenset(self.after[-1:] if _ENDS_IN_A_UNIT.search(text) else ())
        # The last word before the question word says what is asked for.
        self.subject = next((n for n in self.before if n not in self.vague), None)
        self.synonyms = [
            (self._covering(*found.span()) - self.keys, list(map(wording_of, formal)))
            for word, formal in [*retrieval.synonyms.items(), *_IN_OTHER_WORDS.items()]
            for found in re.finditer(re.escape(word), text)
        ]
        self.points = [
            (places, point, quantity.unit)
            for quantity in quantities_in(text)
            for start, point in quantity.numbers
            if (places := self._covering(start, start + 1) & self.keys)
            and _NUMBER.fullmatch(self.tokens[min(places)])
        ]
        self._runs = self._shortest_runs()
        self.matched, self.weight = cache(self._matched), cache(self._weight)

    def word_at(self, n: int) -> str:
        """As it was asked."""
        token = self.found[n]
        return self.text[token.start : token.end] if token.text[1:] else self.words[n]

    def share(self, places: Places) -> float:
        return self.weight(places) / (self.weight(self.all) or 1)

    def share_of(self, text: str) -> float:
        """How much of the text the question has."""
        tokens = [token for token in tokens_in(wording_of(text)) if token not in _NO_WORDS]
        held = {self.tokens[n] for n in self.matched(text)}
        return sum(token in held for token in tokens) / (len(tokens) or 1)

    def anywhere_in(self, text: str) -> Places:
        """Even a lone character counts here."""
        wording = wording_of(text)
        return frozenset(n for n in self.all if self.tokens[n] in wording)

    def in_cell(self, column: str, value: str) -> Places:
        """A short number is a key only beside its column's name, as in 编号为5 and 第2级."""
        places, wording = self.matched(value), wording_of(value)
        for n in self.keys:
            if self.tokens[n] == wording and set(self.tokens[max(n - 3, 0) : n + 3]) & set(column):
                places |= {n}
        return places

    def by_synonym(self, text: str) -> Places:
        wording = wording_of(text) if self.synonyms else ""
        found = (places for places, formal in self.synonyms if any(f in wording for f in formal))
        return frozenset[int]().union(*found)

    def names_by_synonym(self, column: str, in_keys: Places) -> bool:
        """A question word may do so, as 哪天 does for 日期."""
        wording = wording_of(column)
        return any(
            not (places and places <= in_keys) and any(word in wording for word in formal)
            for places, formal in self.synonyms
        )

    def wants_another_measure(self, column: str) -> bool:
        """A vague word may be left out, but 入库金额 is not 入库数量."""
        ours, theirs = ({word for word in _VAGUE if word in text} for text in (self.text, column))
        return bool(ours and theirs) and not ours & theirs

    def is_the_other_way(self, keys: Sequence[str]) -> bool:
        """Whether it asks from 乙 to 甲, of a row that has 甲 before 乙."""
        ways = (f"{last}{to}{first}" for first, last in combinations(keys, 2) for to in "到至去往")
        return any(way in self.text for way in ways)

    def in_tier(self, text: str, around: Sequence[str]) -> tuple[Places, Places]:
        """Its numbers that lie in the text's ranges, and those that lie outside them.

        `around` are the texts that hold the other tiers.
        """
        inside, outside = frozenset[int](), frozenset[int]()
        for places, point, unit in self.points:
            if tiers := tiers_in(text, unit):
                others = [tier for other in around for tier in tiers_in(other, unit)]
                if any(is_the_tier(tier, point, others) for tier in tiers):
                    inside |= places | {max(places) + n + 1 for n in range(len(unit))}
                elif not any(q.low == q.high == round(point, 4) for q in quantities_in(text)):
                    outside |= places
        return inside & self.all, outside

    def opposes(self, text: str) -> bool:
        """Whether one denies what the other affirms, such as 合格 and 不合格."""
        ours, theirs = self.wording, wording_of(text)
        if any(words in theirs and NOT + words not in theirs for words in _DENIED.findall(ours)):
            return True
        return self.wanted != "yesno" and any(  # there, a denial is the answer
            words in ours
            and NOT + words not in ours
            and theirs.count(words) == theirs.count(NOT + words)
            for words in _DENIED.findall(theirs)
            if len(words) > 1
        )

    def _matched(self, text: str) -> Places:
        wording = with_parts(wording_of(text))
        found = {n for run, places in self._runs if run in wording for n in places}
        if wording in self.tokens and not _SHORT_NUMBER.fullmatch(wording):  # a cell, such as 男
            found.add(self.tokens.index(wording))
        return self.all & found

    def _shortest_runs(self) -> list[tuple[str, tuple[int, ...]]]:
        """A character counts beside its neighbour. So does a short number, which is everywhere."""
        runs: list[tuple[str, tuple[int, ...]]] = []
        for n, token in enumerate(self.tokens):
            if n and BREAK not in (pair := self.tokens[n - 1] + token):
                runs.append((pair, (n - 1, n)))
            if token in (NOT, self.words[n]) or (token[1:] and not _SHORT_NUMBER.fullmatch(token)):
                runs.append((token, (n,)))
        return runs

    def _weight(self, places: Places) -> float:
        return sum(self.weights[n] for n in places)

    def _is_a_key(self, n: int) -> bool:
        """A number, a date, an id, or a word such as 乙方. A lone 一 is mostly an article."""
        token = self.found[n]
        if _KEY_WORD.match(self.text, token.start):
            return True
        is_an_article = self.text[token.start : token.end] == "一" and self.tokens[n - 1] != "第"
        return any(map(str.isdigit, token.text)) and not is_an_article

    def _is_vague(self, n: int) -> bool:
        """The end of 平均值 and 默认值 is vague too."""
        word = self.words[n]
        if word in _CLASSES:
            following = next((other for other in self.words[n:] if other != word), "？")
            is_named_by = re.search(f"[为是][^，的]+的{word}", self.text)
            return bool(is_named_by) or lexicon.is_a_name(following)
        return word in _VAGUE or (len(word) > 2 and word[-1] == self.tokens[n] == "值")

    def _where(self, test: Callable[[int], bool]) -> Places:
        return frozenset(filter(test, range(len(self.tokens))))

    def _covering(self, start: int, end: int) -> Places:
        return frozenset(
            n for n in self.all if self.found[n].start < end and self.found[n].end > start
        )


def _words_of(text: str) -> list[str]:
    """jieba guesses words that it does not know, and takes the 价是 of 团购价是多少 for a name."""
    words: list[str] = []
    for word in segment(text):
        is_guessed = lexicon.describe(word).rarity == 1
        words += filter(None, _LINK.split(word)) if is_guessed else [word]
    return words


def _weight(token: Token, word: str) -> float:
    """A rare word counts for more, and a whole number or Latin word as two characters."""
    if token.text in _NO_WORDS or word in _NAME_NOTHING:
        return 0.0
    if token.text == NOT:
        return 0.5
    if token.text[1:] and (token.end - token.start > 1 or word.isascii()):
        return 2.0
    return lexicon.describe(word).rarity / (3 if word in _VAGUE else 1)
