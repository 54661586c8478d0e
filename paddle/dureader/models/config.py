"""The files of a model folder. Reading and writing them needs no Paddle."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from msgspec import Struct

from dureader.baseline.vocabulary import Vocabulary
from dureader.errors import DuReaderError
from dureader.files.stored import read_json
from dureader.files.writing import whole_folder, write_json
from dureader.models.calibration import Calibration, SectionCalibration
from dureader.models.migrations import FORMAT_VERSION, migrated
from dureader.models.recipes import GIVEN, Prior, Recipe

if TYPE_CHECKING:
    from dureader.extensions.encoders.subwords import Subwords

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.safetensors"
_GRAPHS = [
    f"{name}.{kind}" for name in ("encoder", "spans") for kind in ("onnx", "json", "pdiparams")
]
_GRAPHS += ["encoder.int8.onnx"]
MODEL_FILES = (CONFIG_FILE, WEIGHTS_FILE, "vocab.json", "tokenizer.json", *_GRAPHS)


class Config(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    rank_prior: list[float]  # as counted; empty for none
    apply_prior: bool
    given_prior: bool = False  # each document carries its own
    encoder: dict[str, Any] | None = None  # a pretrained encoder's family and sizes
    encoder_checksum: str = ""  # of an encoder that the folder names and does not hold
    strings_are_contexts: bool = False  # `Reader.answer` reads a string as a SQuAD file's context
    bare_contexts: bool = False  # it never reads a context's title
    calibration: Calibration | None = None
    section_calibration: SectionCalibration | None = None
    yesno_label: str | None = None  # given instead of the head's, which did worse
    graphs: Literal["", "onnx", "paddle"] = ""  # an exported folder has these, and no weights

    @property
    def decoding_prior(self) -> Prior:
        if self.given_prior:
            return GIVEN
        return self.rank_prior if self.apply_prior else []


def read_config(folder: Path) -> Config:
    if not (folder / CONFIG_FILE).is_file():
        raise DuReaderError(f"{folder}: {_why_no_model(folder)}")
    return read_json(folder / CONFIG_FILE, Config, migrated)


def read_arrays(path: Path, is_needed: Callable[[str], bool] = bool) -> dict[str, np.ndarray]:
    try:
        with safetensors.safe_open(path, "np") as file:
            names = list(filter(is_needed, file.keys()))
            halved = {name for name in names if file.get_slice(name).get_dtype() == "BF16"}
            arrays = {name: file.get_tensor(name) for name in names if name not in halved}
        for name, stored in safetensors.deserialize(path.read_bytes()) if halved else []:
            if name in halved:
                arrays[name] = from_bfloat16(np.frombuffer(stored["data"], "<u2")).reshape(
                    stored["shape"]
                )
        return arrays
    except FileNotFoundError:
        raise DuReaderError(f"{path}: no such file") from None
    except (safetensors.SafetensorError, TypeError) as error:
        raise DuReaderError(f"{path} is damaged or of an unknown type: {error}") from None


def from_bfloat16(bits: np.ndarray) -> np.ndarray:
    """NumPy has no such type. Its 16 bits are the upper half of a float32."""
    return (bits.astype(np.uint32) << 16).view(np.float32)


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    try:
        safetensors.numpy.save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, path)
    except safetensors.SafetensorError as error:  # such as a full disk
        raise OSError(str(error)) from None
    path.chmod(path.parent.stat().st_mode & 0o666)  # the library makes it private


def write_model(
    folder: Path, config: Config, vocabulary: "Vocabulary | Subwords", arrays: dict[str, np.ndarray]
) -> None:
    write_json(folder / CONFIG_FILE, config)
    vocabulary.save(folder)
    write_arrays(folder / WEIGHTS_FILE, arrays)


def stored_config(folder: Path) -> Config | None:
    """None where this package did not write the folder."""
    try:
        return None if folder.is_symlink() else read_config(folder)
    except (DuReaderError, OSError):
        return None


def write_new_model(
    folder: Path, config: Config, vocabulary: "Vocabulary | Subwords", arrays: dict[str, np.ndarray]
) -> None:
    with whole_folder(folder, replaces=MODEL_FILES) as partial:
        write_model(partial, config, vocabulary, arrays)


def refuse_replacing_other_files(folder: Path) -> None:
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not is_free and not stored_config(folder.resolve()):
        raise DuReaderError(f"{folder} holds other files than a model's; name a new folder")


def _why_no_model(folder: Path) -> str:
    if not folder.exists():
        return "no such model folder"
    if (folder / "best" / CONFIG_FILE).exists():
        return f"this folder holds a run's models; name one, such as {folder / 'best'}"
    patterns = ("embedding_para", "*/embedding_para", "*/*/embedding_para")
    if folder.suffix == ".tar" or any(any(folder.glob(pattern)) for pattern in patterns):
        return (
            f"this is a model of the 2019 code; run `dureader import-fluid {folder} -o NEW_FOLDER`"
        )
    return f"not a model folder: it has no {CONFIG_FILE}"
