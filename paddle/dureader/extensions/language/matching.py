"""How well each of many texts matches a question: BM25, without segmenting the texts.

A term is a word or a pair of characters of the question, and is found by scanning all texts as
one array. That takes milliseconds for ten megabytes, where segmenting them would take many seconds.
"""

import re
from collections.abc import Sequence

import numpy as np

from dureader.baseline.segmentation import segment
from dureader.data.records import Record
from dureader.extensions.language import lexicon
from dureader.extensions.language.bm25 import Bm25, rarity
from dureader.extensions.language.question_words import without_asking

_BM25 = Bm25(0.9, 0.4)
_PAIR_WEIGHT = 0.3
_MOST_CHARACTERS = 200  # of the question
_LEAST_RARITY = 0.15  # 的, 是 and 在 are below it


class Matcher:
    def __init__(self, texts: Sequence[str]) -> None:
        encoded = [_fold(text + "\n") for text in texts]
        self.codes = np.concatenate(encoded) if encoded else _fold("")
        lengths = np.array([len(codes) for codes in encoded])
        self.ends = lengths.cumsum()
        self.lengths = lengths / lengths.mean() if encoded else lengths

    def scores(self, question: str) -> np.ndarray:
        scores = np.zeros(len(self.ends))
        for term, weight in _terms(question[:_MOST_CHARACTERS]).items():
            counts = self._count(term)
            weight *= rarity(np.count_nonzero(counts), len(counts))
            scores += weight * _BM25.strength(counts, self.lengths)
        return scores

    def _count(self, term: str) -> np.ndarray:
        wanted = _fold(term)
        places = np.flatnonzero(self.codes[: max(len(self.codes) - len(wanted), 0)] == wanted[0])
        for offset in range(1, len(wanted)):
            places = places[self.codes[places + offset] == wanted[offset]]
        return np.bincount(
            np.searchsorted(self.ends, places, side="right"), minlength=len(self.ends)
        )


def documents_by_match(record: Record) -> list[int]:
    """The documents' numbers, by their best paragraph. Ties go by text, never by position."""
    if len(record.documents) == 1:
        return [0]
    texts = [[document.title or "", *(document.texts() or [""])] for document in record.documents]
    owners = [number for number, document in enumerate(texts) for _ in document[1:]]
    matcher = Matcher([f"{document[0]} {text}" for document in texts for text in document[1:]])
    best = [-1.0] * len(texts)
    for number, score in zip(owners, matcher.scores(record.question).tolist(), strict=True):
        best[number] = max(best[number], score)
    return sorted(
        range(len(texts)), key=lambda n: (-best[n], not any(map(str.strip, texts[n])), texts[n])
    )


def _terms(question: str) -> dict[str, float]:
    """The pairs of characters and the words, each with a weight."""
    rest = without_asking(question).lower()
    rarities = {word: lexicon.describe(word).rarity for word in segment(rest)}
    pairs = dict.fromkeys(re.findall(r"(?=([\u4e00-\u9fff]{2}))", rest), _PAIR_WEIGHT)
    return pairs | {word: own**0.5 for word, own in rarities.items() if own >= _LEAST_RARITY}


def _fold(text: str) -> np.ndarray:
    """Lower case, and without line breaks, which hard wrapping puts inside words."""
    joined = text[:-1].replace("\r", "").replace("\n", "") + text[-1:]
    return lexicon.code_points(joined.lower())
