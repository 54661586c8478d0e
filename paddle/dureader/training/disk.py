"""States the disk that a run needs, and refuses one that is too small."""

import itertools
import logging
import math
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from dureader.data.dureader_form import decode_json
from dureader.data.inputs import Inputs, read_entries
from dureader.data.reading import parse_record
from dureader.data.records import Place, Record
from dureader.errors import DuReaderError
from dureader.files.progress import estimate_records
from dureader.models.model import Model
from dureader.training.job import Job

log = logging.getLogger(__name__)

_SAMPLED = 50  # records
_MOMENTS = 2  # the optimiser's arrays for each weight


def estimated_bytes(inputs: Inputs, size_of: Callable[[Record, Place], int]) -> int:
    """Of all records, from the first few."""
    entries, sizes = read_entries(inputs), []
    for entry in itertools.islice(entries, _SAMPLED):
        sizes.append(0)
        with suppress(DuReaderError):  # whoever reads them all reports it
            sizes[-1] = size_of(parse_record(decode_json(entry.text or b"")), entry.place)
    count = estimate_records(inputs.files()) or len(sizes) + sum(1 for _ in entries)
    return round(count * sum(sizes) / (len(sizes) or 1))


def require_disk(job: Job, model: Model, passes_done: int, cache_bytes: int) -> None:
    needs = {job.cache_dir: cache_bytes}
    if job.cluster.is_writer:
        needs[job.save_dir] = needs.get(job.save_dir, 0) + _saved_bytes(job, model, passes_done)
    log.info("this run needs %s", " and ".join(f"{_size(n)} more in {f}" for f, n in needs.items()))
    by_disk: Counter[int] = Counter()
    for folder, size in needs.items():
        by_disk[folder.stat().st_dev] += size
    for folder in needs:
        needed, free = by_disk[folder.stat().st_dev], shutil.disk_usage(folder).free
        if needed > free:
            raise DuReaderError(
                f"this run needs {_size(needed)} on the disk of {folder}, which has {_size(free)} "
                "free; free some, name another --cache_dir or --save_dir, or give --save_interval 0"
            )


def _saved_bytes(job: Job, model: Model, passes_done: int) -> int:
    """A new checkpoint is whole before the old one goes."""

    def size(weights: dict) -> int:
        return 4 * sum(math.prod(weight.shape) for weight in weights.values())

    settings, one = job.recipe.training, size(model.network.stored_weights())
    copies = _MOMENTS + (2 if settings.average_decay else 0)
    checkpoint = one + copies * size(model.network.trained())
    passes = range(passes_done + 1, settings.pass_num)
    numbered = 1 + sum(job.save_interval > 0 and n % job.save_interval == 0 for n in passes)
    return numbered * one + checkpoint + (0 if passes_done else one + checkpoint)  # `best` too


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"
