"""Where the layout of prose says what answers: a whole list, or a FAQ's answer."""

from dureader.documents.answering import extent
from dureader.documents.parsing.forms import for_reading
from dureader.documents.parsing.sections import LONGEST_LIST, Section
from dureader.documents.retrieval.search import Retrieval
from dureader.preprocess.question_words import is_question, wanted_by, without_asking
from dureader.preprocess.segmentation import Range

_SAME_QUESTION = 0.6  # the share of a heading that the question has
_LEAST_SHARE = 0.4  # of the question, in that heading or in what introduces a list
_SHORT = 30  # characters; a longer answer of a FAQ is searched for the value that is asked for


def asked_list(retrieval: Retrieval, section: Section, text: str) -> Range | None:
    """A list whose introduction matches the question better than its items do."""
    if wanted_by(retrieval.question) in ("list", "prose"):
        for lead, items in _lists(section):
            introduction = f"{_own_heading(section)} {text[slice(*lead)]}"
            inside = max(map(retrieval.share_in, text[slice(*items)].split("\n")))
            if retrieval.share_in(introduction) > max(inside, _LEAST_SHARE):
                return items
    return None


def faq_match(retrieval: Retrieval, section: Section) -> float:
    """From 0 to 1: how nearly the heading asks the same question, so that all under it answers."""
    heading = _own_heading(section)
    if not is_question(heading) or (
        wanted_by(retrieval.question) == "value" and len(section.text) >= _SHORT
    ):
        return 0.0
    asked = extent.share_asked(retrieval.question, without_asking(heading))
    held = retrieval.share_in(heading)
    return asked * held if asked >= _SAME_QUESTION and held >= _LEAST_SHARE else 0.0


def _own_heading(section: Section) -> str:
    return for_reading(section.headings[-1]) if section.headings and section.is_first else ""


def _lists(section: Section) -> list[tuple[Range, Range]]:
    """The range of each list, after that of the paragraph that introduces it."""
    found: list[tuple[Range, Range]] = []
    before, is_open = (0, 0), False
    for block, start, end in section.spans():
        if is_open and block.kind in ("item", "code"):
            if end - found[-1][1][0] <= LONGEST_LIST:
                found[-1] = found[-1][0], (found[-1][1][0], end)
        elif is_open := block.kind == "item":
            found.append((before, (start, end)))
        before = start, end
    return found
