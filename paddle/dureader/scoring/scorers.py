"""The named scorers: what each normalises, and which bonuses it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dureader.data.english import english_words
from dureader.data.records import NO_ANSWER, Prediction, Reference
from dureader.scoring.metrics import (
    bleu_4,
    bleu_statistics,
    challenge_f1_and_exact_match,
    exact_match_and_f1,
    rouge_l,
    squeeze,
)

Array = NDArray[np.float64]

_LIC_PUNCTUATION = str.maketrans("，。！？；（）【】“", ',.!?;()[]"')


@dataclass(frozen=True)
class Scorer:
    """Statistics of a question are kept apart from their sum, so intervals are cheap."""

    statistics: Callable[[Prediction, Reference], list[float]]  # the first is always 1
    scores: Callable[[Array], dict[str, Array]]  # from sums along the last axis; 0 to 100
    scores_impossible: bool = False  # else such a question is left out


def first_answer(prediction: Prediction) -> str:
    return prediction.answers[0] if prediction.answers else ""


def _dureader_statistics(
    prediction: Prediction, reference: Reference, normalise: Callable[[str], str], bonuses: bool
) -> list[float]:
    candidate = normalise(first_answer(prediction))
    answers = [normalise(answer) for answer in reference.answers]
    agrees: list[bool] = []
    bonus_references: list[str] = []
    entity_bonus = 0
    if bonuses and reference.question_type == "YES_NO" and prediction.yesno_answers:
        labels = dict(enumerate(reference.yesno_answers))
        agrees = [labels.get(n) == prediction.yesno_answers[0] for n in range(len(answers))]
        bonus_references = [answer for answer, same in zip(answers, agrees, strict=True) if same]
    elif bonuses and reference.question_type == "ENTITY":
        entities = {normalise(entity) for group in reference.entity_answers for entity in group}
        entity_bonus = sum(len(entity) for entity in entities if entity in candidate)
        bonus_references = list(entities)
    rouge = rouge_l(candidate, answers, agrees, entity_bonus)
    return [1, rouge, *bleu_statistics(candidate, answers, bonus_references)]


def _dureader_scores(sums: Array) -> dict[str, Array]:
    return {"rouge_l": 100 * sums[..., 1] / sums[..., 0], "bleu_4": 100 * bleu_4(sums[..., 2:12])}


def _squad_statistics(prediction: Prediction, reference: Reference) -> list[float]:
    if reference.is_impossible:  # it adds nothing to BLEU
        right = float(bool(prediction.answers) and not first_answer(prediction))
        return [1, right, *[0] * 10, right, right]
    exact_and_f1 = exact_match_and_f1(first_answer(prediction), reference.answers)
    return [*_dureader_statistics(prediction, reference, squeeze, False), *exact_and_f1]


def _squad_scores(sums: Array) -> dict[str, Array]:
    means = 100 * sums[..., 12:] / sums[..., :1]
    return {"f1": means[..., 1], "exact_match": means[..., 0], **_dureader_scores(sums)}


def _challenge_statistics(prediction: Prediction, reference: Reference) -> list[float]:
    text = NO_ANSWER if prediction.no_answer else first_answer(prediction)
    if reference.is_impossible or not prediction.answers:
        right = float(text.lower() == NO_ANSWER)
        return [1, right, right]
    return [1, *challenge_f1_and_exact_match(text, reference.answers)]


def _challenge_scores(sums: Array) -> dict[str, Array]:
    means = 100 * sums[..., 1:] / sums[..., :1]
    return {"f1": means[..., 0], "exact_match": means[..., 1]}


def _as_characters(texts: Sequence[str]) -> list[str]:
    """English texts with one character for each word, since the measures count characters."""
    codes: dict[str, str] = {}
    return [
        "".join(
            codes.setdefault(word.lower(), chr(0x10000 + len(codes)))
            for word in english_words(text)
        )
        for text in texts
    ]


def _marco_statistics(prediction: Prediction, reference: Reference) -> list[float]:
    candidate, *answers = _as_characters([first_answer(prediction), *reference.answers])
    return [1, rouge_l(candidate, answers), *bleu_statistics(candidate, answers)]


def _fold(text: str) -> str:
    return squeeze(text).translate(_LIC_PUNCTUATION)


def _dureader_scorer(normalise: Callable[[str], str], bonuses: bool) -> Scorer:
    statistics = partial(_dureader_statistics, normalise=normalise, bonuses=bonuses)
    return Scorer(statistics, _dureader_scores)


SCORERS = {
    "baseline": _dureader_scorer(squeeze, bonuses=False),
    "mrc2018": _dureader_scorer(squeeze, bonuses=True),
    "lic2019": _dureader_scorer(_fold, bonuses=True),
    "squad": Scorer(_squad_statistics, _squad_scores, scores_impossible=True),
    "robust": Scorer(_challenge_statistics, _challenge_scores, scores_impossible=True),
    "checklist": Scorer(_challenge_statistics, _challenge_scores, scores_impossible=True),
    "marco": Scorer(_marco_statistics, _dureader_scores),
}
