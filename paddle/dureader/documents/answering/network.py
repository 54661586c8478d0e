"""Reads sections with one of our networks, and checks each candidate against the question."""

from collections import defaultdict
from typing import Any

from dureader.documents.answering import proposals, versions
from dureader.documents.answering.account import Account, account_of
from dureader.documents.answering.asked import Asked
from dureader.documents.answering.choice import Candidate, Choice, Search
from dureader.documents.answering.confidence import calibration_for, with_confidence
from dureader.documents.answering.evidence import Check
from dureader.documents.answering.extent import ASKS_FOR_AN_ARTICLE
from dureader.documents.answering.reasons import reason_of
from dureader.documents.parsing.forms import for_reading
from dureader.documents.parsing.sections import Section
from dureader.documents.retrieval.search import Hit, Retrieval
from dureader.preprocess.question_words import wanted_by
from dureader.reader import Reader, answerer_of

_SPANS_OF_A_SECTION = 10
_WORTH_READING = 0.75  # of the best search score; a section below it almost never wins
_LONGEST_TITLE = 50
_LONGEST_CELL = 60  # characters; the best row with a longer one is read as prose too


class NetworkReader:
    def __init__(self, reader: Reader) -> None:
        answerer = answerer_of(reader)
        self.reader, self.knows_types = reader, answerer.recipe.network.yesno_head
        self.calibration = calibration_for(answerer.config.section_calibration)

    def read(self, question: str, search: Search) -> Choice:
        retrieval, calibration = search(question), self.calibration
        asked = Asked(retrieval)
        of_all_versions = self._accounts(retrieval, asked)
        accounts = versions.current(of_all_versions)
        if not accounts:
            return Choice(retrieval.hits, [], calibration.threshold, reason_of(retrieval, asked))
        check = Check(retrieval, asked, accounts)
        for account in accounts:
            account.candidate.evidence = check.evidence_of(account)
            account.candidate.agreeing = [a.candidate for a in accounts if account.agrees_with(a)]
        ordered = with_confidence([account.candidate for account in accounts], calibration)
        best = next(account for account in accounts if account.candidate is ordered[0])
        twins = check.twins_of(best)
        best.candidate.versions = [a.candidate for a in versions.others(best, of_all_versions)]
        return Choice(
            retrieval.hits,
            ordered,
            calibration.threshold,
            reason_of(retrieval, asked, best, twins),
            [twin.candidate.hit for twin in twins],
            max(retrieval.share_of(hit.terms) for hit in retrieval.hits[:3]),
            calibration.least_match,
        )

    def _accounts(self, retrieval: Retrieval, asked: Asked) -> list[Account]:
        siblings = defaultdict(list)
        for hit in [*retrieval.hits, *retrieval.further]:
            siblings[hit.file, hit.context].append(hit.section.text)
        candidates = self._candidates(retrieval, asked)
        return [account_of(asked, c, siblings[c.hit.file, c.hit.context]) for c in candidates]

    def _candidates(self, retrieval: Retrieval, asked: Asked) -> list[Candidate]:
        """Each section is read alone, so that each gets a confidence of its own."""
        hits = [
            hit for hit in retrieval.hits if hit.score >= _WORTH_READING * retrieval.hits[0].score
        ]
        prose = [hit for hit in hits if not hit.section.cells]
        if ASKS_FOR_AN_ARTICLE.search(asked.text):
            prose = list(map(proposals.with_its_article, prose))
        rows: list[Hit] = []
        if len(prose) < len(hits):
            rows = [hit for hit in [*retrieval.hits, *retrieval.further] if hit.section.cells]
            rows.sort(key=lambda hit: -proposals.match_of_row(asked, hit))
            is_long = any(cell.end - cell.start > _LONGEST_CELL for cell in rows[0].section.cells)
            if is_long and rows[0] in retrieval.hits:
                prose.append(rows[0])
        records = [as_record(retrieval.question, hit.section, self.knows_types) for hit in prose]
        readings = self.reader.answer_records(records, _SPANS_OF_A_SECTION, ranked=False)
        found = proposals.in_rows(retrieval, asked, rows)
        for hit, answers in zip(prose, readings, strict=True):
            found += proposals.in_prose(retrieval, asked, hit, answers)
        return list({(c.hit, c.start, c.end): c for c in found}.values())


def as_record(question: str, section: Section, with_type: bool) -> dict[str, Any]:
    """What a network is shown. One with a yes/no head was trained to know such questions."""
    title = " ".join([*section.headings, section.lead]).strip()[-_LONGEST_TITLE:]
    document = {
        "title": for_reading(title),
        "paragraphs": [for_reading(section.text)],
        "read_as": "title_and_context",
    }
    kind = "YES_NO" if with_type and wanted_by(question) == "yesno" else None
    return {"question": question, "question_type": kind, "documents": [document]}
