"""The candidates: where the reader points, what matches the question, lists, FAQs and cells."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from dureader.baseline.segmentation import Range
from dureader.extensions.language.question_words import SHORT, is_question
from dureader.readers.pointing import Pointer
from dureader_ask.answering import extent
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.choice import Candidate, Form
from dureader_ask.answering.clauses import (
    CLAUSE,
    LONGEST_ANSWER,
    PART,
    SENTENCE,
    shortened,
    touched,
    trimmed,
)
from dureader_ask.answering.quantities import quantities_within
from dureader_ask.answering.scope import cell_at, keys_of
from dureader_ask.parsing.blocks import Block, Piece
from dureader_ask.parsing.sections import LONGEST_LIST, Section
from dureader_ask.retrieval.search import Hit

_CLAUSES_OF_A_SECTION, _MOST_VALUES = 2, 8
_ROWS, _CELLS = 6, 16  # those that match best


def in_prose(asked: Asked, hit: Hit, pointers: list[Pointer]) -> Iterator[Candidate]:
    """`pointers` are the reader's for this section, the best first."""
    text = hit.text
    pointed = [((pointer.start, pointer.end), pointer) for pointer in pointers]
    clauses = _best_clauses(asked, text)
    if asked.wanted in SHORT:
        unit = PART if asked.wanted == "name" else CLAUSE  # no name goes on after a comma
        pointed = [
            (found.span(), answer)
            for place, answer in pointed
            for found in unit.finditer(text, *place)
        ]
        clauses = [found.span() for clause in clauses for found in unit.finditer(text, *clause)]
        clauses += [place for clause in clauses for place in _inside(asked, text, clause)]
    places = [place for place, _ in pointed] + clauses
    lists = _lists(hit.section) if asked.wanted in ("list", "prose") else {}
    spans: dict[Range, Form] = dict.fromkeys(lists, "list")
    is_whole = False  # a FAQ's answer to this very question, of which a part could mislead
    if asks_a_question(hit.section) and asked.wanted != "value":
        is_whole = asked.all <= asked.matched(hit.section.headings[-1])
        spans[extent.whole(text, *shortened(text, 0, len(text)))] = "faq"
    cut = {place: _cut(asked, hit.section, text, place) for place in set(places)}
    cuts = [cut[place] for place in places]
    for start, end in [] if is_whole and len(text) <= LONGEST_ANSWER else cuts:
        spans.setdefault((start, end), "cell" if hit.section.cells else "prose")
    for (start, end), form in spans.items():
        is_a_label = form == "prose" and text.startswith(("：", ":"), end) and end - start < 5
        if _says_something_new(asked, text[start:end]) and not is_a_label:
            backing = [
                (rank, answer)
                for rank, ((_, answer), (low, high)) in enumerate(zip(pointed, cuts, strict=False))
                if start <= low < high <= end
            ]
            candidate = Candidate(hit, start, end, form=form)
            if form == "list":
                candidate.words, candidate.is_partial = lists[start, end]
            elif form == "prose":
                candidate.words = extent.in_its_words(text, (start, end))
                is_in_a_list = any(low < end and start < high for low, high in lists)
                candidate.is_partial = asked.wanted == "list" and is_in_a_list
            if backing:
                candidate.rank, answer = backing[0]
                candidate.score, candidate.chance = answer.score, answer.confidence
            yield candidate


def in_rows(asked: Asked, rows: list[Hit]) -> list[Candidate]:
    """The cells whose column and row the question names best."""
    scored = []
    for hit in rows[:_ROWS]:
        text, of_the_row = hit.text, match_of_row(asked, hit)
        for cell in hit.section.cells:
            value = text[cell.start : cell.end]
            if _says_something_new(asked, value):
                named = asked.anywhere_in(cell.name) | asked.by_synonym(cell.name)
                weight = asked.weight(named) or asked.names_by_synonym(cell.name, frozenset()) / 4
                scored.append((of_the_row + weight, hit, cell))
    scored.sort(key=lambda triple: -triple[0])
    candidates = []
    for _, hit, cell in scored[:_CELLS]:
        clauses = _best_clauses(asked, hit.text[cell.start : cell.end])
        start, end = clauses[0] if clauses else (0, cell.end - cell.start)
        span = _cut(asked, hit.section, hit.text, (cell.start + start, cell.start + end))
        candidates.append(Candidate(hit, *span, form="cell"))
    return candidates


def match_of_row(asked: Asked, hit: Hit) -> float:
    text = hit.text
    places = asked.matched(hit.context) | asked.matched(text)
    for label, key in keys_of(hit.section, text) if asked.keys else ():
        places |= asked.in_cell(label, key) | asked.in_tier(key, [])[0]
    return asked.weight(places)


def with_its_article(hit: Hit) -> Hit:
    """An answer is cut from a section's text, so an article's number must stand there."""
    section = hit.section
    headings = [heading for heading in section.headings if extent.ARTICLE.match(heading)]
    if section.cells or not headings:
        return hit
    above = [Block("paragraph", [Piece(heading)]) for heading in headings]
    shown = replace(section, blocks=[*above, *section.blocks])
    return Hit(hit.file, hit.document, shown, hit.context, hit.terms, hit.score)


def asks_a_question(section: Section) -> bool:
    return section.is_first and bool(section.headings) and is_question(section.headings[-1])


def _cut(asked: Asked, section: Section, text: str, place: Range) -> Range:
    if cell := cell_at(section, place[0]):
        return extent.in_a_cell(asked.question, text, (cell.start, cell.end), place)
    return extent.extended(asked.question, text, *place)


def _best_clauses(asked: Asked, text: str) -> list[Range]:
    """A reader often points at another tier than the one that the question names."""
    scored = []
    for found in CLAUSE.finditer(text):
        inside, outside = asked.in_tier(found[0], [text])
        if weight := asked.weight((asked.matched(found[0]) | inside) - outside):
            scored.append((-weight, found.span()))
    return [span for _, span in sorted(scored)[:_CLAUSES_OF_A_SECTION]]


def _inside(asked: Asked, text: str, clause: Range) -> list[Range]:
    """Its values; or what follows the last words before the question word, up to a comma."""
    if extent.ASKS_FOR_AN_ARTICLE.search(asked.text):
        return [found.span() for found in extent.ARTICLE.finditer(text, *clause)]
    if asked.wanted == "value":
        return [(q.start, q.end) for q in quantities_within(text, *clause)][:_MOST_VALUES]
    end = asked.found[asked.before[0]].end if asked.before else 0
    anchor = re.escape(asked.text[max(end - 2, 0) : end])
    pattern = re.compile(rf"{anchor}(?:[的为是在由：:，\s]|应当)*([^，]+)", re.IGNORECASE)
    return [found.span(1) for found in pattern.finditer(text, *clause)][:1]


def _lists(section: Section) -> dict[Range, tuple[Range, bool]]:
    """For the items of each list: their range with its lead, and whether any of it is missing."""
    runs: list[Range] = []
    is_open, text = False, section.text
    for block, start, end in section.spans():
        if is_open and block.kind in ("item", "code"):
            runs[-1] = runs[-1][0], end
        elif is_open := block.kind == "item":
            runs.append((start, end))
    found = {}
    for start, end in runs:
        lead = touched(SENTENCE, text, (start - 2, start - 1))[0] if start else 0
        is_long = end - lead > LONGEST_LIST
        words = (start, min(end, start + LONGEST_LIST)) if is_long else trimmed(text, lead, end)
        is_partial = is_long or section.has_part_of_a_list or (not start and bool(section.lead))
        found[start, min(end, words[1])] = words, is_partial
    return found


def _says_something_new(asked: Asked, answer: str) -> bool:
    """A choice, or a yes, may be answered in the question's own words."""
    may_repeat = "还是" in asked.text or asked.wanted == "yesno"
    is_given = len(answer) < 2 * len(asked.text) and asked.share_of(answer) == 1
    return any(map(str.isalnum, answer)) and (may_repeat or not is_given)
