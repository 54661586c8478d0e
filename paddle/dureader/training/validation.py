"""Scores a validation set, and chooses on it what is no weight: when to decline, and yes or no."""

from collections import Counter
from dataclasses import replace

import msgspec

from dureader.data.records import YESNO_LABELS, Reference
from dureader.models.config import Config
from dureader.readers.answers import Reading, as_prediction
from dureader.scoring.results import score
from dureader.scoring.scorers import SCORERS

Answered = list[tuple[Reference, Reading]]


def validate(
    answered: Answered, config: Config, scorer: str, tune: bool
) -> tuple[dict[str, float], Config]:
    """The figures, and the model's settings; with `tune`, as chosen on these questions."""
    if config.recipe.network.no_answer and not SCORERS[scorer].scores_impossible:
        scorer = "squad"
    if tune:
        calibration = None
        if config.recipe.network.no_answer:
            from dureader.training.declining import calibrate

            calibration = calibrate(answered, scorer)
        config = msgspec.structs.replace(
            config, calibration=calibration, yesno_label=_better_than_the_head(answered)
        )
    threshold = config.calibration.threshold if config.calibration else 0
    lines = []
    for reference, reading in answered:
        answers = reading.answers[:1]
        if answers and config.calibration:
            confidence = config.calibration.confidence(reading.answerable, answers[0].score)
            answers = [replace(answers[0], confidence=confidence)]
        if answers and answers[0].yesno and config.yesno_label:
            answers = [replace(answers[0], yesno=config.yesno_label)]
        lines.append(as_prediction(reference, answers, threshold))
    figures = score(lines, [reference for reference, _ in answered], scorer).scores()
    if losses := [reading.loss for _, reading in answered if reading.loss]:
        figures["loss"] = sum(losses) / len(losses)  # of the spans that extraction kept
    return figures, config


def _better_than_the_head(answered: Answered) -> str | None:
    """The commonest label, if it is right more often than the head's."""
    head = 0
    constant: Counter[str] = Counter()
    for reference, reading in answered:
        if reading.answers and reading.answers[0].yesno:
            head += reading.answers[0].yesno in reference.yesno_answers
            constant.update(set(reference.yesno_answers))
    commonest = max(YESNO_LABELS, key=lambda label: constant[label])
    return commonest if constant[commonest] > head else None
