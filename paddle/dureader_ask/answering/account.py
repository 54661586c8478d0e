"""Which of the question's tokens a candidate accounts for, and in what part of its file."""

import re
from dataclasses import dataclass

from dureader.extensions.language.question_words import SHORT
from dureader_ask.answering.asked import Asked, Places
from dureader_ask.answering.changes import is_of_another_time
from dureader_ask.answering.choice import Candidate
from dureader_ask.answering.namesakes import is_a_namesake
from dureader_ask.answering.quantities import quantities_in, values_in
from dureader_ask.answering.scope import Scope, context_without_labels, scope_of
from dureader_ask.answering.wording import ASIDE, BREAK, wording_of

_ANCHOR = 6  # tokens beside the question word
_FADING = 0.7  # from one of them to the next


@dataclass(eq=False)
class Account:
    candidate: Candidate
    text: str  # of the answer
    value: str  # the same, without punctuation and in one spelling
    quantities: list[str]
    scope: Scope
    said: str  # its statement, with all that introduces it
    part: str  # of a short answer's statement, from comma to comma
    # Each set of places holds the one before it.
    in_keys: Places  # the other cells of its row
    in_labels: Places  # or the names of those cells
    in_statement: Places  # or in the row, with the column's name
    in_scope: Places  # also in the lead, the headings, and the file's title and name
    in_sentence: Places
    in_section: Places
    by_synonym: Places
    # Where its clause has rival values: what stands with it alone, and what with a rival alone.
    in_own_words: Places
    in_own_inner_words: Places
    share_of_the_column: float  # that the question has of its name
    names_the_column_by_synonym: bool
    # From 0 to 1. An answer often stands where the question word does, between the same words.
    anchor_before: float
    anchor_after: float
    in_another_tier: bool
    is_opposite: bool
    is_a_namesake: bool

    @property
    def place(self) -> tuple[str, str]:
        """Equal for the clauses under one heading, and for the rows of one table."""
        return self.candidate.hit.file, self.candidate.hit.context

    @property
    def units(self) -> set[str]:
        return {quantity.kind or quantity.unit for quantity in quantities_in(self.text)}

    @property
    def contradicts(self) -> bool:
        return self.in_another_tier or self.is_opposite or self.is_a_namesake

    def agrees_with(self, other: "Account") -> bool:
        """They are equal; or one lies in the other, and has all its quantities."""
        return self.value == other.value or (
            self.candidate.overlaps(other.candidate)
            and (self.value in other.value or other.value in self.value)
            and self.quantities == other.quantities
        )


def account_of(asked: Asked, candidate: Candidate, siblings: list[str]) -> Account:
    """`siblings` are the texts of the sections in its place."""
    hit = candidate.hit
    text = hit.text[candidate.start : candidate.end]
    scope = scope_of(hit.section, hit.text, (candidate.start, candidate.end))
    if asked.wanted == "name":
        scope = scope._replace(before=_not_yet_answered(asked, scope.before))
    # A bare value is what was asked for, so it accounts for nothing. Nor do a list's items.
    inner = "，" if asked.wanted == "value" or candidate.form in ("list", "faq") else text
    statement = f"{scope.before}{inner}{scope.after}"
    above = [scope.lead, *hit.section.path[-1:]]
    inside, outside = frozenset[int](), frozenset[int]()
    for piece in [statement, *scope.keys, *above] if asked.points else ():
        held, excluded = asked.in_tier(piece, siblings)
        inside, outside = inside | held, outside | excluded
    outside -= inside
    column = ASIDE.sub("", scope.column)
    share_of_the_column = asked.share_of(column)
    in_keys, in_labels = _in_the_row(asked, scope, text, inside, share_of_the_column == 1)
    in_statement = (
        inside | in_keys | in_labels | _unit(asked, f"{text}{scope.after[:2]}{scope.column}")
    )
    if candidate.form == "cell" and asked.wanted == "value" and text[-1].isdigit():
        in_statement |= asked.unit  # a table often leaves it out
    in_statement |= asked.matched(statement) | asked.matched(scope.column)
    if asked.wanted == "value":  # in 保质2年，开封后可放4周, the 2年 is not of 开封后
        in_statement |= asked.matched(scope.later) & frozenset(asked.after)
    context = context_without_labels(hit)
    in_scope = in_statement | asked.matched(scope.lead) | asked.matched(context)
    in_sentence = in_scope | asked.matched(scope.sentence)
    said = "。".join([statement, *scope.keys, scope.column, *above])
    part = f"{scope.before.rpartition('，')[2]}{text}{scope.after}"
    left, right = scope.before[-3 * _ANCHOR :] + inner[: 3 * _ANCHOR], text[-3 * _ANCHOR :]
    theirs = asked.matched("，".join(words.all for words in scope.of_rivals))
    named_keys = [key for key in scope.keys if key in asked.text]
    is_short = asked.wanted in SHORT
    return Account(
        candidate=candidate,
        text=text,
        value=wording_of(text).replace(BREAK, ""),
        quantities=values_in(text),
        scope=scope,
        said=said,
        part=part if is_short else "",
        in_keys=in_keys,
        in_labels=in_keys | in_labels,
        in_statement=in_statement - outside,
        in_scope=in_scope - outside,
        in_sentence=in_sentence - outside,
        in_section=in_sentence if hit.section.cells else in_sentence | asked.matched(hit.text),
        by_synonym=asked.by_synonym(f"{said}。{text[-1]}") | asked.by_synonym(context),
        in_own_words=(asked.matched(scope.own.all) | asked.in_tier(scope.own.all, [])[0]) - theirs,
        in_own_inner_words=asked.matched(scope.own.inner) - theirs,
        share_of_the_column=share_of_the_column,
        names_the_column_by_synonym=asked.names_by_synonym(column, in_keys),
        anchor_before=_anchor(asked.before, asked.matched(left)),
        anchor_after=_anchor(asked.after, asked.matched(right + scope.after[: 2 * _ANCHOR])),
        in_another_tier=bool(outside),
        is_opposite=asked.opposes(said)
        or asked.is_the_other_way(named_keys)
        or (is_short and is_of_another_time(asked.text, *scope.clause)),
        is_a_namesake=is_a_namesake(asked.text, f"{said}。{context}"),
    )


def _not_yet_answered(asked: Asked, before: str) -> str:
    """In 地点是东厅，请准时到场, the second part does not go on about 地点."""
    if not asked.before:
        return before
    last_word = re.escape(asked.tokens[asked.before[0]])
    return re.split(last_word + "[^，]{0,2}[为是由][^，]+，(?!由)", before)[-1]


def _in_the_row(
    asked: Asked, scope: Scope, answer: str, in_tier: Places, is_whole: bool
) -> tuple[Places, Places]:
    """In its other cells, and in their columns' names. A name counts beside its value, as in
    编号为15; or just before the whole name of the asked column, as in 联系人电话. But of two
    numbers, neither belongs to the other: 语文总分 is not the 总分."""
    keys, labels = frozenset[int](), frozenset[int]()
    column = min(asked.matched(scope.column) - asked.vague, default=None)
    for label, key in zip(scope.labels, scope.keys, strict=True):
        places = asked.in_cell(label, key) | (in_tier and asked.in_tier(key, [])[0])
        places -= frozenset(asked.after[:1])  # the 元 of 多少元 names no row
        named = asked.matched(label)
        is_before = is_whole and named and max(named) + 1 == column and asked.share_of(label) == 1
        if places or (is_before and not (_is_a_number(key) and _is_a_number(answer))):
            keys, labels = keys | places, labels | named
    return keys, labels


def _is_a_number(text: str) -> bool:
    return values_in(text) == [text]


def _unit(asked: Asked, answer: str) -> Places:
    """What follows the question word is in the answer itself, as the 天 of 几天."""
    held = asked.anywhere_in(answer)
    count = next((n for n, place in enumerate(asked.after) if place not in held), None)
    return frozenset(asked.after[:count])


def _anchor(places: list[int], matched: Places) -> float:
    found = (_FADING**n for n, place in enumerate(places[:_ANCHOR]) if place in matched)
    return sum(found) * (1 - _FADING)
