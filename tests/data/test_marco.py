import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.data.english import english_words
from dureader.data.marco_columns import rows_of
from helpers import dureader, read_lines, write_lines

FILLERS = [f"Bakers don't open on day {n}, they say." for n in range(8)]
RECORDS = [
    {
        "answers": [f"about $1,{n}00"] if n % 6 else [],
        "passages": [
            {"is_selected": int("cost" in text), "passage_text": text, "url": "http://a.example"}
            for text in [*FILLERS, f"A café's roof would cost about $1,{n}00 (in Oslo)."]
        ],
        "query": "how much does a roof cost",
        "query_id": 700 + n,
        "query_type": "numeric" if n % 2 else "description",
    }
    for n in range(24)
]


def in_columns(records):
    return {
        name: {str(n): r[name] for n, r in reversed(list(enumerate(records)))}
        for name in records[0]
    }


def test_english_words():
    words = "It 's $ 1,500.25 , and is n't U.S. café - style ... AT&T".split()
    assert english_words("It's $1,500.25, and isn't U.S. café-style... AT&T") == words


@given(st.text("ab nt'.,1-$é/:&\n"))
def test_no_character_is_lost(text):
    assert "".join(english_words(text)) == "".join(text.split())


def test_from_the_files_to_the_candidates():
    data = write_lines("marco.json", RECORDS)
    dureader("train", "--recipe", "small", "--trainset", data, "--pass_num", 8)
    scores = dureader(
        "evaluate", "--load_dir", "data/models/best", "--devset", data, "--json"
    ).json()
    assert (scores["scorer"], scores["questions"], scores["without_reference"]) == ("marco", 20, 4)
    assert scores["rouge_l"] > 90 and set(scores["by_type"]) == {"numeric", "description"}
    dureader("submit", "data/results/dev_result.json", "--testset", data)
    assert read_lines("candidates.json")[1] == {"query_id": 701, "answers": ["about $1,100"]}
    dureader("extract", "dev", data, "-o", "extracted.json")
    for references in (data, "extracted.json"):
        assert dureader("score", "candidates.json", references, "--json").json() == scores
    dureader("report", "candidates.json", data)
    assert "marco scorer" in Path("report.html").read_text("utf-8")


def test_a_model_of_other_data_reads_all_passages():
    assert (
        "ROUGE-L 100" in dureader("extract", "dev", write_lines("m.json", RECORDS), "--ceiling").out
    )
    dureader(
        "predict",
        "--load_dir",
        "starter",
        "--testset",
        write_lines("m.json", RECORDS[:1]),
        "--n_best",
        99,
    )
    [line] = read_lines("data/results/test_result.n_best.json")
    assert 8 in {answer["document"] for answer in line["answers"]}


def test_the_scorer_agrees_with_microsofts(shared):
    files = "dev_first_sentence_as_candidates.json", "dev_as_references.json"
    scores = dureader("score", *(shared / "data/msmarco" / name for name in files), "--json").json()
    assert [scores["rouge_l"], scores["bleu_4"]] == pytest.approx([12.077, 7.623], abs=0.2)


@pytest.mark.parametrize("indent", [None, 2])
def test_version_2_is_converted_and_else_refused(indent):
    marked = [r | {"answers": r["answers"] or ["No Answer Present."]} for r in RECORDS]
    text = json.dumps(in_columns(marked), indent=indent)
    Path("2.json").write_text(text)
    command = "convert", "--from", "marco", "--to", "marco", "2.json", "-o", "1.json"
    dureader(*command)
    assert read_lines("1.json") == RECORDS
    assert "dureader convert --from marco" in dureader("extract", "dev", "2.json", code=1).err
    Path("2.json").write_text(text[:-300])
    assert "truncated" in dureader(*command, code=1).err and read_lines("1.json") == RECORDS
    assert sorted(path.name for path in Path().iterdir()) == ["1.json", "2.json"]


VALUES = st.recursive(
    st.integers(-99, 99) | st.text(max_size=3) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(
    st.lists(st.fixed_dictionaries({"a": VALUES, "b": VALUES}), min_size=1, max_size=12),
    st.integers(1, 9),
)
def test_rows_come_back_however_the_text_is_cut(rows, size):
    text = json.dumps(in_columns(rows), ensure_ascii=False)
    assert list(rows_of("x", (text[n : n + size] for n in range(0, len(text), size)), None)) == rows
