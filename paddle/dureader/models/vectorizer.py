"""The last step before the network: an extracted record as arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from dureader import extensions
from dureader.baseline import pipeline
from dureader.baseline.examples import NoTarget, labelled_target
from dureader.baseline.labels import searched_documents
from dureader.baseline.segmentation import segment
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.records import Record
from dureader.extensions.examples import (
    Context,
    ExtendedExample,
    Supervision,
    Vectorized,
    first_answer_token,
)
from dureader.models.recipes import TextSettings
from dureader.models.stages import passages_of

if TYPE_CHECKING:
    from dureader.extensions.encoders.subwords import Subwords


@dataclass
class Vectorizer:
    settings: TextSettings
    vocabulary: "Vocabulary | Subwords"
    bare_contexts: bool = False  # a ready-made reader knows no title before a context
    given_prior: bool = False  # each document must carry its own

    def count_tokens(self, text: str) -> int:
        split = segment if isinstance(self.vocabulary, Vocabulary) else self.vocabulary.encode
        return len(split(text))

    def encode(self, record: Record, ranked: bool = True) -> Vectorized:
        """Looks at no label."""
        settings, words = self.settings, passages_of(record, self.settings)
        for passage in words:
            if self.bare_contexts and isinstance(passage, Context):
                del passage.pieces[0]
        question = (record.segmented_question or [])[: settings.max_q_len]
        if isinstance(self.vocabulary, Vocabulary):
            example = ExtendedExample(**asdict(pipeline.encode(question, words, self.vocabulary)))
            encoded = Vectorized(example, words, words, [])
        else:
            encoded = self.vocabulary.vectorized(record.question, words, settings.max_q_len)
        if settings.features:
            from dureader.extensions.features.columns import add_features

            add_features(encoded, record, question, ranked and settings.rank_feature)
        encoded.example.firsts = list(map(first_answer_token, encoded.passages))
        return encoded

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
        selected = searched_documents(record)
        example.selected = [passage.document in selected for passage in words]
        if wanted == Supervision(limit=wanted.limit) and not encoded.word_positions:
            example.targets, example.matches = [labelled_target(record, words)], [1.0]
        else:
            extensions.targets.supervise(record, encoded, wanted)
        return example
