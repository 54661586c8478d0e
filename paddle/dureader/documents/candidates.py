"""From a reader's spans in one section to candidate answers, each with its confidence."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dureader.documents import extent
from dureader.documents.forms import for_reading
from dureader.documents.ranking import Hit, Retrieval
from dureader.documents.terms import question_terms, terms_of
from dureader.model.answers import Answer
from dureader.preprocess.lexicon import may_name
from dureader.preprocess.segmentation import Range, segment


class Evidence(NamedTuple):
    """What speaks for a candidate. A logistic regression turns it into the confidence."""

    reader: float  # the logit of the reader's confidence
    rank: float  # the section's score, over that of the best
    coverage: float  # the share of the question that the section has
    in_its_sentence: float  # that share, in the answer's own sentences
    just_before: float  # and in the text that leads up to it
    by_structure: float
    lacks_a_name: float  # the question has a Latin word that the section has not
    lacks_a_value: float
    bias: float = 1.0


# docs/ask.md says what chose them
_WEIGHTS = Evidence(0.3, 2.1, 2.7, 0.4, 0.7, 0.85, -1.8, -0.3, -4.4)
_RESTATES, _SAME_QUESTION = 0.4, 0.6  # shares of a text that the question has
_AROUND_A_VALUE = 6  # characters, such as a unit or a limit that no pattern knows
_JUST_BEFORE = 60  # characters
_CLAUSE = re.compile("[^，；。\n]+")
_LEAST = 1e-4


@dataclass
class Candidate:
    hit: Hit
    start: int
    end: int
    score: float  # the reader's
    evidence: Evidence

    @property
    def confidence(self) -> float:
        logit = sum(weight * value for weight, value in zip(_WEIGHTS, self.evidence, strict=True))
        return 1 / (1 + math.exp(-logit))


class Proposer:
    def __init__(self, question: str, retrieval: Retrieval) -> None:
        self.question, self.retrieval = question, retrieval
        self.wanted = extent.wanted_by(question)
        self.terms = set(terms_of(question))
        self.names = {term for term in retrieval.weights if term.isascii() and term[0].isalpha()}

    def candidates(self, hit: Hit, answers: list[Answer]) -> Iterator[Candidate]:
        text = for_reading(hit.section.text)
        structural = self._by_structure(hit, text)
        for answer in answers:
            if not (body := [span for span in answer.spans if span.paragraph is not None]):
                continue
            pointed = extent.whole(text, body[0].start, body[-1].end)
            start, end = structural or self._extended(hit, text, *pointed)
            if not self._is_echo(hit, text[start:end]):
                evidence = self._evidence(hit, text, (start, end), answer, bool(structural))
                yield Candidate(hit, start, end, answer.score, evidence)

    def _evidence(
        self, hit: Hit, text: str, span: Range, answer: Answer, by_structure: bool
    ) -> Evidence:
        start, end = span
        confidence = min(max(answer.confidence, _LEAST), 1 - _LEAST)
        return Evidence(
            reader=math.log(confidence / (1 - confidence)),
            rank=hit.score / self.retrieval.hits[0].score,
            coverage=hit.coverage,
            in_its_sentence=self.retrieval.share_in(text[slice(*extent.sentences(text, *span))]),
            just_before=self.retrieval.share_in(text[:start][-_JUST_BEFORE:]),
            by_structure=by_structure,
            lacks_a_name=not self.names <= hit.terms,
            lacks_a_value=self.wanted == "value" and not extent.QUANTITY.search(text[start:end]),
        )

    def _by_structure(self, hit: Hit, text: str) -> Range | None:
        """Where the layout alone says what answers: a named cell, a list, or a FAQ's answer."""
        section = hit.section
        if cell := self._named_cell(hit, text):
            return cell
        heading = section.headings[-1] if section.headings and section.is_first else ""
        if self.wanted in ("list", "statement"):
            for lead, items in extent.lists(section):
                introduction = f"{heading} {text[slice(*lead)]}"
                inside = max(map(self.retrieval.share_in, text[slice(*items)].split("\n")))
                if self.retrieval.share_in(introduction) > max(inside, 0.4):
                    return items
        if self._asks_the_same(heading) and (self.wanted != "value" or len(text) < 30):
            return extent.whole(text, *extent.shortened(text, 0, len(text)))
        return None

    def _named_cell(self, hit: Hit, text: str) -> Range | None:
        """The question must name both the row and the column."""
        cells = hit.section.blocks[0].cells
        shares = [self._share_asked(text[cell.start : cell.end]) for cell in cells]
        others = [cell for cell, share in zip(cells, shares, strict=True) if share < max(shares)]
        if not others or max(shares) < 0.5:
            return None
        best = max(others, key=lambda cell: self._share_asked(cell.name))
        is_named = self._share_asked(best.name) >= 0.5 or len(others) == 1
        return extent.shortened(text, best.start, best.end) if is_named else None

    def _asks_the_same(self, heading: str) -> bool:
        is_question = re.search("[?？]|怎么|如何|什么|哪|吗", heading)
        if not is_question or self._share_asked(heading) < _SAME_QUESTION:
            return False
        return self.retrieval.share_in(heading) >= 0.4

    def _extended(self, hit: Hit, text: str, start: int, end: int) -> Range:
        for cell in hit.section.blocks[0].cells:
            if cell.end > start:
                return extent.shortened(text, cell.start, cell.end)
        if self.wanted == "value":
            return self._value(text, start, end)
        if self.wanted == "name":
            start, end = self._from_a_name(text, start, end)
        if extent.asks_for_prose(self.question):
            clause = start - len(re.split("[，；。\n]", text[:start])[-1])
            start, end = extent.sentences(text, start, end)
            # After a colon, or a sentence that mostly restates the question, the answer follows.
            while end < min(len(text) - 1, start + 100) and (
                text[:end].rstrip().endswith(("：", ":"))
                or self._share_asked(text[start:end]) > _RESTATES
            ):
                end = max(extent.sentences(text, end + 1, end + 2)[1], end + 1)
            if start < clause < end and not extent.YES_OR_NO.search(self.question):
                start = clause  # those before it set the scene; a yes or no depends on them
        return extent.whole(text, *extent.shortened(text, start, end))

    def _from_a_name(self, text: str, start: int, end: int) -> Range:
        """From the first clause with a noun that the question lacks; empty if there is none."""
        for clause in _CLAUSE.finditer(text, start, end):
            if any(may_name(word) and word not in self.question for word in segment(clause[0])):
                return clause.start(), end
        return 0, 0

    def _value(self, text: str, start: int, end: int) -> Range:
        """The quantities in the range that the question does not give itself."""

        def new(low: int, high: int) -> list[Range]:
            found = extent.QUANTITY.finditer(text, low, high)
            return [own.span() for own in found if own[0] not in self.question]

        if len(new(start, end)) > 1:
            clauses = [own.span() for own in _CLAUSE.finditer(text, start, end) if new(*own.span())]
            shares = {own: self.retrieval.share_in(text[slice(*own)]) for own in clauses}
            if len(set(shares.values())) > 1:  # one clause speaks more of what is asked
                start, end = max(shares, key=shares.__getitem__)
        inside, around = new(start, end), new(*extent.sentences(text, start, end))
        unit = re.search("(?:多少|几)(?![钱时])(.)", self.question)
        if counted := [span for span in around if unit and unit[1] in text[slice(*span)]]:
            inside, around = [span for span in inside if span in counted], counted
        if len(inside) == 1:
            start, end = self._without_echo(text, start, end, *inside[0])
        elif not inside and around:
            start, end = min(around, key=lambda span: abs(span[0] - start))
        return extent.whole(text, *extent.shortened(text, start, end))

    def _without_echo(self, text: str, start: int, end: int, low: int, high: int) -> Range:
        """The value from `low` to `high`, with those words around it that add to it."""
        before = re.split(f"[{re.escape(self.question)}为是有，；。：\n]", text[start:low])[-1]
        if len(before) <= _AROUND_A_VALUE:
            low -= len(before)
        after = re.split("[，；。\n]", text[high:end])[0]
        if len(after) <= _AROUND_A_VALUE and (after.isascii() or after not in self.question):
            high += len(after)
        return low, high

    def _is_echo(self, hit: Hit, answer: str) -> bool:
        own = set(terms_of(answer))
        if any(own == set(terms_of(heading)) for heading in hit.section.headings):
            return True
        if extent.CLAUSE_NUMBER.fullmatch(answer):
            return not re.search("[哪几][一]?[条章节款]", self.question)
        is_choice = "还是" in self.question  # its answer is one of its own words
        return not own or (self._share_asked(answer) > 0.8 and not is_choice)

    def _share_asked(self, text: str) -> float:
        """How much of the text the question has."""
        own = question_terms(text)
        return sum(term in self.terms for term in own) / (len(own) or 1)
