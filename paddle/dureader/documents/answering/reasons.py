"""Why there is no answer, where that is known."""

from dureader.documents.answering.account import Account
from dureader.documents.answering.asked import Asked
from dureader.documents.answering.versions import are_copies
from dureader.documents.retrieval.search import Retrieval
from dureader.documents.retrieval.terms import terms_of

_MOST_NAMED = 4


def reason_of(
    retrieval: Retrieval,
    asked: Asked,
    best: Account | None = None,
    twins: list[Account] | None = None,
) -> str:
    """`twins` fit the question as well as the `best` candidate does."""
    accounted = best.in_section | best.by_synonym if best else frozenset()
    words = (asked.word_at(n) for n in sorted(asked.all - accounted))
    absent = dict.fromkeys(word for word in words if retrieval.absent & set(terms_of(word)))
    if best and best.candidate.evidence.get("lacks_arithmetic"):
        return "The question needs a sum or a count, and an answer is always one piece of the text."
    if best and best.candidate.is_doubtful:
        return "The file could not be read with certainty at this place."
    if absent:
        return f"No section has {_listed(list(absent))}."
    if best and twins:
        if any(are_copies(best.candidate.hit, twin.candidate.hit) for twin in twins):
            return "Two files disagree, and nothing says which is newer."
        return "Several values fit the question equally well."
    return ""


def with_unread(reason: str, count: int) -> str:
    files = "1 file was" if count == 1 else f"{count} files were"
    return f"{reason} {files} not read, or not in full.".strip() if count else reason


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words[:_MOST_NAMED])
