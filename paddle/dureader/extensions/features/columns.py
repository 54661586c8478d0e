"""Features of each passage token, as bytes: first categories, then amounts from 0 to 255.

Stored models depend on these columns and their order. Add a new set rather than changing one.
"""

import os
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dureader.baseline.para_extraction import SPLITTER
from dureader.baseline.passages import Passage
from dureader.data.records import QUESTION_TYPES, Record, Tokens
from dureader.extensions.language import lexicon

RANKS = 5
# The number of values of each category, in the order of `_categories`.
CATEGORIES = (
    *[lexicon.KINDS] * 3,
    *[lexicon.TAGS] * 3,
    RANKS,
    len(QUESTION_TYPES) + 1,
    lexicon.ASKS,
)
AMOUNTS = 64
COLUMNS = len(CATEGORIES) + AMOUNTS

Column = np.ndarray  # [tokens]
Numbers = NDArray[np.int64]


def passage_features(
    record: Record, question: Tokens, passages: list[Passage], see_rank: bool
) -> list[NDArray[np.uint8]]:
    """One [tokens, COLUMNS] array to a passage."""
    asked = _Question(question, record.question_type)
    texts = [_Text(passage, asked) for passage in passages]
    pairs = Counter(pair for text in texts for pair in set(text.pairs))
    best_sentence = max((text.sentence_match.max() for text in texts), default=0.0)
    features = []
    for passage, text in zip(passages, texts, strict=True):
        rank = min(passage.document, RANKS - 1) if see_rank else 0
        amounts = [
            *_matches(text, best_sentence),
            *_anchors(text, asked),
            *_positions(text, passage),
            *_agreement(text, pairs, len(texts)),
            *_distinctive_matches(text),
            *_fits(text, asked),
        ]
        scaled = np.rint(np.clip(amounts, 0, 1) * 255)
        features.append(np.vstack([_categories(text, asked, rank), scaled]).T.astype(np.uint8))
    return features


class _Question:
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


class _Text:
    """A passage, divided into pieces, sentences and clauses, and matched with the question."""

    def __init__(self, passage: Passage, asked: _Question) -> None:
        self.words = [token.lower() for token in passage.tokens()]
        self.size = len(self.words)
        self.position = np.arange(self.size)
        kinds, tags, self.rarity = np.array([lexicon.describe(word) for word in self.words]).T
        self.kinds, self.tags = kinds.astype(np.int64), tags.astype(np.int64)
        self.pairs = list(zip(self.words, [*self.words[1:], ""], strict=True))

        self.plain = ["\n" if word == SPLITTER else word for word in self.words]
        self.joined = "".join(self.plain)
        self.lengths = np.array([len(word) for word in self.plain])
        self.offsets = np.concatenate([[0], self.lengths.cumsum()])
        codes, wanted = (
            lexicon.code_points(text) for text in (self.joined, "".join(asked.characters))
        )
        self._seen = _sums(codes[:, None] == wanted)[self.offsets]  # [tokens + 1, characters]
        self._weights = asked.weights
        # A text's subject recurs all through it, and says little about where the answer is.
        self.distinctive = asked.weights * (self._seen[-1] > 0) / np.maximum(self._seen[-1], 1)
        self.distinctive /= max(self.distinctive.sum(), 1e-9)
        self.character_match = np.diff(self._seen.sum(1)) / np.maximum(self.lengths, 1)
        self.word_match = np.array([word in asked.words for word in self.words], dtype=np.float64)

        self.piece = self._units((lexicon.SPLITTER_KIND,))
        self.sentence = self._units(lexicon.SENTENCE_END_KINDS)
        self.clause = self._units(lexicon.CLAUSE_END_KINDS)
        self.sentence_match = self.coverage(*self.sentence)

    def coverage(self, start: Numbers, stop: Numbers, weights: Column | None = None) -> Column:
        """The share of the question that the tokens from `start` up to `stop` hold."""
        inside = self._seen[np.clip(stop, 0, self.size)] > self._seen[np.clip(start, 0, self.size)]
        return np.asarray((inside * (self._weights if weights is None else weights)).sum(1))

    def mean(self, values: Column, unit: tuple[Numbers, Numbers]) -> Column:
        sums = _sums(values)
        return np.asarray((sums[unit[1]] - sums[unit[0]]) / (unit[1] - unit[0]))

    def _units(self, ending_kinds: tuple[int, ...]) -> tuple[Numbers, Numbers]:
        """For each token, where its unit starts and where the next does."""
        bounds = np.array([0, *(np.flatnonzero(np.isin(self.kinds, ending_kinds)) + 1), self.size])
        unit = np.searchsorted(bounds, self.position, side="right")
        return bounds[unit - 1], bounds[unit]


def _categories(text: _Text, asked: _Question, rank: int) -> list[Numbers]:
    """The class and tag of the token and its neighbours; the rank; two types of the question."""
    columns = []
    for values, edge in ((text.kinds, lexicon.SPLITTER_KIND), (text.tags, lexicon.TAGS - 2)):
        padded = np.pad(values, 1, constant_values=edge)
        columns += [values, padded[:-2], padded[2:]]
    return columns + [np.full(text.size, value) for value in (rank, asked.type, asked.ask)]


def _matches(text: _Text, best_sentence: float) -> Iterator[Column]:
    here = text.position
    for values in (text.word_match, text.character_match):
        padded = np.pad(values, 1)
        yield from (values, padded[:-2], padded[2:])
    yield text.word_match * text.rarity
    yield text.rarity
    for width in (3, 8, 25):
        yield text.coverage(here - width, here)
        yield text.coverage(here + 1, here + 1 + width)
    for start, stop in (text.sentence, text.clause):
        match = text.coverage(start, stop)
        yield match
        yield match / max(match.max(), 1e-9)
        yield np.where(start > 0, match[start - 1], 0)
        yield np.where(stop < text.size, match[stop % text.size], 0)
        yield text.coverage(start, here)
        yield text.coverage(here + 1, stop)
        yield text.mean(text.character_match, (start, stop))
    yield np.exp(8 * (text.sentence_match - best_sentence))
    yield text.coverage(*text.piece)  # the paragraph's score
    yield np.full(text.size, text.coverage(*text.piece)[0])  # the title's


def _anchors(text: _Text, asked: _Question) -> Iterator[Column]:
    """An answer often stands where the question word does, between the same characters."""
    before, after = asked.before[:-7:-1], asked.after[:6]
    backwards, size = text.joined[::-1], len(text.joined)
    left = np.array([_shared(before, backwards, size - at) for at in text.offsets[:-1].tolist()])
    right = np.array([_shared(after, text.joined, at) for at in text.offsets[1:].tolist()])
    yield from (left > 0, left / 5, right > 0, right / 5)
    # 哪个国家 or 多少米 is answered by a word that ends as the question goes on.
    yield np.array([word[-1:] in asked.after[:2] for word in text.plain], dtype=np.float64)
    yield np.full(text.size, not asked.after)


def _positions(text: _Text, passage: Passage) -> Iterator[Column]:
    here = text.position
    lengths = [len(piece.tokens) + 1 for piece in passage.pieces]
    numbers = [-1 if piece.paragraph is None else piece.paragraph for piece in passage.pieces]
    paragraph = np.repeat(numbers, lengths)[: text.size]
    yield paragraph < 0
    yield paragraph == 0
    yield _logarithm(paragraph + 1, 40)
    yield here / 500
    yield _logarithm(here - (paragraph < 0).sum(), 500)
    yield _logarithm(text.size - 1 - here, 500)
    for start, stop in (text.piece, text.sentence):
        yield _logarithm(here - start, 300)
        yield _logarithm(stop - 1 - here, 300)
        yield _logarithm(stop - start, 300)
    yield text.kinds[text.sentence[1] - 1] == lexicon.QUESTION_MARK_KIND
    yield text.mean(text.rarity == 0, text.sentence)


def _agreement(text: _Text, pairs: Counter[tuple[str, str]], passages: int) -> Iterator[Column]:
    """What other documents say too, and the question does not, is more likely the answer."""
    others = np.array([pairs[pair] - 1 for pair in text.pairs]) / max(passages - 1, 1)
    new = np.sqrt(others) * (1 - text.word_match) * (text.rarity > 0)
    yield from (new, 2 * text.mean(new, text.sentence), 2 * text.mean(new, text.piece))
    yield np.full(text.size, 2 * new.mean())


def _distinctive_matches(text: _Text) -> Iterator[Column]:
    here = text.position
    for start, stop in (text.sentence, text.clause):
        yield text.coverage(start, stop, text.distinctive)
    for width in (3, 10):
        yield text.coverage(here - width, here, text.distinctive)
        yield text.coverage(here + 1, here + 1 + width, text.distinctive)


def _fits(text: _Text, asked: _Question) -> Iterator[Column]:
    """Whether a word is the kind of thing asked for: a time, a person, a place or a number."""
    following = [*text.plain[1:], ""]
    pairs = zip(text.plain, following, strict=True)
    fits = np.array([lexicon.fits(asked.ask, *pair) for pair in pairs]) * (1 - text.word_match)
    yield fits
    yield text.mean(fits, text.clause) > 0
    yield np.array([word[:1] == asked.after[:1] != "" for word in following])


def _shared(wanted: str, text: str, at: int) -> int:
    if not wanted or not text.startswith(wanted[0], at):
        return 0
    return len(os.path.commonprefix([wanted, text[at : at + len(wanted)]]))


def _sums(values: NDArray[np.generic]) -> Column:
    """Cumulative sums along the first axis, with a zero in front."""
    return np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(0)])


def _logarithm(values: Numbers, most: int) -> Column:
    return np.asarray(np.log1p(np.maximum(values, 0)) / np.log1p(most))
