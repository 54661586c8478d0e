"""Scores `ask`, or only its search, on folders with questions, for each half of their files.

    python benchmarks/ask/folders.py SET... [--load_dir base] [--half 1] [--search] [--outcomes DIR]

A SET is a folder with `documents/` and `questions.jsonl`. Settings are chosen on half 1, so half 2
is the fair figure. With --each_file, a question is asked of its own file alone.
"""

import argparse
import json
import logging
from pathlib import Path

from dureader.api.options import parse_as
from dureader.devices.runtime import reuse_freed_memory
from dureader.files.writing import json_line, whole_file
from dureader_ask.answering.choice import Choice
from dureader_ask.answering.clauses import LONGEST_ANSWER
from dureader_ask.answering.reading import SectionReader
from dureader_ask.api import named_reader
from dureader_ask.collection import searcher_of
from dureader_ask.evaluation.labelled import Labelled, read_questions
from dureader_ask.evaluation.tally import Outcome, examine, tally
from dureader_ask.options import AskOptions
from dureader_ask.retrieval.indexed_files import IndexedFiles


def questions_of(folder: Path) -> list[Labelled]:
    """STARD's questions cite articles, and any line of one counts as its answer."""
    path = folder / "questions.jsonl"
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    if "articles" not in lines[0]:
        return read_questions(str(path))
    cited = ([t for article in line["articles"] for t in article["text"].split()] for line in lines)
    return [Labelled(line["question"], texts) for line, texts in zip(lines, cited, strict=True)]


def outcomes_of(
    folder: Path, reader: SectionReader | None, args: argparse.Namespace
) -> list[Outcome]:
    outcomes, searchers = [], {}
    for question in questions_of(folder):
        is_short = all(len(answer) <= LONGEST_ANSWER for answer in question.answers)
        if args.half in (None, question.half) and (is_short or not args.short):
            path = folder / "documents" / (question.file or "" if args.each_file else "")
            if path not in searchers:
                searchers[path] = searcher_of(IndexedFiles([str(path)]), None, args.embeddings)
            search = searchers[path].search
            choice = (
                reader.read(question.question, search)
                if reader
                else Choice(search(question.question).hits, [], 1)
            )
            outcomes.append(examine(question, choice))
    return outcomes


def print_search(name: str, outcomes: list[Outcome]) -> None:
    total = tally(outcomes)
    for kind, part in {"all": total, **(total.by_kind or {})}.items():
        if part.answerable:
            firsts = ", ".join(map(str, part.section_in_first.values()))
            print(f"{name}, {kind}: {firsts} of {part.answerable} in the first 1, 3 and 8")


def print_answers(name: str, outcomes: list[Outcome]) -> None:
    total = tally(outcomes)
    ranges = {key: f"({low:.0f} to {high:.0f}%)" for key, (low, high) in total.interval.items()}
    print(
        f"{name}: right {total.right} of {total.given} given {ranges.get('right_of_given', '')}; "
        f"of {total.answerable} with an answer, in sight {total.in_sight} {ranges['in_sight']}, "
        f"best guess right {total.right + total.lost_by_declining}; "
        f"marked rightly {total.marked_rightly}; "
        f"refused {total.refused} of {total.unanswerable}",
        flush=True,
    )


def run(reader: SectionReader | None, args: argparse.Namespace) -> None:
    for folder in args.sets:
        outcomes = outcomes_of(folder, reader, args)
        show = print_answers if reader else print_search
        for half in [args.half] if args.half else (1, 2):
            show(f"{folder.name}, half {half}", [o for o in outcomes if o.question.half == half])
        if not args.half:
            show(f"{folder.name}, both", outcomes)
        if args.outcomes:
            with whole_file(args.outcomes / f"{folder.name}.jsonl") as file:
                file.writelines(map(json_line, outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--load_dir", default="starter")
    parser.add_argument("--precision", choices=["int8", "float32"])
    parser.add_argument("--embeddings", metavar="NAME")
    parser.add_argument("--half", type=int, choices=[1, 2], help="default: both")
    parser.add_argument("--each_file", action="store_true")
    parser.add_argument("--short", action="store_true", help="leave out long references")
    parser.add_argument("--search", action="store_true", help="load no reader")
    parser.add_argument("--outcomes", type=Path, metavar="DIR", help="write each question's there")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    if args.search:
        run(None, args)
        return
    reuse_freed_memory()
    options = parse_as(AskOptions, {"load_dir": args.load_dir, "precision": args.precision})
    with named_reader(options) as reader:
        run(SectionReader(reader.answerer), args)


if __name__ == "__main__":
    main()
