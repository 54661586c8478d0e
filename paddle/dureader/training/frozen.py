"""Fills the cache of a frozen encoder before training starts."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dureader.devices.cluster import Cluster
from dureader.extensions.encoders.vector_cache import Pair, VectorCache
from dureader.extensions.targets import ExtendedExample
from dureader.files.progress import progress_bar
from dureader.models.model import Model
from dureader.readers.questions import Questions
from dureader.training.example_cache import EncodedSet


def fill_cache(
    model: Model,
    cache_dir: Path,
    examples: EncodedSet | None,
    validation_sets: Iterable[Questions],
    cluster: Cluster,
) -> None:
    """The model reads from that cache from then on. Each machine may have a cache of its own."""
    encoder = model.encoder
    assert encoder is not None
    weights = ((name, weight.numpy()) for name, weight in sorted(encoder.named_parameters()))
    extras = {"int8": encoder.int8, "with the question": encoder.with_question}
    settings = (encoder.window, encoder.sizes, *filter(extras.get, extras))
    encoder.cache = cache = VectorCache(cache_dir, weights, settings)
    validated = [
        question.examples[0]
        for questions in validation_sets
        for _, question in questions.read([model.vectorizer], Cluster(), "encoding")
        if question
    ]
    trained: EncodedSet | list[ExtendedExample] = examples or []

    def missing() -> Iterator[list[Pair]]:
        for number in range(len(trained) + len(validated)):
            example = trained[number] if number < len(trained) else validated[number - len(trained)]
            pairs = [(example.question, passage) for passage in example.passages]
            yield [pair for pair in pairs if cache.get(pair) is None]

    tokens = sum(len(passage) for pairs in missing() for _, passage in pairs)
    cache.announce(2 * encoder.sizes.hidden_size * tokens)  # float16
    with progress_bar("running the encoder", len(trained) + len(validated)) as bar:
        for number, pairs in enumerate(missing()):
            for pair in pairs if number % cluster.local_size == cluster.local_rank else ():
                cache.put(pair, encoder.frozen_vectors(pair))
            bar.update()
