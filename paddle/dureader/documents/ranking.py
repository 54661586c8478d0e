"""Retrieval: the index gives candidates, and BM25 with the headings as a field orders them."""

import math
from collections import Counter
from dataclasses import dataclass

from dureader.documents.index import Index, context_of
from dureader.documents.sections import Section
from dureader.documents.terms import is_pair, question_terms, terms_of

_CANDIDATES = 60
_MOST_POSTINGS = 40_000  # the index is asked for the rarest terms only, which bounds its time
_SATURATION, _LENGTH_WEIGHT, _USUAL_LENGTH = 1.0, 0.5, 200  # BM25's k1, b and mean, in terms
_HEADING_WEIGHT = 1.5
_CHARACTER_WEIGHT, _WORD_WEIGHT = 0.6, 2.0  # against a pair of characters


@dataclass
class Hit:
    file: str
    section: Section
    terms: set[str]  # with those of its headings
    score: float
    coverage: float  # the share of the question that it has, by weight


@dataclass
class Retrieval:
    hits: list[Hit]  # the best first
    weights: dict[str, float]  # of the question's terms

    def share_in(self, text: str) -> float:
        """How much of the question the text has."""
        return _coverage(self.weights, set(terms_of(text)))


def retrieve(index: Index, question: str, count: int) -> Retrieval:
    size = index.size()
    holders = {term: index.holders(term) for term in question_terms(question)}
    weights = {
        term: _kind_weight(term) * math.log(1 + (size + 1) / (own + 0.5))
        for term, own in holders.items()
        if own or not is_pair(term)  # a pair that is nowhere may lie across two words
    }
    asked: list[str] = []
    postings = 0
    for term in sorted(filter(holders.__getitem__, holders), key=holders.__getitem__):
        postings += holders[term]
        if postings <= _MOST_POSTINGS or not asked:
            asked.append(term)
    hits = [_hit(*pair, weights) for pair in (index.search(asked, _CANDIDATES) if asked else [])]
    # Ties go by text and name, so that the order of the files changes nothing.
    hits.sort(key=lambda hit: (-hit.score, hit.section.text, hit.file))
    return Retrieval(hits[:count], weights)


def _hit(file: str, section: Section, weights: dict[str, float]) -> Hit:
    body, context = Counter(terms_of(section.text)), set(terms_of(context_of(file, section)))
    length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * body.total() / _USUAL_LENGTH
    score = 0.0
    for term, weight in weights.items():
        count = body[term] / length + _HEADING_WEIGHT * (term in context)
        score += weight * count / (count + _SATURATION)
    terms = context | body.keys()
    return Hit(file, section, terms, score, _coverage(weights, terms))


def _coverage(weights: dict[str, float], terms: set[str]) -> float:
    return sum(weight for term, weight in weights.items() if term in terms) / (
        sum(weights.values()) or 1
    )


def _kind_weight(term: str) -> float:
    return 1.0 if is_pair(term) else _CHARACTER_WEIGHT if term >= "\u3400" else _WORD_WEIGHT
