"""A model: its settings, vocabulary and network, and the folder that holds them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import paddle
from msgspec.structs import replace
from paddle import Tensor

from dureader import extensions
from dureader.baseline.bidaf import BiDAF
from dureader.baseline.layers import WordVectors
from dureader.baseline.network import Network
from dureader.baseline.vocabulary import Vocabulary
from dureader.errors import DuReaderError
from dureader.extensions.network import WithHeads
from dureader.models.config import WEIGHTS_FILE, Config, read_arrays, write_new_model
from dureader.models.recipes import Recipe
from dureader.models.sources import config_of, refuse_exported
from dureader.models.vectorizer import Vectorizer

if TYPE_CHECKING:
    from dureader.extensions.encoders.subwords import Subwords
    from dureader.extensions.encoders.transformer import WindowedEncoder


@dataclass
class Model:
    config: Config
    vocabulary: "Vocabulary | Subwords"
    network: WithHeads
    # Parts of the network that start from files, and that training treats apart.
    words: WordVectors | None
    encoder: "WindowedEncoder | None"

    @classmethod
    def create(cls, config: Config, vocabulary: "Vocabulary | Subwords") -> "Model":
        """With random weights."""
        recipe, words, encoder = config.recipe, None, None
        if not isinstance(vocabulary, Vocabulary):
            from dureader.models.with_encoder import make_encoder

            encoder = make_encoder(config, vocabulary)
        elif size := recipe.network.embed_size:
            is_sparse = recipe.training.sparse_updates
            words = (extensions.sparse_vectors.SparseWordVectors if is_sparse else WordVectors)(
                len(vocabulary), size
            )
            words.weight.stop_gradient = recipe.training.freeze_vectors
        network = WithHeads(
            _network_of(recipe, words, encoder),
            recipe.decoding.max_a_len,
            selection=recipe.network.selection_head,
            yesno=recipe.network.yesno_head,
            no_answer=recipe.network.no_answer,
        )
        return cls(config, vocabulary, network, words, encoder)

    @classmethod
    def load(
        cls,
        folder: Path,
        config: Config | None = None,
        to_train: bool = False,
        in_int8: bool = False,
    ) -> "Model":
        """`config` is the stored one with some settings overridden, or with other heads."""
        stored = config_of(folder, config.recipe.network.network if config else None)
        refuse_exported(folder, stored)
        config = config or stored
        if config.encoder:
            from dureader.models import with_encoder

            model = with_encoder.load(folder, stored, config, to_train, in_int8)
        else:
            model = cls.create(config, Vocabulary.load(folder))
            model.take_weights(folder, stored)
        model.network.eval()
        return model

    def take_weights(self, folder: Path, stored: Config) -> None:
        weights = self.network.stored_weights(leave_out=_added_heads(stored, self.config))
        dropped = _added_heads(self.config, stored)
        arrays = read_arrays(folder / WEIGHTS_FILE, lambda n: n.split(".")[0] not in dropped)
        self.take_buffers(arrays)
        assign_weights(weights, arrays, folder / WEIGHTS_FILE)

    def take_buffers(self, arrays: dict[str, np.ndarray]) -> None:
        """Takes them out of `arrays`. One that was not stored keeps its first value."""
        for name, buffer in self.network.stored_buffers().items():
            if (array := arrays.pop(name, None)) is not None:
                is_scalar = not buffer.shape and array.size == 1  # it is stored with one axis
                paddle.assign(paddle.to_tensor(array.reshape(()) if is_scalar else array), buffer)

    @property
    def vectorizer(self) -> Vectorizer:
        config = self.config
        return Vectorizer(
            config.recipe.text, self.vocabulary, config.bare_contexts, config.given_prior
        )

    def arrays(self) -> dict[str, np.ndarray]:
        tensors = self.network.stored_weights() | self.network.stored_buffers()
        return {name: tensor.numpy() for name, tensor in tensors.items()}

    def export(self, folder: Path) -> None:
        """Writes a model that was loaded to answer as a folder that needs nothing else."""
        recipe = self.config.recipe.override(lora_rank=0)
        config = replace(self.config, recipe=recipe, encoder_checksum="")
        write_new_model(folder, config, self.vocabulary, self.arrays())


def _network_of(
    recipe: Recipe, words: WordVectors | None, encoder: "WindowedEncoder | None"
) -> Network:
    if recipe.network.network == "bidaf" and words is not None and not recipe.text.features:
        return BiDAF(words, recipe.network.hidden_size, recipe.training.drop_rate)
    from dureader.models.networks import make_network

    return make_network(recipe, words, encoder)


def _added_heads(stored: Config, config: Config) -> list[str]:
    has, wants = stored.recipe.network, config.recipe.network
    added = {
        "selection": wants.selection_head > has.selection_head,
        "yesno": wants.yesno_head > has.yesno_head,
        "no_answer": wants.no_answer > has.no_answer,
    }
    return [head for head, is_added in added.items() if is_added]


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
