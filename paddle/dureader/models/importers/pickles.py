"""Reads the pickled weights of PyTorch and of Paddle as data. Nothing that they name is run."""

import pickle
import struct
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from dureader.errors import DuReaderError
from dureader.models.config import from_bfloat16

_STORAGES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "BFloat16Storage": "<u2",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "ByteStorage": "u1",
    "BoolStorage": "?",
}
# What NumPy's own pickles name.
_ARRAYS = {"_reconstruct": np.zeros(0).__reduce__()[0], "ndarray": np.ndarray, "dtype": np.dtype}


@dataclass
class _Tensor:
    """A view of a storage, whose bytes come later in the file."""

    storage: tuple[str, str]  # its key and its type
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.types: dict[str, str] = {}  # of each storage

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in _STORAGES:
            return _STORAGES[name]
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda *fields: _Tensor(*fields[:4])
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 writes bytes
            return lambda text, _: text.encode("latin1")
        if module.split(".")[0] == "numpy" and name in _ARRAYS:
            return _ARRAYS[name]
        raise pickle.UnpicklingError(f"it names {module}.{name}, which weights never need")

    def persistent_load(self, saved: Any) -> tuple[str, str]:
        _, kind, key, *_ = saved
        if kind not in _STORAGES.values():
            raise pickle.UnpicklingError("a storage is of an unknown type")
        self.types[key] = kind
        return key, kind


def read_pickled_weights(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            is_zip = file.peek(4).startswith(b"PK\x03\x04")
            stored, storages = _read_zip(file) if is_zip else _read_stream(file)
        return {
            name: _array(value, storages) if isinstance(value, _Tensor) else _of_paddle(value)
            for name, value in stored.items()
            if isinstance(value, _Tensor | np.ndarray)
        }
    except OSError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        raise DuReaderError(f"{path} is damaged, or holds more than weights: {error}") from None


def _read_zip(file: IO[bytes]) -> tuple[Any, dict[str, bytes]]:
    """PyTorch's format since 1.6."""
    with zipfile.ZipFile(file) as archive:
        [index] = [name for name in archive.namelist() if name.endswith("/data.pkl")]
        unpickler = _Unpickler(archive.open(index))
        stored, folder = unpickler.load(), index.removesuffix(".pkl")
        return stored, {key: archive.read(f"{folder}/{key}") for key in unpickler.types}


def _read_stream(file: IO[bytes]) -> tuple[Any, dict[str, bytes]]:
    """Paddle's is one pickle. PyTorch's old format is five, and then the storages."""
    if isinstance(first := _Unpickler(file).load(), dict):
        return first, {}
    _version, _machine = _Unpickler(file).load(), _Unpickler(file).load()
    unpickler = _Unpickler(file)
    stored, storages = unpickler.load(), {}
    for key in _Unpickler(file).load():
        [count] = struct.unpack("<Q", file.read(8))
        storages[key] = file.read(count * np.dtype(unpickler.types[key]).itemsize)
    return stored, storages


def _of_paddle(array: np.ndarray) -> np.ndarray:
    """Paddle saves bfloat16 as uint16."""
    return from_bfloat16(array) if array.dtype == np.uint16 else array


def _array(tensor: _Tensor, storages: dict[str, bytes]) -> np.ndarray:
    key, kind = tensor.storage
    size = np.dtype(kind).itemsize
    strides = [stride * size for stride in tensor.strides]
    # This constructor refuses a view that reaches outside the bytes.
    array: np.ndarray = np.ndarray(tensor.shape, kind, storages[key], tensor.offset * size, strides)
    return from_bfloat16(array) if kind == _STORAGES["BFloat16Storage"] else array
