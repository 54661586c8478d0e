"""Features of each passage token, as bytes: first categories, then amounts from 0 to 255.

Stored models depend on these columns and their order. Add a new set rather than changing one.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dureader.baseline.passages import Passage
from dureader.data.records import QUESTION_TYPES, Record, Tokens
from dureader.extensions.examples import Vectorized
from dureader.extensions.features.matched_text import Column, MatchedText, Numbers, QuestionParts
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

_LOGARITHMS = {most: np.log1p(np.arange(most + 1)) / np.log1p(most) for most in (40, 300, 500)}


def passage_features(
    record: Record, question: Tokens, passages: list[Passage], see_rank: bool
) -> list[NDArray[np.uint8]]:
    """One [tokens, COLUMNS] array to a passage."""
    if not passages:
        return []
    asked = QuestionParts(question, record.question_type)
    text = MatchedText(passages, asked)
    ranks = [min(passage.document, RANKS - 1) if see_rank else 0 for passage in passages]
    amounts = np.array(
        [
            *_matches(text),
            *_anchors(text, asked),
            *_positions(text, passages),
            *_agreement(text),
            *_distinctive_matches(text),
            *_fits(text, asked),
        ]
    )
    amounts.clip(0, 1, out=amounts)
    amounts *= 255
    columns = np.empty((COLUMNS, text.size), np.uint8)
    columns[: len(CATEGORIES)] = _categories(text, asked, np.array(ranks)[text.owner])
    columns[len(CATEGORIES) :] = np.rint(amounts, out=amounts)
    return text.by_passage(columns.T.copy())


def _categories(text: MatchedText, asked: QuestionParts, ranks: Numbers) -> list[Numbers]:
    """The class and tag of the token and its neighbours; the rank; two types of the question."""
    columns = []
    for values, edge in ((text.kinds, lexicon.SPLITTER_KIND), (text.tags, lexicon.TAGS - 2)):
        columns += [values, text.before(values, edge), text.after(values, edge)]
    return [*columns, ranks, np.full(text.size, asked.type), np.full(text.size, asked.ask)]


def _matches(text: MatchedText) -> Iterator[Column]:
    here, (first, past) = text.position, text.passage
    for values in (text.word_match, text.character_match):
        yield from (values, text.before(values), text.after(values))
    yield text.word_match * text.rarity
    yield text.rarity
    for width in (3, 8, 25):
        yield text.coverage(here - width, here)
        yield text.coverage(here + 1, here + 1 + width)
    units = (text.sentence, text.sentence_match), (text.clause, text.coverage(*text.clause))
    for (start, stop), match in units:
        yield match
        yield match / np.maximum(np.maximum.reduceat(match, text.edges[:-1]), 1e-9)[text.owner]
        yield match[start - 1] * (start > first)
        yield match.take(stop, mode="clip") * (stop < past)
        yield text.coverage(start, here)
        yield text.coverage(here + 1, stop)
        yield text.mean(text.character_match, (start, stop))
    yield np.exp(8 * (text.sentence_match - text.sentence_match.max()))
    of_pieces = text.coverage(*text.piece)
    yield of_pieces  # the paragraph's score
    yield of_pieces[first]  # the title's


def _anchors(text: MatchedText, asked: QuestionParts) -> Iterator[Column]:
    """An answer often stands where the question word does, between the same characters."""
    left = text.shared(asked.before[:-7:-1], text.offsets[:-1] - 1, -1)
    right = text.shared(asked.after[:6], text.offsets[1:])
    yield from (left > 0, left / 5, right > 0, right / 5)
    # 哪个国家 or 多少米 is answered by a word that ends as the question goes on.
    endings = (text.shared(character, text.offsets[1:] - 1) for character in asked.after[:2])
    yield sum(endings, text.lengths == 0) > 0
    yield np.full(text.size, not asked.after)


def _positions(text: MatchedText, passages: list[Passage]) -> Iterator[Column]:
    here, (first, past) = text.position, text.passage
    paragraph = np.concatenate([_paragraph_numbers(passage) for passage in passages])
    title_length = np.add.reduceat(paragraph < 0, text.edges[:-1], dtype=np.int64)[text.owner]
    yield paragraph < 0
    yield paragraph == 0
    yield _logarithm(paragraph + 1, 40)
    yield (here - first) / 500
    yield _logarithm(here - first - title_length, 500)
    yield _logarithm(past - 1 - here, 500)
    for start, stop in (text.piece, text.sentence):
        yield _logarithm(here - start, 300)
        yield _logarithm(stop - 1 - here, 300)
        yield _logarithm(stop - start, 300)
    yield text.kinds[text.sentence[1] - 1] == lexicon.QUESTION_MARK_KIND
    yield text.mean(text.rarity == 0, text.sentence)


def _paragraph_numbers(passage: Passage) -> Numbers:
    """Of each token; -1 in the title."""
    numbers = [-1 if piece.paragraph is None else piece.paragraph for piece in passage.pieces]
    return np.array(numbers).repeat([len(piece.tokens) + 1 for piece in passage.pieces])[:-1]


def _agreement(text: MatchedText) -> Iterator[Column]:
    """What other documents say too, and the question does not, is more likely the answer."""
    pairs = text.ids * (text.word_count + 1) + text.after(text.ids, text.empty_id)
    distinct, numbers = np.unique(pairs, return_inverse=True)
    holds = np.zeros((len(text.texts), len(distinct)), bool)
    holds[text.owner, numbers] = True
    others = (holds.sum(0)[numbers] - 1) / max(len(text.texts) - 1, 1)
    new = np.sqrt(others) * (1 - text.word_match) * (text.rarity > 0)
    yield from (new, 2 * text.mean(new, text.sentence), 2 * text.mean(new, text.piece))
    yield 2 * np.array([part.mean() for part in text.by_passage(new)])[text.owner]


def _distinctive_matches(text: MatchedText) -> Iterator[Column]:
    here = text.position
    for start, stop in (text.sentence, text.clause):
        yield text.coverage(start, stop, is_distinctive=True)
    for width in (3, 10):
        yield text.coverage(here - width, here, is_distinctive=True)
        yield text.coverage(here + 1, here + 1 + width, is_distinctive=True)


def _fits(text: MatchedText, asked: QuestionParts) -> Iterator[Column]:
    """Whether a word is the kind of thing asked for: a time, a person, a place or a number."""
    following = text.after(text.kinds, lexicon.SPLITTER_KIND)
    fits = lexicon.fits(asked.ask, text.kinds, text.tags, following) * (1 - text.word_match)
    yield fits
    yield text.mean(fits, text.clause) > 0
    yield text.after(text.shared(asked.after[:1], text.offsets[:-1]) * (text.lengths > 0))


def _logarithm(values: Numbers, most: int) -> Column:
    """From 0 to 1, which it reaches at `most`."""
    return np.asarray(_LOGARITHMS[most].take(values, mode="clip"))


def add_features(encoded: Vectorized, record: Record, question: Tokens, ranked: bool) -> None:
    """A subword gets its word's features, and two more: whether it starts and ends the word."""
    features = encoded.example.features = passage_features(record, question, encoded.words, ranked)
    for number, words in enumerate(encoded.word_positions):
        changes = np.diff(words, prepend=-1, append=-1) != 0
        edges = np.stack([changes[:-1], changes[1:]], axis=1) * 255
        features[number] = np.hstack([features[number][words], edges.astype(np.uint8)])
