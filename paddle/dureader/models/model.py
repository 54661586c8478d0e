"""A model: its settings, vocabulary and network, and the folder that holds them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import paddle
from msgspec.structs import replace
from paddle import Tensor

from dureader.baseline.bidaf import BiDAF
from dureader.baseline.layers import WordVectors
from dureader.baseline.network import Network
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.dureader_form import convert
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.encoders.bert import BertSizes
from dureader.extensions.encoders.subwords import Subwords, require_tokenizers
from dureader.extensions.encoders.transformer import (
    ENCODER_SCALE,
    TransformerNetwork,
    WindowedEncoder,
)
from dureader.extensions.features.columns import COLUMNS
from dureader.extensions.features.networks import FeatureNetwork, feature_bidaf, feature_size
from dureader.extensions.heads import WithHeads
from dureader.extensions.match_lstm import MatchLSTM
from dureader.extensions.own_adapter import OwnNetwork
from dureader.extensions.own_network import find_class
from dureader.extensions.sparse_vectors import SparseWordVectors
from dureader.models import int8
from dureader.models.config import WEIGHTS_FILE, Config, read_arrays, write_new_model
from dureader.models.importers.encoders import EncoderFiles, fetch_encoder
from dureader.models.importers.ready_made import is_ready_made
from dureader.models.recipes import Recipe
from dureader.models.sources import config_of
from dureader.models.vectorizer import Vectorizer


@dataclass
class Model:
    config: Config
    vocabulary: Vocabulary | Subwords
    network: WithHeads
    # Parts of the network that start from files, and that training treats apart.
    words: WordVectors | None
    encoder: WindowedEncoder | None

    @classmethod
    def create(cls, config: Config, vocabulary: Vocabulary | Subwords) -> "Model":
        """With random weights, and an encoder that waits for `take_encoder`."""
        recipe, words, encoder = config.recipe, None, None
        if isinstance(vocabulary, Subwords):
            encoder = _make_encoder(config, vocabulary)
        elif size := recipe.network.embed_size:
            kind = SparseWordVectors if recipe.training.sparse_updates else WordVectors
            words = kind(len(vocabulary), size)
            words.weight.stop_gradient = recipe.training.freeze_vectors
        network = WithHeads(
            _make_network(recipe, words, encoder),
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
        config = config or stored
        in_int8 = in_int8 and bool(config.encoder) and int8.is_of_use()
        if is_ready_made(folder):
            model = cls._ready_made(folder, config)
            if in_int8:
                model.run_in_int8()
        elif in_int8:
            return cls._with_int8_encoder(folder, config)
        else:
            if config.encoder:
                require_tokenizers()
            model = cls.create(config, (Subwords if config.encoder else Vocabulary).load(folder))
            weights = model.network.stored_weights(leave_out=_added_heads(stored, config))
            dropped = _added_heads(config, stored)
            arrays = read_arrays(folder / WEIGHTS_FILE, lambda n: n.split(".")[0] not in dropped)
            model._take_buffers(arrays)
            assign_weights(weights, arrays, folder / WEIGHTS_FILE)
        if config.encoder_checksum and model.encoder is not None:
            sizes = config.recipe.network
            model.take_encoder(fetch_encoder(sizes.encoder, model.encoder.sizes.num_hidden_layers))
            if not to_train:
                model.encoder.merge_adapters()
        model.network.eval()
        return model

    @classmethod
    def _with_int8_encoder(cls, folder: Path, config: Config) -> "Model":
        """Paddle holds only the heads, and an encoder without layers that cuts the windows."""
        require_tokenizers()
        no_layers = {**(config.encoder or {}), "num_hidden_layers": 0, "vocab_size": 1}
        model = cls.create(replace(config, encoder=no_layers), Subwords.load(folder))
        assert model.encoder is not None
        model.config, model.encoder.int8 = config, int8.of_folder(folder, config)
        heads = {n: w for n, w in model.network.weights().items() if not n.startswith(int8.ENCODER)}
        arrays = read_arrays(folder / WEIGHTS_FILE, lambda name: not name.startswith(int8.ENCODER))
        model._take_buffers(arrays)
        assign_weights(heads, arrays, folder / WEIGHTS_FILE)
        model.network.eval()
        return model

    @classmethod
    def _ready_made(cls, folder: Path, config: Config) -> "Model":
        files = fetch_encoder(str(folder), 0)
        if files.span_head is None:
            raise DuReaderError(
                f"{folder} is an encoder without a question-answering head; train one with "
                "`dureader train --recipe pretrained --encoder NAME`"
            )
        model = cls.create(replace(config, encoder=files.description), files.subwords)
        model.take_encoder(files)
        # Its bias would change no softmax.
        head = {"qa_outputs": model.network.network.linear.weight}
        assign_weights(head, {"qa_outputs": files.span_head / ENCODER_SCALE}, "the model")
        return model

    def _take_buffers(self, arrays: dict[str, np.ndarray]) -> None:
        """Takes them out of `arrays`. One that was not stored keeps its first value."""
        for name, buffer in self.network.stored_buffers().items():
            if (array := arrays.pop(name, None)) is not None:
                is_scalar = not buffer.shape and array.size == 1  # it is stored with one axis
                paddle.assign(paddle.to_tensor(array.reshape(()) if is_scalar else array), buffer)

    def take_encoder(self, files: EncoderFiles) -> None:
        name = self.config.recipe.network.encoder
        files.check(name, self.config.encoder_checksum)
        assert self.encoder is not None
        assign_weights(self.encoder.pretrained_weights(), files.weights, f"the encoder {name}")

    def run_in_int8(self) -> None:
        """For an encoder whose weights will not change."""
        assert self.encoder is not None
        weights = {name: weight.numpy() for name, weight in self.encoder.named_parameters()}
        self.encoder.int8 = int8.of_weights(self.encoder.sizes, weights)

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


def _make_network(
    recipe: Recipe, words: WordVectors | None, encoder: WindowedEncoder | None
) -> Network:
    name, hidden = recipe.network.network, recipe.network.hidden_size
    dropout = recipe.training.drop_rate
    columns = COLUMNS if encoder is None else COLUMNS + 2  # a subword may start or end its word
    features = feature_size(columns) if recipe.text.features else 0
    span_limit = recipe.decoding.max_a_len if recipe.network.whole_spans else None
    kind = find_class(name) if recipe.has_own_network else BiDAF
    if recipe.has_own_network and issubclass(kind, BiDAF):
        if encoder is not None:
            raise UsageError(f"--network {name}: a BiDAF reads word vectors, and no encoder")
    elif recipe.has_own_network and (vectors := words if encoder is None else encoder) is not None:
        return OwnNetwork(name, vectors, features, hidden, dropout)
    if encoder is not None:
        return TransformerNetwork(encoder, features, hidden, dropout, span_limit)
    if name == "features" or words is None:
        return FeatureNetwork(words, features, hidden, dropout, span_limit)
    if name == "match_lstm":
        return MatchLSTM(words, features, hidden, dropout)
    if features:
        return feature_bidaf(kind, words, features, hidden, dropout)
    return kind(words, hidden, dropout)


def _make_encoder(config: Config, subwords: Subwords) -> WindowedEncoder:
    settings, sizes = config.recipe.network, convert(config.encoder, BertSizes)
    if settings.lora_rank:  # few weights learn, and on a CPU dropout is a large part of a step
        sizes = replace(sizes, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder = WindowedEncoder(sizes, subwords, settings.window, settings.lora_rank)
    if encoder.window < config.recipe.text.max_q_len + 8:
        raise UsageError(f"the encoder reads {encoder.window} tokens at once; lower --max_q_len")
    if settings.freeze_encoder:
        encoder.freeze()
    return encoder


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
