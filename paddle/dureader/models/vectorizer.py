"""The last step before the network: an extracted record as arrays."""

from dataclasses import dataclass

import numpy as np

from dureader.baseline.examples import NoTarget, Target, labelled_target
from dureader.baseline.labels import searched_documents
from dureader.baseline.passages import Passage
from dureader.baseline.segmentation import segment
from dureader.baseline.vocabulary import BLANK_ID, Vocabulary
from dureader.data.records import YESNO_LABELS, Record
from dureader.extensions.encoders.subwords import Subwords
from dureader.extensions.features.columns import passage_features
from dureader.extensions.targets import (
    NO_LABEL,
    ExtendedExample,
    Supervision,
    closest_answer,
    range_target,
    rewarded_spans,
    target_per_answer,
    token_texts,
)
from dureader.models.recipes import TextSettings
from dureader.models.stages import passages_of
from dureader.scoring.metrics import squeeze


@dataclass
class Vectorized:
    example: ExtendedExample
    passages: list[Passage]  # in the example's tokens
    words: list[Passage]
    word_positions: list[np.ndarray]  # of each subword's word; no entry without subwords


@dataclass
class Vectorizer:
    settings: TextSettings
    vocabulary: Vocabulary | Subwords
    bare_contexts: bool = False  # a ready-made reader knows no title before a context
    given_prior: bool = False  # each document must carry its own

    def count_tokens(self, text: str) -> int:
        split = segment if isinstance(self.vocabulary, Vocabulary) else self.vocabulary.encode
        return len(split(text))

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
        example = ExtendedExample(
            question=question_ids, passages=ids, features=features, ranks=ranks, firsts=firsts
        )
        return Vectorized(example, passages, words, positions)

    def encode_with_labels(self, record: Record, wanted: Supervision) -> ExtendedExample:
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
