"""Finds the part of a long message that asks."""

import re
from collections.abc import Callable

from dureader.extensions.language import lexicon
from dureader.extensions.language.paragraphs import SENTENCE_END

_CLAUSE = re.compile(rf".+?(?:{SENTENCE_END}|[，,；;：:\n]|\Z)", re.DOTALL)
_ENDS_A_SENTENCE = re.compile(rf"(?:{SENTENCE_END}|[.\n])\s*\Z")
_TOO_SHORT = 8  # characters; "怎么办？" needs what came before it
_ENOUGH = 40
_LONGEST_TOKEN = 20


def asking_part(question: str, limit: int, count_tokens: Callable[[str], int]) -> str:
    """The question itself if it has at most `limit` tokens. Otherwise its last clause that asks,
    with as much of that sentence as is useful and fits."""

    def fits(text: str) -> bool:
        return len(text) <= _LONGEST_TOKEN * limit and count_tokens(text) <= limit

    if fits(question):
        return question
    clauses: list[str] = _CLAUSE.findall(question)
    marked = [n for n, clause in enumerate(clauses) if re.search("[?？]", clause)]
    worded = [n for n, c in enumerate(clauses) if lexicon.question_word(c)[1] < len(c)]
    last = ([n for n in marked if n in worded] or marked or worded or [len(clauses) - 1])[-1]
    part = clauses[last]
    for clause in reversed(clauses[:last]):
        is_whole = _ENDS_A_SENTENCE.search(clause) or len(part) + len(clause) > _ENOUGH
        if (is_whole and len(part) >= _TOO_SHORT) or not fits(clause + part):
            break
        part = clause + part
    if not fits(part):  # no punctuation: a token has at least one character
        end = min(lexicon.question_word(part)[2] + limit // 4, len(part))
        part = part[max(end - limit, 0) : max(end, limit)]
    return part.strip()
