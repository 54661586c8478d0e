from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from dureader.baseline.labels import label
from dureader.baseline.overlap import best_span
from dureader.baseline.segmentation import align, segment
from dureader.extensions.cleaning import narrow
from helpers import dureader, read_lines, spaced, texts, write_lines


def test_labels_match_the_original(shared):
    dureader("preprocess", shared / "data/mini/devset", "--relabel", "-o", "out.json")
    expected = {line["question_id"]: line for line in read_lines(shared / "expected/labels.jsonl")}
    records = read_lines("out.json")
    assert len(records) == len(expected) == 145
    for record in records:
        record["most_related_para"] = [
            document["most_related_para"] for document in record["documents"]
        ]
        wanted = expected[record["question_id"]]
        assert {name: record[name] for name in wanted} == wanted


@given(texts(25), texts(8, 1))
def test_the_best_span_equals_a_brute_force_search(text, answer):
    tokens, answer, best = text.split(), answer.split(), None
    for start in range(len(tokens)):
        for end in reversed(range(start, len(tokens))):
            if common := (Counter(tokens[start : end + 1]) & Counter(answer)).total():
                precision, recall = common / (end - start + 1), common / len(answer)
                f1 = 2 * precision * recall / (precision + recall)
                best = (f1, start, end) if best is None or f1 > best[0] else best
    assert best_span(tokens, answer) == best


def test_all_documents_are_searched_only_where_none_is_marked():
    record = spaced("问", ["", "甲 丙"], ["", "丁", "丙 甲 乙"], answers=["甲 乙"])
    label(record)
    assert (record.answer_docs, record.answer_spans, record.fake_answers) == (
        [1],
        [(1, 2)],
        ["甲乙"],
    )
    record.documents[0].is_selected = True
    label(record)
    assert (record.answer_docs, record.answer_spans) == ([0], [(0, 0)])


def test_labelling_can_see_through_the_width_of_punctuation():
    record = spaced("问", ["", "甲 , 乙 !"], answers=["甲 ， 乙 ！"])
    label(record)
    assert record.match_scores[0] < 1
    label(record, narrow)
    assert (record.match_scores, record.fake_answers) == ([1.0], ["甲,乙!"])


def test_own_tokens_are_kept_and_test_files_get_no_labels():
    document = {
        "title": "北京大学",
        "paragraphs": ["北京 大学"],
        "segmented_title": ["北", "京大学"],
    }
    write_lines("in.json", [{"question": "北京在哪里", "documents": [document]}])
    record = dureader("preprocess", "in.json").json()
    assert record["segmented_question"] == ["北京", "在", "哪里"] and "answer_spans" not in record
    assert record["documents"] == [document | {"segmented_paragraphs": [["北京", "大学"]]}]


@given(st.text(max_size=40))
def test_segmentation_loses_only_whitespace(text):
    tokens = segment(text)
    assert "".join(tokens) == "".join(text.split())
    assert [text[start:end] for start, end in align(tokens, text)] == tokens


def test_tokens_that_lack_characters_are_aligned():
    assert align(["型号", "751", "好"], "型号 7‧5‧1😀好") == [(0, 2), (3, 8), (9, 10)]
    assert align(["ios", ",", "好"], "iOS ， 好") == [(0, 3), (4, 5), (6, 7)]


@given(st.lists(st.text(max_size=3), max_size=6), st.text(max_size=12))
def test_any_tokens_align_in_order_inside_any_text(tokens, text):
    edges = [0, *(edge for pair in align(tokens, text) for edge in pair), len(text)]
    assert len(edges) == 2 * len(tokens) + 2 and edges == sorted(edges)
