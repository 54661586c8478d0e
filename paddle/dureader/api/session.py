"""What surrounds each command and each call of the library."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dureader.api.options import Kind, Options
from dureader.devices.cluster import Cluster
from dureader.errors import DuReaderError
from dureader.files.terminal import printable
from dureader.files.writing import refuse_overwriting

log = logging.getLogger("dureader")

OUT_OF_MEMORY = (
    "out of memory: lower --batch_size, and raise --accumulate as much to keep the total batch; "
    "or lower --max_p_len, --max_p_num or --max_vocab; on a GPU, --amp helps too"
)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        warning = "warning: " if record.levelno >= logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {warning}{printable(record.getMessage())}"


@contextmanager
def session(options: Kind) -> Iterator[Kind]:
    """Keeps `log_path`, and turns each failure that a user can mend into a `DuReaderError`."""
    try:
        with _log_file(options):
            yield options
    except BrokenPipeError:
        raise
    except (MemoryError, OSError, RuntimeError, SystemError) as error:
        # Paddle reports a full device under any of these types.
        if isinstance(error, MemoryError) or "ResourceExhausted" in str(error):
            raise DuReaderError(OUT_OF_MEMORY) from error
        if not isinstance(error, OSError) or error.strerror is None:
            raise
        where = f"{error.filename}: " if error.filename else ""
        raise DuReaderError(where + error.strerror) from error


@contextmanager
def logging_to(handler: logging.Handler, level: int) -> Iterator[None]:
    before = log.level
    handler.setFormatter(Formatter())
    log.addHandler(handler)
    log.setLevel(level)
    try:
        yield
    finally:
        log.setLevel(before)
        log.removeHandler(handler)
        handler.close()


@contextmanager
def _log_file(options: Options) -> Iterator[None]:
    if not options.log_path or not Cluster.from_environment().is_writer:
        yield
        return
    path = Path(options.log_path)
    named = [*options.trainset, *options.devset, *options.testset]
    refuse_overwriting(path, [name for name in named if Path(name).is_file()])
    path.parent.mkdir(parents=True, exist_ok=True)
    with logging_to(logging.FileHandler(path, encoding="utf-8"), logging.INFO):
        yield
