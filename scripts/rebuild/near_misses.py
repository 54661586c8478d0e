"""Questions that the files almost answer, made by rule from questions that they do answer.

A confidence that never saw such questions is sure of the next row, or of the other tier
(Kamath et al. 2020).
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as changed

from dureader.baseline.segmentation import segment
from dureader.extensions.language import lexicon
from dureader.extensions.language.question_words import wanted_by, without_asking
from dureader_ask.answering.clauses import CLAUSE
from dureader_ask.answering.quantities import quantities_in
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.evaluation.rightness import holds_answer, holds_reference
from dureader_ask.parsing.blocks import Block, Piece, row_block
from dureader_ask.retrieval.search import Hit, Retrieval, scored


def has_one_short_answer(question: Labelled) -> bool:
    """What is left of a list, or of an older version, would still answer."""
    is_short = wanted_by(question.question) in ("value", "name", "phrase")
    return is_short and not re.search("structure|version", question.kind or "")


def without_its_answer(question: Labelled, found: Retrieval, rng: random.Random) -> Retrieval:
    """The answer's clause is deleted. In a table it is the answer's row, or its column."""
    hits = [*found.hits, *found.further]
    answering = [hit for hit in hits if holds_answer(question, hit)]
    columns = {
        cell.name
        for hit in answering[:1]
        for cell in hit.section.cells
        if holds_reference(question, hit.section.text[cell.start : cell.end])
    }
    drops_columns = bool(columns) and rng.random() < 0.4
    kept = []
    for hit in hits:
        blocks = hit.section.blocks
        if hit.section.cells and drops_columns:
            blocks = _row_without(hit, columns)
        elif hit in answering:
            blocks = [] if hit.section.cells else _prose_without(question, blocks)
        if blocks:
            section = changed(hit.section, blocks=blocks)
            kept.append(
                scored(replace(hit, section=section), found.shares)
                if blocks is not hit.section.blocks
                else hit
            )
    kept.sort(key=lambda hit: -hit.score)
    return replace(found, hits=kept[: len(found.hits)], further=kept[len(found.hits) :])


def about_something_else(
    question: Labelled, found: Retrieval, words: Sequence[str], rng: random.Random
) -> str | None:
    """A number, a noun or a character of one is replaced, where the answer's clause has it too."""
    hits, text = [*found.hits, *found.further], question.question
    if not (hit := next((hit for hit in hits if holds_answer(question, hit)), None)):
        return None
    clauses = [hit.section.text] if hit.section.cells else CLAUSE.findall(hit.section.text)
    said = " ".join([*(c for c in clauses if holds_reference(question, c)), *hit.section.path[-1:]])
    everything = " ".join(f"{hit.context} {hit.section.text}" for hit in hits)
    numbers = [n for n in re.findall(r"\d+", text) if re.search(rf"(?<!\d){n}(?!\d)", said)]
    if numbers and not any(q.is_a_range for q in quantities_in(said)) and rng.random() < 0.6:
        old = rng.choice(numbers)
        others = [str(int(old) + step) for step in range(1, 40)]
        others = [n for n in others if not re.search(rf"(?<!\d)0*{n}(?!\d)", everything)][:3]
        return re.sub(rf"(?<!\d){old}(?!\d)", rng.choice(others), text) if others else None
    nouns = [word for word in segment(without_asking(text)) if is_a_noun(word) and word in said]
    if not nouns:
        return None
    old = min(nouns, key=lambda word: (everything.count(word), rng.random()))
    tag = lexicon.describe(old).tag
    new = rng.choice([word for word in words if lexicon.describe(word).tag == tag] or words)
    if len(old) > 2 and tag != lexicon.describe("员工").tag and rng.random() < 0.5:
        new = new[0] + old[1:]
    return None if new in everything else text.replace(old, new)


def is_a_noun(word: str) -> bool:
    return bool(re.fullmatch("[\u4e00-\u9fff]{2,}", word)) and lexicon.may_name(word)


def _row_without(hit: Hit, columns: set[str]) -> list[Block]:
    text = hit.section.text
    fields = [
        (c.name, [Piece(text[c.start : c.end])]) for c in hit.section.cells if c.name not in columns
    ]
    return [row_block(fields, hit.section.blocks[0].title)] if fields else []


def _prose_without(question: Labelled, blocks: list[Block]) -> list[Block]:
    kept = []
    for block in blocks:
        clauses = re.findall(f"{CLAUSE.pattern}.?", block.text, re.DOTALL)
        rest = [
            clause
            for clause in clauses
            if not holds_reference(question, clause)
            and not any(clause[:-1][-8:] in answer for answer in question.answers)
        ]
        if text := "".join(rest).strip():
            kept.append(changed(block, pieces=[Piece(text)]))
    return kept
