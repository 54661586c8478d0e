"""Candidates, and the choice of an outcome: an answer, a passage, or nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from dureader.baseline.segmentation import Range
from dureader_ask.answering.finding import Finding, is_doubtful, located, whole_section
from dureader_ask.retrieval.search import Hit, Retrieval

_NEAREST = 3
_TRUST_IN_A_LATER_FILE = 0.8  # with `ranked`

Search = Callable[[str, int], Retrieval]  # of a question, and the number of hits
Form = Literal["prose", "list", "faq", "cell"]


@dataclass(eq=False)
class Candidate:
    hit: Hit
    start: int  # of its value, in the section's text
    end: int
    confidence: float = 0.0
    score: float = 0.0  # the reader's own
    yesno: str | None = None
    form: Form = "prose"
    words: Range | None = None  # that an answer shows around the value: its sentence, or a lead
    is_partial: bool = False  # it is only a part of a list
    is_vetoed: bool = False  # it is never sure, whatever its confidence
    chance: float = 0.0  # the reader's own confidence
    rank: int | None = None  # among the reader's spans in this section, if it is one
    evidence: dict[str, float] = field(default_factory=dict)
    agreeing: list["Candidate"] = field(default_factory=list, repr=False)  # they say the same
    versions: list["Candidate"] = field(default_factory=list)  # in other versions of its file

    @property
    def is_doubtful(self) -> bool:
        return is_doubtful(self.hit.section, self.start, self.end)

    def overlaps(self, other: "Candidate") -> bool:
        return self.hit is other.hit and self.start < other.end and other.start < self.end

    def shows_the_same(self, other: "Candidate") -> bool:
        is_beside = self.hit is other.hit and self.words is not None and self.words == other.words
        return is_beside or self.overlaps(other)

    def as_a_guess(self) -> Finding:
        return replace(
            located(self.hit, self.start, self.end),
            score=self.score,
            confidence=self.confidence,
            yesno=self.yesno,
            versions=tuple(other.as_an_answer() for other in self.versions),
        )

    def as_an_answer(self) -> Finding:
        guess = self.as_a_guess()
        shown = located(self.hit, *self.words) if self.words else guess
        place = {
            name: getattr(shown, name) for name in ("text", "spans", "line", "page", "context")
        }
        return replace(guess, **place, outcome="answer", guess=replace(guess, versions=()))


@dataclass
class Choice:
    hits: list[Hit]  # those that were read
    candidates: list[Candidate]
    threshold: float  # the reader's
    reason: str = ""  # why the best candidate may be wrong
    rivals: list[Hit] = field(default_factory=list)  # with other values that fit as well
    is_off_topic: bool = False  # the files do not speak of it

    def answer(
        self, count: int = 1, min_confidence: float | None = None, ranked: bool = False
    ) -> Finding:
        """With `ranked`, earlier files are trusted more."""
        files = sorted({hit.document for hit in self.hits}) if ranked else []
        trust = {file: _TRUST_IN_A_LATER_FILE**number for number, file in enumerate(files)}
        least = self.threshold if min_confidence is None else min_confidence
        ordered = sorted(
            self.candidates,
            key=lambda c: (c.confidence < least, -c.confidence * trust.get(c.hit.document, 1)),
        )
        if not ordered:
            nearest = tuple(map(whole_section, self.hits[:_NEAREST]))
            if min_confidence == 0 and nearest:
                return replace(nearest[0], outcome="answer", guess=nearest[0])
            return Finding(nearest=nearest, reason=self.reason)
        first, *others = (_if_sure(c, least) for c in _distinct(ordered)[:count])
        if first.text:
            return replace(first, others=tuple(others))
        if self.is_off_topic:
            nearest = tuple(map(whole_section, self.hits[:_NEAREST]))
            return Finding(confidence=first.confidence, nearest=nearest, reason=self.reason)
        return Finding(
            outcome="passage",
            confidence=first.confidence,
            guess=first.guess,
            reason=self.reason,
            others=tuple(others),
            nearest=_nearest([ordered[0].hit, *self.rivals[:1], *self.hits]),
        )


def _if_sure(candidate: Candidate, least: float) -> Finding:
    if least == 0 or (candidate.confidence >= least and not candidate.is_vetoed):
        return candidate.as_an_answer()
    found = candidate.as_a_guess()
    return replace(found, text="", yesno=None, guess=found)


def _nearest(hits: list[Hit]) -> tuple[Finding, ...]:
    distinct = {hit.key: hit for hit in hits}
    return tuple(map(whole_section, list(distinct.values())[:_NEAREST]))


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """None shows the words of a better one."""
    kept: list[Candidate] = []
    for new in candidates:
        if not any(map(new.shows_the_same, kept)):
            kept.append(new)
    return kept
