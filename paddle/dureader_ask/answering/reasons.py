"""Why there is no answer, where that is known."""

from dureader.extensions.language import lexicon
from dureader_ask.answering.account import Account
from dureader_ask.answering.asked import Asked
from dureader_ask.answering.choice import Candidate
from dureader_ask.answering.sources import are_copies
from dureader_ask.retrieval.search import Hit, Retrieval
from dureader_ask.retrieval.terms import terms_of

_MOST_NAMED = 4
_NEARLY_AS_LIKELY = 0.4  # of the best candidate's confidence
_DISAGREE = "Two files disagree, and nothing says which is newer."
_OF_VETOES = {
    "lacks_force": "The file is marked as a draft or as void.",
    "lacks_arithmetic": "The question needs a sum or a count, and an answer is always one piece "
    "of the text.",
    "lacks_legibility": "The file could not be read with certainty at this place.",
    "lacks_the_scale": "The table gives this value in another unit.",
    "lacks_a_verdict": "A question of yes or no gets no sure answer; read the passage.",
    "lacks_items": "This is only a part of the list.",
}


def reason_of(
    retrieval: Retrieval,
    asked: Asked,
    best: Account | None = None,
    twins: list[Candidate] | None = None,
) -> str:
    """`twins` fit the question's words as well as the `best` candidate does."""
    found = best.candidate if best else None
    if found and (veto := next(filter(found.evidence.get, _OF_VETOES), None)):
        return _OF_VETOES[veto]
    accounted = best.in_section | best.by_synonym if best else frozenset()
    words = dict.fromkeys(asked.word_at(n) for n in sorted(asked.all - accounted))
    # A word that the dictionary lacks may be a fragment, as the 天假 of 几天假 is.
    whole = [word for word in words if word.isascii() or lexicon.describe(word).rarity < 1]
    if absent := [word for word in whole if retrieval.absent & set(terms_of(word))]:
        return f"No section has {', '.join(f'“{word}”' for word in absent[:_MOST_NAMED])}."
    if found and twins:
        if any(are_copies(found.hit, twin.hit) for twin in twins):
            return _DISAGREE
        if any(twin.confidence >= _NEARLY_AS_LIKELY * found.confidence for twin in twins):
            return "Several values fit the question about equally well."
    return ""


def reason_of_amendment(hit: Hit, amendment: Hit) -> str:
    if are_copies(hit, amendment):
        return _DISAGREE
    return "Another place may change or end this, or gives another value."


def with_unread(reason: str, count: int) -> str:
    files = "1 file was" if count == 1 else f"{count} files were"
    return f"{reason} {files} not read, or not in full.".strip() if count else reason
