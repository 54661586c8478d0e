"""The two file formats of the 2019 code: a Fluid tensor, and the pickled vocabulary."""

import codecs
import math
import struct
from typing import IO, Any

import numpy as np

from dureader.errors import DuReaderError

_HEADER = struct.Struct("<IQIi")  # version, LoD levels, tensor version, length of the description
_LONGEST_LINE = 1 << 20
_STAND_INS = {
    "copy_reg._reconstructor",
    "__builtin__.object",
    "vocab.Vocab",
    "numpy.core.multiarray._reconstruct",
    "numpy.ndarray",
    "numpy.dtype",
}


def read_tensor(file: IO[bytes], size: int) -> np.ndarray:
    """`size` is the file's. The header must agree with it before anything is allocated."""
    header = file.read(_HEADER.size).ljust(_HEADER.size, b"\xff")
    *zeros, length = _HEADER.unpack(header)
    description = file.read(length) if not any(zeros) and 0 < length < 64 else b""
    if not description.startswith(b"\x08\x05"):
        raise DuReaderError("not a float32 tensor of Fluid")
    shape = _dimensions(description[2:])
    expected = 4 * math.prod(shape)
    if not 1 <= len(shape) <= 2 or not expected or size != _HEADER.size + length + expected:
        raise DuReaderError(f"its {size} bytes do not hold a tensor of the shape {shape}")
    data = bytearray()
    while block := file.read(min(expected - len(data), 1 << 24)):
        data += block
    if len(data) != expected:
        raise DuReaderError("the tensor is truncated")
    values = np.frombuffer(data, dtype="<f4").reshape(shape)
    if not np.isfinite(values).all():
        raise DuReaderError("the tensor holds values that are not finite")
    return values


def _dimensions(fields: bytes) -> list[int]:
    """Protobuf: each is the tag 0x10 and a varint."""
    shape: list[int] = []
    shift = None
    for byte in fields:
        if shift is None:
            if byte != 0x10:
                raise DuReaderError("the tensor's description is damaged")
            shape, shift = [*shape, 0], 0
        else:
            shape[-1] |= (byte & 0x7F) << shift
            shift = shift + 7 if byte & 0x80 else None
    return shape


def read_vocabulary(file: IO[bytes]) -> list[str]:
    """The tokens of `vocab.data`, in the order of their ids."""
    try:
        state = _read_pickle(file)["state"]
        ids = state["token2id"]
        tokens = sorted(ids, key=ids.get)
        if [ids[token] for token in tokens] != list(range(len(tokens))):
            raise ValueError("its ids have gaps")
        if tokens[:2] != ["<blank>", "<unk>"] or not state["lower"]:
            raise ValueError("it must be lower-cased, and start with <blank> and <unk>")
        # Python 2 wrote a character past U+FFFF as two surrogates.
        return [
            token.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for token in tokens
        ]
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise DuReaderError(f"not a vocabulary of the 2019 code ({error!s:.200})") from None


def _read_pickle(file: IO[bytes]) -> Any:
    """Reads a text pickle as data. Nothing is imported or called: an object is {"state": ...}.

    The `pickle` module would also load the untrained embeddings, a string of gigabytes.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[bytes, Any] = {}
    while (code := file.read(1)) != b".":
        if code == b"(":
            marks.append(len(stack))
        elif code in (b"t", b"l", b"d"):
            mark = marks.pop()
            stack[mark:] = [{} if code == b"d" else stack[mark:]]
        elif code == b"p":
            memo[_line(file)] = stack[-1]
        elif code == b"g":
            stack.append(memo[_line(file)])
        elif code == b"s":
            value, key = stack.pop(), stack.pop()
            stack[-1][key] = value
        elif code == b"a":
            value = stack.pop()
            stack[-1].append(value)
        elif code == b"R":
            stack[-2:] = [{}]
        elif code == b"b":
            value = stack.pop()
            stack[-1]["state"] = value
        else:
            stack.append(_scalar(code, file))
    return stack.pop()


def _scalar(code: bytes, file: IO[bytes]) -> Any:
    if code == b"V":
        return _line(file).decode("raw-unicode-escape")
    if code == b"S":
        escaped = _line(file)[1:-1]
        return codecs.decode(escaped, "unicode-escape").encode("latin1").decode("utf-8", "replace")
    if code in (b"I", b"L"):
        return int(_line(file).rstrip(b"L"))
    if code == b"F":
        return float(_line(file))
    if code == b"c":
        name = (_line(file) + b"." + _line(file)).decode("latin1")
        if name not in _STAND_INS:
            raise ValueError(f"it names {name!r}, which a vocabulary never does")
    elif code != b"N":
        raise ValueError(
            f"{code!r} is no instruction of a text pickle" if code else "it is truncated"
        )
    return None


def _line(file: IO[bytes]) -> bytes:
    """A very long line is passed over, and reads as empty."""
    first = line = file.readline(_LONGEST_LINE)
    while not line.endswith(b"\n"):
        if not (line := file.readline(_LONGEST_LINE)):
            raise ValueError("it is truncated")
    return first[:-1] if line is first else b""
