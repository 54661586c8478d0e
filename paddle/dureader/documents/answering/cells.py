"""Answers from tables. The question's words choose the row and the column; no network is needed.

Each cell is scored by how much of the question it explains: through its column's name, through the
other cells of its row, and through its table's title. No set that may be trained on has tables, so
the confidence here is a rule, and is not fitted.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from dureader.documents.answering import extent
from dureader.documents.answering.choice import Candidate
from dureader.documents.parsing.blocks import Cell
from dureader.documents.parsing.forms import HAN, for_matching, for_reading
from dureader.documents.retrieval.search import Hit, Retrieval
from dureader.documents.retrieval.terms import WORD, with_plain_dates, without_leading_zeros
from dureader.preprocess import lexicon
from dureader.preprocess.question_words import wanted_by, without_asking
from dureader.preprocess.segmentation import segment

_TOKEN = re.compile(rf"\d+\.\d+(?![\d.])|{WORD}|[{HAN}]")
_ASIDE = re.compile(r"[（(].*?[）)]")  # such as a unit after a column's name
_NUMERALS = "一二三四五六七八九十"
_VAGUE = ("金额", "数量", "名称", "记录", "内容")  # 借方金额 asks for 借方, not for 金额
_LINKS = "为是的在有里中了"  # between a name and its value, as in 编号为15
_OF_THE_TITLE, _OF_A_LONE_CHARACTER = 0.7, 0.4  # what a token earns there; an exact match earns 1
_CLEAR_LEAD = 0.05  # of a score over that of the next cell with another value
_MOST_CANDIDATES = 5

Credits = dict[int, float]  # from 0 to 1, for each token of the question that is matched


class Match(NamedTuple):
    credits: Credits
    share: float  # of the text that the question has


@dataclass
class Fit:
    hit: Hit
    cell: Cell
    value: str
    score: float
    row_score: float  # without the column's part
    column: float  # how fully the question names the column, from 0 to 1
    explained: float  # the share of the question that anything matches


class TableReading:
    def __init__(self, retrieval: Retrieval) -> None:
        self.retrieval = retrieval
        rows = [hit for hit in [*retrieval.hits, *retrieval.further] if hit.section.cells]
        self.fits: list[Fit] = []
        if any(hit.section.cells for hit in retrieval.hits):
            question = _Question(retrieval)
            self.fits = sorted(
                (f for hit in rows for f in question.fits(hit)), key=lambda f: -f.score
            )

    def needs_a_reader(self, hit: Hit) -> bool:
        """Whether the question names this row, and leaves it to a reader to find the cell."""
        this = max((fit.row_score for fit in self.fits if fit.hit is hit), default=0.0)
        other = max((fit.row_score for fit in self.fits if fit.hit is not hit), default=0.0)
        return this > other and self.fits[0].column < 0.5

    def candidates(self) -> list[Candidate]:
        firsts: dict[str, Fit] = {}
        for fit in self.fits:
            firsts.setdefault(fit.value, fit)
        best = list(firsts.values())[: _MOST_CANDIDATES + 1]
        return [self._candidate(fit, best) for fit in best[:_MOST_CANDIDATES]]

    def _candidate(self, fit: Fit, best: list[Fit]) -> Candidate:
        lead = fit.score - max((other.score for other in best if other is not fit), default=0.0)
        clarity = (
            min(0.12 + lead / _CLEAR_LEAD, 1) if lead >= 0 else 0.12 * fit.score / best[0].score
        )
        confidence = 0.95 * clarity * fit.explained**1.5 * (0.2 + 0.8 * fit.column)
        text = for_reading(fit.hit.section.text)
        span = extent.in_a_cell(self.retrieval, text, fit.cell.start, fit.cell.end)
        return Candidate(fit.hit, *span, confidence, min(fit.score, 1.0))


class _Question:
    """Its tokens, each with a weight: a rare word's count for more."""

    def __init__(self, retrieval: Retrieval) -> None:
        folded = with_plain_dates(for_matching(retrieval.question))
        rest = without_asking(folded)
        rarity = [_rarity(word) for word in segment(rest) for _ in word]
        rarities = iter(rarity)
        of_characters = [0.0 if character.isspace() else next(rarities) for character in rest]
        found = list(_TOKEN.finditer(folded))
        self.tokens = [without_leading_zeros(token[0]) for token in found]
        self.weights = [
            0.0
            if token[0] in _LINKS
            else of_characters[token.start()] * (2 if token[0].isascii() else 1)
            for token in found
        ]
        self.total = sum(self.weights) or 1.0
        self.synonyms = retrieval.synonyms
        self.wants_a_value = wanted_by(retrieval.question) == "value"
        self.match, self.match_name = cache(self._match), cache(self._match_name)

    def fits(self, hit: Hit) -> Iterator[Fit]:
        text, cells = hit.section.text, hit.section.cells
        values = [text[cell.start : cell.end] for cell in cells]
        keys = [self._as_a_key(cell.name, value) for cell, value in zip(cells, values, strict=True)]
        title = dict.fromkeys(self.match(hit.context).credits, _OF_THE_TITLE)
        row_score = self._share(_best_of(title, *keys))
        unnamed = [n for n, value in enumerate(values) if self.match(value).share < 0.5]
        for number, (cell, value) in enumerate(zip(cells, values, strict=True)):
            row = _best_of(title, *keys[:number], *keys[number + 1 :])
            name = self.match_name(cell.name)
            credits = _best_of(row, name.credits)
            if name.share == 1 and cell.name not in _VAGUE:  # in 借方摘要, 借方 only picks the row
                named = (self.match(other.name) for other in cells if other is not cell)
                asked_at = min(self.match(cell.name).credits, default=0)
                credits = _best_of(
                    credits,
                    *(m.credits for m in named if m.share == 1 and max(m.credits) + 1 == asked_at),
                )
            is_named = any(credit > row.get(place, 0) for place, credit in name.credits.items())
            is_the_only_other = unnamed == [number] and len(cells) > 1
            column = max(min(0.45 + name.share, 1) * is_named, 0.6 * is_the_only_other)
            if (
                self.wants_a_value
                and not re.search(f"[\\d{_NUMERALS}两半]", value)
                and name.share < 1
            ):
                column /= 2
            score = self._share(credits) + 0.03 * name.share * is_named
            yield Fit(hit, cell, value, score, row_score, column, self._explained(credits))

    def _share(self, credits: Credits) -> float:
        return sum(self.weights[place] * credit for place, credit in credits.items()) / self.total

    def _explained(self, credits: Credits) -> float:
        """A number or a code that nothing matches shows that another row is meant."""
        lacking = [t for n, t in enumerate(self.tokens) if self.weights[n] and n not in credits]
        is_another = any(token.isascii() or token in _NUMERALS[1:] for token in lacking)
        return self._share({p: min(2 * credit, 1) for p, credit in credits.items()}) / (
            1 + is_another
        )

    def _as_a_key(self, name: str, value: str) -> Credits:
        """What a cell explains where it names the row. Its column's name counts if beside it."""
        credits, share = self.match(value)
        if share < 0.5:
            return credits
        named = self.match(name).credits
        near = {place + step for place in credits for step in (-1, 1)}
        near |= {p - 1 for p in near if 0 <= p < len(self.tokens) and self.tokens[p] in _LINKS}
        factor = 1.0 if near & named.keys() else 0.5
        return _best_of(credits, {place: factor * credit for place, credit in named.items()})

    def _match_name(self, name: str) -> Match:
        """Under all levels of the header. A synonym or a lone character counts here too."""
        levels = [_ASIDE.sub("", level) or level for level in name.split()]
        matches = [
            max(self.match(level), self._by_synonym(level), key=lambda m: m.share)
            for level in levels
        ]
        tokens = set(_tokens(name))
        lone = {n: _OF_A_LONE_CHARACTER for n, token in enumerate(self.tokens) if token in tokens}
        credits = _best_of(lone, self.match(name).credits, *(match.credits for match in matches))
        return Match(credits, sum(match.share for match in matches) / (len(matches) or 1))

    def _by_synonym(self, name: str) -> Match:
        words = [
            w for w, formal in self.synonyms.items() if any(f in for_matching(name) for f in formal)
        ]
        credits = {place: 0.8 for word in words for place in self.match(word).credits}
        return Match(credits, 0.6 if credits else 0.0)

    def _match(self, text: str) -> Match:
        """By the runs that both have. One character is a run only where it is the whole text."""
        tokens, places, matched, start = _tokens(text), set[int](), 0, 0
        while start < len(tokens):
            runs = {
                n: _common(self.tokens, n, tokens, start)
                for n, t in enumerate(self.tokens)
                if t == tokens[start]
            }
            length = max(runs.values(), default=0)
            if length > 1 or (length and (len(tokens) == 1 or tokens[start].isascii())):
                places.update(p for n in runs if runs[n] == length for p in range(n, n + length))
                matched += length
            start += length or 1
        share = matched / (len(tokens) or 1)
        return Match(dict.fromkeys(places, 0.5 + 0.5 * share), share)


def _rarity(word: str) -> float:
    return lexicon.describe(word).rarity / (3 if word in _VAGUE else 1)


def _tokens(text: str) -> list[str]:
    return list(map(without_leading_zeros, _TOKEN.findall(with_plain_dates(for_matching(text)))))


def _common(first: list[str], start: int, second: list[str], other_start: int) -> int:
    pairs = zip(first[start:], second[other_start:], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _best_of(*all_credits: Credits) -> Credits:
    best: Credits = {}
    for credits in all_credits:
        best.update(
            (place, credit) for place, credit in credits.items() if credit > best.get(place, 0)
        )
    return best
