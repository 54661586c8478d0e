"""A model's encoder in 8-bit integers: converted once, and kept in the user's cache."""

import hashlib
import importlib.util
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from dureader.data.dureader_form import convert
from dureader.devices.graphs import threads_for_graphs
from dureader.devices.runtime import on_gpu
from dureader.errors import DuReaderError, MissingExtra
from dureader.extensions.encoders import bert_int8
from dureader.extensions.encoders.bert_int8 import Int8Bert, Weights
from dureader.extensions.encoders.windows import BertSizes
from dureader.files.stored import remove_unused, user_cache
from dureader.files.writing import whole_file
from dureader.models.config import WEIGHTS_FILE, Config, read_arrays
from dureader.models.importers.encoders import fetch_encoder

log = logging.getLogger(__name__)

ENCODER = "reader.encoder."  # how its weights' names start in a model folder
_VERSION = 1  # raise it when the conversion changes


def is_of_use() -> bool:
    if on_gpu():
        return False
    if not bert_int8.processor_gains():
        log.info("this processor gains nothing from int8, so the encoder runs in float32")
        return False
    if not importlib.util.find_spec("onnx"):
        log.warning("the encoder runs in float32: %s", MissingExtra.of("int8", "readers"))
        return False
    return True


def of_folder(folder: Path, config: Config) -> Int8Bert:
    """Once it is converted, the encoder's own files are not read again."""
    digest = hashlib.sha256(config.encoder_checksum.encode())
    with suppress(FileNotFoundError), (folder / WEIGHTS_FILE).open("rb") as file:
        for part in iter(partial(file.read, 1 << 20), b""):
            digest.update(part)
    sizes = convert(config.encoder, BertSizes)
    return cached(digest.hexdigest(), sizes, partial(_merged_weights, folder, config, sizes))


def of_weights(sizes: BertSizes, weights: Weights) -> Int8Bert:
    digest = hashlib.sha256()
    for _, array in sorted(weights.items()):
        digest.update(array.data)
    return cached(digest.hexdigest(), sizes, lambda: merged(weights))


def merged(weights: Weights) -> Weights:
    """With each adapter added to its matrix."""
    for name in [name.removesuffix("lora_up") for name in weights if name.endswith("lora_up")]:
        change = weights.pop(f"{name}lora_down") @ weights.pop(f"{name}lora_up")
        weights[f"{name}weight"] = weights[f"{name}weight"] + change
    return weights


def _merged_weights(folder: Path, config: Config, sizes: BertSizes) -> Weights:
    stored = read_arrays(folder / WEIGHTS_FILE, lambda name: name.startswith(ENCODER))
    weights = {name.removeprefix(ENCODER): array for name, array in stored.items()}
    if config.encoder_checksum:
        files = fetch_encoder(config.recipe.network.encoder, sizes.num_hidden_layers)
        files.check(config.recipe.network.encoder, config.encoder_checksum)
        weights |= files.weights
        files.weights.clear()
    return merged(weights)


def cached(digest: str, sizes: BertSizes, weights: Callable[[], Weights]) -> Int8Bert:
    key = repr((_VERSION, digest, sizes, bert_int8.largest_weight()))
    path = user_cache() / "int8" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.onnx"
    threads = threads_for_graphs()
    with suppress(Exception):  # it is missing or damaged; ONNX Runtime's errors share no class
        os.utime(path)
        return Int8Bert(path, threads)
    log.info("converting the encoder to int8, once, into %s", path)
    try:
        graph = bert_int8.converted(sizes, weights())
    except KeyError as error:
        raise DuReaderError(f"the encoder lacks the weight {error}") from None
    with suppress(OSError, DuReaderError):  # without a cache it is only slower to start
        remove_unused(path.parent, ".onnx")
        with whole_file(path) as file:
            file.write(graph)
    return Int8Bert(graph, threads)
