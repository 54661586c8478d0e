"""The check of each candidate against the question. A script fits the weight of each finding.

What starts with `lacks` can only speak against a candidate, and what starts with `bias` either way.
All else can only speak for it. To change what a name means, drop stored fits in migrations.py.
"""

import math
import re
from collections import defaultdict

from dureader.extensions.language.question_words import without_asking
from dureader_ask.answering.account import Account
from dureader_ask.answering.asked import OTHER_TIME, Asked, Places
from dureader_ask.answering.cell_evidence import CellCheck
from dureader_ask.answering.clauses import LONGEST_ANSWER
from dureader_ask.answering.extent import ARTICLE
from dureader_ask.answering.quantities import fit_of_unit
from dureader_ask.answering.rivals import SLIGHT, Rivals
from dureader_ask.answering.sources import is_void
from dureader_ask.answering.wording import BREAK, wording_of
from dureader_ask.retrieval.search import Hit, Retrieval

Evidence = dict[str, float]

_LEAST = 1e-3  # of a reader's confidence
_ENOUGH = 3.0  # the weight of about three words
_SAME_QUESTION = 0.75  # the share of a FAQ's question that ours has
_EXCEPTION = re.compile(
    "(?:^|(?<=[，（(]))(?:除[^，。]+?外|[^，。]+除外|不(?:含|包[括含])[^，。）)]+)"
)


class Check:
    def __init__(self, retrieval: Retrieval, asked: Asked, accounts: list[Account]) -> None:
        self.retrieval, self.asked = retrieval, asked
        self.rivals = Rivals(retrieval.hits, asked, accounts)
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
        is_unchecked = is_open or (len(account.text) > LONGEST_ANSWER and not is_introduced)
        is_a_faq = account.candidate.form == "faq" and self._asks_the_same(account)
        return {
            "search_rank": hit.score / (max(hit.score, *(h.score for h in hits)) or 1),
            "search_lead": hit.score - max((h.score for h in hits if h is not hit), default=0),
            "search_terms": self.retrieval.share_of(hit.terms),
            "characters": asked.share(asked.anywhere_in(account.said)),
            "in_section": asked.share(account.in_section | account.by_synonym),
            "weight_in_section": math.log1p(min(asked.weight(account.in_section), _ENOUGH)),
            "all_in_section": all_in_section and not is_open,
            "all_in_file": all_in_file and not is_open,
            "lacks_a_check": is_unchecked,
            "lacks_a_verdict": asked.wanted == "yesno" and not is_a_faq,
            "lacks_legibility": account.candidate.is_doubtful,
            "lacks_force": is_void(hit),
            "lacks_items": account.candidate.is_partial,
        }

    def _asks_the_same(self, account: Account) -> bool:
        """Whether a FAQ's question has all words of ours, and few others."""
        heading = without_asking(account.candidate.hit.section.headings[-1])
        in_both = self.asked.matched(heading) | account.by_synonym
        return self.asked.all <= in_both and self.asked.share_of(heading) >= _SAME_QUESTION

    def _of_what_lacks(self, account: Account, lacking: Places) -> Evidence:
        asked = self.asked
        beside = account.part.replace(account.text, "，")
        keys = frozenset() if asked.wanted == "yesno" else asked.keys
        return {
            "lacks_words": math.log1p(asked.weight(lacking)),
            "lacks_a_key": bool(keys - account.in_scope)
            or any(key not in asked.text for key in OTHER_TIME.findall(beside)),
            "lacks_a_whole_name": account.is_a_namesake,
            "lacks_a_modifier": _has_another_modifier(asked, account, lacking),
            "lacks_the_tier": account.in_another_tier,
            "lacks_the_polarity": account.is_opposite or _is_excepted(asked, account),
            "lacks_its_field": _is_another_field(asked, account),
        }

    def _of_the_type(self, account: Account) -> Evidence:
        if self.asked.wanted != "value":
            is_a_number = account.quantities == [account.text]
            return {"lacks_the_unit": is_a_number and "谁" in self.asked.text}
        question, text = self.asked.text, account.text
        values = [v for v in account.quantities + ARTICLE.findall(text) if v not in question]
        unit = fit_of_unit(question, text, account.scope.column)
        return {
            "has_the_unit": unit == "same",
            "lacks_the_unit": unit == "other",
            "lacks_a_value": not values,
            "own_words": min(self.asked.weight(account.in_own_inner_words), 1),
            "lacks_words_of_its_own": bool(account.scope.of_rivals) and not account.in_own_words,
        }

    def _of_prose(self, account: Account) -> Evidence:
        asked, candidate = self.asked, account.candidate
        headings = candidate.hit.section.headings
        heading = without_asking(headings[-1]) if headings else ""
        evidence = {
            "reader": _logit(candidate.chance) - _logit(0),
            "pointed_at": 0.0 if candidate.rank is None else 1 / (1 + candidate.rank),
        }
        if candidate.form == "faq":
            return evidence | {"bias_of_a_faq": 1.0, "same_question": asked.share_of(heading)}
        if candidate.form == "list":
            return evidence | {"bias_of_a_list": 1.0}
        is_open, is_a_phrase = self._is_open(account), asked.wanted in ("phrase", "name")
        return evidence | {
            f"bias_of_{asked.wanted}": 1.0,
            "bias_of_length": math.log(len(account.text)) / 3 * is_a_phrase,
            "anchor_before": account.anchor_before * (not is_open),
            "anchor_after": account.anchor_after * (not is_open),
        }


def _has_another_modifier(asked: Asked, account: Account, lacking: Places) -> bool:
    """Whether each puts a word of its own before the same one: 紧急故障 and 一般故障."""

    def is_swapped(n: int, text: str, matched: Places) -> bool:
        wording, shared = wording_of(text), "".join(asked.tokens[n + 1 : n + 3])
        is_modified = wording.count(shared) > (BREAK + wording).count(BREAK + shared)
        return {n + 1, n + 2} <= matched and is_modified

    def must_stand_beside(n: int) -> bool:
        """A whole word may stand in a heading or an earlier part. The 甲 of 甲方 may not, nor may
        what comes before a role: the 景区负责人 is not the 售票处负责人."""
        word, shortest = asked.words[n], 2 if n in account.in_scope else 1
        is_a_part = word.startswith(asked.tokens[n]) and shortest <= len(word) <= 3
        return is_a_part or asked.wanted == "name"

    in_part = asked.matched(account.part)
    stated = account.in_scope if account.candidate.form == "faq" else account.in_statement
    return any(is_swapped(n, account.said, stated) for n in lacking) or any(
        is_swapped(n, account.part, in_part) and must_stand_beside(n) for n in asked.all - in_part
    )


def _is_excepted(asked: Asked, account: Account) -> bool:
    """The clause has a word of the question only where it leaves something out: 除北京外."""
    clause = "。".join(account.scope.clause)
    rest = clause if _EXCEPTION.search(asked.text) else _EXCEPTION.sub("，", clause)
    return asked.weight(asked.matched(clause) - asked.matched(rest)) > SLIGHT


def _is_another_field(asked: Asked, account: Account) -> bool:
    """A field is shown without its label, so no word that it needs may be another field's. That
    may be a blank one, such as 设计单位：, which only seems to introduce it."""
    candidate, lead = account.candidate, account.scope.lead
    label, colon, _ = account.part.replace(":", "：").partition("：")
    if not (colon and asked.before and candidate.words == (candidate.start, candidate.end)):
        return False
    if asked.weight(account.in_section - account.in_sentence) > SLIGHT:
        return True
    named = asked.matched(label) | asked.by_synonym(label) | asked.in_tier(label, [])[0]
    is_below = lead.endswith(("：", ":")) and asked.before[0] in asked.matched(lead[-3:])
    return is_below and asked.share_of(label) < 1 and named <= asked.matched(lead)


def _in_each_place(asked: Asked, hits: list[Hit]) -> dict[tuple[str, str], Places]:
    """By the terms of the search, which are at hand."""
    bare = [token.strip("⟨⟩") for token in asked.tokens]
    terms = [(bare[n - 1] + bare[n], {n - 1, n}) for n in asked.all if n]
    terms += [(bare[n], {n}) for n in asked.all if bare[n].isascii()]
    found: dict[tuple[str, str], Places] = defaultdict(frozenset)
    for hit in hits:
        found[hit.file, hit.context] |= {n for term, own in terms if term in hit.terms for n in own}
    return found


def _logit(chance: float) -> float:
    chance = min(max(chance, _LEAST), 1 - _LEAST)
    return math.log(chance / (1 - chance))
