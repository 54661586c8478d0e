"""A question's passages as one run of tokens, matched with the question.

NumPy's calls cost more than their work on a single passage, so all go through each call together.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dureader.baseline.passages import Passage
from dureader.data.records import QUESTION_TYPES, SPLITTER, Tokens
from dureader.extensions.language import lexicon

Column = np.ndarray  # [tokens]
Numbers = NDArray[np.int64]
Unit = tuple[Numbers, Numbers]  # for each token, where its unit starts and where the next does


class QuestionParts:
    def __init__(self, tokens: Tokens, question_type: str | None) -> None:
        words = [token.lower() for token in tokens]
        text = "".join(words)
        self.type = QUESTION_TYPES.index(question_type) + 1 if question_type else 0
        self.ask, start, end = lexicon.question_word(text)
        self.before, self.after = text[:start], text[end:].rstrip("?？。")
        rest = self.before + self.after
        self.words = {word for word in words if word in rest and lexicon.describe(word).rarity}
        # Characters, weighted by their word's rarity: they match however the text was segmented.
        weights = {
            c: lexicon.describe(w).rarity / len(w) ** 0.5 for w in words for c in w if c in rest
        }
        self.characters = [c for c, weight in weights.items() if weight]
        self.weights = np.array([weights[c] for c in self.characters])
        self.weights /= max(self.weights.sum(), 1e-9)


class MatchedText:
    """Divided into passages, pieces, sentences and clauses. Nothing reaches across passages."""

    def __init__(self, passages: list[Passage], asked: QuestionParts) -> None:
        self.texts = [list(map(str.lower, passage.tokens())) for passage in passages]
        words = [word for text in self.texts for word in text]
        self.size = len(words)
        self.position = np.arange(self.size)
        self.edges = np.cumsum([0, *map(len, self.texts)])
        self.owner = np.repeat(np.arange(len(passages)), np.diff(self.edges))  # a passage's number
        self.passage: Unit = self.edges[self.owner], self.edges[self.owner + 1]

        distinct = {word: number for number, word in enumerate(dict.fromkeys(words))}
        self.ids = np.fromiter(map(distinct.__getitem__, words), np.int64, self.size)
        described = zip(*map(lexicon.describe, distinct), strict=True)
        self.kinds, self.tags, self.rarity = (np.array(values)[self.ids] for values in described)
        self.word_match = np.array([word in asked.words for word in distinct], float)[self.ids]
        self.word_count, self.empty_id = len(distinct), distinct.get("", len(distinct))

        plain = ["\n" if word == SPLITTER else word for word in words]
        self.lengths = np.fromiter(map(len, plain), np.int64, self.size)
        self.offsets = np.concatenate([[0], self.lengths.cumsum()])
        self.codes = lexicon.code_points("".join(plain))
        self._match_characters(asked)

        self.piece = self._units((lexicon.SPLITTER_KIND,))
        self.sentence = self._units(lexicon.SENTENCE_END_KINDS)
        self.clause = self._units(lexicon.CLAUSE_END_KINDS)
        self.sentence_match = self.coverage(*self.sentence)

    def coverage(self, start: Numbers, stop: Numbers, is_distinctive: bool = False) -> Column:
        """The share of the question that the tokens from `start` up to `stop` hold."""
        start, stop = np.maximum(start, self.passage[0]), np.minimum(stop, self.passage[1])
        start, stop = self._matches_before[start], self._matches_before[stop]
        # Most ranges hold the same matches as the one before, so only the others are weighed.
        is_new = np.ones(self.size, bool)
        is_new[1:] = (start[1:] != start[:-1]) | (stop[1:] != stop[:-1])
        new = is_new.nonzero()[0]
        inside = self._seen.take(stop[new], 0) > self._seen.take(start[new], 0)
        weights = self._distinctive.take(self.owner[new], 0) if is_distinctive else self._weights
        return np.asarray((inside * weights).sum(1)[is_new.cumsum() - 1])

    def mean(self, values: Column, unit: Unit) -> Column:
        sums = np.zeros(self.size + len(self.texts))  # each passage's start from a zero
        for number, (start, stop) in enumerate(pairwise(self.edges.tolist()), 1):
            sums[start + number : stop + number] = values[start:stop].cumsum()
        total = sums[unit[1] + self.owner] - sums[unit[0] + self.owner]
        return np.asarray(total / (unit[1] - unit[0]))

    def by_passage(self, values: Column) -> list[Column]:
        return [values[start:stop] for start, stop in pairwise(self.edges.tolist())]

    def before(self, values: Column, edge: int = 0) -> Column:
        """The value of the token before each one."""
        shifted = np.empty_like(values)
        shifted[1:], shifted[self.edges[:-1]] = values[:-1], edge
        return shifted

    def after(self, values: Column, edge: int = 0) -> Column:
        shifted = np.empty_like(values)
        shifted[:-1], shifted[self.edges[1:] - 1] = values[1:], edge
        return shifted

    def shared(self, wanted: str, places: Numbers, step: int = 1) -> Numbers:
        """How many of the wanted characters stand in a row from each place, in that direction."""
        counts, tokens = np.zeros(self.size, np.int64), self.position
        low, high = (self.offsets[edge] for edge in self.passage)
        for number, code in enumerate(lexicon.code_points(wanted).tolist()):
            at = places[tokens] + step * number
            is_inside = (low[tokens] <= at) & (at < high[tokens])
            tokens = tokens[is_inside][self.codes[at[is_inside]] == code]
            if not len(tokens):
                break
            counts[tokens] += 1
        return counts

    def _match_characters(self, asked: QuestionParts) -> None:
        wanted = lexicon.code_points("".join(asked.characters))
        matches = np.flatnonzero((wanted[:, None] == self.codes).any(0))
        self._matches_before = np.searchsorted(matches, self.offsets)  # [tokens + 1]
        self._seen = np.zeros((len(matches) + 1, len(wanted)), np.int32)  # of each character so far
        self._seen[1:] = (self.codes[matches, None] == wanted).cumsum(0)
        self.character_match = np.diff(self._matches_before) / np.maximum(self.lengths, 1)
        self._weights = asked.weights
        # A text's subject recurs all through it, and says little about where the answer is.
        counts = np.diff(self._seen[self._matches_before[self.edges]], axis=0)
        self._distinctive = asked.weights * (counts > 0) / np.maximum(counts, 1)
        self._distinctive /= np.maximum(self._distinctive.sum(1, keepdims=True), 1e-9)

    def _units(self, ending_kinds: tuple[int, ...]) -> Unit:
        is_end = np.bincount(ending_kinds, minlength=lexicon.KINDS)[self.kinds]
        is_end[self.edges[1:] - 1] = 1
        bounds, unit = np.concatenate([[0], is_end.nonzero()[0] + 1]), is_end.cumsum() - is_end
        return bounds[unit], bounds[unit + 1]
