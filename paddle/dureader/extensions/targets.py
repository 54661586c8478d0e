"""What the other losses need of an example: more spans, their rewards, and labels."""

import itertools
from collections import Counter

import numpy as np
from msgspec import Struct

from dureader.baseline.examples import Example, Target, labelled_target
from dureader.baseline.labels import searched_documents
from dureader.baseline.overlap import best_span, f1_score
from dureader.baseline.passages import Passage
from dureader.baseline.segmentation import covering
from dureader.data.records import SPLITTER, AnswerRange, Record
from dureader.extensions.cleaning import narrow
from dureader.extensions.language import lexicon
from dureader.scoring.metrics import rouge_l

_MOST_SEARCHED = 5000  # tokens of a long context; the search is quadratic
NO_LABEL = -1


class ExtendedExample(Example, kw_only=True):
    """An impossible question has no targets."""

    features: list[np.ndarray] = []  # [tokens, columns] for each passage
    selected: list[bool] = []
    yesno: int = NO_LABEL
    texts: list[list[str]] = []  # each passage's tokens
    references: list[str] = []
    rewards: np.ndarray | None = None  # [spans, 4]: passage, start, end and ROUGE-L


class Supervision(Struct, frozen=True):
    """What the losses need of an example."""

    multi_answer: bool = False
    texts: bool = False
    rewards: bool = False
    limit: int = 200  # of a span's tokens
    cut_to_limit: bool = False
    impossible: bool = False  # whether questions without an answer are trained on


def target_per_answer(record: Record, passages: list[Passage]) -> list[Target]:
    """For each reference answer, the best span in the selected documents' passages."""
    selected = searched_documents(record)
    searched = {
        n: narrow(p.tokens()[:_MOST_SEARCHED])
        for n, p in enumerate(passages)
        if p.document in selected
    }
    ranges = dict(enumerate(record.answer_ranges or []))
    targets = []
    for number, answer in enumerate(map(narrow, record.segmented_answers or [])):
        if exact := ranges.get(number):
            targets.append(range_target(exact, passages))
            continue
        found = [
            Target(n, match.start, match.end, match.f1)
            for n, tokens in searched.items()
            if (match := best_span(tokens, answer))
        ]
        targets.append(max(found, key=lambda target: target.match, default=None))
    return [target for target in targets if target] or [labelled_target(record, passages)]


def range_target(given: AnswerRange, passages: list[Passage]) -> Target | None:
    """The tokens that hold a range of characters, if the passage has its end."""
    for number, passage in enumerate(passages):
        for first, piece in passage.placed():
            if (passage.document, piece.paragraph) != (given.document, given.paragraph):
                continue
            span = covering(piece.ranges(), given.start, given.end)
            if span and not piece.readable()[piece.ranges()[span[1]][1] : given.end].strip():
                return Target(number, first + span[0], first + span[1], 1.0)
    return None


def closest_answer(record: Record, passages: list[Passage], target: Target) -> int:
    """The number of the reference answer that a target stands for."""
    words = narrow(passages[target.passage].tokens()[target.start : target.end + 1])
    scores = [f1_score(words, Counter(narrow(answer))) for answer in record.segmented_answers or []]
    return scores.index(max(scores)) if scores else 0


def rewarded_spans(
    passages: list[Passage], targets: list[Target], references: list[str], limit: int
) -> np.ndarray:
    """The targets, and every span of whole clauses, as rows of passage, start, end and ROUGE-L."""
    references = narrow(references)
    rows = []
    for number, passage in enumerate(passages):
        tokens = passage.tokens()
        texts = narrow(token_texts(passage))
        joined, offsets = "".join(texts), [0, *itertools.accumulate(map(len, texts))]
        breaks = [lexicon.describe(token).kind in lexicon.CLAUSE_END_KINDS for token in tokens]
        words = [n for n, token in enumerate(tokens) if token != SPLITTER]
        starts = [n for n in words if n == 0 or breaks[n - 1]]
        ends = [n for n in words if breaks[n] or tokens[n + 1 : n + 2] in ([], [SPLITTER])]
        spans = {(i, j) for i in starts for j in ends if i <= j < i + limit}
        spans |= {(target.start, target.end) for target in targets if target.passage == number}
        for i, j in sorted(spans):
            rows.append((number, i, j, rouge_l(joined[offsets[i] : offsets[j + 1]], references)))
    return np.array(rows, dtype=np.float32)


def token_texts(passage: Passage) -> list[str]:
    """The tokens as a scorer would see them."""
    return ["" if token == SPLITTER else token.strip() for token in passage.tokens()]
