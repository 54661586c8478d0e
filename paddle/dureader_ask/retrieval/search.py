"""Search: the index gives candidates, and BM25 with the headings as a field orders them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from dureader.baseline.segmentation import segment
from dureader.extensions.language import lexicon
from dureader.extensions.language.asking_part import asking_part
from dureader.extensions.language.bm25 import Bm25
from dureader.files.terminal import printable
from dureader_ask.parsing.forms import for_reading
from dureader_ask.parsing.sections import Section
from dureader_ask.retrieval.index import Index, context_of
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.synonyms import Synonyms, load_synonyms, synonyms_in
from dureader_ask.retrieval.terms import is_pair, question_terms, terms_of
from dureader_ask.retrieval.vectors import Encoder, Vectors

SECTIONS_READ = 8
_CANDIDATES = 60
_LONGEST_QUESTION = 90  # characters
_MOST_POSTINGS = 40_000  # the index is asked for the rarest terms only, which bounds its time
_BM25, _USUAL_LENGTH = Bm25(1.0, 0.5), 200  # terms
_HEADING_WEIGHT = 1.5
_MEANING_WEIGHT = 0.4  # against that of the words; benchmarks/ask/folders.py --search measures it
_WITHOUT_WORDS = 0.1  # in place of the best score, where no word matches
_CHARACTER_WEIGHT, _WORD_WEIGHT, _SYNONYM_WEIGHT = 0.6, 2.0, 0.5  # against a pair of characters


@dataclass(eq=False)
class Hit:
    file: str  # as the user named it
    document: int  # that file's number
    section: Section
    context: str  # its file's name, its headings and its lead
    terms: set[str] = field(default_factory=set)  # of its text and its context
    score: float = 0.0  # BM25, as a share of the most that the question's own words could give
    nearness: float = 0.0  # its cosine, from 0 at the folder's mean to 1 at the nearest section's
    bonus: float = 0.0  # for that

    @property
    def merit(self) -> float:
        """What sections are ordered by."""
        return self.score + self.bonus

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for one section, whichever search found it."""
        return self.file, self.context, self.section.text

    @cached_property
    def text(self) -> str:
        """The section's, in the form for reading."""
        return for_reading(self.section.text)


@dataclass
class Retrieval:
    question: str  # in the form for reading; of a long one, the part that asks
    hits: list[Hit]  # the best first
    further: list[Hit]  # the next best; a table's rows differ in too little for `hits` to be sure
    weights: dict[str, float]  # of the question's terms
    synonyms: Synonyms  # of its words
    shares: dict[str, float] = field(default_factory=dict)  # of each term, in a hit's score
    absent: set[str] = field(default_factory=set)  # the question's terms that no section has
    is_near_in_meaning: bool = False  # some section is

    def share_of(self, terms: set[str]) -> float:
        """The share of the question's weight that the terms have. A synonym stands for its word."""
        for word, formal in self.synonyms.items():
            if any(terms.issuperset(terms_of(wording)) for wording in formal):
                terms = terms.union(terms_of(word))
        found = sum(weight for term, weight in self.weights.items() if term in terms)
        return found / (sum(self.weights.values()) or 1)


class Searcher:
    """The one search of `ask`, `search`, evaluation and tuning. Threads may share it."""

    def __init__(
        self, files: IndexedFiles, synonyms: str | None = None, encoder: Encoder | None = None
    ) -> None:
        """With an `encoder`, it also searches by meaning."""
        self.files, self.synonyms = files, load_synonyms(synonyms)
        self.vectors = Vectors(encoder, files.show_progress) if encoder else None

    def search(
        self, question: str, count: int = SECTIONS_READ, only: Sequence[str] = ()
    ) -> Retrieval:
        """`only` holds patterns, of which a file's name must match one."""
        question = asking_part(for_reading(printable(question)), _LONGEST_QUESTION, len)
        return self.files.use(partial(self._retrieve, question, count, only))

    def _retrieve(self, question: str, count: int, only: Sequence[str], index: Index) -> Retrieval:
        synonyms = synonyms_in(question, self.synonyms)
        asked = {term: _kind_weight(term) for term in question_terms(question)}
        formal = (term for words in synonyms.values() for word in words for term in _parts(word))
        factors = dict.fromkeys(formal, _SYNONYM_WEIGHT) | asked
        size, holders = index.size(), {term: index.holders(term) for term in factors}
        weights = {
            term: factor * math.log(1 + (size + 1) / (holders[term] + 0.5))
            for term, factor in factors.items()
            if holders[term] or not is_pair(term)  # a pair that is nowhere may lie across two words
        }
        own_weights = {term: weight for term, weight in weights.items() if term in asked}
        most = sum(own_weights.values()) or sum(weights.values())
        shares = {term: weight / most for term, weight in weights.items()}
        files = self.files.matching(only) if only else None
        numbers = {path: number for number, path in enumerate(self.files.names)}
        rarest = _rarest(holders)
        found = index.search(rarest, max(_CANDIDATES, 2 * count), files) if rarest else []
        nearness, is_near = dict[int, float](), False
        if self.vectors:
            nearness, is_near = self.vectors.nearness(index, question, found, files)
        hits = []
        for number, (path, section) in index.by_numbers({*found, *nearness}).items():
            hit = Hit(self.files.names[path], numbers[path], section, context_of(path, section))
            hits.append(scored(replace(hit, nearness=nearness.get(number, 0.0)), shares))
        if nearness:
            _fuse(hits, _exact_terms(question))
        # Ties go by text and name, so that the order of the files changes nothing.
        hits.sort(key=lambda hit: (-hit.merit, hit.section.text, hit.file))
        absent = {term for term in asked if not holders[term]}
        return Retrieval(
            question, hits[:count], hits[count:], own_weights, synonyms, shares, absent, is_near
        )


def scored(hit: Hit, shares: dict[str, float]) -> Hit:
    body, above = Counter(terms_of(hit.section.text)), set(terms_of(hit.context))
    return replace(hit, terms=above | set(body), score=_bm25(body, above, shares))


def _fuse(hits: list[Hit], exact: set[str]) -> None:
    """Both measures are relative to the best section's, so no model needs a weight of its own.

    Vectors hardly tell T8 from T8+. So meaning does not help a section that lacks an id, a number
    or a name of the question, if the best one by words has it.
    """
    best = max(hits, key=lambda hit: (hit.score, hit.nearness))
    for hit in hits:
        if exact & best.terms <= hit.terms:
            hit.bonus = _MEANING_WEIGHT * (best.score or _WITHOUT_WORDS) * hit.nearness**2


def _exact_terms(question: str) -> set[str]:
    names = " ".join(word for word in segment(question) if word[1:] and lexicon.is_a_name(word))
    return {*filter(str.isascii, question_terms(question)), *terms_of(names)}


def _parts(word: str) -> list[str]:
    """Of a synonym. Its single characters would match too much."""
    terms = terms_of(word)
    return [term for term in terms if is_pair(term) or term.isascii()] or terms


def _rarest(holders: dict[str, int]) -> list[str]:
    terms: list[str] = []
    postings = 0
    for term in sorted(filter(holders.__getitem__, holders), key=holders.__getitem__):
        postings += holders[term]
        if postings <= _MOST_POSTINGS or not terms:
            terms.append(term)
    return terms


def _bm25(body: Counter[str], context: set[str], weights: dict[str, float]) -> float:
    """SQLite's own cannot weigh terms, and alone it puts the right section first less often."""
    length = body.total() / _USUAL_LENGTH
    return float(
        sum(
            weight * _BM25.strength(body[term], length, _HEADING_WEIGHT * (term in context))
            for term, weight in weights.items()
        )
    )


def _kind_weight(term: str) -> float:
    return 1.0 if is_pair(term) else _CHARACTER_WEIGHT if term >= "\u3400" else _WORD_WEIGHT
