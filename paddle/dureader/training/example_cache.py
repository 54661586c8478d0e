"""Training examples, encoded once and memory-mapped. A cache: it is safe to delete."""

import logging
import mmap
import zlib
from array import array
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from filelock import FileLock

from dureader import extensions
from dureader.baseline.examples import NoTarget
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.fingerprint import digest, fingerprint
from dureader.data.holdout import Holdout, gets_negative
from dureader.data.inputs import Inputs
from dureader.data.reading import map_records
from dureader.data.records import Place, Record
from dureader.errors import DuReaderError
from dureader.extensions.examples import ExtendedExample, Supervision
from dureader.files.stored import read_json
from dureader.files.writing import whole_folder, write_json
from dureader.models.stages import run_stages
from dureader.models.vectorizer import Vectorizer
from dureader.training.disk import estimated_bytes
from dureader.training.stale_labels import REMEDY, why_stale

log = logging.getLogger(__name__)

VERSION = 4  # raise it when the same inputs and settings would be encoded differently
HELD_BACK = "held back"
STALE = "the labels no longer fit"
_STALE_NAMED = 20
_READS_BETWEEN_RELEASES = 256


class _Encoded(NamedTuple):
    packed: bytes
    is_impossible: bool


class _LeftOut(NamedTuple):
    reason: str
    note: str = ""  # where it is, if the user should mend it


Outcome = _Encoded | _LeftOut
Encode = Callable[[Record, Place], list[Outcome]]


class _Contents(msgspec.Struct):
    left_out: dict[str, int]
    impossible: int
    checksums: list[int]
    stale: list[str]  # the first few


class EncodedSet:
    def __init__(self, folder: Path) -> None:
        contents = read_json(folder / "contents.json", _Contents)
        self.left_out, self.impossible = contents.left_out, contents.impossible
        self.stale = contents.stale
        self._offsets = np.fromfile(folder / "offsets.bin", dtype=np.int64)
        with (folder / "examples.bin").open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._decoder = msgspec.msgpack.Decoder(ExtendedExample, dec_hook=_unpack_array)
        self._reads = 0

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> ExtendedExample:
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
    negatives: float = 0.0,
    announce: Callable[[int], None] = lambda _: None,
) -> EncodedSet:
    """`announce` is told how many bytes are about to be written."""
    words = vectorizer.vocabulary
    vocabulary = digest(words.tokens if isinstance(words, Vocabulary) else words.description)
    options = holdout, supervision, negatives
    reading = vectorizer.settings, vectorizer.bare_contexts, vocabulary
    folder = cache_dir / f"encoded-{fingerprint(inputs, VERSION, reading, options)}"
    cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # of several processes, one encodes and the others wait
        encode, is_whole = partial(_encode, vectorizer, *options), _is_whole(folder)
        announce(0 if is_whole else estimated_bytes(inputs, partial(_size, encode)))
        if not is_whole:
            if folder.exists():
                log.warning("the cache %s is damaged, so it is built again", folder)
            _write(folder, inputs, encode)
    examples = EncodedSet(folder)
    impossible = f", {examples.impossible} of them impossible" if examples.impossible else ""
    log.info(
        "training on %d questions%s; %s", len(examples), impossible, _describe(examples.left_out)
    )
    for line in _stale_lines(examples.left_out, examples.stale):
        log.warning("%s", line)
    return examples


def _size(encode: Encode, record: Record, place: Place) -> int:
    return sum(len(done.packed) for done in encode(record, place) if isinstance(done, _Encoded))


def _stale_lines(left_out: dict[str, int], notes: list[str]) -> list[str]:
    total = f"skipped {left_out.get(STALE)} questions whose labels no longer fit; {REMEDY}"
    return [*notes, total] if notes else []


def _is_whole(folder: Path) -> bool:
    try:
        return read_json(folder / "contents.json", _Contents).checksums == _checksums(folder)
    except (DuReaderError, FileNotFoundError):
        return False


def _checksums(folder: Path) -> list[int]:
    checksums = []
    for name in ("examples.bin", "offsets.bin"):
        checksums.append(0)
        with (folder / name).open("rb") as file:
            while block := file.read(1 << 20):
                checksums[-1] = zlib.crc32(block, checksums[-1])
    return checksums


def _write(folder: Path, inputs: Inputs, encode: Encode) -> None:
    offsets, impossible = array("q", [0]), 0
    stale: list[str] = []
    left_out: Counter[str] = Counter()
    with whole_folder(folder) as partial_folder:
        with (partial_folder / "examples.bin").open("wb") as file:
            for outcome in chain.from_iterable(map_records(inputs, encode, "encoding")):
                if isinstance(outcome, _LeftOut):
                    left_out[outcome.reason] += 1
                    stale += [outcome.note] if outcome.note and len(stale) < _STALE_NAMED else []
                    continue
                packed, is_impossible = outcome
                offsets.append(offsets[-1] + file.write(packed))
                impossible += is_impossible
        if len(offsets) == 1:
            causes = "; ".join([_describe(left_out), *_stale_lines(left_out, stale[:1])])
            raise DuReaderError(f"{inputs}: the training set is empty; {causes}")
        (partial_folder / "offsets.bin").write_bytes(offsets.tobytes())
        contents = _Contents(dict(left_out), impossible, _checksums(partial_folder), stale)
        write_json(partial_folder / "contents.json", contents)


def _describe(left_out: dict[str, int]) -> str:
    reasons = {reason: count for reason, count in left_out.items() if reason != HELD_BACK}
    why = "; ".join(f"{reason}: {count}" for reason, count in sorted(reasons.items()))
    held = f"held back {left_out[HELD_BACK]}; " if HELD_BACK in left_out else ""
    return f"{held}skipped {sum(reasons.values())}" + (f" ({why})" if why else "")


def _encode(
    vectorizer: Vectorizer,
    holdout: Holdout,
    supervision: Supervision,
    negatives: float,
    record: Record,
    place: Place,
) -> list[Outcome]:
    if holdout.holds(place):
        return [_LeftOut(HELD_BACK)]
    if cause := why_stale(record):
        return [_LeftOut(STALE, f"{place}, question {place.identify(record.question_id)}: {cause}")]
    negative = (
        extensions.negatives.without_answer(record) if gets_negative(place, negatives) else None
    )
    outcomes: list[Outcome] = []
    for version in filter(None, [record, negative]):
        run_stages(version, "train", vectorizer.settings)
        try:
            example = vectorizer.encode_with_labels(version, supervision)
        except NoTarget as reason:
            outcomes.append(_LeftOut(str(reason)))
            continue
        example.name = str(place.identify(record.question_id))
        packed = msgspec.msgpack.encode(example, enc_hook=_pack_array)
        outcomes.append(_Encoded(packed, not example.targets))
    return outcomes


def _pack_array(values: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    return values.dtype.str, values.shape, values.tobytes()


def _unpack_array(kind: type, packed: Any) -> np.ndarray:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype=dtype).reshape(shape)
