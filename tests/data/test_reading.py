import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader.data import inputs as files
from dureader.data.inputs import Inputs
from dureader.data.predictions import read_references
from dureader.data.reading import parse_record, read_records
from dureader.data.records import Document, Record, to_json_line
from dureader.errors import DuReaderError
from dureader.models.recipes import TextSettings
from dureader.models.stages import passages_of, run_stages
from helpers import COMMAND, ENVIRONMENT, SAMPLE, dureader, read_lines, shell, write_lines

RECORDS = [
    {
        "question_id": number,
        "question": "天空是蓝色的吗",
        "question_type": "YES_NO",
        "answers": ["是的"],
        "yesno_answers": ["Yes"],
        "documents": [
            {
                "title": "天空",
                "paragraphs": ["是的，天空是蓝色的。"],
                "is_selected": True,
                "url": "u",
            }
        ],
        "note": {"kept": [1, None]},
    }
    for number in (1, 2)
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
FORMS = {
    "plain": LINES.encode(),
    "crlf": LINES.replace("\n", "\r\n").encode(),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "no final newline": LINES.strip().encode(),
    "bom": LINES.encode("utf-8-sig"),
    "two files with boms": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 without bom": LINES.encode("utf-16-be"),
    "gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(RECORDS).encode(),
    "array of lines": ("[\n" + ",\n".join(LINES.splitlines()) + "\n]").encode(),
    "pretty array": json.dumps(RECORDS, indent=2).encode(),
    "pretty records": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "pretty without indent": "\n".join(json.dumps(record, indent=0) for record in RECORDS).encode(),
}


def read(data, name="数据 一.json", **options):
    Path(name).write_bytes(data)
    return [
        json.loads(to_json_line(record)) for record, _ in read_records(Inputs([name], **options))
    ]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(form):
    assert read(FORMS[form]) == RECORDS


def test_gbk_needs_its_name():
    with pytest.raises(DuReaderError, match=r"line 3: .*--encoding gbk"):
        read(b"\n\n" + LINES.encode("gbk"))
    assert read(LINES.encode("gbk"), encoding="gbk") == RECORDS


def test_only_a_newline_ends_a_line():
    record = {"question": "甲\u2028乙\x85\ufeff", "documents": []}
    assert read(json.dumps(record, ensure_ascii=False).encode()) == [record]


@pytest.mark.parametrize(
    "loose",
    [
        {"question_type": "yes_no", "yesno_answers": "YES"},
        {"answers": "是的"},
        {"answers": {"0": "是的"}, "entity_answers": None},
        {"documents": RECORDS[0]["documents"][0]},
        {"documents": {"0": RECORDS[0]["documents"][0] | {"is_selected": 1}}},
        {"documents": [RECORDS[0]["documents"][0] | {"paragraphs": "是的，天空是蓝色的。"}]},
    ],
)
def test_what_can_mean_one_thing_is_accepted(loose):
    assert parse_record(RECORDS[0] | loose) == parse_record(RECORDS[0])


def test_positions_are_ordered_as_numbers():
    record = parse_record({"question": "q", "documents": {"10": "c", "2": "b", "1": "a"}})
    assert [document.paragraphs for document in record.documents] == [["a"], ["b"], ["c"]]


def test_records_without_ids_are_numbered():
    write_lines("a.json", [{"question": "问", "documents": ["答"]}] * 2)
    assert [r.question_id for r in read_references(Inputs(["a.json", "a.json"]))] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question": "q"', "truncated"),
        ('{"documents": []}', "missing required field `question`"),
        ('{"question": "q"}', "missing required field `documents`"),
        ('{"question": "q", "documents": [{"content": "x"}]}', "`content` but no `paragraphs`"),
        ('{"question": "q", "documents": [7]}', "documents[0]"),
        ('{"question": "q", "documents": [], "question_type": "WHO"}', "WHO"),
        ('{"question": "q", "documents": [], "question_id": "1"}', "duplicate question_id 1"),
        ('{"question": "q", "documents": [], "x": ' + "[" * 101 + "]" * 101 + "}", "nested"),
        ("[" * 100_000, "nested"),
        ('{"question": "q", "documents": [], "x": NaN}', "no NaN"),
        ('{"question": "q", "documents": []}\r{}', "one record to a line"),
        ('{"version": "1.1", "data": []}', "SQuAD form"),
        ("7", "expected a JSON object"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_stops_with_its_place_and_cause(line, cause):
    Path("in.json").write_text(LINES + line + "\n", "utf-8")
    error = dureader("preprocess", "in.json", "-o", "out.json", code=1).err
    assert "in.json, line 3" in error and cause in error and error.count("\n") == 1
    assert os.listdir() == ["in.json"]
    skipping = dureader("preprocess", "in.json", "--skip_bad")
    assert len(skipping.out.splitlines()) == 2
    assert "line 3" in skipping.err and "skipped 1 bad" in skipping.err


@pytest.mark.parametrize("first", ['{"question": "cut', "id,question", "[1, 2]", "{"])
def test_a_bad_first_line_does_not_spoil_the_rest(first):
    assert read(f"{first}\n{LINES}".encode(), skip_bad=True) == RECORDS


def test_sizes_past_the_limits_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_CHARS", 500)
    monkeypatch.setattr(files, "MAX_WHOLE_FILE_CHARS", 300)
    long = json.dumps({"question": "q" * 2000, "documents": []}) + "\n"
    with pytest.raises(DuReaderError, match="line 3: the record is longer"):
        read((LINES + long).encode())
    assert read((long + LINES).encode(), skip_bad=True) == RECORDS
    with pytest.raises(DuReaderError, match="one record to a line"):
        read(FORMS["pretty array"])


def test_very_large_records_are_handled():
    documents = [
        {"paragraphs": [f"第{n}段" for n in range(50_000)]},
        {"paragraphs": ["x" * 1_000_000]},
    ]
    write_lines(
        "big.json", [{"question": "第7段", "answers": ["第49999段"], "documents": documents}]
    )
    record = dureader("extract", "train", "big.json").json()
    assert record["fake_answers"] == ["第49999段"] and record["answer_spans"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("duplicate_ids.json", "line 2: duplicate question_id"),
        ("truncated_last_line.json", "truncated"),
        ("python_repr_lines.txt", "line 1: this is a Python repr"),
    ],
)
def test_files_as_found_that_stop(shared, name, cause):
    assert cause in dureader("extract", "dev", shared / "data/as_found" / name, code=1).err


@pytest.mark.parametrize(
    "name", ["loader_dump", "no_trailing_newline", "pretty_printed_record", "splitter_extracted"]
)
def test_files_as_found_that_load(shared, name):
    record = dureader("extract", "dev", shared / f"data/as_found/{name}.json").json()
    assert all(document["paragraphs_length"][0] > 0 for document in record["documents"])


@given(
    st.sampled_from(list(FORMS)), st.integers(0, 2000), st.integers(0, 40), st.binary(max_size=6)
)
def test_a_damaged_file_gives_records_or_a_message(form, position, lost, added):
    data = FORMS[form]
    position %= len(data)
    try:
        assert all(
            "question" in record
            for record in read(data[:position] + added + data[position + lost :])
        )
    except DuReaderError as error:
        assert "数据 一.json" in str(error)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.sampled_from(["", "甲 乙", "0", 1.5]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["0", "1", "x"]), inner, max_size=2)
    ),
    max_leaves=5,
)


@pytest.mark.parametrize("field", sorted({*Record.__struct_fields__, *Document.__struct_fields__}))
@given(value=VALUES)
def test_any_value_in_any_field_gives_a_record_or_a_message(field, value):
    document = RECORDS[0]["documents"][0] | {field: value}
    settings = TextSettings(clean=True)
    try:
        record = parse_record(RECORDS[0] | {"documents": [document], field: value})
        run_stages(record, "train", settings)
    except DuReaderError:
        return
    again = parse_record(json.loads(to_json_line(record)))
    assert passages_of(again, settings) == passages_of(record, settings)


def test_an_input_is_never_overwritten():
    Path("in.json").write_text(LINES, "utf-8")
    os.symlink("in.json", "link.json")
    assert (
        "one of the inputs" in dureader("extract", "dev", "in.json", "-o", "link.json", code=2).err
    )
    assert Path("in.json").read_text("utf-8") == LINES


def test_any_number_of_workers_gives_the_same_bytes():
    outputs = [
        dureader("extract", "train", SAMPLE / "trainset", "--workers", n).out for n in (1, 3)
    ]
    assert outputs[0] == outputs[1]
    assert {json.loads(line)["source"] for line in outputs[0].splitlines()} == {"search", "zhidao"}


def test_a_filter_reads_standard_input(sample):
    shell(
        *COMMAND,
        "extract",
        "test",
        "-o",
        "out.json",
        stdin=(sample / "search.test.json").read_bytes(),
    )
    assert len(read_lines("out.json")) == 12


def test_a_closed_pipe_ends_quietly(sample):
    command = [*COMMAND, "extract", "train", sample / "search.train.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, **pipes) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
