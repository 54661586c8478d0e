"""Scores a validation set, and chooses on it what is no weight: when to decline, and yes or no."""

from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np

from dureader.data.records import YESNO_LABELS, Reference
from dureader.models.calibration import Calibration, best_threshold, evidence, fit_weights
from dureader.models.config import Config
from dureader.readers.answers import Reading, as_prediction
from dureader.scoring.metrics import exact_match_and_f1
from dureader.scoring.results import score
from dureader.scoring.scorers import SCORERS

RIGHT_F1 = 0.5  # for calibration, an answer is right from this character F1 up

Answered = list[tuple[Reference, Reading]]


def validate(
    answered: Answered, config: Config, scorer: str, tune: bool
) -> tuple[dict[str, float], Config]:
    """The figures, and the model's settings; with `tune`, as chosen on these questions."""
    if config.recipe.network.no_answer and not SCORERS[scorer].scores_impossible:
        scorer = "squad"
    if tune:
        calibration = _calibrate(answered, scorer) if config.recipe.network.no_answer else None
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
    if losses := [reading.loss for _, reading in answered if reading.loss is not None]:
        figures["loss"] = sum(losses) / len(losses)  # of the spans that extraction kept
    return figures, config


def _calibrate(answered: Answered, scorer: str) -> Calibration | None:
    usable = [(r, read) for r, read in answered if read.answers and (r.answers or r.is_impossible)]
    if not usable:
        return None
    references = [reference for reference, _ in usable]
    pairs = [(reading.answerable, reading.answers[0].score) for _, reading in usable]
    lines = [as_prediction(reference, reading.answers) for reference, reading in usable]
    is_right = [
        exact_match_and_f1(line.answers[0], reference.answers)[1] >= RIGHT_F1
        for line, reference in zip(lines, references, strict=True)
    ]
    calibration = Calibration(fit_weights([evidence(*pair) for pair in pairs], is_right))
    if_answered = score(lines, references, scorer).of_each_question()
    if_declined = np.array([100 * reference.is_impossible for reference in references])
    confidences = np.array([calibration.confidence(*pair) for pair in pairs])
    calibration.threshold = best_threshold(confidences, if_answered - if_declined)
    return calibration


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
