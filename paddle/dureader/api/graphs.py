"""Opens an exported model for a command."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from dureader.api.modes import refuse
from dureader.api.options import Options
from dureader.devices.selection import on_device
from dureader.errors import UsageError
from dureader.models.config import Config
from dureader.models.sources import runs_in_int8
from dureader.readers.graphs import GraphAnswerer


@contextmanager
def loaded_graphs(folder: Path, config: Config, options: Options) -> Iterator[GraphAnswerer]:
    on_paddle = config.graphs == "paddle"
    if config.graphs:
        refuse(options, ["buckets", "encoder"], "with an exported model")
    if options.use_gpu and not on_paddle:
        raise UsageError(f"{folder} runs on the CPU; for a GPU, export with --format paddle")
    with on_device(options.use_gpu) if on_paddle else nullcontext():
        yield GraphAnswerer(
            folder, config, options.prior(), runs_in_int8(folder, options.precision)
        )
