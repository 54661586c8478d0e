"""The last step before the network: an extracted record as arrays."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from dureader.corpus.records import YESNO_LABELS, Record
from dureader.encoding.features import passage_features
from dureader.encoding.passages import Passage, passages_of
from dureader.encoding.subwords import Subwords
from dureader.encoding.targets import (
    NoTarget,
    Supervision,
    Target,
    closest_answer,
    labelled_target,
    range_target,
    rewarded_spans,
    target_per_answer,
    token_texts,
)
from dureader.preprocess.labels import searched_documents
from dureader.preprocess.segmentation import segment
from dureader.preprocess.settings import TextSettings
from dureader.preprocess.vocabulary import BLANK_ID, Vocabulary
from dureader.scoring.metrics import squeeze

NO_LABEL = -1


class Example(Struct):
    question: np.ndarray  # ids, never empty
    passages: list[np.ndarray]  # ids, none of them empty
    features: list[np.ndarray]  # [tokens, columns] for each passage, or no entry at all
    ranks: list[int]  # of each passage's document
    firsts: list[int] = []  # of each passage, the first token that an answer may start at
    # The rest is for training. An impossible question has no targets.
    name: str = ""
    targets: list[Target] = []
    selected: list[bool] = []
    yesno: int = NO_LABEL
    texts: list[list[str]] = []  # each passage's tokens
    references: list[str] = []
    rewards: np.ndarray | None = None  # [spans, 4]: passage, start, end and ROUGE-L


@dataclass
class Vectorized:
    example: Example
    passages: list[Passage]  # in the example's tokens
    words: list[Passage]
    word_positions: list[np.ndarray]  # of each subword's word; no entry without subwords


@dataclass
class Vectorizer:
    settings: TextSettings
    vocabulary: Vocabulary | Subwords
    bare_contexts: bool = False  # a ready-made reader knows no title before a context

    def count_tokens(self, text: str) -> int:
        return len(
            segment(text)
            if isinstance(self.vocabulary, Vocabulary)
            else self.vocabulary.encode(text)
        )

    def encode(self, record: Record, ranked: bool = True) -> Vectorized:
        """Looks at no label."""
        settings, words = self.settings, passages_of(record, self.settings)
        for passage in words:
            if self.bare_contexts and passage.is_context:
                del passage.pieces[0]
        question = (record.segmented_question or [])[: settings.max_q_len]
        if isinstance(self.vocabulary, Vocabulary):
            question_ids = self.vocabulary.encode(question)
            passages, positions = words, []
            ids = [self.vocabulary.encode(passage.tokens()) for passage in words]
        else:
            question_ids = self.vocabulary.encode(record.question)[: settings.max_q_len]
            parts = [(passage, *self.vocabulary.resegment(passage)) for passage in words]
            parts = [part for part in parts if len(part[2]) > part[1].first_answer_token]
            words, passages = [part[0] for part in parts], [part[1] for part in parts]
            ids, positions = [part[2] for part in parts], [part[3] for part in parts]
        features = []
        if settings.features:
            features = passage_features(record, question, words, ranked and settings.rank_feature)
            if positions:
                features = [_per_subword(*pair) for pair in zip(features, positions, strict=True)]
        if not len(question_ids):
            question_ids = np.array([BLANK_ID], dtype=np.int32)
        ranks = [passage.document for passage in passages]
        firsts = [passage.first_answer_token for passage in passages]
        example = Example(question_ids, ids, features, ranks, firsts)
        return Vectorized(example, passages, words, positions)

    def encode_with_labels(self, record: Record, wanted: Supervision) -> Example:
        """Raises `NoTarget` for a question that has no span in its passages."""
        if record.is_impossible and not wanted.impossible:
            raise NoTarget("impossible, and there is no --no_answer")
        encoded = self.encode(record)
        example, words = encoded.example, encoded.words
        if record.is_impossible:
            if not words:
                raise NoTarget("the documents have no text")
            example.selected = [False] * len(words)
            return example
        targets = (
            target_per_answer(record, words)
            if wanted.multi_answer
            else [labelled_target(record, words)]
        )
        if record.question_type == "YES_NO" and record.yesno_answers:
            best = closest_answer(record, words, max(targets, key=lambda target: target.match))
            label = record.yesno_answers[min(best, len(record.yesno_answers) - 1)]
            example.yesno = YESNO_LABELS.index(label) if label in YESNO_LABELS else NO_LABEL
        if encoded.word_positions:
            targets = _in_subwords(targets, record, encoded, wanted.multi_answer)
        if wanted.cut_to_limit:
            targets = [t._replace(end=min(t.end, t.start + wanted.limit - 1)) for t in targets]
        example.targets = targets
        selected = searched_documents(record)
        example.selected = [passage.document in selected for passage in words]
        references = [squeeze(answer) for answer in record.answers or record.fake_answers or []]
        if wanted.texts:
            example.references, example.texts = references, [*map(token_texts, encoded.passages)]
        if wanted.rewards and any(record.answer_ranges or []):  # exact answers have no near misses
            example.rewards = np.array(targets, dtype=np.float32)
        elif wanted.rewards:
            example.rewards = rewarded_spans(encoded.passages, targets, references, wanted.limit)
        return example


def _per_subword(features: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Each subword gets its word's features, and two more: whether it starts and ends the word."""
    changes = np.diff(words, prepend=-1, append=-1) != 0
    edges = np.stack([changes[:-1], changes[1:]], axis=1) * 255
    return np.hstack([features[words], edges.astype(np.uint8)])


def _in_subwords(
    targets: list[Target], record: Record, encoded: Vectorized, multi_answer: bool
) -> list[Target]:
    """Given characters are met exactly, even inside a word."""
    given = list(filter(None, record.answer_ranges or []))[: None if multi_answer else 1]
    if exact := list(filter(None, (range_target(item, encoded.passages) for item in given))):
        return exact
    moved = []
    for target in targets:
        words = encoded.word_positions[target.passage]
        inside = np.flatnonzero((words >= target.start) & (words <= target.end))
        if len(inside):
            moved.append(target._replace(start=int(inside[0]), end=int(inside[-1])))
    if not moved:
        raise NoTarget("the span holds none of the encoder's tokens")
    return moved
