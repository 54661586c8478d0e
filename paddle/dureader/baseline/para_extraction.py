"""Paragraph extraction, the baseline's first update: each document becomes one passage."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from dureader.baseline.overlap import f1_score
from dureader.data.records import Tokens

TokenSpan = tuple[int, int]  # the end is inclusive
Paragraphs = dict[int, Tokens]  # by their numbers in the document
Ranking = Callable[[Tokens, Paragraphs], list[int]]  # for a question


class Joined(NamedTuple):
    tokens: Tokens
    places: dict[int | None, range]  # of each paragraph's tokens; None is the title


def rank_by_f1(question: Tokens, paragraphs: Paragraphs) -> list[int]:
    """The best first. Ties go to the shorter, then the earlier."""
    wanted = Counter(question)
    return sorted(paragraphs, key=lambda n: (-f1_score(paragraphs[n], wanted), len(paragraphs[n])))


def extract(
    question: Tokens,
    title: Tokens,
    all_paragraphs: list[Tokens],
    answer_paragraph: int | None,
    max_p_len: int,
    top_k: int,
    splitter: str,
    rank: Ranking = rank_by_f1,
) -> Joined:
    """`answer_paragraph` is always kept. Only training may name it."""
    paragraphs = remove_duplicates(all_paragraphs)
    if passage_length(title, paragraphs) <= max_p_len:
        kept = paragraphs
    else:
        kept = {}
        if answer_paragraph is not None:
            number = first_copy(all_paragraphs, answer_paragraph)
            kept[number] = paragraphs[number]
        for number in rank(question, paragraphs)[:top_k]:
            if passage_length(title, kept) > max_p_len:
                break
            kept[number] = paragraphs[number]
    return join(title, kept, max_p_len, splitter)


def remove_duplicates(paragraphs: list[Tokens]) -> Paragraphs:
    """The first copy of each text stays."""
    firsts: dict[str, int] = {}
    for number, tokens in enumerate(paragraphs):
        firsts.setdefault("".join(tokens), number)
    return {number: paragraphs[number] for number in firsts.values()}


def first_copy(paragraphs: list[Tokens], number: int) -> int:
    """The paragraph that stands for this one."""
    text = "".join(paragraphs[number])
    return next(n for n, tokens in enumerate(paragraphs) if "".join(tokens) == text)


def passage_length(title: Tokens, paragraphs: Paragraphs) -> int:
    """Each paragraph comes after a splitter."""
    return len(title) + len(paragraphs) + sum(map(len, paragraphs.values()))


def join(title: Tokens | None, kept: Paragraphs, max_p_len: int, splitter: str) -> Joined:
    """In the document's order, and cut to length."""
    pieces: list[tuple[int | None, Tokens]] = [] if title is None else [(None, title)]
    pieces += sorted(kept.items())
    passage = Joined([], {})
    for number, tokens in pieces:
        if passage.places:
            if len(passage.tokens) == max_p_len:
                break
            passage.tokens.append(splitter)
        first = len(passage.tokens)
        passage.tokens.extend(tokens[: max_p_len - first])
        passage.places[number] = range(first, len(passage.tokens))
    return passage


def move_span(
    span: TokenSpan, paragraphs: list[Tokens], number: int, passage: Joined
) -> TokenSpan | None:
    """From paragraph `number` to the passage. None where it was dropped or cut off."""
    start, end = span
    place = passage.places.get(number, passage.places.get(first_copy(paragraphs, number)))
    if place is None or end >= len(place):
        return None
    # A copy has the same text, but may be segmented otherwise.
    words = passage.tokens[place[start] : place[end] + 1]
    is_same = "".join(words) == "".join(paragraphs[number][start : end + 1])
    return (place[start], place[end]) if is_same else None
