"""Finds a pretrained encoder's files, and puts its weights under PaddleNLP's names."""

import logging
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dureader.corpus.stored import read_json
from dureader.devices.runtime import quiet_import
from dureader.encoding.subwords import Subwords, naming_bad_tokenizer
from dureader.errors import DuReaderError, UsageError
from dureader.model.config import read_arrays

FAMILIES = {"bert": "Bert", "roberta": "Roberta", "ernie": "Ernie"}
_FILES = (
    "config.json model.safetensors model_state.pdparams vocab.txt tokenizer.json "
    "tokenizer_config.json"
).split()
_SIZES = (
    "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act "
    "hidden_dropout_prob attention_probs_dropout_prob max_position_embeddings type_vocab_size "
    "layer_norm_eps pad_token_id task_type_vocab_size task_id use_task_id"
).split()
_RENAMES = [
    (r"^(bert|roberta|ernie)\.", ""),
    (r"LayerNorm\.gamma$", "LayerNorm.weight"),  # PaddleNLP's own converter drops these two
    (r"LayerNorm\.beta$", "LayerNorm.bias"),
    (r"^embeddings\.LayerNorm", "embeddings.layer_norm"),
    (r"^encoder\.layer\.", "encoder.layers."),
    (r"attention\.self\.(q|k|v)(uery|ey|alue)", r"self_attn.\1_proj"),
    (r"attention\.output\.dense", "self_attn.out_proj"),
    (r"attention\.output\.LayerNorm", "norm1"),
    (r"intermediate\.dense", "linear1"),
    (r"output\.dense", "linear2"),
    (r"output\.LayerNorm", "norm2"),
]


@dataclass
class EncoderFiles:
    description: dict[str, Any]  # the family and its sizes, as a model folder stores them
    subwords: Subwords
    weights: dict[str, np.ndarray]


@cache
def import_paddlenlp() -> Any:
    """PaddleNLP's module of encoders."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its threads do not survive a fork
    try:
        with quiet_import():
            import tokenizers  # noqa: F401
            from paddlenlp import transformers
    except ImportError as error:
        raise DuReaderError(
            f"a pretrained encoder needs PaddleNLP ({error}); "
            'in the dureader checkout, run: pip install ".[pretrained]"'
        ) from None
    logging.getLogger("PaddleNLP").setLevel(logging.WARNING)
    return transformers


def fetch_encoder(name: str, layers: int) -> EncoderFiles:
    """`name` is a folder, a PaddleNLP name or a Hugging Face name. 0 layers keeps all."""
    import_paddlenlp()
    folder = Path(name) if Path(name).is_dir() else _download(name)
    description = _read_description(folder)
    if layers > description["num_hidden_layers"]:
        raise UsageError(f"--encoder_layers: {name} has {description['num_hidden_layers']} layers")
    description["num_hidden_layers"] = layers or description["num_hidden_layers"]
    weights, from_torch = _read_weights(folder)
    if from_torch and description["model_type"] == "roberta":
        # In Hugging Face's RoBERTa, positions start after the padding id.
        description["first_position"] = description.get("pad_token_id", 1) + 1
    kept = {
        key: array
        for key, array in weights.items()
        if (part := re.match(r"embeddings\.(?!\w+_ids$)|encoder\.layers\.(\d+)", key))
        and int(part[1] or 0) < description["num_hidden_layers"]
    }
    return EncoderFiles(description, _read_subwords(folder), kept)


def _download(name: str) -> Path:
    transformers = import_paddlenlp()
    try:
        for family in FAMILIES.values():
            model = getattr(transformers, f"{family}Model")
            if name in model.pretrained_init_configuration:
                return _download_from_paddlenlp(name, model)
        from huggingface_hub import snapshot_download

        _read_description(Path(snapshot_download(name, allow_patterns="config.json")))  # fails fast
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().split("\n")[0]
        raise DuReaderError(
            f"--encoder {name} is no folder, and did not download: {cause}"
        ) from None


def _download_from_paddlenlp(name: str, model: Any) -> Path:
    """Only the files: `from_pretrained` would leave a missing weight random."""
    from paddlenlp.utils.downloader import get_path_from_url
    from paddlenlp.utils.env import MODEL_HOME

    folder = Path(MODEL_HOME) / name
    if not (folder / "model_state.pdparams").exists():
        import_paddlenlp().AutoTokenizer.from_pretrained(name).save_pretrained(str(folder))
        model.config_class(**model.pretrained_init_configuration[name]).save_pretrained(str(folder))
        address = model.pretrained_resource_files_map["model_state"][name]
        Path(get_path_from_url(address, str(folder))).replace(folder / "model_state.pdparams")
    return folder


def _read_description(folder: Path) -> dict[str, Any]:
    stored = read_json(folder / "config.json", dict[str, Any])
    if stored.get("model_type") == "xlm-roberta":  # the same network, with another vocabulary
        stored["model_type"] = "roberta"
    if stored.get("model_type") not in FAMILIES or "num_hidden_layers" not in stored:
        raise DuReaderError(
            f"{folder / 'config.json'}: the encoder must be of the type {', '.join(FAMILIES)}, "
            f"with its sizes; this one is {stored.get('model_type')}"
        )
    return {key: stored[key] for key in ["model_type", *_SIZES] if stored.get(key) is not None}


def _read_weights(folder: Path) -> tuple[dict[str, np.ndarray], bool]:
    """Also says whether they were written by PyTorch, whose matrices are [out, in]."""
    if (folder / "model.safetensors").exists():
        stored = read_arrays(folder / "model.safetensors")
    elif (folder / "model_state.pdparams").exists():
        import paddle

        stored = paddle.load(str(folder / "model_state.pdparams"), return_numpy=True)
    else:
        raise DuReaderError(
            f"{folder} has neither model.safetensors nor model_state.pdparams; to convert a "
            "pytorch_model.bin, load the model with transformers and call save_pretrained"
        )
    from_torch = any("encoder.layer." in key for key in stored)
    weights = {}
    for key, array in stored.items():
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        weights[key] = array.T if from_torch and key.startswith("encoder.") else array
    return weights, from_torch


def _read_subwords(folder: Path) -> Subwords:
    if (folder / "vocab.txt").exists():
        return _read_word_pieces(folder / "vocab.txt")
    path = folder / "tokenizer.json"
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
