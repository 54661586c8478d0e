"""Fetches a pretrained model's files by its name, once, into its publisher's usual cache."""

import logging
import os
from pathlib import Path
from typing import Any

from filelock import FileLock

from dureader.devices.cluster import with_proxy
from dureader.devices.runtime import quiet_import
from dureader.errors import DuReaderError
from dureader.extensions.encoders.subwords import naming_the_extra

log = logging.getLogger(__name__)

WEIGHT_FILES = ("model.safetensors", "model_state.pdparams", "pytorch_model.bin")
SECONDS = 20  # for the server's first answer
_MIRROR = "for a mirror, set HF_ENDPOINT, and HF_HUB_DISABLE_XET=1"
_VOCABULARIES = ("vocab.txt", "tokenizer.json", "merges.txt")


def download_encoder(name: str) -> Path:
    """PaddleNLP's names come first, as they have no owner."""
    try:
        return _from_paddlenlp(name) or from_hugging_face(name)
    except DuReaderError as error:
        raise DuReaderError(f"the encoder {name} is no folder here, and {error}") from None


def from_hugging_face(name: str) -> Path:
    """The library locks its own files. A model that is in its cache needs no network."""
    with naming_the_extra():
        import huggingface_hub as hub
        import huggingface_hub.constants  # some versions load these two only on request
        import huggingface_hub.utils  # noqa: F401
    try:
        cached = hub.try_to_load_from_cache(name, "config.json")
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Path(cached).parent
        with with_proxy():
            return _download(hub, name)
    except Exception as error:  # each version has another HTTP library, with errors of its own
        raise DuReaderError(f"it does not download ({_cause(error)}); {_MIRROR}") from None


def optional_file(folder: Path, name: str, file: str) -> Path | None:
    """One more file of the model `name`, which `from_hugging_face` put in `folder`."""
    if not (folder / file).exists() and not Path(name).is_dir():
        import huggingface_hub as hub

        try:
            if hub.try_to_load_from_cache(name, file) is None:  # it also notes what is absent
                with with_proxy():
                    return Path(hub.hf_hub_download(name, file, revision=folder.name))
        except Exception as error:  # its errors share no class in all versions
            if type(error).__name__ in ("EntryNotFoundError", "RemoteEntryNotFoundError"):
                return None
            raise DuReaderError(
                f"its {file} does not download ({_cause(error)}); {_MIRROR}"
            ) from None
    return folder / file if (folder / file).exists() else None


def _is_whole(folder: Path) -> bool:
    kinds = WEIGHT_FILES, _VOCABULARIES
    return all(any((folder / file).exists() for file in files) for files in kinds)


def _download(hub: Any, name: str) -> Path:
    """File by file, since the library's listing of a model has no time limit."""
    if os.environ.get("HF_ENDPOINT"):
        hub.constants.HF_HUB_DISABLE_XET = True  # that way of fetching goes past a mirror
    log.warning("looking for %s at %s", name, hub.constants.ENDPOINT)
    if _size(hub, name, "config.json") is None:
        raise FileNotFoundError("there is no such model, or it has no config.json")
    folder = Path(hub.hf_hub_download(name, "config.json")).parent
    for file in ("tokenizer_config.json", "vocab.json", *_VOCABULARIES):
        if _size(hub, name, file) is not None:
            hub.hf_hub_download(name, file)
    if not any((folder / file).exists() for file in _VOCABULARIES):
        return folder  # reading it says what is missing, before gigabytes are fetched
    for file in WEIGHT_FILES:  # last, so that a folder with weights is whole
        if (size := _size(hub, name, file)) is not None:
            log.warning(
                "downloading %s, %.0f MB, once, into %s", name, size / 1e6, folder.parents[2]
            )
            return Path(hub.hf_hub_download(name, file)).parent
    return folder


def _size(hub: Any, name: str, file: str) -> int | None:
    """None only where the server says that there is no such file."""
    try:
        return int(hub.get_hf_file_metadata(hub.hf_hub_url(name, file), timeout=SECONDS).size or 0)
    except hub.utils.HfHubHTTPError as error:
        if error.response is not None and error.response.status_code == 404:
            return None
        raise


def _cause(error: Exception) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        meanings = {
            429: "too many requests, so try again later",
            401: "no such model, or it needs a token",
        }
        return f"HTTP {status}: {meanings.get(status, _first_line(error))}"
    return "the connection stalled" if "timed out" in str(error) else _first_line(error)


def _from_paddlenlp(name: str) -> Path | None:
    if "/" in name and not name.startswith(("hfl/", "uer/")):  # it keeps a few under their owners
        return None
    try:
        with quiet_import():
            from paddlenlp import transformers
    except ImportError:
        return None
    logging.getLogger("PaddleNLP").setLevel(logging.WARNING)
    for model in (transformers.BertModel, transformers.RobertaModel, transformers.ErnieModel):
        if name in model.pretrained_init_configuration:
            try:
                with with_proxy():
                    return _download_from_paddlenlp(name, model, transformers.AutoTokenizer)
            except (OSError, ValueError, RuntimeError) as error:
                raise DuReaderError(f"it does not download ({_first_line(error)})") from None
    return None


def _download_from_paddlenlp(name: str, model: Any, tokenizer: Any) -> Path:
    """Only the files: `from_pretrained` would leave a missing weight random."""
    from paddlenlp.utils.downloader import get_path_from_url
    from paddlenlp.utils.env import MODEL_HOME

    folder = Path(MODEL_HOME) / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".dureader.lock"):  # PaddleNLP's temporary name is the same for all
        if not (folder / "model_state.pdparams").exists():
            tokenizer.from_pretrained(name).save_pretrained(str(folder))
            sizes = model.pretrained_init_configuration[name]
            model.config_class(**sizes).save_pretrained(str(folder))
            address = model.pretrained_resource_files_map["model_state"][name]
            Path(get_path_from_url(address, str(folder))).replace(folder / "model_state.pdparams")
    return folder


def _first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0]
