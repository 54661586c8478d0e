"""Times indexing and asking, in this checkout against another one.

    git worktree add ../earlier REVISION
    python benchmarks/ask/revisions.py ../earlier SET... [--load_dir base] [--every 10]

A SET is a folder with `documents/` and `questions.jsonl`. Only files that both can read count.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from dureader import Collection, DuReaderError, Reader

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 2  # the fastest counts

Seconds = dict[str, float]  # of one core, by a file's path or a question's line


def indexing(sets: list[Path]) -> Seconds:
    seconds = {}
    paths = sorted(path for folder in sets for path in (folder / "documents").rglob("*.*"))
    one_of_each = {path.suffix: path for path in paths}.values()
    for path in [*one_of_each, *paths]:  # the first of a format also imports its parser
        with tempfile.TemporaryDirectory() as cache, suppress(DuReaderError):
            os.environ["XDG_CACHE_HOME"], began = cache, time.process_time()
            Collection(path)
            seconds[str(path)] = time.process_time() - began
    return seconds


def asking(sets: list[Path], reader: Reader, every: int) -> Seconds:
    seconds = {}
    for folder in sets:
        collection = Collection(folder / "documents", reader)
        lines = (folder / "questions.jsonl").read_text("utf-8").splitlines()[::every]
        for line in [lines[0], *lines]:
            began = time.process_time()
            collection.ask(json.loads(line)["question"])
            seconds[line] = time.process_time() - began
    return seconds


def measured_in(checkout: Path) -> dict[str, Seconds]:
    with tempfile.TemporaryDirectory() as cache:
        environment = {"PYTHONPATH": str(checkout.resolve() / "paddle"), "XDG_CACHE_HOME": cache}
        command = [sys.executable, __file__, *sys.argv[1:], "--measure"]
        return dict(json.loads(subprocess.check_output(command, env=os.environ | environment)))


def fastest(rounds: list[dict[str, Seconds]], task: str) -> Seconds:
    return {key: min(found[task][key] for found in rounds) for key in rounds[0][task]}


def compare(other: Path) -> None:
    rounds = [(measured_in(ROOT), measured_in(other)) for _ in range(ROUNDS)]
    for task in ("indexing", "asking"):
        ours, theirs = (fastest(list(side), task) for side in zip(*rounds, strict=True))
        groups = defaultdict(list)
        for key in sorted(ours.keys() & theirs.keys()):
            for group in ["all", Path(key).suffix] if task == "indexing" else ["all"]:
                groups[group].append(key)
        for group, keys in groups.items():
            seconds, other_seconds = (sum(side[key] for key in keys) for side in (ours, theirs))
            print(f"{task}, {group}: {seconds:.1f} s, {seconds / other_seconds:.2f} x the other")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("other", type=Path, metavar="CHECKOUT")
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--load_dir", default="starter")
    parser.add_argument("--every", type=int, default=1, help="ask only each Nth question")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.measure:
        compare(args.other)
        return
    logging.disable(logging.WARNING)
    of_questions = asking(args.sets, Reader.load(args.load_dir), args.every)
    print(json.dumps({"asking": of_questions, "indexing": indexing(args.sets)}))


if __name__ == "__main__":
    main()
