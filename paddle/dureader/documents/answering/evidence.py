"""The check of each candidate against the question. A script fits the weight of each finding.

What starts with `lacks` can only speak against a candidate, and what starts with `bias` either way.
All else can only speak for it. To change what a name means, drop stored fits in migrations.py.
"""

import math
from collections import defaultdict

from dureader.documents.answering import contrasts
from dureader.documents.answering.account import Account
from dureader.documents.answering.asked import Asked, Places
from dureader.documents.answering.cell_evidence import CellCheck
from dureader.documents.answering.denials import is_denied
from dureader.documents.answering.extent import ARTICLE, LONGEST_ANSWER
from dureader.documents.answering.rivals import Rivals
from dureader.documents.answering.units import fit_of_unit, is_for_another_period
from dureader.documents.answering.wording import NOT, wording_of
from dureader.documents.retrieval.search import Hit, Retrieval
from dureader.extensions.language.question_words import without_asking

Evidence = dict[str, float]

_LEAST = 1e-3  # of a reader's confidence
_NEAREST_WORD = 0.3  # what it adds to an anchor
_LINKS = "是为在由于的即叫指"


class Check:
    def __init__(self, retrieval: Retrieval, asked: Asked, accounts: list[Account]) -> None:
        self.retrieval, self.asked = retrieval, asked
        self.surest = max(_logit(account.candidate.chance) for account in accounts)
        self.rivals = Rivals(retrieval.hits, asked, accounts)
        self.anywhere = self.rivals.in_any_clause.union(*(a.in_section for a in accounts))
        found = [*retrieval.hits, *retrieval.further]
        self.in_places = _in_each_place(asked, found)
        self.cells = CellCheck(asked, found)

    def evidence_of(self, account: Account) -> Evidence:
        needed = self._needed_of(account)
        lacking = needed - account.in_sentence
        is_cell = account.candidate.form == "cell"
        return {
            "bias": 1.0,
            **self._of_the_match(account, needed),
            **self._of_what_lacks(account, lacking),
            **self.rivals.evidence_of(account),
            **self._of_the_type(account),
            **(self.cells.evidence_of(account, lacking) if is_cell else self._of_prose(account)),
        }

    def _needed_of(self, account: Account) -> Places:
        """A vague word is not needed beside the one that says what is asked for."""
        is_named = self.asked.subject in account.in_statement - account.in_keys
        is_named |= account.share_of_the_column == 1
        return self.asked.all - account.by_synonym - (self.asked.vague if is_named else set())

    def _in_its_file(self, account: Account) -> Places:
        """Under other headings. People name a file's topic in words that few sections repeat."""
        elsewhere = (
            places
            for place, places in self.in_places.items()
            if place[0] == account.place[0] and place != account.place
        )
        return frozenset[int]().union(*elsewhere)

    def _is_open(self, account: Account) -> bool:
        """Running text answers how, why or which ones. Nothing in the question can check it,
        unless it names several things where the question word stands."""
        asked = self.asked
        if asked.wanted not in ("prose", "list") or account.candidate.form != "prose":
            return False
        head, mark, _ = account.text.partition("、")
        follows = asked.matched(f"{account.scope.before[-8:]}{head}") >= set(asked.before[:4])
        return not (asked.wanted == "list" and mark and follows and asked.all <= account.in_scope)

    def _of_the_match(self, account: Account, needed: Places) -> Evidence:
        asked, hit, hits = self.asked, account.candidate.hit, self.retrieval.hits
        is_open = self._is_open(account)
        all_in_scope, all_in_section = needed <= account.in_scope, needed <= account.in_section
        all_in_file = needed <= account.in_section | self._in_its_file(account)
        is_introduced = asked.wanted == "list" and all_in_scope
        is_unchecked = (
            is_open
            # A question of yes or no has no type of answer, so only its words can check one.
            or (asked.wanted == "yesno" and not all_in_section)
            or (len(account.text) > LONGEST_ANSWER and not is_introduced)
        )
        return {
            "search": hit.score,
            "search_rank": hit.score / (max(hit.score, *(h.score for h in hits)) or 1),
            "search_lead": hit.score - max((h.score for h in hits if h is not hit), default=0),
            "search_terms": self.retrieval.share_of(hit.terms),
            "characters": asked.share(asked.anywhere_in(account.said)),
            "in_section": asked.share(account.in_section | account.by_synonym),
            "all_in_scope": all_in_scope and not is_open,
            "all_in_section": all_in_section and not is_open,
            "all_in_file": all_in_file and not is_open,
            "lacks_a_check": is_unchecked or account.candidate.is_doubtful,
        }

    def _of_what_lacks(self, account: Account, lacking: Places) -> Evidence:
        asked = self.asked
        keys = frozenset() if asked.wanted == "yesno" else asked.keys
        return {
            "lacks_words": math.log1p(asked.weight(lacking)),
            "lacks_a_noun": min(asked.weight(lacking & asked.nouns - account.in_section), 2),
            "lacks_a_latin_word": bool(lacking & asked.latin),
            "lacks_a_key": bool(keys - account.in_scope) or account.is_a_namesake,
            "lacks_the_nearest_key": contrasts.has_another_key(asked, account),
            "lacks_what_is_nowhere": math.log1p(asked.weight(lacking - self.anywhere)),
            "lacks_a_part": contrasts.gap_in(asked, account, lacking),
            "lacks_a_modifier": contrasts.has_another_modifier(asked, account, lacking),
            "lacks_the_tier": account.in_another_tier,
            "lacks_the_polarity": account.is_opposite or is_denied(asked, account),
            "lacks_its_ending": contrasts.has_another_end(asked, account)
            or contrasts.is_another_field(asked, account),
        }

    def _of_the_type(self, account: Account) -> Evidence:
        if self.asked.wanted != "value":
            is_a_number = account.quantities == [account.text]
            return {"lacks_the_unit": is_a_number and "谁" in self.asked.text}
        question, text = self.asked.text, account.text
        values = [v for v in account.quantities + ARTICLE.findall(text) if v not in question]
        unit = fit_of_unit(question, text, account.scope.column)
        is_of_another_period = is_for_another_period(question, account.part + account.scope.column)
        return {
            "has_the_unit": unit == "same",
            "lacks_the_unit": unit == "other" or is_of_another_period,
            "lacks_a_value": not values,
            "lacks_one_value": len(values) > 1,
            "own_words": min(self.asked.weight(account.in_own_inner_words), 1),
            "lacks_words_of_a_rival": min(self.asked.weight(account.in_inner_words_of_rivals), 1),
            "lacks_words_of_its_own": bool(account.scope.of_rivals) and not account.in_own_words,
        }

    def _of_prose(self, account: Account) -> Evidence:
        asked, candidate = self.asked, account.candidate
        headings = candidate.hit.section.headings
        heading = without_asking(headings[-1]) if headings else ""
        evidence = {
            "reader": _logit(candidate.chance) - _logit(0),
            "reader_behind": _logit(candidate.chance) - self.surest,
            "pointed_at": 0.0 if candidate.rank is None else 1 / (1 + candidate.rank),
        }
        if candidate.form == "faq":
            return evidence | {"bias_of_a_faq": 1.0, "same_question": asked.share_of(heading)}
        if candidate.form == "list":
            lead = account.scope.lead
            return evidence | {
                "bias_of_a_list": 1.0,
                "introduced": asked.share(asked.matched(lead) | asked.matched(heading)),
                "lacks_the_polarity_of_a_list": (NOT in wording_of(lead)) > (NOT in asked.wording),
            }
        is_open, is_a_phrase = self._is_open(account), asked.wanted in ("phrase", "name")
        anchor = max(account.anchor_before, account.anchor_after)
        return evidence | {
            f"bias_of_{asked.wanted}": 1.0,
            "bias_of_length": math.log(len(account.text)) / 3 * is_a_phrase,
            "anchor_before": account.anchor_before * (not is_open),
            "anchor_after": account.anchor_after * (not is_open),
            "lacks_an_anchor": not (is_open or account.in_statement)
            and asked.subject not in account.in_scope,
            "lacks_a_neighbour": is_a_phrase and bool(asked.before) and anchor < _NEAREST_WORD,
            "lacks_an_edge": is_a_phrase and not self._has_edges(account),
            "all_in_a_clause": asked.all <= account.in_scope and not is_open,
            "lacks_news": asked.share_of(account.text) ** 2 * (asked.wanted != "yesno"),
        }

    def _has_edges(self, account: Account) -> bool:
        """Whether a mark, a link or a word of the question stands on each side of the phrase."""
        before, after = account.scope.before.rstrip()[-1:], account.scope.after.lstrip()[:1]
        return all(
            not side.isalnum() or side.lower() in self.asked.text + _LINKS
            for side in (before, after)
        )


def _in_each_place(asked: Asked, hits: list[Hit]) -> dict[tuple[str, str], Places]:
    """By the terms of the search, which are at hand."""
    bare = [token.strip("⟨⟩") for token in asked.tokens]
    terms = [(bare[n - 1] + bare[n], {n - 1, n}) for n in asked.all if n]
    terms += [(bare[n], {n}) for n in asked.latin]
    found: dict[tuple[str, str], Places] = defaultdict(frozenset)
    for hit in hits:
        found[hit.file, hit.context] |= {n for term, own in terms if term in hit.terms for n in own}
    return found


def _logit(chance: float) -> float:
    chance = min(max(chance, _LEAST), 1 - _LEAST)
    return math.log(chance / (1 - chance))
