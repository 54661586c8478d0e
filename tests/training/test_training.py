import json
import os
from pathlib import Path

import numpy as np
import paddle
import pytest
from tensorboardX.proto.event_pb2 import Event

from dureader.models.config import read_arrays, read_config
from dureader.models.recipes import RECIPES, TrainingSettings
from dureader.training import loop
from dureader.training.optimizer import rate_factor
from helpers import (
    SAMPLE,
    TINY,
    dureader,
    largest_gap,
    new_model,
    read_lines,
    train,
    weights,
    write_lines,
)


def logged(folder, kind):
    return [line for line in read_lines(Path(folder, "log.jsonl")) if line["kind"] == kind]


def test_a_small_network_learns(sample):
    data = "--trainset", sample / "search.train.json", "--devset", sample / "search.dev.json"
    sizes = "--embed_size", 16, "--hidden_size", 16, "--max_p_len", 120, "--pass_num", 8
    dureader("train", *data, *TINY, *sizes, "--save_dir", "run")
    scores = [line["rouge_l"] for line in logged("run", "dev")]
    assert (
        max(scores) > 80
        and logged("run", "train")[-1]["loss"] < logged("run", "train")[0]["loss"] / 3
    )
    assert largest_gap("run/best", f"run/{scores.index(max(scores)) + 1}") == 0
    # Saved and loaded, it answers as it did in memory.
    result = dureader("evaluate", "--load_dir", "run/best", *data[2:], "--json").json()
    assert result["rouge_l"] == pytest.approx(max(scores))
    assert [path.parent.name for path in Path("run").glob("*/optimizer.*")] == ["checkpoint-8-144"]


@pytest.fixture(scope="module")
def plain(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    train(sample, folder, "--vocab_dir", folder / "vocab")
    return folder / "best"


def test_the_same_seed_gives_the_same_weights(sample, plain):
    train(sample, "run")
    assert largest_gap("run/best", plain) == 0
    assert not any(array.any() for name, array in weights(plain).items() if "bias_hh" in name)


@pytest.mark.parametrize(
    "flags",
    [
        "--random_seed 1",
        "--optim sgd",
        "--optim rprop",
        "--optim adamw",
        "--weight_decay 0",
        "--drop_rate 0.3",
        "--clip_norm 0.01",
        "--warmup 0.5",
        "--schedule linear",
        "--average_decay 0.9",
        "--risk_weight 5",
        "--overlap_share 0.9",
        "--enable_ce",
        "--max_q_len 1",
        "--sparse_updates",
    ],
)
def test_an_option_changes_what_is_learnt(sample, plain, flags):
    train(sample, "run", *flags.split())
    assert 1e-4 < largest_gap("run/best", plain) < 10


def test_multi_answer_trains_on_the_other_references_too(sample):
    records = read_lines(sample / "few.json")
    for record in records:
        [selected] = [document for document in record["documents"] if document["is_selected"]]
        record["answers"].append(selected["title"])
    write_lines("few.json", records)
    for name, flags in (("one", []), ("all", ["--multi_answer"])):
        train(Path(), name, *flags)
    assert largest_gap("one/best", "all/best") > 1e-3


def test_accumulating_keeps_the_total_batch(sample):
    train(sample, "whole", "--optim", "sgd")
    train(sample, "parts", "--optim", "sgd", "--batch_size", 2, "--accumulate", 2, "--buckets", 1)
    assert largest_gap("whole/best", "parts/best") < 1e-6


def test_the_rate_rises_and_falls():
    settings = TrainingSettings(warmup=0.2, schedule="linear")
    assert [rate_factor(settings, done) for done in (0.1, 0.2, 0.6)] == pytest.approx([0.5, 1, 0.5])


def test_averaged_weights_are_saved_and_the_current_ones_go_on(sample, plain):
    train(sample, "run", "--average_decay", 0.9)
    stored = read_arrays(Path("run/checkpoint-1-3/optimizer.safetensors"))
    np.testing.assert_array_equal(
        stored["current/reader.words.weight"], weights(plain)["reader.words.weight"]
    )


def test_sparse_updates_leave_other_words_alone_and_max_vocab_drops_them(sample, model):
    train(
        sample,
        "sparse",
        "--load_dir",
        model,
        "--sparse_updates",
        "--clip_norm",
        1,
        "--accumulate",
        2,
    )
    train(sample, "dense", "--load_dir", model)
    before, sparse, dense = (
        weights(f)["reader.words.weight"] for f in (model, "sparse/1", "dense/1")
    )
    assert (before == sparse).all(1).sum() > 10 and (before != sparse).any(1).sum() > 10
    assert (before != dense).any(1)[3:].all()
    train(sample, "limited", "--max_vocab", 20)
    assert weights("limited/1")["reader.words.weight"].shape == (20, 8)


def test_load_dir_starts_from_its_weights_with_a_fresh_optimiser(sample, model):
    train(sample, "run", "--load_dir", model, "--learning_rate", 1e-7)
    assert largest_gap("run/best", model) < 1e-5
    stored = read_arrays(Path("run/checkpoint-1-3/optimizer.safetensors"))
    assert stored["optimizer/reader.words.weight/_beta1_pow_acc_0"].item() == pytest.approx(0.9**4)
    assert (
        "--hidden_size 6"
        in train(sample, "other", "--load_dir", model, "--hidden_size", 7, code=2).err
    )


@pytest.mark.parametrize("frozen", [True, False])
def test_word_vectors(sample, frozen):
    Path("vectors.txt").write_text("2 3\r\n的 1 2 3 \r\n没见过 4 5 6\r\n", "utf-8-sig")
    flags = "--word_vectors", "vectors.txt", "--freeze_vectors", frozen, "--embed_size", 3
    assert "vectors for 1 of" in train(sample, "run", *flags).err
    row = json.loads(Path("run/1/vocab.json").read_text("utf-8")).index("的")
    gap = np.abs(weights("run/1")["reader.words.weight"][row] - [1, 2, 3]).max()
    assert gap == 0 if frozen else 0 < gap < 0.1


def test_held_back_questions_choose_the_best_and_stop_the_run(sample):
    flags = "--holdout", 0.3, "--patience", 2, "--pass_num", 9, "--learning_rate", 1e-12
    log = train(sample, "run", *flags, "--devset", sample / "search.dev.json").err
    assert "training on 7 questions; held back 4" in log and "stopping early" in log
    assert len(logged("run", "holdout")) == len(logged("run", "dev")) == 3


def test_the_yes_no_head_beats_the_commonest_label():
    flags = (
        "--recipe",
        "small",
        "--yesno_head",
        "--selection_head",
        "--pass_num",
        12,
        "--max_p_len",
        100,
    )
    dureader("train", "--trainset", SAMPLE / "trainset", *flags)
    dureader("evaluate", "--load_dir", "data/models/best", "--devset", SAMPLE / "devset")
    labels = [
        r.get("yesno_answers", []) for f in sorted(SAMPLE.glob("devset/*")) for r in read_lines(f)
    ]
    assert ["Yes"] in labels and ["No"] in labels
    assert [line["yesno_answers"] for line in read_lines("data/results/dev_result.json")] == labels


def test_skipped_questions_are_counted_with_their_reasons(sample, shared):
    unanswered = {"question": "问", "answers": [], "documents": ["文"], "question_id": 0}
    more = write_lines("more.json", [unanswered]), shared / "data/as_found/splitter_extracted.json"
    log = train(sample, "run", "--trainset", *more).err
    assert "skipped 2 (no answer: 1; the span's text differs from fake_answers: 1)" in log


@pytest.mark.parametrize("lines", [[], [{"question": "问", "documents": ["文"]}]])
def test_an_empty_training_set_is_refused(lines):
    error = dureader("train", "--trainset", write_lines("in.json", lines), *TINY, code=1).err
    assert "in.json: the training set is empty" in error and not Path("data/models").exists()


def test_another_run_is_never_overwritten_in_silence(sample):
    train(sample, "run", "--pass_num", 2)
    Path("run/notes.txt").touch()
    assert "--resume" in train(sample, "run", code=1).err
    train(sample, "run", "--overwrite")
    assert not Path("run/2").exists() and Path("run/notes.txt").exists()
    assert len(logged("run", "train")) == 1


def test_a_default_vocabulary_of_other_data_is_neither_used_nor_replaced(sample, plain):
    dureader("prepare", "--trainset", sample / "search.dev.json")
    other = Path("data/vocab/vocab.json").read_bytes()
    train(sample, "own")
    assert (
        largest_gap("own/best", plain) == 0 and Path("data/vocab/vocab.json").read_bytes() == other
    )
    assert "prepared from other data" in train(sample, "named", "--vocab_dir", "data/vocab").err
    assert Path("named/best/vocab.json").read_bytes() == other


def test_a_loss_that_is_not_finite_stops_the_run(sample):
    train(sample, "run", "--optim", "sgd")
    error = train(sample, "run", "--resume", "--pass_num", 3, "--learning_rate", 1e38, code=1).err
    assert (
        "the loss is not finite" in error
        and "on the questions" in error
        and "checkpoint-1-3" in error
    )
    assert largest_gap("run/checkpoint-1-3", "run/1") == 0


def test_running_out_of_memory_names_the_flags(sample, monkeypatch):
    def exhaust(*_):
        paddle.empty([2**55])

    monkeypatch.setattr(loop, "add_gradients", exhaust)
    assert "lower --batch_size, and raise --accumulate" in train(sample, "run", code=1).err


def test_the_logs(sample):
    flags = "--log_interval", 1, "--dev_interval", 2, "--para_print", "--log_path", "logs/a.log"
    log = train(
        sample, "run", *flags, "--devset", sample / "search.dev.json", "--amp", "--use_gpu", 0
    ).err
    assert Path("logs/a.log").read_text("utf-8").splitlines() == log.splitlines()
    assert "device: cpu" in log and "--amp needs a GPU" in log and "reader.words.weight [" in log
    assert [line["step"] for line in logged("run", "dev")] == [2, 3]
    [path], curves = Path("run/tensorboard").iterdir(), {}
    data = path.read_bytes()
    while data:  # a record is its length, a checksum, an event and a checksum
        size = int.from_bytes(data[:8], "little")
        for value in Event.FromString(data[12 : 12 + size]).summary.value:
            curves.setdefault(value.tag, []).append(value.simple_value)
        data = data[16 + size :]
    assert curves["train/loss"] == pytest.approx([line["loss"] for line in logged("run", "train")])
    assert {"train/questions_per_second", "dev/rouge_l"} < curves.keys()


@pytest.mark.parametrize("name", ["baseline", "plus", "small"])
def test_each_recipe_trains_resumes_and_predicts(sample, name):
    train(sample, "run", "--recipe", name)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert largest_gap("run/1", "run/2") > 0
    dureader("predict", "--load_dir", "run/2", "--testset", sample / "search.test.json")
    assert len(read_lines("data/results/test_result.json")) == 12
    config = read_config(Path("run/2"))
    assert config.rank_prior and bool(config.decoding_prior) == (name == "baseline")
    assert os.stat("run/2/weights.safetensors").st_mode == os.stat("run/2/config.json").st_mode


def test_small_has_few_parameters():
    recipe = RECIPES["small"]
    assert sum(array.size for array in new_model(recipe, 3).arrays().values()) < 25_000


def test_prepare_limits_the_vocabulary_for_that_limit_alone(sample, plain):
    assert (
        "20 words" in dureader("prepare", "--trainset", sample / "few.json", "--max_vocab", 20).out
    )
    assert "counted" not in train(sample, "limited", "--max_vocab", 20).err
    train(sample, "whole")
    assert largest_gap("whole/best", plain) == 0


def test_training_learns_under_the_callers_no_grad(sample):
    train(sample, "plain")
    with paddle.no_grad():
        train(sample, "inside")
        assert not paddle.is_grad_enabled()
    assert largest_gap("plain/best", "inside/best") < 1e-6
