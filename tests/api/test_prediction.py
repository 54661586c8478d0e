import json
import shutil
import sys
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings

from dureader import Reader
from dureader.baseline.labels import label
from dureader.data.records import to_json_line
from dureader.models.config import read_config
from helpers import ROOT, dureader, read_lines, records, shell, train, write_lines

LABELS = (
    "answers segmented_answers answer_docs answer_spans fake_answers match_scores is_selected "
    "most_related_para "
)


def predict(model, path, *flags):
    dureader("predict", "--load_dir", model, *flags, "--testset", path, "--n_best", 3)
    return read_lines("data/results/test_result.n_best.json")


def without_labels(fields):
    kept = {name: value for name, value in fields.items() if name not in LABELS.split()}
    return kept | (
        {"documents": [*map(without_labels, kept["documents"])]} if "documents" in kept else {}
    )


def test_one_line_to_a_question_in_order_also_without_documents(model):
    documents = [
        [],
        [{"title": "", "paragraphs": ["", " "]}],
        [{}, {"paragraphs": ["a b"]}],
        ["答"],
    ]
    lines = [
        {"question_id": i, "question": "问", "documents": d}
        for i, d in zip([7, "b", 3, 0], documents, strict=True)
    ]
    best = predict(
        model, write_lines("in.json", [*lines, lines[3] | {"question": "", "question_id": 9}])
    )
    submission = read_lines("data/results/test_result.json")
    assert [line["question_id"] for line in submission] == [7, "b", 3, 0, 9]
    empty = {
        "question_type": "DESCRIPTION",
        "answers": [""],
        "yesno_answers": [],
        "entity_answers": [[]],
    }
    assert (
        submission[0] == {"question_id": 7} | empty
        and submission[1] == {"question_id": "b"} | empty
    )
    assert {a["text"] for a in best[2]["answers"]} - {""} <= {"a", "b", "a b"}
    assert {answer["document"] for answer in best[2]["answers"]} == {1}


def test_the_n_best_are_distinct_in_order_and_cut_from_the_original(model, sample):
    source = sample / "search.test.json"
    best, submission = predict(model, source), read_lines("data/results/test_result.json")
    for line, record, first in zip(best, read_lines(source), submission, strict=True):
        answers = line["answers"]
        assert len({json.dumps([a["document"], a["spans"]]) for a in answers}) == 3
        assert answers[0]["score"] >= answers[1]["score"] >= answers[2]["score"] > 0
        assert [answers[0]["text"]] == first["answers"]
        for answer in answers:
            document = record["documents"][answer["document"]]
            texts = dict(enumerate(document["paragraphs"])) | {None: document["title"]}
            assert answer["text"] == "".join(
                texts[s["paragraph"]][s["start"] : s["end"]] for s in answer["spans"]
            )


@pytest.mark.parametrize("recipe", ["baseline", "small"])
def test_a_record_gives_the_same_answer_at_every_stage(sample, recipe):
    train(sample, "run", "--recipe", recipe)
    raw = ROOT / "data/sample/devset/zhidao.dev.json"
    dureader("preprocess", raw, "-o", "preprocessed.json")
    dureader("extract", "dev", raw, "-o", "extracted.json", "--recipe", recipe, "--splitter", "|")
    assert (
        predict("run/1", raw)
        == predict("run/1", "preprocessed.json")
        == predict("run/1", "extracted.json")
    )


@pytest.fixture(scope="module", params=["single", "small"])
def reader(request, sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    flags = ("--extraction", "single") if request.param == "single" else ("--recipe", "small")
    train(sample, folder, *flags, "--vocab_dir", folder / "vocab")
    config = json.loads((folder / "1/config.json").read_text())
    config["recipe"]["text"]["max_p_len"] = 15  # so that extraction has to choose
    (folder / "1/config.json").write_text(json.dumps(config))
    return Reader.load(folder / "1")


@settings(max_examples=30)
@given(record=records())
def test_deleting_the_labels_changes_no_prediction(reader, record):
    label(record)
    fields = json.loads(to_json_line(record))
    assert reader.answer_records([fields], 2) == reader.answer_records([without_labels(fields)], 2)


def test_the_prior_weighs_the_documents(model):
    write_lines("in.json", [{"question": "特产是什么", "documents": ["特产是绿茶。"] * 3}])
    prior = json.loads((model / "config.json").read_text())["rank_prior"]
    [none, own, third] = (
        predict(model, "in.json", *flags)[0]["answers"][0]
        for flags in (["--rank_prior", "none"], [], ["--rank-prior", 0.1, 0.2, 0.7])
    )
    assert (
        own["score"] == pytest.approx(none["score"] * prior[0], rel=1e-4) and own["document"] == 0
    )
    assert third["score"] == pytest.approx(none["score"] * 0.7, rel=1e-4) and third["document"] == 2
    assert predict(model, "in.json", "--rank_prior", 0, 1)[0]["answers"][0]["document"] in (1, 2)
    dureader("predict", "--load_dir", model, "--testset", "in.json", "--rank_prior", "nan", code=2)


def test_the_prior_goes_by_the_documents_rank_and_only_where_they_are_ranked(model):
    def best(documents, *prior):
        write_lines("in.json", [{"question": "特产是什么", "documents": documents}])
        return predict(model, "in.json", "--rank_prior", *prior)[0]["answers"][0]

    after_empty = ["", "", "特产是绿茶。"]  # the first passage, of the third document
    plain = best(after_empty, "none")["score"]
    assert best(after_empty, 0.5, 0.3, 0.2)["score"] == pytest.approx(0.2 * plain, rel=1e-4)
    assert best(after_empty, 0.9, 0.1)["score"] == pytest.approx(0.1 * plain, rel=1e-4)
    [unranked] = Reader.load(model).answer("特产是什么", after_empty)
    assert unranked.score == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize(("flag", "prior"), [(["none"], []), ([0.2, 0.8], [0.2, 0.8])])
def test_the_prior_given_to_training_is_stored_and_survives_resuming(sample, flag, prior):
    train(sample, "run", "--rank_prior", *flag)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert [read_config(Path("run", name)).decoding_prior for name in "12"] == [prior, prior]


def test_decoding_options(model):
    write_lines("in.json", [{"question": "问", "documents": [{"paragraphs": ["茶,茶"]}]}])
    plain, tidied, short, agreed = (
        {a["text"]: a["score"] for a in predict(model, "in.json", *flags.split())[0]["answers"]}
        for flags in ("", "--tidy", "--max_a_len 1", "--consensus 50")
    )
    assert any("," in text for text in plain) and not any("茶," in text for text in tidied)
    assert max(map(len, short)) == 1 and max(plain.values()) > max(short.values()) * 0.99
    assert max(agreed.values()) > max(plain.values())


def test_the_order_of_an_ensemble_does_not_matter(model, sample):
    source = sample / "search.test.json"
    shutil.copytree(model.parent / "1", "other")
    config = json.loads(Path("other/config.json").read_text())
    config["rank_prior"].reverse()
    Path("other/config.json").write_text(json.dumps(config))
    assert predict(model, source, "other") == predict("other", source, model)
    config["recipe"]["decoding"]["tidy"] = True
    Path("other/config.json").write_text(json.dumps(config))
    flags = "predict", "--load_dir", model, "other", "--testset", source
    assert "--tidy" in dureader(*flags, code=2).err
    dureader(*flags, "--tidy")


@pytest.mark.parametrize("flags", [[], ["--consensus", 30]])
def test_the_n_best_are_different_answers_after_the_same_first(model, sample, flags):
    command = "predict", "--load_dir", model, "--testset", sample / "search.test.json", *flags
    found = []
    for count in (1, 5):
        dureader(*command, "--n_best", count)
        found.append(
            [line["answers"] for line in read_lines("data/results/test_result.n_best.json")]
        )
    for [alone], answers in zip(*found, strict=True):
        assert answers[0] == alone and len({answer["text"] for answer in answers}) == 5
        covered = [
            {
                (a["document"], s["paragraph"], n)
                for s in a["spans"]
                for n in range(s["start"], s["end"])
            }
            for a in answers
        ]
        assert all(2 * len(a & b) <= min(len(a), len(b)) for a, b in combinations(covered, 2))


def test_an_ensemble_averages_its_models(model, sample):
    source, other = sample / "search.test.json", model.parent / "1"
    alone, twice, mixed = (predict(model, source, *more) for more in ([], [model], [other]))
    assert alone == twice != mixed and mixed != predict(other, source)
    train(sample, "small", "--recipe", "small")
    assert (
        "same passages"
        in dureader("predict", "--load_dir", model, "small/1", "--testset", source, code=2).err
    )


@pytest.mark.parametrize(
    ("extraction", "cause"),
    [
        ("train", "train mode"),
        ("dev --extraction lead", "--extraction lead"),
        ("dev --max_p_len 9", "--max_p_len 9"),
    ],
)
def test_evaluation_refuses_what_was_extracted_otherwise(model, sample, extraction, cause):
    dureader("extract", *extraction.split(), sample / "search.dev.json", "-o", "in.json")
    error = dureader("evaluate", "--load_dir", model, "--devset", "in.json", code=1).err
    assert (
        "in.json, line 1" in error and cause in error and not list(Path("data/results").iterdir())
    )


def test_a_missing_or_damaged_model_is_named(model, sample):
    def error(folder):
        return dureader(
            "predict", "--load_dir", folder, "--testset", sample / "few.json", code=1
        ).err

    assert "nowhere: no such model" in error("nowhere") and "such as" in error(model.parent)
    shutil.copytree(model, "copy")
    Path("copy/weights.safetensors").write_bytes((model / "weights.safetensors").read_bytes()[:900])
    assert "weights.safetensors is damaged" in error("copy")
    for number in ("NaN", "-Infinity", "1e999"):
        Path("copy/config.json").write_text(f'{{"format_version": 1, "rank_prior": [{number}]}}')
        assert f"config.json is damaged: {number} is not a finite number" in error("copy")
    Path("copy/config.json").write_text('{"format_version": 99}')
    assert "format version 99" in error("copy")


def test_results_never_replace_an_input_or_each_other(model, sample):
    shutil.copy(sample / "search.dev.json", "dev.json")
    run = (
        sys.executable,
        ROOT / "paddle/run.py",
        "--load_dir",
        model,
        "--result_dir",
        ".",
        "--devset",
        "dev.json",
    )
    shell(*run, "--evaluate", "--result_name", "dev", code=2)
    shell(*run, "--evaluate", "--predict", "--testset", sample / "few.json", "--result_name", "x")
    assert [len(read_lines(name)) for name in ("dev.json", "x_dev.json", "x.json")] == [12, 12, 11]
