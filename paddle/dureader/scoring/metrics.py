"""ROUGE-L, BLEU-4 and F1 on characters: statistics of one question, and scores of their sums."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

_DELETED = str.maketrans("", "", ":_`(),|，。：？！“”；’《》·、「」（）－～『』")
_SINGLE = (
    "=\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f"
)
_TOKEN = re.compile(f"[{_SINGLE}]|[^{_SINGLE}]+")
GAMMA = 1.2
ORDERS = 4


def squeeze(text: str) -> str:
    return "".join(text.split())


def rouge_l(
    candidate: str, references: Sequence[str], agrees: Sequence[bool] = (), entity_bonus: int = 0
) -> float:
    """From 0 to 1. `agrees[i]` says that the yes/no label is that of reference i."""
    precision = recall = 0.0
    for number, reference in enumerate(references):
        common = LCSseq.similarity(candidate, reference)
        bonus = entity_bonus + (common if agrees and agrees[number] else 0)
        if common + bonus:
            precision = max(precision, (common + bonus) / (len(candidate) + bonus))
            recall = max(recall, (common + bonus) / (len(reference) + bonus))
    if not precision:
        return 0.0
    return (1 + GAMMA**2) * precision * recall / (recall + GAMMA**2 * precision)


def bleu_statistics(
    candidate: str, references: Sequence[str], bonus_references: Sequence[str] = ()
) -> list[int]:
    """Four counts of matches and four of n-grams; its length, and the nearest reference's."""
    bonus = _clipped_matches(candidate, bonus_references)
    matches = _clipped_matches(candidate, references)
    nearest = min(map(len, references), key=lambda size: (abs(size - len(candidate)), size))
    return [
        *(matches[n] + bonus[n] for n in range(ORDERS)),
        *(max(len(candidate) - n, 0) + bonus[n] for n in range(ORDERS)),
        len(candidate),
        nearest,
    ]


def bleu_4(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """From 0 to 1, for sums of `bleu_statistics` along the last axis."""
    precisions = sums[..., :ORDERS] / np.maximum(sums[..., ORDERS : 2 * ORDERS], 1)
    brevity = np.exp(np.minimum(1 - sums[..., -1] / np.maximum(sums[..., -2], 1), 0))
    return np.asarray(brevity * precisions.prod(-1) ** (1 / ORDERS))


def exact_match_and_f1(candidate: str, references: Sequence[str]) -> tuple[float, float]:
    """Each against its best reference, without whitespace, punctuation and letter case."""
    given = _bare(candidate)
    exact = f1 = 0.0
    for reference in map(_bare, references):
        if given == reference:
            exact = f1 = 1.0
        else:
            common = (Counter(given) & Counter(reference)).total()
            f1 = max(f1, 2 * common / (len(given) + len(reference)))
    return exact, f1


def _bare(text: str) -> str:
    return "".join(c for c in squeeze(text).lower() if unicodedata.category(c)[0] != "P")


def _clipped_matches(candidate: str, references: Sequence[str]) -> list[int]:
    """Searches the references for each n-gram, and extends only those that were found."""
    matches = [0] * ORDERS
    joined = " ".join(references)  # the texts hold no whitespace
    starts: Sequence[int] = range(len(candidate) if references else 0)
    for n in range(1, ORDERS + 1):
        starts = [i for i in starts if i + n <= len(candidate) and candidate[i : i + n] in joined]
        for gram, count in Counter([candidate[i : i + n] for i in starts]).items():
            most = 1 if count == 1 else max(_occurrences(gram, text) for text in references)
            matches[n - 1] += min(count, most)
    return matches


def _occurrences(gram: str, text: str) -> int:
    if gram[0] not in gram[1:]:
        return text.count(gram)
    count, position = 0, text.find(gram)  # str.count would miss those that overlap
    while position >= 0:
        count, position = count + 1, text.find(gram, position + 1)
    return count


def challenge_f1_and_exact_match(candidate: str, references: Sequence[str]) -> tuple[float, float]:
    """As DuReader-robust and -checklist score: overlap is the longest run that both have."""
    given, *wanted = (text.lower().translate(_DELETED) for text in (candidate, *references))
    tokens, f1 = _TOKEN.findall(given), 0.0
    for reference in map(_TOKEN.findall, wanted):
        common = SequenceMatcher(None, tokens, reference, autojunk=False).find_longest_match().size
        f1 = max(f1, 2 * common / (len(tokens) + len(reference)) if common else 0.0)
    return f1, float(given in wanted)
