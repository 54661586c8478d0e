"""Finds an answer that came as bare text in a question's documents."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from dureader.baseline.passages import Passage, Span
from dureader.baseline.segmentation import Range
from dureader.extensions.ceiling import ceiling
from dureader.extensions.cleaning import blank_noise, narrow
from dureader.readers.answers import Answer
from dureader.report.analysis import Case

_LEAST_SHARE = 0.7  # of an answer, for it to count as a document's
_SHORTEST_RUN = 4  # characters; shorter ones are in any text

Place = tuple[int | None, int]  # a paragraph, and a character in it


def placed(case: Case, text: str) -> Answer | None:
    """An answer may skip paragraphs, so it is found in runs. Of equals, the most useful counts."""
    cleans = bool(blank_noise(text, False).strip())  # an answer may be only an address
    wanted = _comparable(text, cleans)[0]
    best: tuple[tuple[int, int, float], Answer] | None = None
    for passage in case.passages if wanted else []:
        document, places = _characters(passage, cleans)
        runs = list(_runs(wanted, document))
        length = sum(end - start for start, end in runs)
        useful = ceiling(found for found in case.in_passages if found.document == passage.document)
        if length >= _LEAST_SHARE * len(wanted) and (
            not best or (length, -len(runs), useful) > best[0]
        ):
            spans = tuple(span for start, end in runs for span in _spans(places[start:end]))
            best = (length, -len(runs), useful), Answer(text, 1.0, passage.document, spans)
    return best[1] if best else None


def _comparable(text: str, cleans: bool) -> tuple[str, list[int]]:
    """Without what tidying may have changed; and where each character stood."""
    [plain] = narrow([blank_noise(text, False) if cleans else text])
    kept = [place for place, character in enumerate(plain) if not character.isspace()]
    return "".join(plain[place] for place in kept), kept


def _characters(passage: Passage, cleans: bool) -> tuple[str, list[Place]]:
    parts = [(piece.paragraph, *_comparable(piece.text, cleans)) for piece in passage.pieces]
    places = [(paragraph, place) for paragraph, _, kept in parts for place in kept]
    return "".join(text for _, text, _ in parts), places


def _runs(wanted: str, document: str) -> Iterator[Range]:
    """In the document: the longest that the two share, and likewise on each side of it."""
    if (start := document.find(wanted)) >= 0:
        yield start, start + len(wanted)
        return
    matcher, parts = SequenceMatcher(None, wanted, document, autojunk=False), [(0, len(wanted))]
    runs = []
    while parts:
        low, high = parts.pop()
        at, start, size = matcher.find_longest_match(low, high)
        if size >= _SHORTEST_RUN:
            runs.append((at, (start, start + size)))
            parts += [(low, at), (at + size, high)]
    yield from (run for _, run in sorted(runs))


def _spans(places: list[Place]) -> list[Span]:
    spans: list[Span] = []
    for paragraph, place in places:
        start = spans.pop().start if spans and spans[-1].paragraph == paragraph else place
        spans.append(Span(paragraph, start, place + 1))
    return spans
