"""Which paragraphs of a document go into its passage.

A strategy returns {paragraph: how many of its first tokens are kept}.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import neg

from dureader.corpus.records import Tokens
from dureader.preprocess.labels import most_related
from dureader.preprocess.overlap import f1_score

SENTENCE_ENDS = frozenset("。！？!?")
_LIU_PARAGRAPHS = 10

Kept = dict[int, int]


@dataclass
class Choice:
    question: Tokens
    paragraphs: list[Tokens]  # at least one, without duplicates
    title_length: int
    limit: int
    top_k: int
    related: int | None  # the most related paragraph, in training only
    has_answer: bool

    def whole(self, numbers: Iterable[int]) -> Kept:
        return {number: len(self.paragraphs[number]) for number in numbers}

    def length(self, kept: Kept) -> int:
        return self.title_length + len(kept) + sum(kept.values())

    def ranked(self, scores: list[float]) -> list[int]:
        """Ties go to the shorter, then the earlier."""
        keys = zip(map(neg, scores), map(len, self.paragraphs), range(len(scores)), strict=True)
        return [number for _, _, number in sorted(keys)]

    def ranked_by_f1(self) -> list[int]:
        wanted = Counter(self.question)
        return self.ranked([f1_score(tokens, wanted) for tokens in self.paragraphs])


def choose(strategy: str, choice: Choice) -> Kept:
    everything = dict(enumerate(map(len, choice.paragraphs)))
    if strategy != "single" and choice.length(everything) <= choice.limit:
        return everything
    return _STRATEGIES[strategy](choice)


def _top_k_by_f1(choice: Choice) -> Kept:
    kept = choice.whole(
        [choice.related] if choice.has_answer and choice.related is not None else []
    )
    for number in choice.ranked_by_f1()[: choice.top_k]:
        if choice.length(kept) > choice.limit:
            break
        kept |= choice.whole([number])
    return kept


def _single(choice: Choice) -> Kept:
    if choice.related is not None:
        return choice.whole([choice.related])
    return choice.whole([most_related(choice.paragraphs, [Counter(choice.question)])])


def _fill(choice: Choice) -> Kept:
    return _until_full(choice, choice.ranked_by_f1())


def _lead(choice: Choice) -> Kept:
    return _until_full(choice, range(len(choice.paragraphs)))


def _until_full(choice: Choice, order: Iterable[int]) -> Kept:
    """The last paragraph taken is the one cut, so that it cannot push out a better one."""
    kept, room = {}, choice.limit - choice.title_length
    for number in order:
        if room <= 1:
            break
        kept[number] = min(len(choice.paragraphs[number]), room - 1)
        room -= kept[number] + 1
    return kept


def _liu2018(choice: Choice) -> Kept:
    """The earliest of the top K by BLEU-4, the next, and first sentences up to the tenth."""
    scores = [_smoothed_bleu(tokens, choice.question) for tokens in choice.paragraphs]
    top = choice.ranked(scores)[: choice.top_k]
    first = min([number for number in top if scores[number] > 0], default=0)
    numbers = range(first, min(first + _LIU_PARAGRAPHS, len(choice.paragraphs)))
    kept = choice.whole(numbers[:2])
    for number in numbers[2:]:
        tokens = choice.paragraphs[number]
        ends = (n for n, token in enumerate(tokens, 1) if token in SENTENCE_ENDS)
        kept[number] = next(ends, len(tokens))
    return kept


def _smoothed_bleu(tokens: Tokens, question: Tokens) -> float:
    """Adds one to the counts past unigrams: few paragraphs share four words with a question."""
    if set(question).isdisjoint(tokens):
        return 0.0
    product = 1.0
    for n in range(4):
        common = (_grams(question, n + 1) & _grams(tokens, n + 1)).total()
        product *= (common + bool(n)) / (max(len(tokens) - n, 0) + bool(n))
    return math.exp(min(1 - len(question) / len(tokens), 0) + math.log(product) / 4)


def _grams(tokens: Tokens, n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[shift:] for shift in range(n)), strict=False))


_STRATEGIES: dict[str, Callable[[Choice], Kept]] = {
    "baseline": _top_k_by_f1,
    "single": _single,
    "fill": _fill,
    "lead": _lead,
    "liu2018": _liu2018,
}
