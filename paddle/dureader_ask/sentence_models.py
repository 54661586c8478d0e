"""What a sentence-transformers model says of itself: its pooling, its length and its prompts."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dureader.errors import DuReaderError
from dureader.files.stored import read_json
from dureader.models.importers.downloads import from_hugging_face, optional_file

DEFAULT = "BAAI/bge-small-zh-v1.5"
# Its card asks for this before a question, and its files do not say so.
_BGE_PROMPT = "为这个句子生成表示以用于检索相关文章："
_CHINESE_VOCABULARY = 21_128
POOLINGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
}


@dataclass(frozen=True)
class SentenceModel:
    folder: Path
    poolings: tuple[str, ...]  # their results stand side by side
    length: int  # in tokens, with the markers
    lower_case: bool
    question_prompt: str
    section_prompt: str


def sentence_model(name: str) -> SentenceModel:
    """`name` is a folder, a Hugging Face name, or `default`."""
    name = DEFAULT if name == "default" else name
    try:
        return _described(name, Path(name) if Path(name).is_dir() else from_hugging_face(name))
    except DuReaderError as error:
        raise DuReaderError(f"the embeddings {name}: {error}") from None


def _is_chinese_bge(name: str, folder: Path) -> bool:
    """By its name; or, in a folder of another name, by what its own files say."""
    config, card = read_json(folder / "config.json", dict[str, Any]), folder / "README.md"
    names = Path(name).name, str(config.get("_name_or_path"))
    if any(re.search("bge-.*-zh", own, re.IGNORECASE) for own in names):
        return True
    # The cards of the English ones have the prompt too.
    is_chinese = config.get("vocab_size") == _CHINESE_VOCABULARY
    return is_chinese and card.is_file() and _BGE_PROMPT.encode() in card.read_bytes()


def _described(name: str, folder: Path) -> SentenceModel:
    def settings(file: str) -> dict[str, Any]:
        path = optional_file(folder, name, file)
        return read_json(path, dict[str, Any]) if path else {}

    if not (listing := optional_file(folder, name, "modules.json")):
        raise DuReaderError("it has no modules.json, so it is no sentence-transformers model")
    modules = read_json(listing, list[dict[str, Any]])
    kinds = [str(module.get("type")).rpartition(".")[2] for module in modules]
    # Vectors are compared by their cosine, so `Normalize` changes nothing.
    if (
        kinds[:2] != ["Transformer", "Pooling"]
        or set(kinds[2:]) - {"Normalize"}
        or modules[0].get("path")
    ):
        raise DuReaderError(
            f"only Transformer, Pooling and Normalize are implemented; it has {', '.join(kinds)}"
        )
    pooling = settings(f"{modules[1].get('path')}/config.json")
    own, general = (
        settings("sentence_bert_config.json"),
        settings("config_sentence_transformers.json"),
    )
    modes = pooling.get("pooling_mode") or [
        POOLINGS.get(key, key)
        for key in sorted(pooling, key=_order)
        if key.startswith("pooling_mode_") and pooling[key]
    ]
    modes = [modes] if isinstance(modes, str) else modes
    if not modes or set(modes) - set(POOLINGS.values()) or not pooling.get("include_prompt", True):
        raise DuReaderError(f"its pooling is not implemented: {pooling}")
    if (
        similarity := general.get("similarity_fn_name") or "cosine"
    ) != "cosine" and "Normalize" not in kinds:
        raise DuReaderError(
            f"only the cosine is implemented, and it compares vectors by {similarity}"
        )
    prompts = general.get("prompts") or {}
    usual = prompts.get(general.get("default_prompt_name"), "")
    return SentenceModel(
        folder,
        tuple(modes),
        int(
            own.get("max_seq_length")
            or settings("tokenizer_config.json").get("model_max_length")
            or 512
        ),
        bool(own.get("do_lower_case")),
        prompts.get("query") or usual or (_BGE_PROMPT if _is_chinese_bge(name, folder) else ""),
        next(
            (prompts[key] for key in ("document", "passage", "corpus") if prompts.get(key)), usual
        ),
    )


def _order(key: str) -> int:
    return list(POOLINGS).index(key) if key in POOLINGS else 0
