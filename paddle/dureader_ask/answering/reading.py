"""Has a reader point into the sections. Unless its verdict is final, each candidate is checked."""

from collections import defaultdict
from itertools import chain, compress, zip_longest
from pathlib import Path

from dureader.readers.pointing import Excerpt
from dureader.readers.protocol import Answerer
from dureader_ask.answering import proposals, sources
from dureader_ask.answering.account import account_of
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.choice import Candidate, Choice, Search
from dureader_ask.answering.confidence import (
    general_calibration,
    with_confidence,
)
from dureader_ask.answering.evidence import Check
from dureader_ask.answering.extent import ASKS_FOR_AN_ARTICLE
from dureader_ask.answering.reasons import reason_of, reason_of_amendment
from dureader_ask.answering.rivals import without_the_contradicting
from dureader_ask.parsing.forms import for_reading
from dureader_ask.retrieval.search import SECTIONS_READ, Hit, Retrieval

_WORTH_READING = 0.75  # of the best search score; a section below it almost never wins
_LONGEST_TITLE = 50
_LONGEST_CELL = 60  # characters; the best row with a longer one is read as prose too
_MOST = 0.6  # files that have this share of a question speak of it, however short it is
_SURE_VERDICT = 0.7  # the threshold, where the reader's verdict is final


class SectionReader:
    def __init__(self, reader: Answerer) -> None:
        self.reader = reader
        self.calibration = reader.section_calibration or general_calibration()

    def read(self, question: str, search: Search) -> Choice:
        retrieval = sources.search_with_the_newest(search, question)
        asked = Asked(retrieval)
        rows, promising = _rows_and_promising(retrieval, asked)
        hits = retrieval.hits
        if ASKS_FOR_AN_ARTICLE.search(asked.text):
            hits = list(map(proposals.with_its_article, hits))
        excerpts = list(map(excerpt_of, hits, promising))
        pointers, is_final = self.reader.point(question, retrieval.question, excerpts)
        if not is_final:
            candidates = proposals.in_rows(asked, rows)
            for number, hit in compress(enumerate(hits), promising):
                own = [pointer for pointer in pointers if pointer.excerpt == number]
                candidates += proposals.in_prose(asked, hit, own)
            return self._checked(retrieval, asked, candidates, search)
        read = hits
        if not pointers:
            read = _found_anew(
                [search(query, SECTIONS_READ).hits for query in self.reader.reword(question)], hits
            )
            pointers, _ = self.reader.point(question, "", list(map(excerpt_of, read)))
            hits = [*hits, *read]
        found = [
            Candidate(read[p.excerpt], p.start, p.end, p.confidence, p.score, p.yesno)
            for p in pointers
        ]
        for candidate in found:
            candidate.is_vetoed = candidate.is_doubtful or sources.is_void(candidate.hit)
        reason = "The model is not sure." if found else reason_of(retrieval, asked)
        return Choice(hits, found, _SURE_VERDICT, reason)

    def _checked(
        self, retrieval: Retrieval, asked: Asked, found: list[Candidate], search: Search
    ) -> Choice:
        calibration, siblings = self.calibration, defaultdict(list)
        for hit in [*retrieval.hits, *retrieval.further]:
            siblings[hit.file, hit.context].append(hit.section.text)
        distinct = {(c.hit, c.start, c.end): c for c in found}.values()
        of_all_versions = [
            account_of(asked, c, siblings[c.hit.file, c.hit.context]) for c in distinct
        ]
        accounts = without_the_contradicting(sources.current(of_all_versions))
        if not accounts:
            return Choice(retrieval.hits, [], calibration.threshold, reason_of(retrieval, asked))
        check = Check(retrieval, asked, accounts)
        for account in accounts:
            account.candidate.evidence = check.evidence_of(account)
            account.candidate.agreeing = [a.candidate for a in accounts if account.agrees_with(a)]
        ordered = with_confidence([account.candidate for account in accounts], calibration)
        best = next(account for account in accounts if account.candidate is ordered[0])
        best.candidate.versions = [a.candidate for a in sources.others(best, of_all_versions)]
        rivals = [twin.candidate for twin in check.rivals.twins_of(best)]
        reason = reason_of(retrieval, asked, best, rivals)
        others = [rival.hit for rival in rivals]
        least = min(calibration.least_match, _MOST * asked.weight(asked.all))
        match = max(match_of(asked, retrieval), asked.weight(best.in_section))
        is_off_topic = match < least and not retrieval.is_near_in_meaning
        amendment = None
        if not (best.candidate.is_vetoed or is_off_topic):
            amendment = sources.amendment_of(asked, best, retrieval, search)
        if amendment:
            reason, others = reason_of_amendment(best.candidate.hit, amendment), [amendment]
        for candidate in ordered:
            candidate.is_vetoed |= is_off_topic or amendment is not None
        return Choice(retrieval.hits, ordered, calibration.threshold, reason, others, is_off_topic)


def match_of(asked: Asked, retrieval: Retrieval) -> float:
    """The most weight of the question that one of the first sections has."""
    texts = (f"{hit.context}。{hit.text}" for hit in retrieval.hits[:3])
    return max((asked.weight(asked.matched(t) | asked.by_synonym(t)) for t in texts), default=0.0)


def excerpt_of(hit: Hit, is_promising: bool = True) -> Excerpt:
    """A reader may be on another's server, so it gets the file's own name and not its folders."""
    above = [*hit.section.headings, hit.section.lead]
    title = " > ".join(filter(None, [Path(hit.file).name, *above]))
    plain_title = for_reading(" ".join(above).strip()[-_LONGEST_TITLE:])
    return Excerpt(title, hit.section.text, plain_title, hit.text, is_promising)


def _rows_and_promising(retrieval: Retrieval, asked: Asked) -> tuple[list[Hit], list[bool]]:
    """The tables' rows, the best first; and for each hit, whether it is worth reading as prose."""
    hits, rows = retrieval.hits, list[Hit]()
    good = [hit for hit in hits if hit.merit >= _WORTH_READING * hits[0].merit]
    good += [h for h in hits if h not in good and any(sources.replaces(h, old) for old in good)]
    prose = [hit for hit in good if not hit.section.cells]
    if len(prose) < len(good):
        rows = [hit for hit in [*hits, *retrieval.further] if hit.section.cells]
        rows.sort(key=lambda hit: -proposals.match_of_row(asked, hit))
        if any(cell.end - cell.start > _LONGEST_CELL for cell in rows[0].section.cells):
            prose.append(rows[0])
    return rows, [hit in prose for hit in hits]


def _found_anew(found: list[list[Hit]], seen: list[Hit]) -> list[Hit]:
    """The best of each wording first, without those that were read."""
    new = {hit.key: hit for hit in chain.from_iterable(zip_longest(*found)) if hit}
    return [hit for key, hit in new.items() if key not in {old.key for old in seen}][:SECTIONS_READ]
