"""Near-identical sections of two files, and which of them is newer."""

import re
from pathlib import Path

from rapidfuzz.fuzz import ratio

from dureader.documents.answering.account import Account
from dureader.documents.parsing.forms import for_matching
from dureader.documents.retrieval.numerals import IN_WORDS, in_digits
from dureader.documents.retrieval.search import Hit

_ALIKE = 70  # per cent of two texts' characters
_NAMES_ALIKE = 50
_MARKS = [
    re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_./年]?(1[0-2]|0?\d)(?:[-_./月]?([0-3]?\d))?)?(?!\d)"),
    re.compile(r"(?:(?<![a-z])(?:v|ver|version|rev)[. ]?|版本)(\d+)(?:\.(\d+))?(?:\.(\d+))?"),
    re.compile(rf"第?(\d+|{IN_WORDS})(?:\.(\d+))?(?:\.(\d+))?(?:版|次修[订正])"),
    re.compile("(旧|新|最新)版"),
]
_AGES = {"旧": "0", "新": "1", "最新": "2"}


def are_copies(first: Hit, second: Hit) -> bool:
    return first.file != second.file and ratio(first.text, second.text) >= _ALIKE


def is_newer(first: Hit, second: Hit) -> bool:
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


def current(accounts: list[Account]) -> list[Account]:
    """Without those for which a newer copy of their section fits the question as well."""
    hits = {account.candidate.hit for account in accounts}
    newer = {
        hit: {other for other in hits if are_copies(other, hit) and is_newer(other, hit)}
        for hit in hits
    }
    return [
        account
        for account in accounts
        if not any(
            other.candidate.hit in newer[account.candidate.hit]
            and other.in_scope >= account.in_scope
            for other in accounts
        )
    ]


def others(account: Account, accounts: list[Account]) -> list[Account]:
    """What each other version of its file says in the same place, if that differs."""
    hit = account.candidate.hit
    found: dict[str, Account] = {}
    for other in sorted(accounts, key=lambda other: -_likeness(account, other)):
        theirs = other.candidate.hit
        if are_copies(hit, theirs) and (is_newer(hit, theirs) or is_newer(theirs, hit)):
            found.setdefault(theirs.file, other)
    return [
        other
        for other in found.values()
        if other.value != account.value and _likeness(account, other) >= _ALIKE
    ]


def _likeness(first: Account, second: Account) -> float:
    def around(account: Account) -> str:
        scope = account.scope
        return "|".join([scope.before, scope.after, scope.column, *scope.keys])

    return ratio(around(first), around(second))


def _names(hit: Hit) -> tuple[str, ...]:
    """The file's name, its title and its folder's name."""
    section, path = hit.section, Path(hit.file)
    title = section.opening or next(iter(section.headings), "")
    return tuple(map(for_matching, (path.stem, title, path.parent.name)))


def _version(mark: re.Pattern[str], name: str) -> tuple[int, ...]:
    numbers = [(), *(found.groups() for found in mark.finditer(name))][-1]
    spelled = (_AGES.get(number) or in_digits(number) for number in numbers if number)
    return tuple(int(digits) for digits in spelled if digits.isdigit())
