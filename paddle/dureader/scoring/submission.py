"""Checks predictions against the test set, and writes the files that the challenges take."""

import zipfile
from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from dureader.data.records import (
    SPLITTER,
    YESNO_LABELS,
    Prediction,
    Reference,
)
from dureader.errors import DuReaderError
from dureader.files.writing import whole_file
from dureader.scoring.result_files import result_lines
from dureader.scoring.scorers import first_answer

MEMBER = "result.json"
_SHOWN = 5


def checked(predictions: Sequence[Prediction], questions: Sequence[Reference]) -> list[Prediction]:
    """One line to a question, in the test set's order and with its ids and types."""
    if not questions:
        raise DuReaderError("the test set has no questions")
    counts = Counter(str(prediction.question_id) for prediction in predictions)
    asked = {str(question.question_id): question for question in questions}
    faults = {
        "missing ids": [key for key in asked if key not in counts],
        "repeated ids": [key for key, count in counts.items() if count > 1],
        "unknown ids": [key for key in counts if key not in asked],
        f"invalid yes/no labels (not {', '.join(YESNO_LABELS)})": [
            f"{prediction.question_id} {label!r}"
            for prediction in predictions
            for label in prediction.yesno_answers
            if label not in YESNO_LABELS
        ],
        "questions with several answers": [
            str(p.question_id) for p in predictions if p.answers[1:]
        ],
        "questions with too many yes/no labels (a YES_NO answer takes one, and others none)": [
            str(p.question_id)
            for p in predictions
            if len(p.yesno_answers) > _most_labels(p, asked.get(str(p.question_id)))
        ],
        f"answers with {SPLITTER} in them": [
            str(p.question_id) for p in predictions if SPLITTER in first_answer(p)
        ],
    }
    if found := [_describe(name, cases) for name, cases in faults.items() if cases]:
        raise DuReaderError("the predictions do not fit the test set: " + "; ".join(found))
    if not any(first_answer(p).strip() or p.no_answer for p in predictions):
        raise DuReaderError("every answer is empty")
    given = {str(prediction.question_id): prediction for prediction in predictions}
    return [
        Prediction(
            question.question_id,
            question.question_type or given[key].question_type or "DESCRIPTION",
            given[key].answers or [""],
            given[key].yesno_answers,
            given[key].entity_answers or [[]],
            given[key].no_answer or UNSET,
        )
        for key, question in asked.items()
    ]


def pack(predictions: Sequence[Prediction], path: str, result_format: str) -> None:
    """DuReader's is a zip. The others are plain unless the name asks for one."""
    if result_format == "dureader":  # its scorers know no such field
        predictions = [replace(prediction, no_answer=UNSET) for prediction in predictions]
    text = b"".join(result_lines(predictions, result_format))
    with whole_file(path) as file:
        if result_format != "dureader" and not path.lower().endswith(".zip"):
            file.write(text)
            return
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MEMBER, text)


def _most_labels(prediction: Prediction, question: Reference | None) -> int:
    kind = question.question_type if question else None
    return int(bool(prediction.answers) and kind in ("YES_NO", None))


def _describe(name: str, cases: list[str]) -> str:
    return f"{len(cases)} {name}: {', '.join(cases[:_SHOWN])}{', ...' if cases[_SHOWN:] else ''}"
