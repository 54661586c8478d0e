"""Trains the two readers that come with the package. Run it again to go on.

    python scripts/build_readers.py [starter] [base] [--shared DIR] [--work DIR]

SHARED holds data/cmrc2018, data/drcd and data/mini (default: $DUREADER_SHARED, else ../shared).
On a CPU, `base` is quickest with a process to each core, under Paddle's launcher.
"""

import argparse
import logging
import os
import random
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import dureader
from dureader.corpus.files import Inputs
from dureader.corpus.reading import read_records
from dureader.corpus.records import Document, Record, to_json_line
from dureader.corpus.writing import whole_file
from dureader.devices.cluster import Cluster
from dureader.devices.runtime import reuse_freed_memory
from dureader.model.importers.fluid import PRIOR_OF_2019
from dureader.model.sources import PACKAGED
from reader_data import Maker, Source, read_sources

ROOT = Path(__file__).resolve().parent.parent

# Answers stay as the user's files have them. The held-back articles calibrate both.
COMMON: dict[str, Any] = {"no_answer": True, "holdout": 0.0, "tidy": False, "scorer": "squad"}
SETTINGS: dict[str, dict[str, Any]] = {
    "starter": {
        "recipe": "small",
        "hidden_size": 32,
        "learning_rate": 0.005,
        "batch_size": 16,
        "pass_num": 2,
    },
    "base": {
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
    },
}


def training_records(name: str, sources: list[Source], data: Path) -> Iterator[Record]:
    """`base` sees each question once, in short sections: its time goes by the token."""
    maker, chance = Maker(sources, 75 if name == "base" else 200, seed=1), random.Random(2)
    for source in sources:
        if name == "base":
            yield maker.make(source, impossible=chance.random() < 0.27)
            continue
        yield maker.make(source, impossible=False)
        if chance.random() < 0.4:
            yield maker.make(source, impossible=True)
    if name == "starter":
        yield from dureader_records(data / "mini/trainset")


def held_back_records(sources: list[Source]) -> Iterator[Record]:
    maker = Maker(sources, 150, seed=3)
    return (maker.make(source, impossible=n % 5 < 2) for n, source in enumerate(sources))


def dureader_records(folder: Path) -> Iterator[Record]:
    """Without Baidu's tokens, or the labels that count in them: users' text is cut by jieba."""
    for record, place in read_records(Inputs([str(folder)])):
        yield Record(
            question_id=record.question_id,
            question=record.question,
            question_type=record.question_type,
            source=place.source(record.source),
            answers=record.answers,
            documents=[Document(d.title, d.paragraphs, d.is_selected) for d in record.documents],
        )


def written(path: Path, records: Iterable[Record]) -> Path:
    if not path.exists():
        with whole_file(path) as file:
            file.writelines(map(to_json_line, records))
    return path


def write_data(name: str, data: Path, work: Path) -> tuple[Path, Path]:
    sources = list(read_sources(data))
    trained = [source for source in sources if not source.is_held_back]
    held_back = [source for source in sources if source.is_held_back]
    return (
        written(work / f"{name}.train.json", training_records(name, trained, data)),
        written(work / "held-back.json", held_back_records(held_back)),
    )


def build(name: str, data: Path, work: Path) -> None:
    trainset, devset = write_data(name, data, work)
    folders = {"save_dir": work / name, "vocab_dir": work / f"{name}.vocab"}
    best = dureader.train(
        trainset, devset=devset, resume=True, save_minutes=5, **folders, **COMMON, **SETTINGS[name]
    )
    if Cluster.from_environment().is_writer:
        shutil.copytree(best, PACKAGED / name, dirs_exist_ok=True)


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
    if not set(args.names) <= set(SETTINGS):
        parser.error(f"the readers are {' and '.join(SETTINGS)}")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    reuse_freed_memory()
    for name in args.names or SETTINGS:
        build(name, args.shared / "data", args.work)


if __name__ == "__main__":
    main()
