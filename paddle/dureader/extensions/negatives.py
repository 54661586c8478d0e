"""Makes a question impossible, by taking its answer out of the very documents that match it."""

import re
from collections import Counter

from dureader.data.records import Document, Record
from dureader.errors import UsageError
from dureader.extensions.language.paragraphs import SENTENCE

_SHARE_OF_AN_ANSWER = 0.6  # a sentence that holds this much of a reference's pairs may answer too


def without_answer(record: Record) -> Record | None:
    """A raw record, or None where no text would be left.

    Where people selected some of the documents, the others are kept: the search engine matched
    them with the question. Otherwise all are. Either way, the sentences with an answer go.
    """
    if record.is_extracted:
        raise UsageError("--negatives needs raw or preprocessed files, not extracted ones")
    if not (answers := [answer.strip() for answer in record.answers or [] if answer.strip()]):
        return None
    rejected = [document for document in record.documents if document.is_selected is False]
    documents = []
    for document in rejected or record.documents:
        texts = [_without_sentences(text, answers) for text in document.texts()]
        title = "" if any(a in (document.title or "") for a in answers) else document.title
        kept = [number for number, text in enumerate(texts) if text.strip()]
        extra = dict(document.extra)
        if isinstance(scores := extra.get("paragraph_scores"), list):
            extra["paragraph_scores"] = [scores[n] for n in kept if n < len(scores)]
        if paragraphs := [texts[number] for number in kept]:
            documents.append(
                Document(title, paragraphs, False, read_as=document.read_as, extra=extra)
            )
    if not documents:
        return None
    return Record(
        question=record.question,
        segmented_question=record.segmented_question,
        question_type=record.question_type,
        source=record.source,
        documents=documents,
        answers=[],
        is_impossible=True,
    )


def _without_sentences(text: str, answers: list[str]) -> str:
    places = [found.span() for answer in answers for found in re.finditer(re.escape(answer), text)]
    # DuReader's references are free text, which the documents seldom hold word for word.
    free = [] if places else [_pairs(answer) for answer in answers if len(answer) > 3]
    kept = []
    for sentence in SENTENCE.finditer(text):
        held = _pairs(sentence[0]) if free else Counter()
        overlaps = any(start < sentence.end() and sentence.start() < end for start, end in places)
        resembles = any(
            (held & pairs).total() > _SHARE_OF_AN_ANSWER * max(min(pairs.total(), held.total()), 3)
            for pairs in free
        )
        if not overlaps and not resembles:
            kept.append(sentence[0])
    return "".join(kept)


def _pairs(text: str) -> Counter[tuple[str, str]]:
    return Counter(zip(text, text[1:], strict=False))
