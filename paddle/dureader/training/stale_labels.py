"""Notices tokens and labels that no longer fit their record, because its texts were edited."""

import re
from collections import Counter

from dureader.baseline.labels import related_paragraph
from dureader.baseline.overlap import f1_score
from dureader.data.records import Record, Tokens

REMEDY = "`dureader preprocess --relabel` on the file that is not extracted mends that"

_OTHER = re.compile("[^0-9a-z０-９ａ-ｚ\\u4e00-\\u9fff]+")


def why_stale(record: Record) -> str:
    """Empty for a record whose labels fit, or that has none yet."""
    if record.answer_spans is None:
        return ""
    if not _answers_fit(record):
        return "its `answers` differ from its `segmented_answers`"
    if (number := record.answer_document) is None or not record.answer_spans:
        return ""
    document, [(start, end), *_] = record.documents[number], record.answer_spans
    if document.is_selected is False:
        return f"its span is in document {number}, which is not selected"
    tokens = related_paragraph(document)
    span = _bare("".join(tokens[start : end + 1]))
    original = iter(_bare("".join(piece.text for piece in document.origin or [])))
    if document.origin and not all(c in original for c in span):  # cleaning leaves gaps
        return f"its span is not in the text of document {number}"
    if not record.is_extracted:
        if tokens and not _are_of(tokens, document.texts()[document.most_related_para or 0]):
            return f"the paragraph of its span, in document {number}, differs from its tokens"
        if record.fake_answers and span != _bare(record.fake_answers[0]):
            return "its span's text differs from `fake_answers`"
    if span and record.answers and not _matches(span, record.answers, record.match_scores or [0]):
        return "its span does not match its `answers`"
    return ""


def _matches(span: str, answers: list[str], match_scores: list[float]) -> bool:
    """The stored score is of words, so only a far lower one, of characters, shows an edit."""
    found = max(f1_score(list(span), Counter(_bare(answer))) for answer in answers)
    return found == 1 if match_scores[0] == 1 else found >= match_scores[0] / 2 - 0.1


def drop_stale_tokens(record: Record) -> None:
    """So that they are cut anew from the texts."""
    if not _answers_fit(record):
        record.segmented_answers = None
    if not _are_of(record.segmented_question or [], record.question):
        record.segmented_question = None
    for document in record.documents:
        if document.title is not None and not _are_of(
            document.segmented_title or [], document.title
        ):
            document.segmented_title = None
        if not all(map(_are_of, document.segmented_paragraphs or [], document.paragraphs or [])):
            document.segmented_paragraphs = None


def _answers_fit(record: Record) -> bool:
    answers, tokens = record.answers, record.segmented_answers
    if answers is None or tokens is None or len(answers) != len(tokens):
        return True  # they will be cut anew
    return all(map(_are_of, tokens, answers))


def _are_of(tokens: Tokens, text: str) -> bool:
    return (joined := "".join(tokens)) == text or _bare(joined) == _bare(text)


def _bare(text: str) -> str:
    """Baidu's tokens lack some of their text's spaces, signs and rare characters."""
    return _OTHER.sub("", text.lower())
