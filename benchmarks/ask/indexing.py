"""Measures `dureader ask` over much text: indexing, a later command, and retrieval.

    python benchmarks/ask/indexing.py RECORDS... [--megabytes 100]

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
from pathlib import Path

from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import Searcher


def questions_and_texts(paths: list[str]) -> tuple[list[str], list[str]]:
    records = [record for record, _ in read_records(Inputs(paths)) if record.question.strip()]
    documents = (document for record in records for document in record.documents)
    texts = (
        "\n\n".join([f"# {document.title or ''}", *document.texts(), ""]) for document in documents
    )
    return [record.question for record in records], list(dict.fromkeys(texts))


def write_files(folder: Path, texts: list[str], megabytes: float) -> Path:
    folder.mkdir()
    written, encoded = 0, itertools.cycle(text.encode() for text in texts)
    while written < megabytes * 1e6:
        with (folder / f"{written // 10**6}.md").open("ab") as file:
            written += file.write(next(encoded))
    return folder


def run(command: str, question: str, folder: Path, *flags: str) -> tuple[float, float]:
    """The command's seconds, and its peak memory in GB."""
    began, words = time.perf_counter(), [sys.executable, "-m", "dureader", command, question]
    process = subprocess.Popen([*words, str(folder), *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def retrieval_seconds(questions: list[str], folder: Path) -> list[float]:
    """With the check for changed files, as each question has it."""
    searcher = Searcher(IndexedFiles([str(folder)]))
    searcher.search(questions[-1])  # the first also reads the dictionary
    moments = [time.perf_counter()]
    for question in questions:
        searcher.search(question)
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
            seconds, peak = run("ask", questions[0], folder)
            print(f"indexing {size:g} MB: {seconds:.1f} s to the answer, {peak:.2f} GB", flush=True)
        small, _, large = folders
        rounds = [
            [
                run(command, question, folder)[0]
                for command, folder in (("ask", small), ("ask", large), ("search", large))
            ]
            for question in questions[: args.rounds]
        ]
        growth = statistics.median(of_large / of_small for of_small, of_large, _ in rounds)
        share = statistics.median(search / ask for _, ask, search in rounds)
        print(f"a later `ask`: {growth:.2f} x one small file; `search`: {share:.2f} x that `ask`")
        delays = retrieval_seconds(questions[:200], large)
        print(f"retrieval: median {statistics.median(delays):.3f} s, slowest {max(delays):.3f} s")


if __name__ == "__main__":
    main()
