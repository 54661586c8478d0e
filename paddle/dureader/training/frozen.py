"""Fills the cache of a frozen encoder before training starts."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dureader.corpus.progress import progress_bar
from dureader.devices.cluster import Cluster
from dureader.encoding.cache import EncodedSet
from dureader.encoding.examples import Example
from dureader.encoding.vector_cache import VectorCache
from dureader.model.folder import Model
from dureader.networks.transformer import Pair
from dureader.training.inference import Questions


def fill_cache(
    model: Model,
    cache_dir: Path,
    examples: EncodedSet | None,
    validation_sets: Iterable[Questions],
    cluster: Cluster,
) -> None:
    """The model reads from that cache from then on."""
    encoder = model.network.reader.encoder
    weights = ((name, weight.numpy()) for name, weight in sorted(encoder.named_parameters()))
    encoder.cache = cache = VectorCache(cache_dir, weights, encoder.identity)
    validated = [
        question.examples[0]
        for questions in validation_sets
        for _, question in questions.encode([model.vectorizer], Cluster(), "encoding")
        if question
    ]
    trained: EncodedSet | list[Example] = examples or []

    def pairs() -> Iterator[list[Pair]]:
        for number in range(len(trained) + len(validated)):
            example = trained[number] if number < len(trained) else validated[number - len(trained)]
            yield [(example.question, passage) for passage in example.passages]

    total = new = 0
    for pair in (pair for own in pairs() for pair in own):
        size = 2 * encoder.output_size * len(pair[1])  # float16
        total, new = total + size, new + (0 if cache.path(pair).exists() else size)
    cache.announce(total, new)
    with progress_bar("running the encoder", len(trained) + len(validated)) as bar:
        for number, own in enumerate(pairs()):
            for pair in own if number % cluster.size == cluster.rank else ():
                if not cache.path(pair).exists():
                    cache.put(pair, encoder.frozen_vectors([pair])[0])
            bar.update()
