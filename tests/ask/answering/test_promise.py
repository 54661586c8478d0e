"""Few of the answers given are wrong, and enough are given."""

import re
from collections import Counter

import pytest

from dureader import Collection
from dureader_ask.evaluation.labelled import read_questions
from dureader_ask.evaluation.rightness import is_right
from helpers import ROOT, read_lines, value_of


@pytest.mark.slow
def test_on_the_example_folder(reader):
    """The fit saw some of these questions, so this guards the promise and does not measure it."""
    folder = Collection(ROOT / "data/example/documents", reader)
    questions = read_questions(str(ROOT / "data/example/questions.jsonl"))
    questions = [q for q in questions if q.kind in ("lexical", "unanswerable")][::2]
    given = [(q, found) for q in questions if (found := folder.ask(q.question)).text]
    assert len(given) >= 0.25 * len(questions)
    assert sum(is_right(q, found.text, found.file) for q, found in given) >= 0.95 * len(given)
    assert sum(is_right(q, value_of(found), found.file) for q, found in given) >= 0.9 * len(given)


def verdict(case, found):
    def holds(text, values):
        return any(re.search(rf"(?<![\d.]){re.escape(value)}", text) for value in values)

    if not found.text:
        return "none"
    if holds(found.text, case["answers"]) and not holds(value_of(found), case["not"]):
        return "right"
    return "quoted" if not case["answers"] and found.text != value_of(found) else "wrong"


@pytest.mark.parametrize(
    ("name", "right", "wrong", "quoted"),
    [("near", 34, 1, 3), ("contrast", 26, 2, 9), ("traps", 3, 1, 2)],
)
def test_on_the_shared_cases(shared, reader, name, right, wrong, quoted):
    pytest.importorskip("openpyxl")
    counts = Counter(
        verdict(
            case, Collection(shared / "cases" / name / case["file"], reader).ask(case["question"])
        )
        for case in read_lines(shared / f"cases/{name}.jsonl")
    )
    assert counts["right"] >= right and counts["wrong"] <= wrong and counts["quoted"] <= quoted
