"""Training records from a user's questions: the sections that a reader will really be shown."""

from collections.abc import Iterator

from rapidfuzz.fuzz import partial_ratio_alignment

from dureader.baseline.segmentation import Range
from dureader.data.reading import parse_record
from dureader.data.records import AnswerRange, Record
from dureader.readers.pointing import as_record
from dureader_ask.answering.reading import excerpt_of
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.parsing.forms import for_matching
from dureader_ask.retrieval.search import Hit, Searcher

_LEAST_MATCH = 85  # per cent of an answer's characters: people do not copy markup and spaces


def records_of(
    searcher: Searcher, number: int, labelled: Labelled, with_type: bool
) -> list[Record]:
    """The section with the answer, and the best without. None if the answer is not in the files."""
    retrieval = searcher.search(labelled.question)
    question, hits = retrieval.question, retrieval.hits

    def record_of(key: str, hit: Hit) -> Record:
        fields = as_record(question, excerpt_of(hit), with_type)
        return parse_record(fields | {"question_id": key, "answers": []})

    records = []
    if labelled.answers:
        queries = (f"{question[:40].strip('?？')} {text[:45]}" for text in labelled.answers)
        by_answer = [hit for query in queries for hit in searcher.search(query).hits]
        found = _answered([*hits, *by_answer], labelled)
        if not (first := next((pair for pair in found if labelled.is_of(pair[0].file)), None)):
            return []
        record, (start, end) = record_of(f"{number}", first[0]), first[1]
        record.answers = [record.documents[0].texts()[0][start:end]]
        record.answer_ranges = [AnswerRange(0, 0, start, end)]
        records.append(record)
    # One only: more make the reader decline too often.
    if without := next((hit for hit in hits if not any(_answered([hit], labelled))), None):
        records.append(record_of(f"{number}: negative", without))
        records[-1].is_impossible = True
    return records


def _answered(hits: list[Hit], question: Labelled) -> Iterator[tuple[Hit, Range]]:
    for hit in hits:
        text = for_matching(hit.section.text)
        for answer in map(for_matching, question.answers):
            found = partial_ratio_alignment(answer, text, score_cutoff=_LEAST_MATCH)
            if found and found.dest_end - found.dest_start >= len(answer) / 2:
                yield hit, (found.dest_start, found.dest_end)
