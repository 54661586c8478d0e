"""Measures `dureader ask` over one large file: its delays, and how good its answers stay.

    python benchmarks/ask.py QUESTIONS [--filler RECORDS...] [--megabytes 10]

The documents of the QUESTIONS are scattered among those of the filler, which is repeated up to
the size. The questions are then asked one after another, as at the prompt.
"""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from dureader.corpus.files import Inputs
from dureader.corpus.reading import read_records
from dureader.corpus.records import Record
from dureader.scoring.metrics import exact_match_and_f1


def records_in(paths: list[str]) -> list[Record]:
    return [record for record, _ in read_records(Inputs(paths))]


def texts_of(records: Iterable[Record]) -> list[str]:
    documents = (document for record in records for document in record.documents)
    return sorted({"\n".join([f"# {d.title}", *(d.paragraphs or []), "\n"]) for d in documents})


def haystack(needles: list[str], filler: list[str], size: float) -> str:
    texts, used = list(needles), sum(len(text.encode()) for text in needles)
    for text in itertools.cycle(filler):
        if used >= size:
            break
        texts.append(text)
        used += len(text.encode())
    random.Random(0).shuffle(texts)
    return "".join(texts)


def ask_each(path: Path, questions: list[str]) -> tuple[list[str], list[float]]:
    """The answers, and the seconds that each took; the first counts from the command's start."""
    answers, moments = [], [time.perf_counter()]
    command = [sys.executable, "-m", "dureader", "ask", "--json", str(path)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", bufsize=1
    ) as process:
        assert process.stdin and process.stdout
        for question in questions:
            print(" ".join(question.split()), file=process.stdin)
            answers.append(json.loads(process.stdout.readline())["text"])
            moments.append(time.perf_counter())
    return answers, [after - before for before, after in itertools.pairwise(moments)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("questions", metavar="QUESTIONS", help="two or more records with answers")
    parser.add_argument("--filler", nargs="+", default=[], help="records (default: none)")
    parser.add_argument("--megabytes", type=float, default=10, help="default: 10")
    args = parser.parse_args()
    records = records_in([args.questions])
    text = haystack(texts_of(records), texts_of(records_in(args.filler)), args.megabytes * 1e6)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "all.md")
        path.write_text(text, "utf-8")
        answers, (first, *later) = ask_each(path, [record.question for record in records])
    scores = [
        exact_match_and_f1(answer, record.answers)[1]
        for answer, record in zip(answers, records, strict=True)
        if record.answers
    ]
    print(f"{len(text.encode()) / 1e6:.1f} MB; first answer {first:.1f} s")
    print(f"later answers: median {statistics.median(later):.2f} s, slowest {max(later):.2f} s")
    print(f"character F1 {100 * statistics.mean(scores):.1f} on {len(scores)} questions")


if __name__ == "__main__":
    main()
