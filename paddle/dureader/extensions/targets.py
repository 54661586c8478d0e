"""What the other losses need of an example: more spans, their rewards, and labels."""

import itertools
from collections import Counter

import numpy as np

from dureader.baseline.examples import NoTarget, Target, labelled_target
from dureader.baseline.labels import searched_documents
from dureader.baseline.overlap import best_span, f1_score
from dureader.baseline.passages import Passage
from dureader.data.records import SPLITTER, YESNO_LABELS, AnswerRange, Record
from dureader.extensions.cleaning import narrow
from dureader.extensions.contexts import covering
from dureader.extensions.examples import NO_LABEL, Supervision, Vectorized
from dureader.extensions.language import lexicon
from dureader.scoring.metrics import rouge_l, squeeze

_MOST_SEARCHED = 5000  # tokens of a long context; the search is quadratic


Matched = list[tuple[Target, float]]  # each with how well it matches its reference


def supervise(record: Record, encoded: Vectorized, wanted: Supervision) -> None:
    """Gives the example its targets, and what else the losses need."""
    example, words = encoded.example, encoded.words
    targets = _per_answer(record, words) if wanted.multi_answer else []
    targets = targets or [(labelled_target(record, words), 1.0)]
    if record.question_type == "YES_NO" and record.yesno_answers:
        best = _closest_answer(record, words, max(targets, key=lambda pair: pair[1])[0])
        label = record.yesno_answers[min(best, len(record.yesno_answers) - 1)]
        example.yesno = YESNO_LABELS.index(label) if label in YESNO_LABELS else NO_LABEL
    if encoded.word_positions:
        targets = _in_subwords(targets, record, encoded, wanted.multi_answer)
    example.targets, example.matches = [t for t, _ in targets], [match for _, match in targets]
    if wanted.cut_to_limit:
        last = wanted.limit - 1
        example.targets = [t._replace(end=min(t.end, t.start + last)) for t in example.targets]
    references = [squeeze(answer) for answer in record.answers or record.fake_answers or []]
    if wanted.texts:
        example.references, example.texts = references, [*map(token_texts, encoded.passages)]
    if wanted.rewards and any(record.answer_ranges or []):  # exact answers have no near misses
        example.rewards = np.column_stack([example.targets, example.matches]).astype(np.float32)
    elif wanted.rewards:
        example.rewards = rewarded_spans(
            encoded.passages, example.targets, references, wanted.limit
        )


def _in_subwords(targets: Matched, record: Record, encoded: Vectorized, several: bool) -> Matched:
    """Given characters are met exactly, even inside a word."""
    given = list(filter(None, record.answer_ranges or []))[: None if several else 1]
    if exact := list(filter(None, (_range_target(item, encoded.passages) for item in given))):
        return exact
    moved = []
    for target, match in targets:
        words = encoded.word_positions[target.passage]
        inside = np.flatnonzero((words >= target.start) & (words <= target.end))
        if len(inside):
            moved.append((target._replace(start=int(inside[0]), end=int(inside[-1])), match))
    if not moved:
        raise NoTarget("the span holds none of the encoder's tokens")
    return moved


def _per_answer(record: Record, passages: list[Passage]) -> Matched:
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
            targets.append(_range_target(exact, passages))
            continue
        found = [
            (Target(n, match.start, match.end), match.f1)
            for n, tokens in searched.items()
            if (match := best_span(tokens, answer))
        ]
        targets.append(max(found, key=lambda pair: pair[1], default=None))
    return [target for target in targets if target]


def _range_target(given: AnswerRange, passages: list[Passage]) -> tuple[Target, float] | None:
    """The tokens that hold a range of characters, if the passage has its end."""
    for number, passage in enumerate(passages):
        for first, piece in passage.placed():
            if (passage.document, piece.paragraph) != (given.document, given.paragraph):
                continue
            span = covering(piece.ranges(), given.start, given.end)
            if span and not piece.readable()[piece.ranges()[span[1]][1] : given.end].strip():
                return Target(number, first + span[0], first + span[1]), 1.0
    return None


def _closest_answer(record: Record, passages: list[Passage], target: Target) -> int:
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
