"""From evidence to an order of the candidates, and to the chance that each is right."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from dureader.files.stored import read_json
from dureader.models.calibration import SectionCalibration, sigmoid
from dureader_ask.answering.choice import Candidate

GENERAL_FILE = Path(__file__).with_name("general_confidence.json")
_DOUBT = "lacks_the_lead"  # the share in the ranking of the candidates that say something else
# With any of these a candidate is never sure, whatever its confidence.
VETOES = (
    "lacks_a_key",
    "lacks_the_tier",
    "lacks_the_polarity",
    "lacks_a_value",
    "lacks_the_unit",
    "lacks_a_column",
    "lacks_what_is_asked_of",
    "lacks_what_tells_apart",
    "lacks_a_difference",
    "lacks_words_of_its_own",
    "lacks_a_modifier",
    "lacks_arithmetic",
    "lacks_a_check",
    "lacks_a_whole_name",
    "lacks_its_field",
    "lacks_the_scale",
    "lacks_a_verdict",
    "lacks_legibility",
    "lacks_force",
    "lacks_items",
)


@cache
def general_calibration() -> SectionCalibration:
    """For a reader without a fit of its own. It does not rely on how sure a reader is."""
    return read_json(GENERAL_FILE, SectionCalibration)


def ranked(
    candidates: Sequence[Candidate], ranking: Mapping[str, float]
) -> list[tuple[Candidate, dict[str, float]]]:
    """The best first, each with its evidence and the share of its rivals."""
    scores = np.array([_weighed(candidate.evidence, ranking) for candidate in candidates])
    odds = np.exp(scores - scores.max())
    shares = dict(zip(candidates, (odds / odds.sum()).tolist(), strict=True))
    found = []
    for number in np.argsort(-scores, kind="stable"):
        candidate = candidates[number]
        share = sum(shares[other] for other in candidate.agreeing)
        found.append((candidate, candidate.evidence | {_DOUBT: 1 - share}))
    return found


def with_confidence(
    candidates: Sequence[Candidate], calibration: SectionCalibration
) -> list[Candidate]:
    """The best first. The regression knows only best candidates, so the others get a part of its
    verdict, by their shares, and none is sure where a better one is vetoed."""
    ordered = ranked(candidates, calibration.ranking)
    most, is_vetoed = 1.0, False
    best_share = 1 - ordered[0][1][_DOUBT]
    for candidate, evidence in ordered:
        part = max(1 - evidence[_DOUBT], 1e-4) / best_share
        candidate.confidence = most = min(most, part * confidence_of(evidence, calibration.weights))
        candidate.is_vetoed = is_vetoed = is_vetoed or has_a_veto(evidence)
    return [candidate for candidate, _ in ordered]


def confidence_of(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return float(sigmoid(np.array(_weighed(evidence, weights))))


def has_a_veto(evidence: Mapping[str, float]) -> bool:
    return any(map(evidence.get, VETOES))


def _weighed(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in evidence.items())
