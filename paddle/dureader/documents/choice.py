"""The candidates for one question, and the choice between answering and declining."""

from dataclasses import dataclass, replace

from dureader.documents.candidates import Candidate
from dureader.documents.finding import Finding, located
from dureader.documents.ranking import Hit

_NEAREST = 3
_LEAST_COVERAGE = 0.15  # of the question; it lets a model without a threshold decline too
# A reader's threshold suits data of which half has no answer. People mostly ask what files hold.
_HIGHEST_THRESHOLD = 0.3


@dataclass
class Choice:
    hits: list[Hit]
    candidates: list[Candidate]  # the best first
    names: dict[str, str]  # of all files, in order
    threshold: float  # the model's

    def answer(self, count: int, min_confidence: float | None) -> Finding:
        if min_confidence is None:
            usable = [own for own in self.candidates if own.hit.coverage >= _LEAST_COVERAGE]
            least = min(self.threshold, _HIGHEST_THRESHOLD)
            sure = [own for own in usable if own.confidence >= least]
        else:
            sure = [own for own in self.candidates if own.confidence >= min_confidence]
        if sure:
            first, *others = map(self._finding, _distinct([*sure, *self.candidates])[:count])
            return replace(first, others=tuple(others))
        nearest = [self._placed(hit, 0, len(hit.section.text)) for hit in self.hits[:_NEAREST]]
        if min_confidence == 0 and nearest:
            return nearest[0]
        best = max((own.confidence for own in self.candidates), default=0.0)
        return Finding(confidence=best, nearest=tuple(nearest))

    def _finding(self, own: Candidate) -> Finding:
        found = self._placed(own.hit, own.start, own.end)
        return replace(found, score=own.score, confidence=own.confidence)

    def _placed(self, hit: Hit, start: int, end: int) -> Finding:
        found = located(self.names[hit.file], hit.section, start, end)
        return replace(found, document=list(self.names).index(hit.file))


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """None overlaps a better one."""
    kept: list[Candidate] = []
    for own in candidates:
        if not any(k.hit is own.hit and k.start < own.end and own.start < k.end for k in kept):
            kept.append(own)
    return kept
