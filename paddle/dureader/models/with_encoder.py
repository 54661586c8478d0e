"""Makes and loads the models that have a pretrained encoder."""

from pathlib import Path

from msgspec.structs import replace

from dureader.data.dureader_form import convert
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.encoders.subwords import Subwords
from dureader.extensions.encoders.transformer import ENCODER_SCALE, WindowedEncoder
from dureader.extensions.encoders.windows import BertSizes
from dureader.models import int8
from dureader.models.config import WEIGHTS_FILE, Config, read_arrays
from dureader.models.importers.encoders import EncoderFiles, fetch_encoder
from dureader.models.model import Model, assign_weights
from dureader.models.sources import is_ready_made


def make_encoder(config: Config, subwords: Subwords) -> WindowedEncoder:
    settings, sizes = config.recipe.network, convert(config.encoder, BertSizes)
    if settings.lora_rank:  # few weights learn, and on a CPU dropout is a large part of a step
        sizes = replace(sizes, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    encoder = WindowedEncoder(sizes, subwords, settings.window, settings.lora_rank)
    if encoder.window < config.recipe.text.max_q_len + 8:
        raise UsageError(f"the encoder reads {encoder.window} tokens at once; lower --max_q_len")
    if settings.freeze_encoder:
        encoder.freeze()
    return encoder


def new_model(config: Config) -> Model:
    settings = config.recipe.network
    files = fetch_encoder(settings.encoder, settings.encoder_layers)
    config.encoder, config.strings_are_contexts = files.description, True
    model = Model.create(config, files.subwords)
    _take_encoder(model, files)
    config.encoder_checksum = files.checksum() if settings.lora_rank else ""
    return model


def load(folder: Path, stored: Config, config: Config, to_train: bool, in_int8: bool) -> Model:
    in_int8 = in_int8 and int8.is_of_use()
    if is_ready_made(folder):
        model = _ready_made(folder, config)
        if in_int8:
            run_in_int8(model)
        return model
    if in_int8:
        return _with_int8_encoder(folder, config)
    model = Model.create(config, Subwords.load(folder))
    model.take_weights(folder, stored)
    if config.encoder_checksum and model.encoder is not None:
        layers = model.encoder.sizes.num_hidden_layers
        _take_encoder(model, fetch_encoder(config.recipe.network.encoder, layers))
        if not to_train:
            model.encoder.merge_adapters()
    return model


def run_in_int8(model: Model) -> None:
    """For an encoder whose weights will not change."""
    assert model.encoder is not None
    weights = {name: weight.numpy() for name, weight in model.encoder.named_parameters()}
    model.encoder.int8 = int8.of_weights(model.encoder.sizes, weights)


def _with_int8_encoder(folder: Path, config: Config) -> Model:
    """Paddle holds only the heads, and an encoder without layers that cuts the windows."""
    no_layers = {**(config.encoder or {}), "num_hidden_layers": 0, "vocab_size": 1}
    model = Model.create(replace(config, encoder=no_layers), Subwords.load(folder))
    assert model.encoder is not None
    model.config, model.encoder.int8 = config, int8.of_folder(folder, config)
    heads = {n: w for n, w in model.network.weights().items() if not n.startswith(int8.ENCODER)}
    arrays = read_arrays(folder / WEIGHTS_FILE, lambda name: not name.startswith(int8.ENCODER))
    model.take_buffers(arrays)
    assign_weights(heads, arrays, folder / WEIGHTS_FILE)
    return model


def _ready_made(folder: Path, config: Config) -> Model:
    files = fetch_encoder(str(folder), 0)
    if files.span_head is None:
        raise DuReaderError(
            f"{folder} is an encoder without a question-answering head; train one with "
            "`dureader train --recipe pretrained --encoder NAME`"
        )
    model = Model.create(replace(config, encoder=files.description), files.subwords)
    _take_encoder(model, files)
    # Its bias would change no softmax.
    head = {"qa_outputs": model.network.network.linear.weight}
    assign_weights(head, {"qa_outputs": files.span_head / ENCODER_SCALE}, "the model")
    return model


def _take_encoder(model: Model, files: EncoderFiles) -> None:
    name = model.config.recipe.network.encoder
    files.check(name, model.config.encoder_checksum)
    assert model.encoder is not None
    assign_weights(model.encoder.pretrained_weights(), files.weights, f"the encoder {name}")
