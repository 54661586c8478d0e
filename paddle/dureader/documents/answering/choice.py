"""What a reader of sections is, and the choice between its candidates and declining."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from dureader.documents.answering.finding import Finding, located, whole_section
from dureader.documents.retrieval.search import Hit, Retrieval

_NEAREST = 3
_TRUST_IN_A_LATER_FILE = 0.8  # with `ranked`

Search = Callable[[str], Retrieval]


@dataclass
class Candidate:
    hit: Hit
    start: int  # in the section's text
    end: int
    confidence: float
    score: float  # the reader's own
    yesno: str | None = None
    evidence: dict[str, float] = field(default_factory=dict)  # that a fitted confidence came from

    def finding(self) -> Finding:
        found = located(self.hit, self.start, self.end)
        return replace(found, score=self.score, confidence=self.confidence, yesno=self.yesno)


@dataclass
class Choice:
    hits: list[Hit]  # those that were read
    candidates: list[Candidate]
    threshold: float  # the reader's

    def answer(
        self, count: int = 1, min_confidence: float | None = None, ranked: bool = False
    ) -> Finding:
        """With `ranked`, earlier files are trusted more."""
        files = sorted({hit.document for hit in self.hits}) if ranked else []
        trust = {file: _TRUST_IN_A_LATER_FILE**number for number, file in enumerate(files)}
        ordered = sorted(
            self.candidates, key=lambda c: -c.confidence * trust.get(c.hit.document, 1)
        )
        least = self.threshold if min_confidence is None else min_confidence
        if sure := [candidate for candidate in ordered if candidate.confidence >= least]:
            first, *others = (c.finding() for c in _distinct([*sure, *ordered])[:count])
            return replace(first, others=tuple(others))
        nearest = tuple(map(whole_section, self.hits[:_NEAREST]))
        if min_confidence == 0 and nearest:
            return nearest[0]
        best = max((candidate.confidence for candidate in ordered), default=0.0)
        return Finding(confidence=best, nearest=nearest)


class SectionReader(Protocol):
    def read(self, question: str, search: Search) -> Choice:
        """It searches as often as it needs to, and points into what it finds."""


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """None overlaps a better one."""
    kept: list[Candidate] = []
    for new in candidates:
        if not any(k.hit is new.hit and k.start < new.end and new.start < k.end for k in kept):
            kept.append(new)
    return kept
