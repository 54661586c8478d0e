"""Trains the two readers that come with the package. Run it again to go on.

    python scripts/rebuild/build_readers.py [starter] [base] [--shared DIR] [--work DIR]

SHARED holds data/ with cmrc2018, drcd, everyday, statutes and mini, as docs/datasets.md describes
them (default: $DUREADER_SHARED, else ../shared).
On a CPU, `base` is quickest with a process to each core, under Paddle's launcher.
Afterwards, run fit_confidence.py.
"""

import argparse
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import dureader
import reader_mixes as mixes
from dureader.data.records import Record, to_json_line
from dureader.devices.cluster import Cluster
from dureader.devices.runtime import load_paddle, reuse_freed_memory
from dureader.files.writing import whole_file
from dureader.models.config import WEIGHTS_FILE, read_arrays, read_config, write_new_model
from dureader.models.importers.encoders import fetch_encoder
from dureader.models.importers.fluid import PRIOR_OF_2019
from dureader.models.sources import PACKAGED

NAMES = ("starter", "base")
ROOT = Path(__file__).resolve().parents[2]

# Answers stay as the user's files have them. The held-back questions calibrate.
COMMON: dict[str, Any] = {"no_answer": True, "holdout": 0.0, "tidy": False, "scorer": "squad"}
STARTER: dict[str, Any] = {
    "recipe": "small",
    "hidden_size": 32,
    "learning_rate": 0.005,
    "batch_size": 16,
    "pass_num": 2,
}
# `base` first learns to read on six layers, which is quick, and then gets the others.
SHALLOW: dict[str, Any] = {
    "recipe": "pretrained",
    "encoder_layers": 6,
    "lora_rank": 32,
    "encoder_learning_rate": 4e-4,
    "learning_rate": 0.003,
    "drop_rate": 0.0,
    "warmup": 0.04,
    "window": 256,
    "max_q_len": 48,
    "max_a_len": 150,
    "rank_feature": False,
    # Its own sections have no rank. With 1 for the first, a lone document keeps its score.
    "rank_prior": [round(share / PRIOR_OF_2019[0], 2) for share in PRIOR_OF_2019],
    "batch_size": 8 // Cluster.from_environment().size or 1,
    "accumulate": 1,
    "pass_num": 1,
}
LAYERS = 10
DEEP: dict[str, Any] = {
    "encoder_learning_rate": 3e-4,
    "max_a_len": 250,
    "yesno_head": True,
    "batch_size": SHALLOW["batch_size"],
}


def written(path: Path, records: Callable[[], Iterable[Record]]) -> Path:
    if not path.exists():
        with whole_file(path) as file:
            file.writelines(map(to_json_line, records()))
    return path


def trained(
    name: str, records: Callable[[], Iterable[Record]], data: Path, work: Path, **settings: Any
) -> Path:
    return dureader.train(
        written(work / f"{name}.train.json", records),
        devset=written(work / "held-back.json", partial(mixes.held_back, data)),
        save_dir=work / name,
        vocab_dir=work / f"{name}.vocab",
        resume=True,
        save_minutes=5,
        **COMMON,
        **settings,
    )


def deepened(shallow: Path, folder: Path) -> Path:
    """The same reader under more of the encoder's layers, whose adapters change nothing yet."""
    if folder.exists() or not Cluster.from_environment().is_writer:
        return folder
    paddle = load_paddle()
    from dureader.models.model import Model

    config = read_config(shallow)
    encoder = fetch_encoder(config.recipe.network.encoder, LAYERS)
    config.recipe = config.recipe.override(encoder_layers=LAYERS)
    config.encoder, config.encoder_checksum = encoder.description, encoder.checksum()
    paddle.seed(1)
    arrays = Model.create(config, encoder.subwords).arrays() | read_arrays(shallow / WEIGHTS_FILE)
    write_new_model(folder, config, encoder.subwords, arrays)
    return folder


def build(name: str, data: Path, work: Path) -> Path:
    if name == "starter":
        return trained(name, partial(mixes.starter, data), data, work, **STARTER)
    shallow = work / "shallow/best"
    if not shallow.exists():
        trained("shallow", partial(mixes.shallow, data), data, work, **SHALLOW)
    start = deepened(shallow, work / "deepened")
    while not start.exists():  # the first process is writing it
        time.sleep(1)
    return trained(name, partial(mixes.deep, data), data, work, load_dir=start, **DEEP)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: both")
    parser.add_argument(
        "--shared", type=Path, default=os.environ.get("DUREADER_SHARED", ROOT.parent / "shared")
    )
    parser.add_argument(
        "--work", type=Path, default=ROOT / "data/readers", help="default: data/readers"
    )
    args = parser.parse_args()
    if not set(args.names) <= set(NAMES):
        parser.error(f"the readers are {' and '.join(NAMES)}")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    reuse_freed_memory()
    for name in args.names or NAMES:
        best = build(name, args.shared / "data", args.work)
        if Cluster.from_environment().is_writer:
            shutil.copytree(best, PACKAGED / name, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
