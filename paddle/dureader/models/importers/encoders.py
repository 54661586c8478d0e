"""Finds a pretrained encoder's files, and puts its weights under PaddleNLP's names."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dureader.errors import DuReaderError, UsageError
from dureader.extensions.encoders.subwords import Subwords, naming_bad_tokenizer, require_tokenizers
from dureader.files.stored import read_json
from dureader.models.config import read_arrays
from dureader.models.importers.downloads import WEIGHT_FILES, download_encoder
from dureader.models.importers.pickles import read_pickled_weights

FAMILIES = ("bert", "roberta", "xlm-roberta", "ernie", "distilbert")
_DISTILBERT_SIZES = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
    "dropout": "hidden_dropout_prob",
    "attention_dropout": "attention_probs_dropout_prob",
}
_SIZES = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act "
    "hidden_dropout_prob attention_probs_dropout_prob max_position_embeddings type_vocab_size "
    "layer_norm_eps pad_token_id task_type_vocab_size task_id use_task_id"
).split()
_RENAMES = [
    (r"^(bert|roberta|ernie|distilbert)\.", ""),
    (r"LayerNorm\.gamma$", "LayerNorm.weight"),  # PaddleNLP's own converter drops these two
    (r"LayerNorm\.beta$", "LayerNorm.bias"),
    (r"^embeddings\.LayerNorm", "embeddings.layer_norm"),
    (r"^(encoder|transformer)\.layer\.", "encoder.layers."),
    (r"attention\.self\.(q|k|v)(uery|ey|alue)", r"self_attn.\1_proj"),
    (r"attention\.output\.dense", "self_attn.out_proj"),
    (r"attention\.output\.LayerNorm", "norm1"),
    (r"intermediate\.dense", "linear1"),
    (r"output\.dense", "linear2"),
    (r"output\.LayerNorm|output_layer_norm", "norm2"),
    (r"attention\.(q|k|v|out)_lin", r"self_attn.\1_proj"),  # DistilBERT's, from here on
    (r"sa_layer_norm", "norm1"),
    (r"ffn\.lin", "linear"),
]


@dataclass
class EncoderFiles:
    description: dict[str, Any]  # the family and its sizes, as a model folder stores them
    subwords: Subwords
    weights: dict[str, np.ndarray]
    span_head: np.ndarray | None  # [hidden_size, 2], in a question-answering model

    def checksum(self) -> str:
        """It tells encoders apart, whatever their files' format, in a fraction of a second."""
        value = 0
        for _, array in sorted(self.weights.items()):
            value = zlib.crc32(array.data, value)
        return f"crc32:{value:08x}"

    def check(self, name: str, wanted: str) -> None:
        if wanted and (found := self.checksum()) != wanted:
            raise DuReaderError(
                f"the encoder {name} has the checksum {found}, and this model was trained on one "
                f"with {wanted}; its adapters fit no other"
            )


def fetch_encoder(name: str, layers: int) -> EncoderFiles:
    """`name` is a folder, a PaddleNLP name or a Hugging Face name. 0 layers keeps all."""
    require_tokenizers()
    folder = Path(name) if Path(name).is_dir() else download_encoder(name)
    description, subwords = read_description(folder), read_subwords(folder)
    if layers > description["num_hidden_layers"]:
        raise UsageError(f"--encoder_layers: {name} has {description['num_hidden_layers']} layers")
    description["num_hidden_layers"] = layers or description["num_hidden_layers"]

    def is_needed(stored_name: str) -> bool:
        needed = r"qa_outputs\.weight|embeddings\.(?!\w+_ids$)|encoder\.layers\.(\d+)"
        part = re.match(needed, _renamed(stored_name))
        return part is not None and int(part[1] or 0) < description["num_hidden_layers"]

    stored = _read_weights(folder, is_needed)
    from_torch = any(".layer." in key for key in stored)
    if from_torch and description["model_type"] == "roberta":
        # In Hugging Face's RoBERTa, positions start after the padding id.
        description["first_position"] = description.get("pad_token_id", 1) + 1
    weights = {}
    while stored:  # one at a time, so that memory never holds all twice
        key, array = stored.popitem()
        is_turned = from_torch and "embeddings." not in key  # PyTorch's matrices are [out, in]
        weights[_renamed(key)] = np.ascontiguousarray(array.T if is_turned else array, np.float32)
    span_head = weights.pop("qa_outputs.weight", None)
    return EncoderFiles(description, subwords, weights, span_head)


def read_description(folder: Path) -> dict[str, Any]:
    stored = read_json(folder / "config.json", dict[str, Any])
    if stored.get("model_type") == "distilbert":
        stored = {_DISTILBERT_SIZES.get(key, key): value for key, value in stored.items()}
        stored["type_vocab_size"] = 0
    if stored.get("model_type") not in FAMILIES or "num_hidden_layers" not in stored:
        raise DuReaderError(
            f"{folder / 'config.json'}: the encoder must be of the type {', '.join(FAMILIES)}, "
            f"with its sizes; this one is {stored.get('model_type')}"
        )
    if stored["model_type"] == "xlm-roberta":  # the same network, with another vocabulary
        stored["model_type"] = "roberta"
    return {key: stored[key] for key in ["model_type", *_SIZES] if stored.get(key) is not None}


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    return name


def _read_weights(folder: Path, is_needed: Callable[[str], bool]) -> dict[str, np.ndarray]:
    path = next(filter(Path.exists, (folder / name for name in WEIGHT_FILES)), None)
    if path is None:
        raise DuReaderError(f"{folder} has none of {', '.join(WEIGHT_FILES)}")
    if path.suffix == ".safetensors":
        return read_arrays(path, is_needed)
    return {name: array for name, array in read_pickled_weights(path).items() if is_needed(name)}


def read_subwords(folder: Path) -> Subwords:
    if (folder / "vocab.txt").exists():
        return _read_word_pieces(folder / "vocab.txt")
    path = folder / "tokenizer.json"
    if not path.exists() and (folder / "merges.txt").exists():
        with naming_bad_tokenizer(folder / "merges.txt"):
            return Subwords.from_byte_pairs(folder / "vocab.json", folder / "merges.txt")
    if not path.exists():
        raise DuReaderError(f"{folder} has neither vocab.txt nor tokenizer.json")
    stored = read_json(path, dict[str, Any])
    with naming_bad_tokenizer(path):
        return Subwords.from_hugging_face(stored)


def _read_word_pieces(path: Path) -> Subwords:
    lines = path.read_text("utf-8").removesuffix("\n").split("\n")
    pieces = [line.split("\t")[0] for line in lines]
    if not {"[CLS]", "[SEP]", "[UNK]"} <= set(pieces):
        raise DuReaderError(
            f"{path}: the encoder needs a WordPiece list with [CLS], [SEP] and [UNK]"
        )
    settings = path.with_name("tokenizer_config.json")
    stored = read_json(settings, dict[str, Any]) if settings.exists() else {}
    # bert-base-chinese says that it keeps the case, but has no capitals.
    return Subwords.from_word_pieces(pieces, stored.get("do_lower_case", True) or "A" not in pieces)
