"""Checks predictions against the test set, and packs the zip that the challenge takes."""

import zipfile
from collections import Counter
from collections.abc import Sequence

from dureader.corpus.records import YESNO_LABELS, Prediction, Reference
from dureader.corpus.writing import json_line, whole_file
from dureader.errors import DuReaderError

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
    }
    if found := [_describe(name, cases) for name, cases in faults.items() if cases]:
        raise DuReaderError("the predictions do not fit the test set: " + "; ".join(found))
    given = {str(prediction.question_id): prediction for prediction in predictions}
    return [
        Prediction(
            question.question_id,
            question.question_type or given[key].question_type or "DESCRIPTION",
            given[key].answers or [""],
            given[key].yesno_answers,
            given[key].entity_answers or [[]],
        )
        for key, question in asked.items()
    ]


def pack(predictions: Sequence[Prediction], path: str) -> None:
    with whole_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MEMBER, b"".join(map(json_line, predictions)))


def _describe(name: str, cases: list[str]) -> str:
    return f"{len(cases)} {name}: {', '.join(cases[:_SHOWN])}{', ...' if cases[_SHOWN:] else ''}"
