"""The best answer that some passages hold: what a perfect reader could score."""

from collections.abc import Iterable
from dataclasses import dataclass

from dureader.baseline.labels import SEARCHED_TOKENS
from dureader.baseline.overlap import best_span
from dureader.baseline.passages import Passage, Piece, Span
from dureader.data.records import Record
from dureader.extensions.cleaning import narrow, tidy
from dureader.scoring.metrics import rouge_l, squeeze

_NUDGES = (0, 1, -1, 2, -2)  # tokens


@dataclass(frozen=True)
class Reachable:
    rouge_l: float
    reference: int
    document: int
    spans: tuple[Span, ...]


def reachable(record: Record, passages: Iterable[Passage], tidied: bool = False) -> list[Reachable]:
    """In each passage, the span closest to each reference, with its ROUGE-L."""
    references = [squeeze(answer) for answer in record.answers or []]
    answers = [narrow(answer) for answer in record.segmented_answers or []]
    found = []
    for passage in passages:
        tokens = narrow(passage.tokens())
        for number, answer in enumerate(answers):
            matches = [
                (match.f1, first + match.start, first + match.end)
                for first in range(0, len(tokens), SEARCHED_TOKENS // 2)  # the search is quadratic
                if (match := best_span(tokens[first : first + SEARCHED_TOKENS], answer))
            ]
            if matches:
                _, start, end = max(matches, key=lambda match: match[0])
                text, spans = _nudged(passage, start, end, references[number])
                score = rouge_l(squeeze(tidy(text) if tidied else text), references)
                found.append(Reachable(score, number, passage.document, spans))
    return found


def _nudged(passage: Passage, start: int, end: int, reference: str) -> tuple[str, tuple[Span, ...]]:
    """Token F1 ignores order, so its span may take the full stop before an answer for its last."""
    [wanted] = narrow([reference])
    near = [(start + a, end + b) for a in _NUDGES for b in _NUDGES if 0 <= start + a <= end + b]
    cuts = [passage.cut(*pair) for pair in near]
    return max(cuts, key=lambda cut: rouge_l(squeeze(narrow([cut[0]])[0]), [wanted]))


def best_of_each(found: list[Reachable]) -> list[Reachable]:
    """One for each reference; the later of equals."""
    return list({item.reference: item for item in sorted(found, key=lambda i: i.rouge_l)}.values())


def ceiling(found: Iterable[Reachable]) -> float:
    return max((item.rouge_l for item in found), default=0.0)


def whole_documents(record: Record) -> list[Passage]:
    """The documents of a segmented record that is not extracted, each as one passage."""
    passages = []
    for number, document in enumerate(record.documents):
        title = document.segmented_title or []
        pieces = [Piece(None, document.title or "".join(title), title)]
        paragraphs = zip(document.texts(), document.segmented_paragraphs or [], strict=True)
        pieces += [Piece(n, text, tokens) for n, (text, tokens) in enumerate(paragraphs)]
        passages.append(Passage(number, pieces))
    return passages
