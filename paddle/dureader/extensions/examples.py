"""An example with what the extensions add to it."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from dureader.baseline.examples import Example, Target
from dureader.baseline.passages import Passage

NO_LABEL = -1


class ExtendedExample(Example, kw_only=True):
    """An impossible question has no targets."""

    name: str = ""
    targets: list[Target] = []
    matches: list[float] = []  # how well each target matches its reference
    firsts: list[int] = []  # of each passage, the first token that an answer may start at
    features: list[np.ndarray] = []  # [tokens, columns] for each passage
    selected: list[bool] = []
    yesno: int = NO_LABEL
    texts: list[list[str]] = []  # each passage's tokens
    references: list[str] = []
    rewards: np.ndarray | None = None  # [spans, 4]: passage, start, end and ROUGE-L


class Supervision(Struct, frozen=True):
    """What the losses need of an example."""

    multi_answer: bool = False
    texts: bool = False
    rewards: bool = False
    limit: int = 200  # of a span's tokens
    cut_to_limit: bool = False
    impossible: bool = False  # whether questions without an answer are trained on
    yesno: bool = False


class Context(Passage):
    """A SQuAD context. An answer is never in its title, and is never tidied."""


def first_answer_token(passage: Passage) -> int:
    title = passage.pieces[0]
    return len(title.tokens) + 1 if isinstance(passage, Context) and title.paragraph is None else 0


@dataclass
class Vectorized:
    example: ExtendedExample
    passages: list[Passage]  # in the example's tokens
    words: list[Passage]
    word_positions: list[np.ndarray]  # of each subword's word; no entry without subwords
