"""A reader and its optional heads: a batch in, distributions out."""

from typing import NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import Tensor, nn

from dureader.corpus.records import YESNO_LABELS
from dureader.encoding.features import COLUMNS
from dureader.errors import DuReaderError
from dureader.model.decoding import over_window
from dureader.model.recipes import Recipe
from dureader.networks.batch import Batch
from dureader.networks.bidaf import BiDAF
from dureader.networks.features import FeatureReader
from dureader.networks.layers import WordVectors, feature_size, log_add_exp, masked_softmax


class Output(NamedTuple):  # a tuple, because DataParallel looks for tensors in no other class
    # [questions, passages, tokens]. A span's log-probability is its start's plus its end's.
    start: Tensor
    end: Tensor
    selection: Tensor | None = None  # [questions, passages], logits
    yesno: Tensor | None = None  # [questions, 3], logits


class SelectionHead(nn.Layer):
    """Attention pooling over each passage, then one logit (Liu et al. 2018)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(size, 2)  # pooling is linear, so it can follow the projection

    def forward(self, rows: Tensor, batch: Batch) -> Tensor:
        grid = batch.to_grid(self.projection(rows))
        return (masked_softmax(grid[:, :, :, 0], batch.mask) * grid[:, :, :, 1]).sum(-1)


class YesNoHead(nn.Layer):
    """Reads the label from the first tokens of the likely answers."""

    TOKENS = 16

    def __init__(self, size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(size, len(YESNO_LABELS))

    def forward(self, rows: Tensor, starts: Tensor, batch: Batch) -> Tensor:
        started = F.softmax(starts.flatten(1)).reshape(starts.shape).cumsum(-1)
        earlier = paddle.concat([paddle.zeros([*starts.shape[:2], self.TOKENS]), started], axis=2)
        weights = (started - earlier[:, :, : -self.TOKENS]) * batch.mask.astype("float32")
        return (weights.unsqueeze(-1) * batch.to_grid(self.projection(rows))).sum([1, 2]) / 4


class Network(nn.Layer):
    def __init__(
        self, recipe: Recipe, vocabulary_size: int, encoder: nn.Layer | None = None
    ) -> None:
        super().__init__()
        sizes, training = recipe.network, recipe.training
        self.limit = recipe.decoding.max_a_len
        columns = COLUMNS + (2 if encoder is not None else 0)
        features = feature_size(columns) if recipe.text.features else 0
        words = None
        if sizes.embed_size:
            words = WordVectors(vocabulary_size, sizes.embed_size, training.sparse_updates)
            words.weight.stop_gradient = training.freeze_vectors
        if sizes.network == "bidaf" and words is not None:
            self.reader = BiDAF(words, features, sizes.hidden_size, training.drop_rate)
        else:
            limit = self.limit if sizes.whole_spans else None
            self.reader = FeatureReader(
                words, encoder, features, sizes.hidden_size, training.drop_rate, limit
            )
        self.selection = SelectionHead(self.reader.output_size) if sizes.selection_head else None
        self.yesno = YesNoHead(self.reader.output_size) if sizes.yesno_head else None

    def forward(self, batch: Batch) -> Output:
        rows, start, end = self.reader(batch)
        selection = None if self.selection is None else self.selection(rows, batch)
        yesno = None
        if self.yesno is not None:
            starts = start.detach() + over_window(end.detach(), self.limit, log_add_exp)
            yesno = self.yesno(rows, starts, batch)
        return Output(start, end, selection, yesno)

    def weights(self) -> dict[str, Tensor]:
        """By path. Unlike `state_dict`, it lists an LSTM's weights once."""
        return dict(self.named_parameters())

    def trained(self) -> dict[str, Tensor]:
        weights = self.weights().items()
        return {
            k: weight for k, weight in weights if not weight.stop_gradient and ".bias_hh" not in k
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self.weights().items()}

    def assign(self, arrays: dict[str, np.ndarray], source: object) -> None:
        assign_weights(self.weights(), arrays, source)


def assign_weights(
    weights: dict[str, Tensor], arrays: dict[str, np.ndarray], source: object
) -> None:
    """Every weight must be there: none is left random, and none is ignored."""
    if odd := sorted(weights.keys() ^ arrays.keys()):
        fault = "lacks the weight" if odd[0] in weights else "has the unknown weight"
        raise DuReaderError(f"{source} {fault} {odd[0]} ({len(odd)} do not fit in all)")
    for name, weight in weights.items():
        if list(arrays[name].shape) != list(weight.shape):
            shapes = f"{list(arrays[name].shape)}, not {list(weight.shape)}"
            raise DuReaderError(f"{source}: the weight {name} has the shape {shapes}")
        with paddle.no_grad():
            weight.set_value(np.ascontiguousarray(arrays[name], dtype=np.float32))
