"""Traces a model's own layers into graphs. docs/baseline/export.md names their inputs and outputs.

`encoder` gives each token a vector, where the network has such a part. `spans` takes the passages
of one question, padded to the longest, and gives the best spans under their prior.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn
from paddle.static import InputSpec

from dureader.baseline.batches import Bucket
from dureader.baseline.bidaf import BiDAF
from dureader.baseline.layers import masked
from dureader.extensions.features.columns import COLUMNS
from dureader.extensions.network import Scores, decode
from dureader.models.model import Model

Inputs = dict[str, Tensor]


class Padded:
    """Stands for a `Batch` of one bucket. It is made in the graph, from the graph's inputs."""

    def __init__(self, given: Inputs, tokens: Tensor) -> None:
        self.count, self.length = paddle.shape(tokens)[0], paddle.shape(tokens)[1]
        self.ids = given["ids"].flatten() if "ids" in given else None
        self.features = given["features"].flatten(0, 1) if "features" in given else None
        mask = _mask(given["lengths"], tokens)  # [passages, tokens]
        self.buckets = [Bucket(given["lengths"], paddle.arange(self.count), mask)]
        self.mask = mask.unsqueeze(0)
        self.cells = paddle.arange(self.count * self.length)
        self.owners = mask.flatten().astype("int64") - 1

    def split(self, rows: Tensor) -> list[Tensor]:
        return [rows.reshape([self.count, self.length, rows.shape[-1]])]

    def to_grid(self, rows: Tensor) -> Tensor:
        return self.split(rows)[0].unsqueeze(0)


class Packed(Padded):
    """Its rows leave out the padding, for layers that never split them into passages."""

    def __init__(self, given: Inputs, tokens: Tensor) -> None:
        Padded.__init__(self, given, tokens)
        is_real = self.mask.flatten().astype("int64")
        self.cells, self.grid = paddle.nonzero(is_real).flatten(), is_real.cumsum(0) - 1
        self.owners = paddle.zeros_like(self.cells)

    def to_grid(self, rows: Tensor) -> Tensor:
        return Padded.to_grid(self, paddle.gather(rows, self.grid))


def _mask(lengths: Tensor, tokens: Tensor) -> Tensor:
    return (paddle.arange(paddle.shape(tokens)[1]) < lengths.unsqueeze(1)).astype("float32")


def _bidaf_encoder(model: Model, given: Inputs) -> list[Tensor]:
    """Each passage comes with its own question, so that those of one length go together."""
    batch: Any = Padded(given, given["ids"])
    batch.question_ids, batch.question_lengths = given["question_ids"], given["question_lengths"]
    batch.question_mask = _mask(batch.question_lengths, batch.question_ids)
    rows, question = model.network.network.read(batch)
    return [batch.split(rows)[0], question]


def _bert_encoder(model: Model, given: Inputs) -> list[Tensor]:
    assert model.encoder is not None
    return [model.encoder.states(given["ids"], given["positions"], given["types"], [0])]


def _spans(model: Model, given: Inputs) -> list[Tensor]:
    network, decoding = model.network.network, model.config.recipe.decoding
    tokens = given["vectors"] if "vectors" in given else given["features"]
    batch: Any = (Packed if isinstance(network, BiDAF) else Padded)(given, tokens)
    batch.may_start = batch.mask - _mask(given["firsts"], tokens).unsqueeze(0)
    if isinstance(network, BiDAF):
        rows = paddle.gather(tokens.flatten(0, 1), batch.cells)
        question = given["question"].unsqueeze(0)
        batch.question_mask = paddle.ones_like(question[:, :, 0])
        start, end = network.predictor(rows, question, batch)
        scores = Scores(rows, start, end)
    elif model.encoder is not None:
        scores = network.score_vectors(tokens.flatten(0, 1), batch)
    else:
        scores = network(batch)
    output = model.network.with_heads(scores, batch)
    prior = given["weights"].unsqueeze(0)
    count = paddle.minimum(given["count"], (batch.count * batch.length).astype("int64"))
    places, found = decode(
        output, batch.may_start, prior, decoding.max_a_len, decoding.consensus, count
    )
    grids = [masked(output.start, batch.may_start), masked(output.end, batch.may_start)]
    outputs = [places[0], found[0], paddle.concat(grids)]
    if output.yesno is not None:
        outputs.append(F.softmax(output.yesno)[0])
    if output.answerable is not None:
        outputs.append(F.sigmoid(output.answerable))
    return outputs


def trace(model: Model, folder: Path) -> list[str]:
    """Writes NAME.json and NAME.pdiparams for each graph, and gives the names."""
    network, text = model.network.network, model.config.recipe.text
    ids, lengths = _spec("ids", None, None), _spec("lengths", None)
    columns = COLUMNS if model.encoder is None else COLUMNS + 2
    features = [_spec("features", None, None, columns, kind="uint8")] if text.features else []
    graphs: dict[str, tuple[Callable, list[InputSpec]]] = {}
    if isinstance(network, BiDAF):
        question = [_spec("question_ids", None, None), _spec("question_lengths", None)]
        graphs["encoder"] = _bidaf_encoder, [*question, ids, lengths, *features]
        size = network.output_size
        tokens = [_floats("vectors", None, None, size), _floats("question", None, size)]
    elif model.encoder is not None:
        graphs["encoder"] = _bert_encoder, [_spec(n, None) for n in ("ids", "positions", "types")]
        tokens = [_floats("vectors", None, None, model.encoder.sizes.hidden_size), *features]
    else:
        tokens = features if model.words is None else [*features, ids]
    asked = [lengths, _spec("firsts", None), _floats("weights", None), _spec("count", 1)]
    graphs["spans"] = _spans, [*tokens, *asked]
    for name, (compute, specs) in graphs.items():
        graph = _Graph(model, compute, [spec.name for spec in specs])
        graph.eval()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Paddle's, about its own code
            static = paddle.jit.to_static(graph, input_spec=[specs], full_graph=True)
            paddle.jit.save(static, str(folder / name))
    return list(graphs)


class _Graph(nn.Layer):
    def __init__(self, model: Model, compute: Callable, names: list[str]) -> None:
        super().__init__()
        self.network, self.model, self.compute, self.names = model.network, model, compute, names

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        given = {name: tensors[n] for n, name in enumerate(self.names)}
        return list(self.compute(self.model, given))


def _spec(name: str, *shape: int | None, kind: str = "int64") -> InputSpec:
    return InputSpec(list(shape), kind, name)


def _floats(name: str, *shape: int | None) -> InputSpec:
    return _spec(name, *shape, kind="float32")
