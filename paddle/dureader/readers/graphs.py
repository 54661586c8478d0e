"""Runs an exported model. docs/baseline/export.md describes its graphs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from dureader.baseline.examples import padded
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.dureader_form import convert
from dureader.devices.graphs import open_graph, threads_for_graphs
from dureader.devices.runtime import network_in_use
from dureader.errors import UsageError
from dureader.extensions.examples import ExtendedExample
from dureader.files.parallel import chunked
from dureader.models.config import Config
from dureader.models.recipes import Prior
from dureader.models.vectorizer import Vectorizer
from dureader.readers.questions import Question
from dureader.readers.spans import Decoded, SpanAnswerer

Arrays = dict[str, Any]  # by the names of a graph's inputs
Map = Callable[..., Any]

INT8_FILE = "encoder.int8.onnx"
_QUESTIONS = 32  # whose vectors are held at once
_PASSAGES = 4  # in one call of BiDAF's encoder: an LSTM's step then reads its weights for several


def outputs_of(graph: str, config: Config) -> list[str]:
    if graph == "encoder":
        return ["vectors"] if config.encoder else ["vectors", "question"]
    heads = {
        "yesno": config.recipe.network.yesno_head,
        "answerable": config.recipe.network.no_answer,
    }
    return ["places", "scores", "grids", *(name for name, is_there in heads.items() if is_there)]


class GraphAnswerer(SpanAnswerer):
    """Each call of a graph takes one core, and calls run side by side."""

    def __init__(
        self, folder: Path, config: Config, prior: Prior | None = None, in_int8: bool = False
    ) -> None:
        self.vocabulary: Any
        if config.encoder:
            from dureader.extensions.encoders.subwords import Subwords

            self.vocabulary = Subwords.load(folder)
        else:
            self.vocabulary = Vocabulary.load(folder)
        text, suffix = config.recipe.text, ".json" if config.graphs == "paddle" else ".onnx"
        vectorizer = Vectorizer(text, self.vocabulary, config.bare_contexts, config.given_prior)
        super().__init__(config, [vectorizer], prior)
        self.spans = open_graph(folder / f"spans{suffix}")
        if in_int8 and config.graphs == "paddle":
            raise UsageError("--precision int8 needs a folder that was exported with --format onnx")
        if "vectors" in self.spans.inputs:
            self.encoder = open_graph(folder / (INT8_FILE if in_int8 else f"encoder{suffix}"))

    def run(self, questions: Sequence[Question], count: int, with_grids: bool) -> list[Decoded]:
        found: list[Decoded] = []
        decode = partial(self._decode, count=count, with_grids=with_grids)
        # A process that was forked in the midst of a graph's call would hang at its own first.
        with network_in_use, ThreadPoolExecutor(threads_for_graphs()) as pool:
            for part in chunked(questions, _QUESTIONS):
                examples = [question.examples[0] for question in part]
                vectors: list[Arrays] = [{} for _ in part]
                if "vectors" in self.spans.inputs:
                    encode = self._by_bert if self.config.encoder else self._by_bidaf
                    vectors = encode(examples, pool.map)
                found += (pool.map if part[1:] else map)(decode, part, vectors)
        return found

    def _by_bidaf(self, examples: list[ExtendedExample], each: Map) -> list[Arrays]:
        """Passages of about one length go together, whichever questions they belong to."""
        keys = [(q, p) for q, example in enumerate(examples) for p in range(len(example.passages))]
        keys.sort(key=lambda key: -len(examples[key[0]].passages[key[1]]))

        def read(group: list[tuple[int, int]]) -> list[tuple[np.ndarray, np.ndarray]]:
            questions = [examples[q].question for q, _ in group]
            passages = [examples[q].passages[p] for q, p in group]
            features = [examples[q].features[p] for q, p in group if examples[q].features]
            given = _tokens(passages, features)
            given["question_ids"] = padded(questions, np.int64)
            given["question_lengths"] = _lengths(questions)
            vectors, asked = self.encoder(given)
            return [
                (vectors[n, : len(passages[n])], asked[n, : len(questions[n])])
                for n in range(len(group))
            ]

        size = max(min(_PASSAGES, len(keys) // (2 * threads_for_graphs())), 1)
        found = dict(zip(keys, chain.from_iterable(each(read, chunked(keys, size))), strict=True))
        return [
            {
                "vectors": [found[q, p][0] for p in range(len(e.passages))],
                "question": found[q, 0][1],
            }
            for q, e in enumerate(examples)
        ]

    def _by_bert(self, examples: list[ExtendedExample], each: Map) -> list[Arrays]:
        from dureader.extensions.encoders.windows import BertSizes, inputs_of

        settings = self.recipe.network
        window = convert(self.config.encoder, BertSizes).window(settings.window)

        def read(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            windows, owned = inputs_of([pair], self.vocabulary, window)
            states = np.concatenate([self.encoder(own.arrays())[0] for own in windows])[owned]
            # A frozen encoder's head has learnt from vectors that were cached in float16.
            return np.asarray(states, np.float16 if settings.freeze_encoder else np.float32)

        found = each(read, [(e.question, ids) for e in examples for ids in e.passages])
        return [{"vectors": list(islice(found, len(e.passages)))} for e in examples]

    def _decode(self, question: Question, encoded: Arrays, count: int, with_grids: bool) -> Decoded:
        example = question.examples[0]
        given = _tokens(example.passages, example.features) | encoded
        if encoded:
            given["vectors"] = padded(encoded["vectors"], np.float32)
        given["firsts"] = np.array(example.firsts or [0] * len(example.passages), np.int64)
        given["weights"] = np.array(self.weights_of(question), np.float32)
        given["count"] = np.array([count], np.int64)
        found = dict(zip(outputs_of("spans", self.config), self.spans(given), strict=True))
        return Decoded(
            found["places"].tolist(),
            found["scores"],
            int(found["yesno"].argmax()) if "yesno" in found else None,
            float(found["answerable"][0]) if "answerable" in found else 1.0,
            grids=found["grids"] if with_grids else None,
        )


def _tokens(passages: list[np.ndarray], features: list[np.ndarray]) -> Arrays:
    given = {"ids": padded(passages, np.int64), "lengths": _lengths(passages)}
    return given | {"features": padded(features, np.uint8)} if features else given


def _lengths(rows: list[np.ndarray]) -> np.ndarray:
    return np.array([len(row) for row in rows], np.int64)
