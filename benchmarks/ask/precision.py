"""Times a question in `ask` with several readers and precisions, as ratios to the first.

    python benchmarks/ask/precision.py SET READER=PRECISION... [--questions 20] [--rounds 3]

A SET is a folder with `documents/` and `questions.jsonl`. Each reader runs in a process of its own,
and they take turns, so that a busy moment does not fall on one of them alone.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from dureader import Collection, Reader
from dureader.devices.runtime import reuse_freed_memory
from dureader_ask.evaluation.labelled import read_questions


def measured(folder: Path, system: str, count: int) -> tuple[float, float]:
    """Seconds a question, and the peak memory in GB."""
    reuse_freed_memory()
    name, _, precision = system.rpartition("=")
    collection = Collection(folder / "documents", Reader.load(name, precision=precision))
    questions = read_questions(str(folder / "questions.jsonl"))
    first, *rest = questions[:: max(len(questions) // (count + 1), 1)][: count + 1]
    collection.ask(first.question)  # it also loads the dictionary
    began = time.perf_counter()
    for labelled in rest:
        collection.ask(labelled.question)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (time.perf_counter() - began) / len(rest), peak / (
        1e9 if sys.platform == "darwin" else 1e6
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("set", type=Path, metavar="SET")
    parser.add_argument("systems", nargs="+", metavar="READER=PRECISION")
    parser.add_argument("--questions", type=int, default=20, help="default: 20")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    args = parser.parse_args()
    rounds: dict[str, list[tuple[float, float]]] = {system: [] for system in args.systems}
    for system in args.systems * args.rounds:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rounds[system].append(pool.submit(measured, args.set, system, args.questions).result())
    medians = {name: statistics.median(s for s, _ in found) for name, found in rounds.items()}
    for system, seconds in medians.items():
        print(
            f"{system}: {seconds:.2f} s a question, {seconds / medians[args.systems[0]]:.2f} x the "
            f"first; at most {max(peak for _, peak in rounds[system]):.2f} GB"
        )


if __name__ == "__main__":
    main()
