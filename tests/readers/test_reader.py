import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dureader
import helpers
from dureader import DuReaderError, Reader
from dureader.extensions.language.asking_part import asking_part
from dureader.extensions.language.paragraphs import LONGEST, split_paragraphs
from dureader.models.sources import STARTER, config_of, locate
from helpers import SAMPLE, read_lines, shell

QUESTION = "青溪图书馆建于哪一年？"
FACT = "青溪图书馆建于1987年，位于老街东口。"
OTHERS = [
    "白河镇盛产绿茶。",
    "河边新修了步道。",
    "图书很多。",
    "学校在2003年扩建。",
    "",
    "山上有果树。",
]


def test_the_public_surface():
    assert (
        dureader.__all__
        == "Answer BiDAF Collection DuReaderError Finding NetworkInput NetworkSizes Reader Scores "
        "Span __version__ compare evaluate predict score train".split()
    )
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 1_000_000


def test_base_is_small_and_calibrated_and_yields_to_a_local_folder():
    folder = locate("base")
    assert sum(file.stat().st_size for file in folder.iterdir()) < 20_000_000
    assert config_of(folder).encoder_checksum and 0 < config_of(folder).calibration.threshold < 1
    Path("base").mkdir()
    assert locate("base") == Path("base")


@pytest.mark.download
def test_base_answers_and_declines():
    base = Reader.load("base")
    assert base.answer(QUESTION, [*OTHERS, FACT], decline=True)[0].text == "1987年"
    assert base.answer(QUESTION, ["学校在2003年扩建。"], decline=True) == []


def test_the_starter_finds_a_fact_in_a_late_document(reader):
    [answer] = reader.answer(QUESTION, [*OTHERS, {"title": "简介", "paragraphs": ["你好。", FACT]}])
    [span] = answer.spans
    assert (answer.document, span.paragraph) == (6, 1)
    assert "1987" in answer.text == FACT[span.start : span.end]
    assert reader.answer(QUESTION, [*OTHERS, FACT], ranked=True)[0].document < 5


def test_spans_of_a_long_string_are_offsets_into_it(reader):
    text = (
        "河边新修了步道，晚饭以后有人散步。" * 300 + "\r\n\n  " + FACT + "\n" + "山上有果树。" * 300
    )
    answers = reader.answer(QUESTION, [text], top_k=3)
    assert len(answers) == 3 and "1987" in answers[0].text
    for answer in answers:
        assert answer.text == "".join(text[span.start : span.end] for span in answer.spans)


@pytest.mark.parametrize("starter", [True, False])
def test_unranked_the_order_changes_no_answer(reader, model, starter):
    reader = reader if starter else Reader.load(model)
    found = set()
    for documents in itertools.islice(itertools.permutations([*OTHERS, FACT]), 0, None, 500):
        answers = reader.answer(QUESTION, documents, top_k=2)
        found.add(tuple((a.text, a.score, documents[a.document], a.spans) for a in answers))
    assert len(found) == 1


def test_batches_and_threads_give_the_same_answers(reader):
    records = read_lines(SAMPLE / "testset/search.test.json")
    batched = [answers[0].spans for answers in reader.answer_records(records)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(
            pool.map(lambda record: reader.answer_records([record])[0][0].spans, records)
        )
    assert batched == threaded and paddle.is_grad_enabled()


def test_nothing_to_read_and_bad_arguments(reader):
    assert reader.answer(QUESTION, []) == reader.answer(QUESTION, ["", " \n"]) == []
    for question, documents, top_k in ((" ", [FACT], 1), (QUESTION, [7], 1), (QUESTION, [FACT], 0)):
        with pytest.raises(DuReaderError):
            reader.answer(question, documents, top_k)


def test_the_library_is_quiet():
    program = """
import logging, sys
from dureader import Reader
assert "paddle" not in sys.modules and not logging.root.handlers
print("imported", file=sys.stderr)
Reader.load().answer("谁", ["他"])
assert not logging.root.handlers and logging.root.level == logging.WARNING
"""
    outcome = shell(sys.executable, "-c", program)
    assert outcome.out == "" and outcome.err.startswith("imported")


@given(
    st.lists(st.sampled_from(["甲" * 170, "。", "，", " ", "\n", "\r\n", "a. b"]), max_size=12).map(
        "".join
    )
)
def test_paragraphs_are_short_and_lose_only_whitespace(text):
    parts = [text[start:end] for start, end in split_paragraphs(text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(0 < len(part) < 2 * LONGEST and "\n" not in part for part in parts)


PREAMBLE = "你好，我最近搬到了这里，周末想带孩子出去走走，听邻居说附近有不少好去处。" * 6


@pytest.mark.parametrize(
    "message",
    [
        PREAMBLE + QUESTION,
        PREAMBLE + QUESTION + PREAMBLE,
        PREAMBLE.replace("。", "") + QUESTION[:-1],
    ],
)
def test_a_long_message_is_answered_by_the_part_that_asks(reader, message):
    documents = [*OTHERS[:3], FACT + "馆长是王小田，周末有不少孩子来看书。"]
    assert reader.answer(message, documents)[0].text == "1987年"
    Path("a.txt").write_text("\n\n".join(documents), "utf-8")
    found = helpers.dureader("ask", message, "a.txt", "--json", "--min_confidence", 0).json()
    assert "1987年" in found["text"]


@given(
    st.lists(st.sampled_from(["甲乙丙", "。", "，", "？", "什么", " ", "\n"]), min_size=1).map(
        "".join
    ),
    st.integers(1, 12),
)
def test_the_part_that_asks_is_a_part_and_fits(message, limit):
    part = asking_part(message, limit, len)
    assert part in message and len(part) <= limit and (part == message or len(message) > limit)
