"""Fits the confidence of `ask`: that of `starter`, that of `base`, and the general one.

    python scripts/rebuild/fit_confidence.py [--shared DIR] [--work DIR]

It takes half 1 of four folders, the small cases, everyday questions, near misses of them, and web
questions that are off the folders' topics.
`base` could remember what it trained on, so it gets only held-back everyday questions, and its fit
starts from that of `starter`, which is too small to remember any.

The general fit serves any other reader, so it does not
see how sure a reader is, and it must also hold for a reader that has learnt almost nothing.
What a reader reads is kept in WORK, so a second run takes a few minutes.
"""

import argparse
import json
import logging
import os
import random
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import dureader
import near_misses
from dureader.baseline.segmentation import segment
from dureader.data.fingerprint import file_digest
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.devices.runtime import reuse_freed_memory
from dureader.files.writing import write_json
from dureader.models.calibration import SectionCalibration
from dureader.models.config import WEIGHTS_FILE
from dureader.models.sources import PACKAGED
from dureader.readers import pointing
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.confidence import GENERAL_FILE
from dureader_ask.answering.reading import SectionReader, match_of
from dureader_ask.api import store_confidence
from dureader_ask.evaluation.fitting import Trial, fit_confidence
from dureader_ask.evaluation.labelled import Labelled, read_questions
from dureader_ask.evaluation.rightness import holds_answer
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import Retrieval, Searcher
from everyday_data import is_held_back

ROOT = Path(__file__).resolve().parents[2]
HOW_SURE = ("reader",)
SAID_TO_BE_ABSENT = 93  # per cent of the questions that are off a folder's topic
NEAR_THE_TEXT = ("lexical", "structure", "unanswerable")  # kinds of everyday questions
SHARE_WITH_NEAR_MISSES = 0.3  # of the everyday questions, which would else outnumber the rest

Searched = tuple[Labelled, Retrieval, bool]  # and whether it is a usual question


def questions_in(shared: Path) -> Iterator[tuple[str, Path, Labelled]]:
    """Each with its set's name and its files."""
    for name in ("handbook", "office", "company", "sheets", "everyday"):
        folder = shared / "data" / name
        for question in read_questions(str(folder / "questions.jsonl")):
            is_taken = is_held_back(question.file or "") or question.kind in NEAR_THE_TEXT
            if is_taken if name == "everyday" else question.half == 1:
                own = question.file or "" if name == "sheets" else ""
                yield name, folder / "documents" / own, question
    for name in ("near", "ask", "office"):
        for case in read_questions(str(shared / "cases" / f"{name}.jsonl")):
            path = shared / "cases" / name / (case.file or "")
            yield "cases", path, Labelled(case.question, case.answers, kind=case.kind)


def was_trained_on(question: Labelled, shared: Path) -> bool:
    file = question.file or ""
    return (shared / "data/everyday/documents" / file).is_file() and not is_held_back(file)


def searched(shared: Path) -> Iterator[Searched]:
    questions = list(questions_in(shared))
    words = {word for *_, question in questions for word in segment(question.question)}
    nouns = sorted(filter(near_misses.is_a_noun, words))
    searcher = cache(lambda path: Searcher(IndexedFiles([str(path)])))
    for name, path, question in questions:
        found, rng = searcher(path).search(question.question), random.Random(question.question)
        # The cases are too easy to choose a threshold, and so is what a reader has trained on.
        yield question, found, name != "cases" and not was_trained_on(question, shared)
        if name == "everyday" and rng.random() > SHARE_WITH_NEAR_MISSES:
            continue
        if any(holds_answer(question, hit) for hit in found.hits):
            if near_misses.has_one_short_answer(question):
                yield question, near_misses.without_its_answer(question, found, rng), False
            if text := near_misses.about_something_else(question, found, nouns, rng):
                yield Labelled(text, [], question.file), searcher(path).search(text), False


def trials_of(folder: Path, asked: list[Searched], work: Path) -> list[Trial]:
    """The reader is asked nothing twice."""
    reader: Any = dureader.Reader.load(folder).answerer
    path = work / f"read-{file_digest(str(folder / WEIGHTS_FILE))[:16]}.json"
    kind, answers_to = dict[str, list[dureader.Answer]], pointing.answers_to
    kept = msgspec.json.decode(path.read_bytes() if path.exists() else b"{}", type=kind)

    def remembering(network: Any, records: list[Any]) -> list[list[dureader.Answer]]:
        keys = [json.dumps(record, ensure_ascii=False) for record in records]
        new = {key: record for key, record in zip(keys, records, strict=True) if key not in kept}
        kept.update(zip(new, answers_to(network, list(new.values())), strict=True))
        return [kept[key] for key in keys]

    pointing.answers_to = remembering
    sections: Any = SectionReader(reader)
    try:
        return [
            Trial(question, sections.read(question.question, lambda *_, r=found: r), is_usual)
            for question, found, is_usual in asked
        ]
    finally:
        pointing.answers_to = answers_to
        write_json(path, kept, indent=None)


def off_topic(shared: Path) -> Iterator[Searched]:
    """Questions from the web, asked of three folders that do not speak of them."""
    files = sorted(map(str, (shared / "data/mini/trainset").iterdir()))
    questions = [record.question for record, _ in read_records(Inputs(files))]
    for name in ("handbook", "office", "company"):
        searcher = Searcher(IndexedFiles([str(shared / "data" / name / "documents")]))
        yield from ((Labelled(text, []), searcher.search(text), False) for text in questions)


def weak_reader(shared: Path, work: Path) -> Path:
    if not (work / "weak/best").exists():
        sizes = {"embed_size": 16, "hidden_size": 8, "max_p_len": 100, "pass_num": 1}
        folders = {"save_dir": work / "weak", "vocab_dir": work / "weak.vocab"}
        dureader.train(shared / "data/mini/trainset", **folders, **sizes)
    return work / "weak/best"


def reported(name: str, fitted: SectionCalibration | None) -> SectionCalibration:
    if fitted is None:
        sys.exit(f"{name}: no threshold keeps the promise")
    print(
        f"{name}: {len(fitted.ranking) + len(fitted.weights)} weights, threshold {fitted.threshold}"
    )
    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--shared", type=Path, default=os.environ.get("DUREADER_SHARED", ROOT.parent / "shared")
    )
    parser.add_argument(
        "--work", type=Path, default=ROOT / "data/readers", help="default: data/readers"
    )
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    reuse_freed_memory()
    args.work.mkdir(parents=True, exist_ok=True)
    unrelated = list(off_topic(args.shared))
    matches = [match_of(Asked(found), found) for _, found, _ in unrelated]
    asked = [*searched(args.shared), *unrelated[::4]]
    unseen = [triple for triple in asked if not was_trained_on(triple[0], args.shared)]
    starter = trials_of(PACKAGED / "starter", asked, args.work)
    base = trials_of(PACKAGED / "base", unseen, args.work)
    weak = trials_of(weak_reader(args.shared, args.work), asked, args.work)
    of_starter = reported("starter", fit_confidence([starter]))
    of_starter.least_match = round(float(np.percentile(matches, SAID_TO_BE_ABSENT)), 3)
    store_confidence(PACKAGED / "starter", of_starter)
    store_confidence(PACKAGED / "base", reported("base", fit_confidence([base], of_starter)))
    general = reported("general", fit_confidence([starter, base, weak], leave_out=HOW_SURE))
    general.least_match = of_starter.least_match
    write_json(GENERAL_FILE, general)


if __name__ == "__main__":
    main()
