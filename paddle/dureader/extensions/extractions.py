"""Other ways than the baseline's to choose a passage's paragraphs."""

import math
from collections import Counter
from collections.abc import Iterable

from dureader.baseline.documents import Limits, Text
from dureader.baseline.labels import most_related
from dureader.baseline.para_extraction import (
    Joined,
    Paragraphs,
    join,
    passage_length,
    rank_by_f1,
    remove_duplicates,
)
from dureader.data.records import Record, Tokens

SENTENCE_ENDS = frozenset("。！？!?")
_LIU_PARAGRAPHS = 10


def choose(strategy: str, record: Record, text: Text, is_training: bool, limits: Limits) -> Joined:
    """`single` is as before the 2019 update: one paragraph and no title. It alone looks at the
    labels, and only in training."""
    question, length = record.segmented_question or [], limits.max_p_len
    if strategy == "single":
        related = text.related if is_training else None
        if related is None and text.paragraphs:
            related = most_related(text.paragraphs, [Counter(question)])
        kept = {} if related is None else {related: text.paragraphs[related]}
        return join(None, kept, length, limits.splitter)
    kept = remove_duplicates(text.paragraphs)
    if passage_length(text.title, kept) > length and strategy == "liu2018":
        kept = _liu2018(question, kept, limits.top_k)
    elif passage_length(text.title, kept) > length:
        order = rank_by_f1(question, kept) if strategy == "fill" else list(kept)
        kept = _until_full(kept, order, length - len(text.title))
    return join(text.title, kept, length, limits.splitter)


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
