"""What a model gives back."""

from dataclasses import dataclass

from dureader.encoding.passages import Span


@dataclass(frozen=True)
class Answer:
    """`text` is cut from `documents[document]` by `spans`, and then tidied if the model says so."""

    text: str
    score: float
    document: int
    spans: tuple[Span, ...]
    yesno: str | None = None  # Yes, No or Depends, from a model with that head
