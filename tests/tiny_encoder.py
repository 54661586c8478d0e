"""Tiny, randomly initialised encoders, in the layouts that users have."""

import json
import re

import numpy as np
import paddle
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from dureader.devices.runtime import quiet_import
from helpers import SAMPLE

PRETRAINED = [
    "--recipe",
    "pretrained",
    "--embed_size",
    0,
    "--max_q_len",
    12,
    "--window",
    64,
    "--encoder",
]
CHARACTERS = sorted(
    set(re.findall(r"[^\s\"{}]", (SAMPLE / "devset/search.dev.json").read_text("utf-8").lower()))
)
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "play", "##ing", "20", "##24", *CHARACTERS]
SIZES = {
    "vocab_size": len(PIECES),
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "max_position_embeddings": 70,
    "type_vocab_size": 2,
    "pad_token_id": 0,
    "initializer_range": 0.5,
}
TORCH_NAMES = {
    "embeddings.layer_norm.weight": "embeddings.LayerNorm.gamma",
    "embeddings.layer_norm.bias": "embeddings.LayerNorm.beta",
    "layers.": "layer.",
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


def import_paddlenlp():
    with quiet_import():
        return pytest.importorskip("paddlenlp.transformers")


def stock_encoder(family):
    paddle.seed(1)
    kind = getattr(import_paddlenlp(), family.title() + "Model")
    return kind(kind.config_class(**SIZES))


def write_encoder(folder, family="bert", like_torch=False, without=None):
    folder.mkdir(exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", "utf-8")
    stock = stock_encoder(family)
    if not like_torch:
        stock.save_pretrained(str(folder))
        return folder
    arrays = {}
    for name, weight in stock.state_dict().items():
        for ours, theirs in TORCH_NAMES.items():
            name = name.replace(ours, theirs)
        array = weight.numpy().T if name.startswith("encoder") else weight.numpy()
        if name != without:
            arrays[f"{family}.{name}"] = np.ascontiguousarray(array)
    save_file(arrays, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": family, **SIZES}))
    return folder


def write_byte_roberta(folder):
    """As on Hugging Face: no vocab.txt, and a Chinese character is three tokens."""
    write_encoder(folder, "roberta", like_torch=True)
    (folder / "vocab.txt").unlink()
    markers = ["<pad>", "<s>", "</s>"]
    pieces = [*markers, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    tokenizer.add_special_tokens(markers)
    tokenizer.enable_truncation(16)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_sentence_model(folder, pooling="cls_token", modules=("Normalize",), **settings):
    """A BERT with the files of sentence-transformers. `settings` are those of its own file."""
    write_encoder(folder, like_torch=True)
    kinds = {"Transformer": "", "Pooling": "1_Pooling"} | {kind: f"2_{kind}" for kind in modules}
    modes = {f"pooling_mode_{mode}": mode == pooling for mode in ("mean_tokens", pooling)}
    files = {
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for n, (kind, path) in enumerate(kinds.items())
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": SIZES["hidden_size"], **modes},
        "sentence_bert_config.json": {"max_seq_length": 24, "do_lower_case": False},
        "config_sentence_transformers.json": settings,
    }
    for name, value in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(value))
    return folder
