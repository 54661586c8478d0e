"""What is matched: Chinese characters and their pairs, and whole words of other scripts."""

import re
from operator import add

from dureader.documents.forms import HAN, for_matching

_RUN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]+)")
_ASKING = re.compile(
    r"请问|为什么|什么时候|是不是|能不能|有没有|可不可以|怎么[样办]?|什么样?|如何|怎样|多[少久]|是否"
    r"|哪一?[个些里儿种家项位]?|[谁啥几吗呢吧呀]"
    r"|\b(?:what|which|who|when|where|why|how|is|are|was|the|an?|of|to|do|does|did)\b"
)
_LONGEST_WORD = 60


def terms_of(text: str) -> list[str]:
    return _terms(for_matching(text))


def question_terms(question: str) -> list[str]:
    """Each once, and without the words that only ask."""
    return list(dict.fromkeys(_terms(_ASKING.sub(" ", for_matching(question)))))


def is_pair(term: str) -> bool:
    return len(term) == 2 and term >= "\u3400"


def _terms(folded: str) -> list[str]:
    terms: list[str] = []
    for han, word in _RUN.findall(folded):
        if han:
            terms += han
            terms += map(add, han, han[1:])
        else:
            terms.append(word[:_LONGEST_WORD])
    return terms
