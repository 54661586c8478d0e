"""What is matched: Chinese characters and their pairs, and whole words of other scripts."""

import re
from operator import add

from dureader.extensions.language.question_words import without_asking
from dureader_ask.parsing.forms import HAN, for_matching
from dureader_ask.retrieval.numerals import IN_WORDS, in_digits

# T8+ is not T8, and C++ is not C. The plus of 1+1 only stands between two words.
WORD = rf"[^\W_{HAN}]+(?:\+\+|[+#](?![a-z0-9]))?"
_RUN = re.compile(rf"([{HAN}]+)|({WORD})")
_DATE = re.compile(
    r"(?<![\d.])(?:((?:19|20)\d\d)([-/.])0?(\d\d?)\2|0?(\d\d?)月)0?(\d\d?)(?![\d.])日?"
)
_ORDINAL = re.compile(rf"第(\d{{1,4}}|{IN_WORDS})")
_ID = re.compile(r"(?<![a-z\d])(?:[a-z]{1,8}[- ]\d+(?![a-z\d+#])|\d+(?:-\d+)+)")
_LONGEST_WORD = 60


def terms_of(text: str) -> list[str]:
    return _terms(for_matching(text))


def question_terms(question: str) -> list[str]:
    """Each once, and without the words that only ask."""
    return list(dict.fromkeys(_terms(without_asking(for_matching(question)))))


def is_pair(term: str) -> bool:
    return len(term) == 2 and term >= "\u3400"


def _terms(folded: str) -> list[str]:
    # A day is a term too: its two numbers alone are in most rows of a table.
    terms = [f"{date[3] or date[4]}m{date[5]}d" for date in _DATE.finditer(folded)]
    # 2021-09-01 and 2021/9/1 become 2021年9月1日, as people ask for them.
    folded = _DATE.sub(lambda d: f"{d[1]}年" * bool(d[1]) + f"{d[3] or d[4]}月{d[5]}日", folded)
    # One term for both spellings of 第12条 and of KR-320, and one for all of 1-1-301.
    terms += [f"{in_digits(number)}th" for number in _ORDINAL.findall(folded)]
    terms += [re.sub("[- ]", "" if i[0].isalpha() else "x", i) for i in _ID.findall(folded)]
    for han, word in _RUN.findall(folded):
        if han:
            terms += han
            terms += map(add, han, han[1:])
        else:  # people ask for voucher 1 where a sheet shows 001
            terms.append(word.lstrip("0") or "0" if word.isdigit() else word[:_LONGEST_WORD])
    return terms
