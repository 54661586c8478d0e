"""What counts as a right answer. Texts are compared as whole numbers, other letters and `%`."""

import re
import unicodedata

from dureader_ask.answering.clauses import LONGEST_ANSWER
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.parsing.sections import LONGEST_LIST
from dureader_ask.retrieval.search import Hit

_TOKEN = re.compile(
    r"(?P<sign>(?<![0-9a-z%-])-)?(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?P<decimals>\.\d+)?|[^\W_]|%"
)
_NEGATIONS = frozenset("不未非无没勿")
_ENOUGH = 20  # tokens of a long reference, for a section to count as holding it

Tokens = list[str]


def is_right(question: Labelled, text: str, file: str | None) -> bool:
    """It holds a reference; or it is a fair part of one, and from the right file."""
    is_list = question.kind == "structure"
    if len(text) > (LONGEST_LIST if is_list else LONGEST_ANSWER):
        return False
    answer, asked = _tokens(text), _numbers(_tokens(question.question))
    for reference in filter(None, map(_tokens, question.answers)):
        has_others = question.kind == "table" and _numbers(answer) - _numbers(reference) - asked
        if _holds(answer, reference) and not has_others:
            return True
        is_enough = _length(answer) >= max(_length(reference) / 4, 2)
        is_part = is_enough and _holds(reference, answer) and _numbers(reference) <= set(answer)
        if is_part and not is_list and question.is_of(file):
            return True
    return False


def holds_answer(question: Labelled, hit: Hit) -> bool:
    return question.is_of(hit.file) and holds_reference(question, hit.section.text)


def holds_reference(question: Labelled, text: str) -> bool:
    """A long answer may lie across two sections, so either end of it counts."""
    section = _tokens(text)
    ends = (
        end
        for tokens in map(_tokens, question.answers)
        for end in (tokens[:_ENOUGH], tokens[-_ENOUGH:])
    )
    return any(end and _places(section, end) for end in ends)


def _tokens(text: str) -> Tokens:
    folded = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    return [
        (found["sign"] or "")
        + found["whole"].replace(",", "")
        + (found["decimals"] or "").rstrip("0").rstrip(".")
        if found["whole"]
        else found[0]
        for found in _TOKEN.finditer(folded)
    ]


def _numbers(tokens: Tokens) -> set[str]:
    return {token for token in tokens if token[-1].isdigit()}


def _length(tokens: Tokens) -> int:
    return sum(map(len, tokens))


def _places(tokens: Tokens, part: Tokens) -> list[int]:
    return [
        n
        for n, token in enumerate(tokens)
        if token == part[0] and tokens[n : n + len(part)] == part
    ]


def _holds(tokens: Tokens, part: Tokens) -> bool:
    """Somewhere, and not just after a negation."""
    return any(place == 0 or tokens[place - 1] not in _NEGATIONS for place in _places(tokens, part))
