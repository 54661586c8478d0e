"""Rebuilds the starter model, and prints the scores for its card.

    python scripts/build_starter.py [SHARED]

SHARED holds data/mini and data/cmrc2018 (default: $DUREADER_SHARED, else ../shared). The model is
`small`, trained on mini/trainset and CMRC 2018 dev, all segmented by jieba as users' text is.
"""

import itertools
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from dureader.cli.main import main as dureader
from dureader.corpus.files import Inputs
from dureader.corpus.reading import read_records
from dureader.corpus.records import Document, Record, to_json_line
from dureader.corpus.squad import from_squad
from dureader.reader import STARTER

# Ten times `small`'s usual data pays for a larger LSTM. Answers stay as the user's files have them.
FLAGS = (
    "--recipe small --hidden_size 32 --learning_rate 0.01 --pass_num 5 --overlap_share 0.9 "
    "--tidy false"
).split()


def raw(folder: Path) -> Iterator[Record]:
    """DuReader records without Baidu's tokens, or the labels that count in them."""
    for record, place in read_records(Inputs([str(folder)])):
        yield Record(
            question_id=record.question_id,
            question=record.question,
            question_type=record.question_type,
            source=place.source(record.source),
            answers=record.answers,
            documents=[Document(d.title, d.paragraphs, d.is_selected) for d in record.documents],
        )


def like_users_text(records: list[Record]) -> Iterator[Record]:
    """Users' documents often have no title, and come among others that are about something else."""
    for number, record in enumerate(records):
        documents = list(record.documents)
        if number % 3 == 0:
            other = records[(number + len(records) // 2) % len(records)].documents[0]
            documents.append(Document(other.title, other.paragraphs, is_selected=False))
        if number % 2 == 0:
            documents = [Document("", d.paragraphs, d.is_selected) for d in documents]
        if number % 12 in (0, 3):  # so that its rank does not give the other away
            documents.reverse()
            for given in filter(None, record.answer_ranges or []):
                given.document = 1
        yield replace(record, documents=documents)


def run(*arguments: object) -> None:
    if dureader([str(argument) for argument in arguments]):
        sys.exit(1)


def main() -> None:
    default = os.environ.get("DUREADER_SHARED", Path(__file__).resolve().parents[2] / "shared")
    data = Path(sys.argv[1] if sys.argv[1:] else default) / "data"
    cmrc = {
        name: list(from_squad(str(data / f"cmrc2018/{name}.json"), None, Counter()))
        for name in ("dev", "trial")
    }
    sets = {
        "train": itertools.chain(raw(data / "mini/trainset"), like_users_text(cmrc["dev"])),
        "mini": raw(data / "mini/devset"),
        "trial": iter(cmrc["trial"]),
    }
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for key, records in sets.items():
            (work / f"{key}.json").write_bytes(b"".join(map(to_json_line, records)))
        run(
            "train",
            *FLAGS,
            "--trainset",
            work / "train.json",
            "--vocab_dir",
            work,
            "--save_dir",
            work,
        )
        shutil.copytree(work / "best", STARTER, dirs_exist_ok=True)
        for key, scorer in (("mini", "baseline"), ("trial", "squad")):
            run(
                "evaluate",
                "--load_dir",
                STARTER,
                "--devset",
                work / f"{key}.json",
                "--scorer",
                scorer,
                "--result_dir",
                work,
            )


if __name__ == "__main__":
    main()
