"""Where the data is when no flag names it."""

import logging
from pathlib import Path

from dureader.api.options import Options

log = logging.getLogger(__name__)

_DOWNLOADS = ("demo", "extracted", "preprocessed", "raw")


def with_default_data(options: Options) -> Options:
    if options.trainset or options.devset or options.testset:
        return options  # a user's own files are never mixed with the defaults
    for name in (*_DOWNLOADS, "sample"):
        folder = Path(options.data_dir, name)
        files = {f"{s}set": folder / f"{s}set/search.{s}.json" for s in ("train", "dev", "test")}
        if not (found := {split: path for split, path in files.items() if path.exists()}):
            continue
        if name != "sample":
            log.info("no data is named, so this uses the Search files in %s", folder)
            return options.changed(**found)
        log.warning("no data is named or downloaded, so this uses the sample in %s", folder)
        return options.changed(**{split: path.parent for split, path in found.items()})
    return options
