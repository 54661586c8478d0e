"""Measures `dureader ask` over much text: indexing, a later command, and retrieval.

    python benchmarks/ask.py RECORDS... [--megabytes 100]

The records' documents are repeated up to the size, as Markdown files of 1 MB.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from dureader.corpus.files import Inputs
from dureader.corpus.reading import read_records
from dureader.documents.collection import SECTIONS_READ, as_asked
from dureader.documents.indexed_files import IndexedFiles
from dureader.documents.ranking import retrieve


def questions_and_texts(paths: list[str]) -> tuple[list[str], list[str]]:
    records = [record for record, _ in read_records(Inputs(paths)) if record.question.strip()]
    documents = (document for record in records for document in record.documents)
    texts = ("\n\n".join([f"# {own.title or ''}", *own.texts(), ""]) for own in documents)
    return [record.question for record in records], list(dict.fromkeys(texts))


def write_files(folder: Path, texts: list[str], megabytes: float) -> Path:
    folder.mkdir()
    written, encoded = 0, itertools.cycle(text.encode() for text in texts)
    while written < megabytes * 1e6:
        with (folder / f"{written // 10**6}.md").open("ab") as file:
            written += file.write(next(encoded))
    return folder


def run_ask(question: str, folder: Path) -> tuple[float, float]:
    """The command's seconds, and its peak memory in GB."""
    began, command = time.perf_counter(), [sys.executable, "-m", "dureader", "ask", question]
    process = subprocess.Popen([*command, str(folder)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("ask failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def retrieval_seconds(questions: list[str], folder: Path) -> list[float]:
    """With the check for changed files, as each question has it."""
    files, moments = IndexedFiles([str(folder)], True, False), [time.perf_counter()]
    for question in questions:
        files.use(partial(retrieve, question=as_asked(question), count=SECTIONS_READ))
        moments.append(time.perf_counter())
    return [after - before for before, after in itertools.pairwise(moments)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS")
    parser.add_argument("--megabytes", type=float, default=100, help="default: 100")
    parser.add_argument("--rounds", type=int, default=5, help="of later commands (default: 5)")
    args = parser.parse_args()
    questions, texts = questions_and_texts(args.records)
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        sizes = 0.02, args.megabytes / 10, args.megabytes
        folders = [write_files(Path(work, str(n)), texts, size) for n, size in enumerate(sizes)]
        for size, folder in zip(sizes, folders, strict=True):
            seconds, peak = run_ask(questions[0], folder)
            print(f"indexing {size:g} MB: {seconds:.1f} s to the answer, {peak:.2f} GB", flush=True)
        small, _, large = folders
        ratios = [run_ask(q, large)[0] / run_ask(q, small)[0] for q in questions[: args.rounds]]
        print(f"a later command: {statistics.median(ratios):.2f} x one small file")
        delays = retrieval_seconds(questions[:200], large)
        print(f"retrieval: median {statistics.median(delays):.3f} s, slowest {max(delays):.3f} s")


if __name__ == "__main__":
    main()
