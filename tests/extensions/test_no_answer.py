import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import Answer, Reader
from dureader.data.reading import parse_record
from dureader.data.records import Reference
from dureader.extensions.negatives import without_answer
from dureader.models.calibration import Calibration, evidence
from dureader.models.config import Config, read_config
from dureader.models.recipes import RECIPES
from dureader.readers.answers import Reading
from dureader.training.declining import best_threshold, fit_weights
from dureader.training.validation import validate
from helpers import dureader, read_lines, train, write_lines

OTHER = "河边新修了步道。山上有很多果树。"


def question(number, impossible=False):
    town, year = f"{'青白石竹松柳'[number % 6]}溪镇", f"{1900 + number}年"
    fact = f"{town}图书馆位于老街。" if impossible else f"{town}图书馆建于{year}。"
    context = OTHER[: 8 * (number % 3)] + fact + OTHER[8 * (number % 3) :]
    answers = {"text": [] if impossible else [year]}
    return {
        "id": number,
        "question": f"{town}图书馆建于哪一年？",
        "context": context,
        "answers": answers,
    }


@pytest.fixture(scope="module")
def declining(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declining")
    data = write_lines(folder / "train.json", [question(n, n % 7 < 3) for n in range(100)])
    paths = "--trainset", data, "--save_dir", folder, "--vocab_dir", folder / "vocab"
    log = dureader("train", "--recipe", "small", "--no_answer", *paths, "--pass_num", 4).err
    assert "held back 11" in log or "held back 10" in log
    return folder / "best"


def test_the_commands_decline_at_the_stored_threshold_or_a_given_one(declining):
    write_lines("dev.json", [question(n, n % 2 == 0) for n in range(100, 120)])
    command = "evaluate", "--load_dir", declining, "--devset", "dev.json", "--json"
    assert 0 < read_config(declining).calibration.threshold < 1
    for scorer in ("checklist", "squad"):
        for form in ("dureader", "squad"):
            flags = "--scorer", scorer, "--result_format", form
            found = dureader(*command, *flags).json()
            stored = dureader(
                "score", "data/results/dev_result.json", "dev.json", "--json", *flags[:2]
            )
            assert found == stored.json() and found["f1"] == 100 and found["questions"] == 20
    answers = json.loads(Path("data/results/dev_result.json").read_bytes())
    assert (answers["100"], answers["101"]) == ("no answer", "2001年")
    for least in (0, 1):
        assert (
            dureader(*command, "--scorer", "checklist", "--min_confidence", least).json()["f1"]
            == 50
        )
    dureader("report", "--load_dir", declining, "--devset", "dev.json", "--scorer", "checklist")
    assert "100.00" in Path("report.html").read_text("utf-8")


def test_reader_declines_only_when_it_is_told_to(declining):
    reader, (possible, impossible) = Reader.load(declining), (question(7), question(7, True))
    [right] = reader.answer(possible["question"], [possible["context"]], decline=True)
    arguments = impossible["question"], [impossible["context"]]
    [wrong] = reader.answer(*arguments)
    assert 0 < wrong.confidence < 0.5 < right.confidence < 1
    assert (
        reader.answer(*arguments, decline=True)
        == reader.answer(*arguments, min_confidence=0.5)
        == []
    )
    assert reader.answer(*arguments, decline=True, min_confidence=0) == [wrong]


def test_a_model_that_was_never_calibrated_has_its_score_and_no_threshold(model):
    [answer] = Reader.load(model).answer("问", ["甲乙"], decline=True)
    assert answer.confidence == answer.score == Answer("", answer.score, 0, ()).confidence


@pytest.mark.parametrize("flags", ["", "--recipe plus", "--network match_lstm --max_p_len 50"])
def test_any_network_trains_on_negatives_and_resumes(sample, flags):
    log = train(sample, "run", *flags.split(), "--negatives", 1).err
    assert "9 of them impossible" in log and "held back 2" in log
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert read_config(Path("run/2")).calibration


def test_impossible_questions_are_needed_and_otherwise_counted(sample):
    assert "--negatives" in train(sample, "run", "--no_answer", code=2).err
    more = write_lines("more.json", [question(0, True) | {"id": "x"}])
    assert "no --no_answer: 1" in train(sample, "run", "--trainset", more).err


def test_a_negative_is_the_same_text_without_the_sentences_that_answer():
    context = "它建于1987年。它在老街。1987年以后没有扩建"
    record = parse_record({"question": "建于哪一年", "context": context, "answers": ["1987年"]})
    negative = without_answer(record)
    assert negative.is_impossible and negative.documents[0].paragraphs == ["它在老街。"]
    record.documents[0].paragraphs = ["它建于1987年。"]
    assert without_answer(record) is None


def test_a_negative_of_several_documents_keeps_those_that_people_rejected():
    documents = [
        {"paragraphs": ["先焯水。"], "is_selected": True},
        {"paragraphs": ["茄子很好吃。把茄子切块后下锅炒熟即可。"], "is_selected": False},
    ]
    answers = ["先焯水，把茄子切块后下锅炒熟。"]
    negative = without_answer(
        parse_record({"question": "做法", "documents": documents, "answers": answers})
    )
    assert [document.paragraphs for document in negative.documents] == [["茄子很好吃。"]]


def test_confidence_is_the_share_that_is_right():
    random = np.random.default_rng(0)
    answerable, span = random.uniform(size=(2, 4000))
    is_right = random.uniform(size=4000) < answerable * span
    pairs = list(zip(answerable, answerable * span, strict=True))
    calibration = Calibration(fit_weights([evidence(*pair) for pair in pairs], is_right))
    confidences = np.array([calibration.confidence(*pair) for pair in pairs])
    for low in (0, 0.2, 0.4, 0.6):
        inside = (low <= confidences) & (confidences < low + 0.2)
        assert is_right[inside].mean() == pytest.approx(confidences[inside].mean(), abs=0.07)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-3, 3)), min_size=1))
def test_no_threshold_scores_better_than_the_chosen_one(pairs):
    confidences, gains = np.array(pairs).T / [[10], [1]]
    best = max(gains[confidences >= low / 10].sum() for low in range(11))
    assert gains[confidences >= best_threshold(confidences, gains)].sum() == best


@pytest.mark.parametrize(("head", "label"), [("No No Depends", "Yes"), ("Yes No No", None)])
def test_the_commonest_label_replaces_a_head_that_loses_to_it(head, label):
    answered = [
        (Reference(n, "YES_NO", None, ["对"], [right]), Reading([Answer("对", 1, 0, (), given)]))
        for n, (right, given) in enumerate(zip(["Yes", "Yes", "No"], head.split(), strict=True))
    ]
    config = Config(recipe=RECIPES["plus"], rank_prior=[], apply_prior=False)
    assert validate(answered, config, "baseline", tune=True)[1].yesno_label == label


def test_a_stored_label_is_given_to_yes_no_questions_alone(sample):
    records = read_lines(sample / "search.dev.json")
    for record in records:
        record["yesno_answers"] = ["Depends"] * (record["question_type"] == "YES_NO")
    train(sample, "run", "--yesno_head", "--devset", write_lines("dev.json", records))
    dureader("evaluate", "--load_dir", "run/best", "--devset", "dev.json")
    given = [line["yesno_answers"] for line in read_lines("data/results/dev_result.json")]
    assert given == [record["yesno_answers"] for record in records] and ["Depends"] in given


def test_training_on_from_a_reader_that_declines(sample):
    def config(folder):
        return json.loads(Path(folder, "best/config.json").read_bytes())

    start = "train", "--load_dir", "starter", "--trainset", sample / "search.train.json"
    dureader(*start, "--pass_num", 1, "--save_dir", "plain")
    dureader(*start, "--pass_num", 2, "--save_dir", "plain", "--resume")
    assert not config("plain")["recipe"]["network"]["no_answer"]
    assert "has none" in dureader(*start, "--no_answer", "--save_dir", "refused", code=2).err
    dureader(*start, "--pass_num", 1, "--save_dir", "declining", "--negatives", 0.5)
    assert config("declining")["calibration"]


def test_a_flag_that_changes_the_score_does_not_keep_the_threshold(sample):
    flags = "evaluate", "--load_dir", "starter", "--devset", sample / "search.dev.json"
    assert "threshold" not in dureader(*flags, "--consensus", 100).err
    assert "threshold" in dureader(*flags, "--consensus", 0).err
    assert all(line["answers"][0] for line in read_lines("data/results/dev_result.json"))
