"""Other ways than the baseline's to choose a passage's paragraphs."""

import math
from collections import Counter
from collections.abc import Iterable

from dureader.baseline.labels import most_related
from dureader.baseline.para_extraction import (
    Joined,
    Paragraphs,
    join,
    passage_length,
    rank_by_f1,
    remove_duplicates,
)
from dureader.data.records import Tokens

SENTENCE_ENDS = frozenset("。！？!?")
_LIU_PARAGRAPHS = 10


def extract_single(
    question: Tokens, paragraphs: list[Tokens], related: int | None, length: int, splitter: str
) -> Joined:
    """As before the 2019 update: one paragraph and no title. Only training may name it."""
    if related is None and paragraphs:
        related = most_related(paragraphs, [Counter(question)])
    return join(None, {} if related is None else {related: paragraphs[related]}, length, splitter)


def choose_otherwise(
    strategy: str, question: Tokens, title: Tokens, texts: list[Tokens], length: int, top_k: int
) -> Paragraphs:
    """`fill`, `lead` or `liu2018`. None of them looks at the labels."""
    paragraphs = remove_duplicates(texts)
    if passage_length(title, paragraphs) <= length:
        return paragraphs
    if strategy == "liu2018":
        return _liu2018(question, paragraphs, top_k)
    order = rank_by_f1(question, paragraphs) if strategy == "fill" else list(paragraphs)
    return _until_full(paragraphs, order, length - len(title))


def _until_full(paragraphs: Paragraphs, order: Iterable[int], room: int) -> Paragraphs:
    """The last paragraph taken is the one cut, so that it cannot push out a better one."""
    kept = {}
    for number in order:
        if room <= 1:
            break
        kept[number] = paragraphs[number][: room - 1]
        room -= len(kept[number]) + 1
    return kept


def _liu2018(question: Tokens, paragraphs: Paragraphs, top_k: int) -> Paragraphs:
    """The earliest of the top K by BLEU-4, the next, and first sentences up to the tenth."""
    scores = {number: _smoothed_bleu(tokens, question) for number, tokens in paragraphs.items()}
    top = sorted(paragraphs, key=lambda n: (-scores[n], len(paragraphs[n])))[:top_k]
    first = min([number for number in top if scores[number] > 0], default=0)
    numbers = [number for number in paragraphs if number >= first][:_LIU_PARAGRAPHS]
    kept = {number: paragraphs[number] for number in numbers}
    for number in numbers[2:]:
        ends = (n for n, token in enumerate(kept[number], 1) if token in SENTENCE_ENDS)
        kept[number] = kept[number][: next(ends, None)]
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
