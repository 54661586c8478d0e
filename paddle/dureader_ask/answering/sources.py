"""Whether a candidate's source still holds: versions, drafts, and what other sections amend."""

import re
from dataclasses import replace
from pathlib import Path

from rapidfuzz.fuzz import ratio

from dureader.baseline.segmentation import segment
from dureader.extensions.language.lexicon import may_name
from dureader_ask.answering.account import Account
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.changes import CHANGED, ENDED
from dureader_ask.answering.choice import Search
from dureader_ask.answering.clauses import PART, SENTENCE, touched
from dureader_ask.answering.extent import ARTICLE, OPENS_A_LINE
from dureader_ask.answering.quantities import quantities_in
from dureader_ask.answering.rivals import SLIGHT
from dureader_ask.answering.wording import ASIDE, wording_of
from dureader_ask.parsing.forms import for_matching
from dureader_ask.retrieval.numerals import IN_WORDS, in_digits
from dureader_ask.retrieval.search import SECTIONS_READ, Hit, Retrieval

_ALIKE = 70  # per cent of two texts' characters
_NAMES_ALIKE = 50
_MOST_OF_IT = 0.6  # of a question, for a sentence to speak of the same thing
_MARKS = [
    re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_./年]?(1[0-2]|0?\d)(?:[-_./月]?([0-3]?\d))?)?(?!\d)"),
    re.compile(r"(?:(?<![a-z])(?:v|ver|version|rev)[. ]?|版本)(\d+)(?:\.(\d+))?(?:\.(\d+))?"),
    re.compile(rf"第?(\d+|{IN_WORDS})(?:\.(\d+))?(?:\.(\d+))?(?:版|次修[订正])"),
    re.compile("(旧|新|最新)版"),
]
_AGES = {"旧": "0", "新": "1", "最新": "2"}
_ENDED = "(?:作废|废[止弃除]|失效|过期|停用)"
_IN_ENGLISH = "(?:drafts?|void|obsolete|deprecated|superseded|repealed)"
# As a label, and not as the subject: 关于废止…的通知 and 发票作废流程 are in force.
_VOID = re.compile(
    f"草[案稿]|(?:征求意见|讨论|送审|审议|[初拟])稿|已{_ENDED}|(?<![a-z]){_IN_ENGLISH}(?![a-z])"
    rf"|(?<![^\W\d_]){_ENDED}(?![《通公决])|{_ENDED}(?:版本?|稿|文件|的\w*)?(?![^\W\d_]|《)"
)


def search_with_the_newest(search: Search, question: str) -> Retrieval:
    """Old versions may fill the first places. The newest is read whatever its place."""
    found = search(question, SECTIONS_READ)
    while found.further and are_copies(found.hits[0], found.further[-1]):
        size = len(found.hits) + len(found.further)
        wider = search(question, 2 * size)
        hits = [*wider.hits, *wider.further]
        if len(hits) <= size:
            break
        found = replace(wider, hits=hits[:SECTIONS_READ], further=hits[SECTIONS_READ:])
    added: list[Hit] = []
    for hit in found.hits[:3]:
        newest = hit
        for other in [*found.hits, *found.further]:
            newest = other if replaces(other, newest) else newest
        added += [newest] if newest in found.further and newest not in added else []
    rest = [hit for hit in found.further if hit not in added]
    return replace(found, hits=[*found.hits, *added], further=rest)


def are_copies(first: Hit, second: Hit) -> bool:
    return first.file != second.file and ratio(first.text, second.text) >= _ALIKE


def replaces(first: Hit, second: Hit) -> bool:
    """Whether the first is a copy of the second that holds in its place."""
    if not are_copies(first, second) or is_void(first):
        return False
    return is_void(second) or _is_newer(first, second)


def is_void(hit: Hit) -> bool:
    """An English word counts in a folder's name only if it is the one word there."""
    folders = (for_matching(name) for name in Path(hit.file).parts[:-1])
    plain = [name for name in folders if len(re.findall("[a-z]+", name)) < 2]
    return any(map(_VOID.search, [*_names(hit)[:2], *plain]))


def current(accounts: list[Account]) -> list[Account]:
    """Without those for which a section that holds in their place fits the question as well."""
    hits = {account.candidate.hit for account in accounts}
    valid = {hit for hit in hits if not is_void(hit)}
    better = {h: {o for o in valid if h not in valid or replaces(o, h)} for h in hits}
    return [
        account
        for account in accounts
        if not any(
            other.candidate.hit in better[account.candidate.hit]
            and other.in_scope >= account.in_scope
            for other in accounts
        )
    ]


def others(account: Account, accounts: list[Account]) -> list[Account]:
    """What each other version of its file says in the same place, if that differs."""
    hit = account.candidate.hit
    found: dict[str, Account] = {}
    for other in sorted(accounts, key=lambda other: -ratio(account.said, other.said)):
        if replaces(hit, other.candidate.hit) or replaces(other.candidate.hit, hit):
            found.setdefault(other.candidate.hit.file, other)
    alike = (other for other in found.values() if ratio(account.said, other.said) >= _ALIKE)
    return [other for other in alike if other.value != account.value]


def amendment_of(asked: Asked, account: Account, found: Retrieval, search: Search) -> Hit | None:
    """A section that gives another value for the same thing, or says that it was changed or ended.
    It may name the thing by the question's words, by its article, or by its file's title."""
    hit, start = account.candidate.hit, account.candidate.start
    title = ASIDE.sub("", _names(hit)[1] or _names(hit)[0])[:30]
    above = "\n".join([*hit.section.headings, hit.text[: account.candidate.end]])
    article = ["", *OPENS_A_LINE.findall(above)][-1]
    by_title = search(f"{title} {article} 变更 调整 更正 废止", SECTIONS_READ)

    def amends(other: Hit, sentence: str) -> bool:
        named = asked.matched(sentence)
        quantities = [q for q in quantities_in(sentence) if (q.kind or q.unit) in account.units]
        values = [sentence[q.start : q.end] for q in quantities if not q.is_a_range]
        lacking = account.in_scope - named - asked.matched(other.context)
        is_the_same = asked.share(named) >= _MOST_OF_IT and asked.weight(lacking) <= SLIGHT
        change = CHANGED.search(sentence) if quantities or not account.units else None
        change = change or ENDED.search(sentence)
        if not change:
            is_new = values and not any(v in asked.text or v in account.text for v in values)
            return bool(is_the_same and is_new) and other.key != hit.key and not other.section.cells
        if account.text in sentence[change.end() :]:
            return False  # this is the new value
        is_related = other.file == hit.file or title in for_matching(other.context + other.text)
        if (cited := ARTICLE.findall(sentence, 1)) and article and is_related:
            return wording_of(article) in map(wording_of, cited)
        part = sentence[slice(*touched(PART, sentence, change.span()))].replace(change[0], "，")
        subject = re.sub(r"[\d.]+\w?|.*[：:]", "，", part)
        is_another = any(
            may_name(w) and w[1:] and w not in asked.text + account.said for w in segment(subject)
        )
        is_named = asked.share_of(subject) >= 0.5 and asked.weight(asked.matched(subject)) > SLIGHT
        if is_named and not is_another:
            return is_related or asked.share(named) >= _MOST_OF_IT / 2
        if other.file != hit.file and title[3:] and title in for_matching(sentence):
            return True
        repeats_it = is_related and account.text in sentence
        return bool(account.units) and (repeats_it or is_the_same)

    for other in [*found.hits, *found.further, *by_title.hits, *by_title.further]:
        sentences = (
            sentence[0]
            for sentence in SENTENCE.finditer(other.text)
            if other.key != hit.key or not sentence.start() <= start < sentence.end()
        )
        if any(amends(other, sentence) for sentence in sentences) and not (
            is_void(other) or _is_newer(hit, other) or replaces(other, hit)
        ):
            return other
    return None


def _is_newer(first: Hit, second: Hit) -> bool:
    """By names or titles that differ in little but their date or version. None may disagree."""
    verdicts = set()
    for ours, theirs in zip(_names(first), _names(second), strict=True):
        for mark in _MARKS:
            found = [_version(mark, name) for name in (ours, theirs)]
            bare = [mark.sub("", name) for name in (ours, theirs)]
            shared = min(map(len, found))
            if found[0][:shared] != found[1][:shared] and ratio(*bare) >= _NAMES_ALIKE:
                verdicts.add(found[0] > found[1])
                break
    return verdicts == {True}


def _names(hit: Hit) -> tuple[str, ...]:
    """The file's name, its title and its folder's name."""
    section, path = hit.section, Path(hit.file)
    title = section.opening or next(iter(section.path), "")
    return tuple(map(for_matching, (path.stem, title, path.parent.name)))


def _version(mark: re.Pattern[str], name: str) -> tuple[int, ...]:
    numbers = [(), *(found.groups() for found in mark.finditer(name))][-1]
    spelled = (_AGES.get(number) or in_digits(number) for number in numbers if number)
    return tuple(int(digits) for digits in spelled if digits.isdigit())
