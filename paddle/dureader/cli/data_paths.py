"""Where the data is when no flag names it."""

import logging
from argparse import Namespace
from pathlib import Path

log = logging.getLogger(__name__)

SPLITS = ("train", "dev", "test")
_DOWNLOADS = ("demo", "extracted", "preprocessed", "raw")


def fill_default_paths(args: Namespace, data_dir: Path) -> None:
    args.vocab_dir_named = args.vocab_dir is not None
    args.vocab_dir = args.vocab_dir or data_dir / "vocab"
    args.cache_dir = args.cache_dir or args.vocab_dir / "cache"
    args.result_dir = args.result_dir or data_dir / "results"
    if any(getattr(args, f"{split}set") for split in SPLITS):
        return  # a user's own files are never mixed with the defaults
    for name in (*_DOWNLOADS, "sample"):
        files = {
            split: data_dir / name / f"{split}set" / f"search.{split}.json" for split in SPLITS
        }
        if found := {split: path for split, path in files.items() if path.exists()}:
            if name == "sample":
                log.warning(
                    "no data is named or downloaded, so this uses the sample in %s", data_dir / name
                )
            else:
                log.info("no data is named, so this uses the Search files in %s", data_dir / name)
            for split, path in found.items():
                setattr(args, f"{split}set", [str(path.parent if name == "sample" else path)])
            return
