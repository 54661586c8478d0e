"""Measures search by meaning: its time beside search by words, and the memory of encoding.

    python benchmarks/ask/meaning.py RECORDS... --embeddings NAME [--sections 100000]

The records' paragraphs are repeated up to that many sections. For the time, their vectors are
made up, and only the questions go through the model.
"""

import argparse
import itertools
import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dureader_ask.embeddings import Embeddings
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import Searcher
from indexing import questions_and_texts, run

SECTIONS_IN_A_FILE = 1000


class MadeUp:
    identity = "made up"

    def __init__(self, model: Embeddings) -> None:
        self.of_question, self.size = model.of_question, len(model.of_question("问"))

    def of_sections(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(np.random.normal(size=(len(texts), self.size)) / self.size**0.5)


def write_sections(folder: Path, texts: list[str], count: int) -> Path:
    folder.mkdir()
    paragraphs = [line[:200] for text in texts for line in text.split("\n") if len(line) > 60]
    for number, paragraph in zip(range(count), itertools.cycle(paragraphs)):
        with (folder / f"{number // SECTIONS_IN_A_FILE}.md").open("a", encoding="utf-8") as file:
            file.write(f"# {number}\n\n{paragraph}\n\n")
    return folder


def compare_times(folder: Path, questions: list[str], model: Embeddings) -> None:
    files = IndexedFiles([str(folder)])
    searchers = Searcher(files), Searcher(files, None, MadeUp(model))
    seconds: tuple[list[float], list[float]] = [], []
    for question in questions:  # in turns, so that a busy moment falls on both
        for searcher, times in zip(searchers, seconds, strict=True):
            began = time.perf_counter()
            searcher.search(question)
            times.append(time.perf_counter() - began)
    words, both = (statistics.median(times[1:]) for times in seconds)
    size = files.use(lambda index: index.size())
    print(f"a warm search of {size:,} sections: {both:.3f} s, {both / words:.2f} x words alone")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS")
    parser.add_argument("--embeddings", default="default", metavar="NAME")
    parser.add_argument("--sections", type=int, default=100_000, help="default: 100000")
    args = parser.parse_args()
    questions, texts = questions_and_texts(args.records)
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"], os.environ["HF_HOME"] = work, hugging_face_home()
        for count in (5, 500, 5000):  # the first also turns the model into int8
            folder = write_sections(Path(work, str(count)), texts, count)
            seconds, peak = run("search", questions[0], folder, "--embeddings", args.embeddings)
            print(f"encoding {count} sections: {seconds:.0f} s, {peak:.2f} GB", flush=True)
        folder = write_sections(Path(work, "large"), texts, args.sections)
        compare_times(folder, questions[:200], Embeddings(args.embeddings))


def hugging_face_home() -> str:
    """Downloaded models stay where they are."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return os.environ.get("HF_HOME", str(cache / "huggingface"))


if __name__ == "__main__":
    main()
