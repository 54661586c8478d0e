"""What a model gives back."""

import math
from dataclasses import dataclass, field

from dureader.baseline.passages import Span
from dureader.data.records import Prediction, Reference
from dureader.errors import QuestionFailed


@dataclass(frozen=True)
class Answer:
    """`text` is cut from `documents[document]` by `spans`, and then tidied if the model says so."""

    text: str
    score: float
    document: int
    spans: tuple[Span, ...]
    yesno: str | None = None  # Yes, No or Depends, from a model with that head
    confidence: float = math.nan  # the chance that it is right; if never calibrated, the score

    def __post_init__(self) -> None:
        if math.isnan(self.confidence):
            object.__setattr__(self, "confidence", self.score)


@dataclass
class Reading:
    """What a model makes of one question."""

    answers: list[Answer]  # the best first; none where there is no text
    answerable: float = 1.0  # the network's own chance that there is an answer
    failure: QuestionFailed | None = None  # then it is neither answered nor declined
    # Where several answers were asked for: each document's probability before and after the prior.
    documents: dict[int, tuple[float, float]] = field(default_factory=dict)
    loss: float | None = None  # where the question has a labelled span


def as_prediction(reference: Reference, answers: list[Answer], threshold: float = 0) -> Prediction:
    """It declines where the best answer's confidence is below the threshold."""
    line = Prediction(reference.question_id, reference.question_type or "DESCRIPTION", [""])
    if answers and answers[0].confidence >= threshold:
        line.answers = [answers[0].text]
        line.yesno_answers = [answers[0].yesno] if answers[0].yesno else []
    elif threshold:
        line.no_answer = True
    return line
