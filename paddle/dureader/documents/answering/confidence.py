"""From evidence to an order of the candidates, and to the chance that each is right."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from dureader.documents.answering.choice import Candidate
from dureader.files.stored import read_json
from dureader.models.calibration import SectionCalibration, sigmoid

GENERAL_FILE = Path(__file__).with_name("general_confidence.json")
SHARE = "share"  # the logit of a candidate's share in the ranking, with those that agree with it
LEAST_THRESHOLD = 0.5
# With any of these a candidate is never sure, however much speaks for it.
CONFLICTS = (
    "lacks_a_key",
    "lacks_a_part_of_a_key",
    "lacks_the_tier",
    "lacks_the_polarity",
    "lacks_the_polarity_of_a_list",
    "lacks_a_value",
    "lacks_the_unit",
    "lacks_a_column",
    "lacks_what_is_asked_of",
    "lacks_what_tells_apart",
    "lacks_a_difference",
    "lacks_arithmetic",
    "lacks_a_check",
)


@cache
def general_calibration() -> SectionCalibration:
    """For a reader without a fit of its own. It does not rely on how sure a reader is."""
    return read_json(GENERAL_FILE, SectionCalibration)


def ranked(
    candidates: Sequence[Candidate], ranking: Mapping[str, float]
) -> list[tuple[Candidate, dict[str, float]]]:
    """The best first, each with its evidence and its share."""
    scores = np.array([_weighed(candidate.evidence, ranking) for candidate in candidates])
    odds = np.exp(scores - scores.max())
    shares = dict(zip(candidates, (odds / odds.sum()).tolist(), strict=True))
    found = []
    for number in np.argsort(-scores, kind="stable"):
        candidate = candidates[number]
        share = min(max(sum(shares[other] for other in candidate.agreeing), 1e-4), 1 - 1e-4)
        found.append((candidate, candidate.evidence | {SHARE: math.log(share / (1 - share))}))
    return found


def with_confidence(
    candidates: Sequence[Candidate], calibration: SectionCalibration
) -> list[Candidate]:
    """The best first. The regression knows only best candidates, so the others get a part of its
    verdict, by their shares."""
    ordered = ranked(candidates, calibration.ranking)
    most, best_share = 1.0, sigmoid(np.array(ordered[0][1][SHARE]))
    for candidate, evidence in ordered:
        part = float(sigmoid(np.array(evidence[SHARE])) / best_share)
        candidate.confidence = most = min(most, part * confidence_of(evidence, calibration.weights))
    return [candidate for candidate, _ in ordered]


def confidence_of(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    chance = float(sigmoid(np.array(_weighed(evidence, weights))))
    return chance * LEAST_THRESHOLD if any(map(evidence.get, CONFLICTS)) else chance


def _weighed(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in evidence.items())
