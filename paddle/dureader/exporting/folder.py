"""Writes a model as a folder of graphs, and keeps it only if it answers as the model does."""

import importlib.util
from pathlib import Path

import numpy as np
import paddle
from msgspec.structs import replace

from dureader.baseline.segmentation import segment
from dureader.data.reading import parse_record
from dureader.errors import DuReaderError, MissingExtra
from dureader.exporting.tracing import trace
from dureader.extensions.encoders import bert_int8
from dureader.files.writing import whole_folder, write_json
from dureader.models.config import CONFIG_FILE, MODEL_FILES, Config
from dureader.models.model import Model
from dureader.readers.graphs import INT8_FILE, GraphAnswerer, outputs_of
from dureader.readers.network import NetworkAnswerer
from dureader.readers.questions import make_question
from dureader.readers.spans import NO_SPAN, Decoded

_TEXT = "青溪镇图书馆建于1987年，位于老街东口。每张借书证可借八本书，借期为30天。"
_TOLERANCE = 5e-3  # in a log-probability


def export_graphs(model: Model, form: str, folder: Path) -> None:
    _refuse_what_cannot(model, form)
    recipe = model.config.recipe.override(lora_rank=0)
    config = replace(model.config, recipe=recipe, encoder_checksum="", graphs=form)
    with whole_folder(folder, replaces=MODEL_FILES) as partial:
        names = trace(model, partial)
        for unwanted in partial.glob("*.info"):  # a pickle, which only training reads
            unwanted.unlink()
        if form == "onnx":
            _to_onnx(model, names, partial)
        write_json(partial / CONFIG_FILE, config)
        model.vocabulary.save(partial)
        compare(model, partial, config)


def _refuse_what_cannot(model: Model, form: str) -> None:
    recipe = model.config.recipe
    if recipe.has_own_network:
        raise DuReaderError("a network of your own cannot be exported: its inputs are not known")
    if recipe.network.network == "match_lstm":
        raise DuReaderError("Match-LSTM cannot be exported: it steps through its tokens in Python")
    if paddle.__version__.startswith("2."):
        raise DuReaderError(f"exporting graphs needs Paddle 3, and this is {paddle.__version__}")
    if form == "onnx" and not importlib.util.find_spec("paddle2onnx"):
        raise MissingExtra.of("--format onnx", "export")


def _to_onnx(model: Model, names: list[str], folder: Path) -> None:
    from dureader.exporting import to_onnx

    for name in names:
        to_onnx.convert(folder / name, outputs_of(name, model.config))
    if model.encoder is not None:
        weights = {name: weight.numpy() for name, weight in model.encoder.named_parameters()}
        graph = bert_int8.converted(model.encoder.sizes, weights, largest=127)
        (folder / INT8_FILE).write_bytes(graph)
    elif "encoder" in names:
        (folder / INT8_FILE).write_bytes(to_onnx.with_int8_lstms(folder / "encoder.onnx"))


def compare(model: Model, folder: Path, config: Config) -> None:
    """On questions of several lengths, with one to three passages, short and long."""
    prior = [0.5, 0.3, 0.2]
    own, exported = NetworkAnswerer([model], prior), GraphAnswerer(folder, config, prior)
    words, questions = segment(_TEXT * 30), []
    for asked, *lengths in ([1, 1], [4, 9, 40], [12, 30, 3, 600], [7, 250, 250]):
        documents = [
            {"paragraphs": ["".join(words[n : n + size])]} for n, size in enumerate(lengths)
        ]
        record = parse_record({"question": "".join(words[:asked]), "documents": documents})
        questions.append(make_question(exported.vectorizers, record))
    for ours, theirs in zip(
        own.run(questions, 3, True), exported.run(questions, 3, True), strict=True
    ):
        if not (gap := _gap(ours, theirs)) <= _TOLERANCE:
            raise DuReaderError(f"the graph's scores differ from the model's by {gap:.2g}")


def _gap(ours: Decoded, theirs: Decoded) -> float:
    assert ours.grids is not None and theirs.grids is not None
    _, passages, tokens = theirs.grids.shape
    best = min(3, passages * tokens)  # samples for a consensus, which come first, may jump
    pairs = [
        (ours.grids[:, :passages, :tokens], theirs.grids),
        (ours.scores[-3:][:best], theirs.scores[-best:]),
        (np.array(ours.answerable), np.array(theirs.answerable)),
    ]
    gaps = [np.abs(np.maximum(a, NO_SPAN) - np.maximum(b, NO_SPAN)).max() for a, b in pairs]
    return float(np.max([*gaps, ours.yesno != theirs.yesno]))
