"""What a frozen encoder computed, one file to a passage. A cache: it is safe to delete.

A file's name is a digest of the encoder and its input, so experiments with other labels,
folds or heads find it again.
"""

import hashlib
import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dureader.errors import DuReaderError
from dureader.extensions.encoders.windows import Pair
from dureader.files.writing import whole_file

log = logging.getLogger(__name__)

_SPARE_BYTES = 1 << 30  # for checkpoints


class VectorCache:
    def __init__(
        self, cache_dir: Path, weights: Iterable[tuple[str, np.ndarray]], settings: object
    ) -> None:
        hashed = hashlib.sha256(repr(settings).encode())
        for _, array in weights:
            hashed.update(np.ascontiguousarray(array).data)
        self.folder = cache_dir / f"vectors-{hashed.hexdigest()[:24]}"

    def path(self, pair: Pair) -> Path:
        name = hashlib.sha256(b"\xff\xff\xff\xff".join(ids.tobytes() for ids in pair)).hexdigest()
        return self.folder / name[:2] / f"{name[2:32]}.npy"

    def get(self, pair: Pair) -> np.ndarray | None:
        """None also for a file that was cut short, so that it is computed again."""
        try:
            return np.asarray(np.load(self.path(pair), mmap_mode="r"))
        except (FileNotFoundError, EOFError, ValueError):
            return None

    def put(self, pair: Pair, vectors: np.ndarray) -> None:
        with whole_file(self.path(pair)) as file:
            np.save(file, vectors)

    def announce(self, new_bytes: int) -> None:
        """States the size, and refuses where the disk is too small."""
        self.folder.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(self.folder).free
        sizes = f"{new_bytes / 1e9:.2f} GB more in {self.folder}"
        log.info("the encoder's cache takes %s", sizes)
        if new_bytes and new_bytes + _SPARE_BYTES > free:
            raise DuReaderError(
                f"the encoder's cache needs {sizes}, and the disk has {free / 1e9:.2f} GB free; "
                "name another --cache_dir, lower --max_p_len, or train without --freeze_encoder"
            )
