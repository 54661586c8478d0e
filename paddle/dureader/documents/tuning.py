"""Training records from a user's questions: the sections that a reader will really be shown."""

from collections.abc import Iterator

from rapidfuzz.fuzz import partial_ratio_alignment

from dureader.corpus.records import AnswerRange, Document, Record
from dureader.documents.collection import SECTIONS_READ, as_asked, as_document
from dureader.documents.forms import for_matching
from dureader.documents.index import Index
from dureader.documents.questions import Labelled, is_file_of
from dureader.documents.ranking import Hit, retrieve
from dureader.preprocess.segmentation import Range

_LEAST_MATCH = 85  # per cent of an answer's characters: people do not copy markup and spaces


def records_of(index: Index, number: int, own: Labelled) -> list[Record]:
    """The section with the answer, and the best without. None if the answer is not in the files."""
    question = as_asked(own.question)
    hits = retrieve(index, question, SECTIONS_READ).hits
    by_answer = [retrieve(index, f"{question} {text}", SECTIONS_READ).hits for text in own.answers]
    records = []
    if own.answers:
        found = _answered([*hits, *(hit for more in by_answer for hit in more)], own)
        if not (first := next((pair for pair in found if is_file_of(own, pair[0].file)), None)):
            return []
        record, (start, end) = _record(f"{number}", question, first[0]), first[1]
        record.answers = [record.documents[0].texts()[0][start:end]]
        record.answer_ranges = [AnswerRange(0, 0, start, end)]
        records.append(record)
    # One only: more make the reader decline too often.
    if without := next((hit for hit in hits if not any(_answered([hit], own))), None):
        records.append(_record(f"{number}: negative", question, without))
        records[-1].is_impossible = True
    return records


def _answered(hits: list[Hit], question: Labelled) -> Iterator[tuple[Hit, Range]]:
    for hit in hits:
        text = for_matching(hit.section.text)
        for answer in map(for_matching, question.answers):
            found = partial_ratio_alignment(answer, text, score_cutoff=_LEAST_MATCH)
            if found and found.dest_end - found.dest_start >= len(answer) / 2:
                yield hit, (found.dest_start, found.dest_end)


def _record(key: str, question: str, hit: Hit) -> Record:
    documents = [Document(**as_document(hit.section))]
    return Record(question_id=key, question=question, documents=documents, answers=[])
