"""How a candidate stands against those with another value."""

from dureader_ask.answering.account import Account
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.quantities import fit_of_unit
from dureader_ask.retrieval.search import Hit

SLIGHT = 0.4  # about the weight of one character
_BY_SYNONYM = 0.01  # less than any share of a column's own name


def without_the_contradicting(accounts: list[Account]) -> list[Account]:
    """However sure a reader is of it, the other tier or the opposite list goes where one of its
    kind, in the same place, has as much of the question."""
    fitting = [account for account in accounts if not account.contradicts]
    return [
        account
        for account in accounts
        if not account.contradicts
        or not any(
            (other.place, other.candidate.form) == (account.place, account.candidate.form)
            and bool(other.quantities) == bool(account.quantities)
            and other.in_scope >= account.in_scope
            for other in fitting
        )
    ]


class Rivals:
    def __init__(self, hits: list[Hit], asked: Asked, accounts: list[Account]) -> None:
        self.asked, self.accounts = asked, accounts
        self.headings = {(hit.file, heading) for hit in hits for heading in hit.section.headings}

    def evidence_of(self, account: Account) -> dict[str, float]:
        asked, rivals = self.asked, self._rivals_of(account)
        alike = [r for r in rivals if r.place == account.place and self._are_alike(account, r)]
        theirs = frozenset[int]().union(*(r.in_statement for r in alike)) - account.in_scope
        is_theirs = asked.subject in theirs or (
            asked.wanted == "value"
            and asked.subject not in account.in_scope | account.by_synonym
            and any(asked.subject in r.in_statement for r in rivals if r.place == account.place)
        )
        is_for_all = account.in_own_inner_words and asked.subject in account.in_sentence
        # A synonym does not make this row the asked one, if another has the word itself.
        excused = account.by_synonym.difference(*(r.in_keys for r in alike))
        return {
            "lacks_what_tells_apart": asked.weight(theirs - account.in_sentence - excused) > SLIGHT
            or self._has_a_better_heading(account),
            "lacks_what_is_asked_of": (is_theirs and not is_for_all)
            or any(self._stands_nearer(other, account) for other in rivals),
            "lacks_a_difference": any(self._is_a_twin(account, other) for other in rivals),
        }

    def twins_of(self, account: Account) -> list[Account]:
        """Rivals of the same kind that fit the question as well, so that nothing chooses."""
        return [other for other in self._rivals_of(account) if self._is_a_twin(account, other)]

    def _stands_nearer(self, other: Account, account: Account) -> bool:
        """Where no unit was asked for, 2核CPU和4GB内存 has two values, and one is the 内存."""
        asked = self.asked

        def has_the_subject(value: Account) -> bool:
            beside = f"{value.scope.before[-4:]}，{value.scope.after[:3]}"
            return bool(value.quantities) and asked.subject in asked.matched(beside)

        return (
            asked.wanted == "value"
            and other.candidate.hit is account.candidate.hit
            and other.in_scope >= account.in_scope
            and has_the_subject(other) > has_the_subject(account)
            and fit_of_unit(asked.text, account.text) == "unknown"
        )

    def _has_a_better_heading(self, account: Account) -> bool:
        """What stands under 工程师 is not of 高级工程师, if that has a heading of its own."""
        asked, hit = self.asked, account.candidate.hit
        own = asked.matched("".join(hit.section.headings[-1:]))
        return bool(own) and any(
            own < (theirs := asked.matched(heading))
            and asked.weight(theirs - account.in_section) > SLIGHT
            for file, heading in self.headings
            if file == hit.file
        )

    def _is_a_twin(self, account: Account, other: Account) -> bool:
        return (
            other.in_scope >= account.in_scope
            and self._are_alike(account, other)
            and other.anchor_before >= account.anchor_before
            and other.anchor_after >= account.anchor_after
            and _how_named(other) >= _how_named(account)
            and bool(account.anchor_before or _how_named(account))
        )

    def _rivals_of(self, account: Account) -> list[Account]:
        """Those with another value, that the question does not rule out."""
        return [
            other
            for other in self.accounts
            if other.value != account.value
            and not other.contradicts
            and not other.candidate.overlaps(account.candidate)
        ]

    def _are_alike(self, account: Account, other: Account) -> bool:
        if "cell" in (forms := {account.candidate.form, other.candidate.form}):
            is_in_its_row = other.candidate.hit is account.candidate.hit
            is_no_value = self.asked.wanted == "value" and not other.quantities
            return len(forms) == 1 and not (is_in_its_row and is_no_value)
        wanted = self.asked.wanted
        return wanted == "name" or (wanted == "value" and account.units == other.units)


def _how_named(account: Account) -> float:
    return account.share_of_the_column or _BY_SYNONYM * account.names_the_column_by_synonym
