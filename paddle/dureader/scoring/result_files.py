"""A file of answers, in each challenge's form."""

from collections.abc import Iterable, Iterator

import msgspec

from dureader.data.records import NO_ANSWER, NO_ANSWER_PRESENT, Prediction
from dureader.files.writing import json_line
from dureader.scoring.scorers import first_answer


def result_lines(predictions: Iterable[Prediction], result_format: str) -> Iterator[bytes]:
    """A line to a question. In SQuAD form, together they are one object of {id: answer}."""
    if result_format == "dureader":
        yield from map(json_line, predictions)
        return
    if result_format == "marco":
        for prediction in predictions:
            text = NO_ANSWER_PRESENT if prediction.no_answer else first_answer(prediction)
            yield json_line({"query_id": prediction.question_id, "answers": [text]})
        return
    yield b"{"
    for number, prediction in enumerate(predictions):
        text = NO_ANSWER if prediction.no_answer else first_answer(prediction)
        pair = msgspec.json.encode({str(prediction.question_id): text})[1:-1]
        yield (b",\n" if number else b"\n") + pair
    yield b"\n}\n"
