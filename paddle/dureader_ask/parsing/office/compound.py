"""The container of Office's formats before 2007: streams of bytes, by name."""

import io
import struct

import olefile

from dureader_ask.parsing.limits import check_bytes


class Compound:
    def __init__(self, data: bytes) -> None:
        self.file = olefile.OleFileIO(io.BytesIO(data))

    def __contains__(self, name: str) -> bool:
        return bool(self.file.exists(name))

    def __getitem__(self, name: str) -> bytes:
        """Empty if it is absent."""
        if name not in self:
            return b""
        check_bytes(self.file.get_size(name))
        return bytes(self.file.openstream(name).read())


def number_at(data: bytes, offset: int, kind: str = "I") -> int:
    """`kind` is one of `struct`'s letters."""
    return int(struct.unpack_from(f"<{kind}", data, offset)[0])


def numbers_at(data: bytes, offset: int, count: int, kind: str = "I") -> list[int]:
    return list(struct.unpack_from(f"<{count}{kind}", data, offset))
