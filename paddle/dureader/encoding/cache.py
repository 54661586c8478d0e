"""Training examples, encoded once and memory-mapped. A cache: it is safe to delete."""

import logging
import mmap
from array import array
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from filelock import FileLock

from dureader.corpus.files import Inputs
from dureader.corpus.fingerprint import digest, fingerprint
from dureader.corpus.holdout import Holdout
from dureader.corpus.reading import map_records
from dureader.corpus.records import Place, Record
from dureader.corpus.stored import read_json
from dureader.corpus.writing import remove_leftovers, whole_folder, write_json
from dureader.encoding.examples import Example, Vectorizer
from dureader.encoding.targets import NoTarget, Supervision
from dureader.errors import DuReaderError
from dureader.preprocess.para_extraction import run_stages
from dureader.preprocess.vocabulary import Vocabulary

log = logging.getLogger(__name__)

VERSION = 1  # raise it when the same inputs and settings would be encoded differently
HELD_BACK = "held back"
_READS_BETWEEN_RELEASES = 256


class EncodedSet:
    def __init__(self, folder: Path) -> None:
        self.left_out = read_json(folder / "left_out.json", dict[str, int])
        self._offsets = np.fromfile(folder / "offsets.bin", dtype=np.int64)
        with (folder / "examples.bin").open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._decoder = msgspec.msgpack.Decoder(Example, dec_hook=_unpack_array)
        self._reads = 0

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> Example:
        self._reads += 1
        if self._reads % _READS_BETWEEN_RELEASES == 0 and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)  # or every page once read counts as our memory
        return self._decoder.decode(self._map[self._offsets[number] : self._offsets[number + 1]])


def encoded_set(
    inputs: Inputs,
    vectorizer: Vectorizer,
    holdout: Holdout,
    cache_dir: Path,
    supervision: Supervision,
) -> EncodedSet:
    words = vectorizer.vocabulary
    vocabulary = digest(words.tokens if isinstance(words, Vocabulary) else words.description)
    options = holdout, supervision
    folder = (
        cache_dir
        / f"encoded-{fingerprint(inputs, VERSION, vectorizer.settings, vocabulary, options)}"
    )
    cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # of several processes, one encodes and the others wait
        if not folder.exists():
            remove_leftovers(cache_dir, folder.name)
            _write(folder, inputs, partial(_encode, vectorizer, *options))
    examples = EncodedSet(folder)
    log.info("training on %d questions; %s", len(examples), _describe(examples.left_out))
    return examples


def _write(folder: Path, inputs: Inputs, encode: "partial[bytes | str]") -> None:
    offsets = array("q", [0])
    left_out: Counter[str] = Counter()
    with whole_folder(folder) as partial_folder:
        with (partial_folder / "examples.bin").open("wb") as file:
            for result in map_records(inputs, encode, "encoding"):
                if isinstance(result, str):
                    left_out[result] += 1
                else:
                    offsets.append(offsets[-1] + file.write(result))
        if len(offsets) == 1:
            raise DuReaderError(f"{inputs}: the training set is empty; {_describe(left_out)}")
        (partial_folder / "offsets.bin").write_bytes(offsets.tobytes())
        write_json(partial_folder / "left_out.json", dict(left_out))


def _describe(left_out: dict[str, int]) -> str:
    reasons = {reason: count for reason, count in left_out.items() if reason != HELD_BACK}
    why = "; ".join(f"{reason}: {count}" for reason, count in sorted(reasons.items()))
    held = f"held back {left_out[HELD_BACK]}; " if HELD_BACK in left_out else ""
    return f"{held}skipped {sum(reasons.values())}" + (f" ({why})" if why else "")


def _encode(
    vectorizer: Vectorizer,
    holdout: Holdout,
    supervision: Supervision,
    record: Record,
    place: Place,
) -> bytes | str:
    """The example, or the reason why there is none."""
    if holdout.holds(place):
        return HELD_BACK
    run_stages(record, "train", vectorizer.settings)
    try:
        example = vectorizer.encode_with_labels(record, supervision)
    except NoTarget as reason:
        return str(reason)
    example.name = str(place.identify(record.question_id))
    return msgspec.msgpack.encode(example, enc_hook=_pack_array)


def _pack_array(values: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    return values.dtype.str, values.shape, values.tobytes()


def _unpack_array(kind: type, packed: Any) -> np.ndarray:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype=dtype).reshape(shape)
