import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from dureader import DuReaderError, Reader
from dureader.baseline.passages import Passage, Piece
from dureader.data.dureader_form import convert
from dureader.data.reading import parse_record
from dureader.extensions.encoders import transformer
from dureader.extensions.encoders.subwords import Subwords
from dureader.extensions.encoders.transformer import WindowedEncoder
from dureader.extensions.encoders.windows import BertInput, BertSizes, windows
from dureader.extensions.examples import Supervision
from dureader.models.importers.downloads import download_encoder
from dureader.models.importers.encoders import fetch_encoder
from dureader.models.model import Model, assign_weights
from dureader.models.recipes import RECIPES
from dureader.models.stages import run_stages
from dureader.models.vectorizer import Vectorizer
from dureader.readers.network import NetworkAnswerer
from helpers import dureader, largest_gap, read_lines, shell, train, weights, write_lines
from tiny_encoder import (
    PIECES,
    PRETRAINED,
    SIZES,
    import_paddlenlp,
    stock_encoder,
    write_byte_roberta,
    write_encoder,
)

RECIPE = RECIPES["pretrained"].override(max_q_len=12)
IDS = np.array([2, 9, 10, 3, 11, 12, 13, 14, 3])
TYPES = [0] * 4 + [1] * 5
WORDS = "reader.encoder.embeddings.word_embeddings.weight"


def load(name, layers=0):
    files = fetch_encoder(str(name), layers)
    encoder = WindowedEncoder(convert(files.description, BertSizes), files.subwords, 512, 0)
    assign_weights(dict(encoder.named_parameters()), files.weights, name)
    encoder.eval()
    return encoder


@pytest.mark.parametrize(
    ("family", "like_torch"),
    [("bert", False), ("roberta", False), ("ernie", False), ("bert", True)],
)
def test_hidden_states_are_those_of_the_stock_model(tmp_path, family, like_torch):
    encoder, stock = load(write_encoder(tmp_path / "e", family, like_torch)), stock_encoder(family)
    stock.eval()
    positions = paddle.arange(len(IDS)).unsqueeze(0)
    expected = stock(paddle.to_tensor(IDS[None]), paddle.to_tensor([TYPES]), positions)[0].numpy()[
        0
    ]
    longer = np.concatenate([IDS, IDS])
    np.testing.assert_allclose(
        encoder([BertInput(longer, 4), BertInput(IDS, 4)]).numpy()[18:], expected, atol=1e-4
    )
    np.testing.assert_allclose(
        encoder.read([(IDS[1:3], IDS[4:8])]).numpy(), expected[4:8], atol=1e-4
    )


@pytest.mark.download
@pytest.mark.parametrize("name", ["bert", "roberta", "ernie"])
def test_tiny_models_match_transformers(tmp_path, name):
    (tmp_path / "vocab.txt").write_text("\n".join(PIECES), "utf-8")
    # In a process of its own: the two frameworks' libraries do not mix well.
    program = f"""
import json, torch, transformers as t
model = t.AutoModel.from_config(t.AutoConfig.for_model({name!r}, **{SIZES}))
model.save_pretrained(".")
states = model.eval()(torch.tensor([{IDS.tolist()}]), token_type_ids=torch.tensor([{TYPES}]))[0]
print(json.dumps(states.tolist()))
"""
    expected = shell(sys.executable, "-c", program).json()
    np.testing.assert_allclose(load(tmp_path)([BertInput(IDS, 4)]).numpy(), expected[0], atol=1e-4)


@pytest.mark.download
@pytest.mark.parametrize(
    ("name", "passage"),
    [
        ("google-bert/bert-base-chinese", "图书馆建于1987年，有wifi。"),
        ("google-bert/bert-base-multilingual-cased", "图书馆建于1987年，有WiFi和Café。"),
        ("FacebookAI/roberta-base", "图书馆建于1987年，有WiFi和Café。"),
        ("FacebookAI/xlm-roberta-base", "图书馆建于1987年，有WiFi和Café。"),
    ],
)
def test_real_models_match_transformers_from_the_text_on(name, passage):
    question = "建于哪一年？"
    program = f"""
import json, transformers as t
inputs = t.AutoTokenizer.from_pretrained({name!r})({question!r}, {passage!r}, return_tensors="pt")
states = t.AutoModel.from_pretrained({name!r}).eval()(**inputs)[0][0]
print(json.dumps(states[[part == 1 for part in inputs.sequence_ids()]].tolist()))
"""
    expected = shell(sys.executable, "-c", program).json()
    subwords = fetch_encoder(name, 1).subwords
    found = load(name).read([(subwords.encode(question), subwords.encode(passage))]).numpy()
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.fixture
def paddlenlp_name(tmp_path, monkeypatch):
    source, nlp = write_encoder(tmp_path / "source"), import_paddlenlp()
    monkeypatch.setitem(nlp.BertModel.pretrained_init_configuration, "tiny", SIZES)
    monkeypatch.setitem(
        nlp.BertModel.pretrained_resource_files_map["model_state"],
        "tiny",
        source / "model_state.pdparams",
    )
    monkeypatch.setattr(
        nlp.AutoTokenizer, "from_pretrained", lambda _: nlp.BertTokenizer(str(source / "vocab.txt"))
    )
    monkeypatch.setattr("paddlenlp.utils.env.MODEL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(
        "paddlenlp.utils.downloader.get_path_from_url", lambda url, to: shutil.copy(url, f"{to}/w")
    )
    return source


def test_a_paddlenlp_name_is_fetched_from_its_table(paddlenlp_name):
    np.testing.assert_array_equal(
        *(load(name)([BertInput(IDS, 4)]).numpy() for name in ("tiny", paddlenlp_name))
    )


def test_a_missing_weight_is_an_error(sample, tmp_path):
    folder = write_encoder(tmp_path / "e", like_torch=True, without="embeddings.LayerNorm.gamma")
    assert (
        "lacks the weight embeddings.layer_norm.weight"
        in train(sample, "run", *PRETRAINED, folder, code=1).err
    )


@given(st.integers(1, 400), st.integers(5, 60))
def test_each_token_belongs_to_one_window(length, room):
    found = windows(length, room)
    assert [i for window in found for i in range(window.low, window.high)] == list(range(length))
    assert all(
        0 <= w.start <= w.low < w.high <= w.stop <= min(w.start + room, length) for w in found
    )
    assert all(a.stop - b.start == room // 4 for a, b in zip(found, found[1:], strict=False))


def test_answers_are_cut_by_character_offsets():
    text = "镇 Playing 2024😀😀龘靐齉 [SEP] İé镇上"
    exact = {"document": 0, "paragraph": 0, "start": len(text) - 1, "end": len(text)}
    record = parse_record(
        {"question": "镇", "documents": [text], "answers": ["上"], "answer_ranges": [exact]}
    )
    run_stages(record, "train", RECIPE.text)
    encoder = Vectorizer(RECIPE.text, Subwords.from_word_pieces(PIECES))
    [passage] = encoder.encode(record).passages
    cuts = [passage.cut(n, n)[0] for n in range(1, len(passage.tokens()))]
    assert cuts == [
        "镇",
        "Play",
        "ing",
        "2024😀😀",
        "龘",
        "靐",
        "齉",
        "[",
        "SEP",
        "]",
        "İé",
        "镇",
        "上",
    ]
    assert passage.cut(2, 6)[0] == "Playing 2024😀😀龘靐"
    [target] = encoder.encode_with_labels(record, Supervision()).targets
    assert passage.cut(target.start, target.end)[0] == "上" != record.fake_answers[0]


@pytest.mark.parametrize(
    ("capital", "settings", "kept"),
    [
        ("A", {"do_lower_case": False}, True),
        ("A", {"do_lower_case": True}, False),
        ("A", {}, False),
        ("b", {"do_lower_case": False}, False),
    ],
)
def test_only_a_cased_encoder_keeps_capitals(tmp_path, capital, settings, kept):
    folder = write_encoder(tmp_path / "e")
    (folder / "vocab.txt").write_text("\n".join([*PIECES[:5], "a", capital]), "utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    assert fetch_encoder(str(folder), 0).subwords.encode("A").tolist() == [6 if kept else 5]


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    return write_byte_roberta(tmp_path_factory.mktemp("roberta"))


@given(
    st.lists(st.sampled_from(["镇", "😀", "é", "Play", " ", "，", "</s>"]), min_size=1).map("".join)
)
def test_tokens_of_bytes_hold_each_character_once(roberta, text):
    subwords = Subwords.from_hugging_face(json.loads((roberta / "tokenizer.json").read_bytes()))
    passage, ids, words = subwords.resegment(Passage(0, [Piece(0, text, list(text))]))
    visible = text.replace(" ", "")
    assert "".join(passage.tokens()) == visible and len(ids) == len(visible.encode())
    assert [passage.cut(n, n)[0] for n in range(len(ids))] == [text[word] for word in words]


def test_a_roberta_reads_two_separators_and_answers(sample, roberta):
    encoder = load(roberta)
    expected = encoder([BertInput(np.array([1, 9, 2, 2, 11, 12, 2]), 4)]).numpy()[4:6]
    np.testing.assert_allclose(encoder.read([([9], np.array([11, 12]))]).numpy(), expected)
    train(sample, "run", *PRETRAINED, roberta, "--freeze_encoder")
    text = "图书馆建于 1987 年😀"
    [answer] = Reader.load("run/1").answer("哪一年？", [text])
    [span] = answer.spans
    assert answer.text and answer.text == text[span.start : span.end]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "neither vocab.txt nor tokenizer.json"), ("{}", "not an encoder's tokenizer")],
)
def test_a_missing_or_broken_tokenizer_is_named(sample, tmp_path, content, cause):
    path = write_byte_roberta(tmp_path / "e") / "tokenizer.json"
    path.write_text(content) if content else path.unlink()
    assert cause in train(sample, "run", *PRETRAINED, path.parent, code=1).err


def test_a_models_damaged_tokenizer_is_named(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(DuReaderError, match=r"tokenizer\.json: not an encoder's tokenizer"):
        Subwords.load(tmp_path)


@pytest.mark.parametrize("family", ["bert", "ernie"])
def test_it_fine_tunes_resumes_and_predicts_without_its_source(sample, tmp_path, family):
    folder = write_encoder(tmp_path / "e", family)
    flags = (
        *PRETRAINED,
        folder,
        "--encoder_layers",
        1,
        "--accumulate",
        1,
        "--encoder_learning_rate",
        1e-4,
    )
    train(sample, "run", *flags, "--features", family == "bert")
    moved = np.abs(
        weights("run/1")[WORDS] - stock_encoder(family).embeddings.word_embeddings.weight.numpy()
    ).max()
    assert 1e-5 < moved < 1e-3 and not any("layers.1" in name for name in weights("run/1"))
    shutil.rmtree(folder)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert largest_gap("run/1", "run/2") > 0
    write_lines("odd.json", [{"question_id": 0, "question": "", "documents": ["\u200b", "\ufffd"]}])
    dureader("predict", "--load_dir", "run/2", "--testset", sample / "search.test.json", "odd.json")
    assert len(read_lines("data/results/test_result.json")) == 13


def test_a_frozen_encoder_runs_once(sample, tmp_path, monkeypatch):
    flags = (
        *PRETRAINED,
        write_encoder(tmp_path / "e"),
        "--freeze_encoder",
        "--devset",
        sample / "few.json",
    )
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(9, 9, 10**8))
        assert "the encoder's cache needs" in train(sample, "run", *flags, code=1).err
    assert "the encoder's cache takes" in train(sample, "run", *flags).err
    np.testing.assert_array_equal(
        weights("run/1")[WORDS], stock_encoder("bert").embeddings.word_embeddings.weight.numpy()
    )
    uncached = dureader(
        "evaluate", "--load_dir", "run/1", "--devset", sample / "few.json", "--json"
    ).json()
    assert uncached["rouge_l"] == read_lines("run/log.jsonl")[-1]["rouge_l"]
    monkeypatch.setattr(WindowedEncoder, "read", None)
    train(sample, "other", *flags, "--hidden_size", 2, "--multi_answer", "false")
    assert (
        json.loads(Path("other/1/config.json").read_text())["recipe"]["network"]["hidden_size"] == 2
    )


def test_without_the_extra_the_message_gives_the_command(sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert 'pip install ".[readers]"' in train(sample, "run", *PRETRAINED, "x", code=1).err
    train(sample, "run", "--recipe", "small")


def test_processes_download_a_paddlenlp_encoder_one_at_a_time(paddlenlp_name, monkeypatch):
    fetch, calls = sys.modules["paddlenlp.utils.downloader"].get_path_from_url, []

    def slowly(url, folder):
        calls.append(url)
        time.sleep(0.3)
        return fetch(url, folder)

    monkeypatch.setattr("paddlenlp.utils.downloader.get_path_from_url", slowly)
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(download_encoder, ["tiny", "tiny"]))) == 1
    assert len(calls) == 1


def test_windows_are_not_padded_and_a_call_is_bounded(tmp_path, monkeypatch):
    encoder, sizes = load(write_encoder(tmp_path / "e")), []
    pairs = [(IDS[:2], np.arange(n) % 50) for n in (300, 5, 60)]
    whole = encoder.read(pairs).numpy()
    encoder.register_forward_post_hook(lambda _, inputs, states: sizes.append(states.shape[0]))
    monkeypatch.setattr(transformer, "on_gpu", lambda: True)
    monkeypatch.setattr(transformer, "_GPU_TOKENS", 150)
    np.testing.assert_allclose(encoder.read(pairs).numpy(), whole, atol=1e-5)
    read = [w.stop - w.start + 5 for _, ids in pairs for w in windows(len(ids), 65)]
    assert max(sizes) <= 150 and sum(sizes) == sum(read)


def test_a_vector_file_that_was_cut_short_is_computed_again(sample, tmp_path):
    flags = *PRETRAINED, write_encoder(tmp_path / "e"), "--freeze_encoder"
    train(sample, "whole", *flags)
    for number, path in enumerate(Path("data/vocab/cache").glob("vectors-*/*/*.npy")):
        os.truncate(path, path.stat().st_size * (number % 3) // 3)
    train(sample, "again", *flags)
    assert largest_gap("whole/1", "again/1") == 0


def test_adapters_alone_are_stored_and_fit_only_their_encoder(sample, tmp_path):
    folder = write_encoder(tmp_path / "e", like_torch=True)
    flags = *PRETRAINED, "e", "--lora_rank", 2, "--encoder_learning_rate", 0.05, "--consensus", 0
    train(sample, "unbroken", *flags, "--schedule", "constant", "--warmup", 0, "--pass_num", 2)
    train(sample, "run", *flags, "--schedule", "constant", "--warmup", 0)
    dureader("train", "--resume", "--save_dir", "run", "--pass_num", 2)
    assert largest_gap("run/2", "unbroken/2") == 0
    inside = {name: array for name, array in weights("run/2").items() if ".encoder." in name}
    assert len(inside) == 24 and all(".lora_" in name and inside[name].any() for name in inside)

    record = read_lines(sample / "few.json")[0]
    unmerged = Reader(NetworkAnswerer([Model.load(Path("run/2"), to_train=True)]))
    [[expected]] = unmerged.answer_records([record])
    dureader("export", "--load_dir", "run/2", "-o", "alone")
    stored = load_file(folder / "model.safetensors")
    stored["bert.embeddings.LayerNorm.beta"][0] += 0.001
    save_file(stored, folder / "model.safetensors")
    with pytest.raises(DuReaderError, match="checksum"):
        Reader.load("run/2")
    [[found]] = Reader.load("alone").answer_records([record])
    assert found.spans == expected.spans and found.score == pytest.approx(expected.score, rel=1e-3)
