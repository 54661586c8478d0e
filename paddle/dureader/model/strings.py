"""A plain string as a document, and the way back from an answer to its offsets."""

from dataclasses import replace
from typing import Any

from dureader.encoding.passages import Span
from dureader.model.answers import Answer
from dureader.model.config import Config
from dureader.preprocess.cleaning import tidy
from dureader.preprocess.paragraphs import split_paragraphs
from dureader.preprocess.segmentation import Range
from dureader.preprocess.stages import LONGEST_CONTEXT


def document_of(text: str, config: Config) -> dict[str, Any]:
    """A context that is read whole, or else paragraphs that extraction can choose among."""
    if _is_context(text, config):
        return {"paragraphs": [text], "read_as": "context"}
    return {"paragraphs": [text[start:end] for start, end in split_paragraphs(text)]}


def placed_in_strings(answers: list[Answer], given: list[Any], config: Config) -> list[Answer]:
    """`given` are the documents as the user gave them."""
    ranges = {
        n: split_paragraphs(text)
        for n in {answer.document for answer in answers}
        if isinstance(text := given[n], str) and not _is_context(text, config)
    }
    return [
        _placed(a, given[a.document], ranges[a.document], config) if a.document in ranges else a
        for a in answers
    ]


def _placed(answer: Answer, text: str, ranges: list[Range], config: Config) -> Answer:
    """Spans in the paragraphs of `text` become spans in `text`; neighbours join."""
    spans: list[Span] = []
    for span in answer.spans:
        offset = ranges[span.paragraph or 0][0]
        start, end = offset + span.start, offset + span.end
        if spans and not text[spans[-1].end : start].strip():
            start = spans.pop().start
        spans.append(Span(0, start, end))
    cut = "".join(text[span.start : span.end] for span in spans)
    return replace(
        answer, text=tidy(cut) if config.recipe.decoding.tidy else cut, spans=tuple(spans)
    )


def _is_context(text: str, config: Config) -> bool:
    return config.strings_are_contexts and len(text) <= LONGEST_CONTEXT
