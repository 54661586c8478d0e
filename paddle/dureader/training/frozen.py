"""Fills the cache of a frozen encoder before training starts."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from dureader.devices.cluster import Cluster
from dureader.extensions.encoders.vector_cache import VectorCache
from dureader.extensions.encoders.windows import Pair
from dureader.extensions.examples import ExtendedExample
from dureader.files.progress import progress
from dureader.models import int8
from dureader.models.model import Model
from dureader.models.with_encoder import run_in_int8
from dureader.readers.questions import Question
from dureader.training.example_cache import EncodedSet


def fill_cache(
    model: Model,
    cache_dir: Path,
    examples: EncodedSet | None,
    own_questions: Iterable[Question | None],
    cluster: Cluster,
    in_int8: bool = False,
) -> None:
    """The model reads from that cache from then on. Each machine may have a cache of its own.

    Its processes share the `examples`. `own_questions` are those that this one will answer.
    """
    if in_int8 and int8.is_of_use():
        run_in_int8(model)
    encoder = model.encoder
    assert encoder is not None
    weights = ((name, weight.numpy()) for name, weight in sorted(encoder.named_parameters()))
    extras = {"int8": encoder.int8, "with the question": encoder.with_question}
    settings = (encoder.window, encoder.sizes, *filter(extras.get, extras))
    encoder.cache = cache = VectorCache(cache_dir, weights, settings)
    own = [question.examples[0] for question in own_questions if question]
    shared: EncodedSet | list[ExtendedExample] = examples or []

    def missing(numbers: range) -> Iterator[list[Pair]]:
        for example in chain(map(shared.__getitem__, numbers), own):
            pairs = [(example.question, passage) for passage in example.passages]
            yield [pair for pair in pairs if cache.get(pair) is None]

    tokens = sum(len(passage) for pairs in missing(range(len(shared))) for _, passage in pairs)
    cache.announce(2 * encoder.sizes.hidden_size * tokens)  # float16
    numbers = range(cluster.local_rank, len(shared), cluster.local_size)
    for pairs in progress(missing(numbers), "running the encoder", len(numbers) + len(own)):
        for pair in pairs:
            cache.put(pair, encoder.frozen_vectors(pair))
