"""Reads sections with one of our networks. It points at a place, and rules cut the answer there."""

import re
from collections.abc import Iterator
from typing import Any

from dureader.documents.answering import extent
from dureader.documents.answering.cells import TableReading
from dureader.documents.answering.choice import Candidate, Choice, Search
from dureader.documents.answering.confidence import confidence_of, earlier_calibration, evidence_of
from dureader.documents.answering.structure import asked_list, faq_match
from dureader.documents.parsing.forms import for_reading
from dureader.documents.parsing.sections import Section
from dureader.documents.retrieval.search import Hit, Retrieval
from dureader.model.answers import Answer
from dureader.preprocess.question_words import wanted_by
from dureader.reader import Reader, answerer_of

_SPANS_OF_A_SECTION = 10
_LONGEST_TITLE = 50
_NEGATION = re.compile("[不未无没勿禁非]")
_OF_A_FAQ = 0.9  # the confidence where its question is the very same


class NetworkReader:
    def __init__(self, reader: Reader) -> None:
        answerer = answerer_of(reader)
        self.reader, self.gives_labels = reader, answerer.recipe.network.yesno_head
        self.calibration = answerer.config.section_calibration or earlier_calibration(
            answerer.threshold()
        )

    def read(self, question: str, search: Search) -> Choice:
        """Each section is read alone, so that each gets a confidence of its own."""
        retrieval = search(question)
        tables = TableReading(retrieval)
        hits = [
            hit for hit in retrieval.hits if not hit.section.cells or tables.needs_a_reader(hit)
        ]
        records = [as_record(retrieval.question, hit.section, self.gives_labels) for hit in hits]
        readings = self.reader.answer_records(records, _SPANS_OF_A_SECTION, ranked=False)
        highest = max((answer.confidence for answers in readings for answer in answers), default=0)
        candidates = tables.candidates()
        for hit, answers in zip(hits, readings, strict=True):
            candidates += self._candidates(retrieval, hit, answers, highest)
        return Choice(retrieval.hits, candidates, self.calibration.threshold)

    def _candidates(
        self, retrieval: Retrieval, hit: Hit, answers: list[Answer], highest: float
    ) -> Iterator[Candidate]:
        text, cells = for_reading(hit.section.text), hit.section.cells
        structural = None if cells else asked_list(retrieval, hit.section, text)
        if match := 0.0 if cells else faq_match(retrieval, hit.section):
            structural = structural or extent.whole(text, *extent.shortened(text, 0, len(text)))
            # No set that may be trained on has a FAQ, so this confidence is a rule.
            yield Candidate(hit, *structural, _OF_A_FAQ * match, match)
        seen = set()
        for answer in answers:
            if not (body := [span for span in answer.spans if span.paragraph is not None]):
                continue
            start, end = body[0].start, body[-1].end
            if cell := next((cell for cell in cells if cell.end > start), None):
                span = extent.in_a_cell(retrieval, text, cell.start, cell.end)
            else:
                span = structural or extent.extended(retrieval, text, start, end)
            if span in seen or not _says_something_new(retrieval.question, text[slice(*span)]):
                continue
            seen.add(span)
            chances = answer.confidence, highest
            evidence = evidence_of(retrieval, hit, text, span, chances, bool(structural))
            confidence = confidence_of(evidence, self.calibration.weights)
            if cell:  # a network points at some cell even where the table lacks the column
                confidence *= evidence["coverage"]
            # The label is of the reader's best span, and holds for no other sentence.
            label = answer.yesno if answer is answers[0] and span[0] <= start < span[1] else None
            label = agreeing_label(label, text[slice(*span)])
            yield Candidate(hit, *span, confidence, answer.score, label, evidence)


def agreeing_label(label: str | None, sentence: str) -> str | None:
    """A network often misses a negation, and no label is better than the opposite one."""
    is_negative = bool(_NEGATION.search(sentence))
    return None if label == ("Yes" if is_negative else "No") else label


def as_record(question: str, section: Section, with_type: bool) -> dict[str, Any]:
    """What a network is shown. One with a yes/no head is told which questions need it."""
    title = " ".join([*section.headings, section.lead]).strip()[-_LONGEST_TITLE:]
    document = {
        "title": for_reading(title),
        "paragraphs": [for_reading(section.text)],
        "read_as": "title_and_context",
    }
    kind = "YES_NO" if with_type and wanted_by(question) == "yesno" else None
    return {"question": question, "question_type": kind, "documents": [document]}


def _says_something_new(question: str, answer: str) -> bool:
    """A choice, or a yes, may be answered in the question's own words."""
    may_repeat = "还是" in question or wanted_by(question) == "yesno"
    return any(map(str.isalnum, answer)) and (may_repeat or answer not in question)
