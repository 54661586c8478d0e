"""Turns a checkpoint of the 2019 code into a model folder. It needs no Paddle."""

import logging
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

import numpy as np

from dureader.baseline.vocabulary import Vocabulary
from dureader.errors import DuReaderError
from dureader.models.config import Config, refuse_replacing_other_files, write_new_model
from dureader.models.importers.fluid_formats import read_tensor, read_vocabulary
from dureader.models.recipes import RECIPES

log = logging.getLogger(__name__)

PRIOR_OF_2019 = [0.44, 0.23, 0.15, 0.09, 0.07]
_EMBEDDING, _VOCABULARY = "embedding_para", "vocab.data"

T = TypeVar("T")
Files = dict[PurePosixPath, tuple[int, Callable[[], Any]]]  # the size of each, and how to open it
Fetch = Callable[[str, tuple[int, ...]], np.ndarray]  # a variable by its name and its shape


def import_fluid(source: Path, output: Path, vocabulary_file: Path | None = None) -> Config:
    refuse_replacing_other_files(output)
    with _files(source) as files:
        folder = _newest_checkpoint(source, files)

        def tensor(name: str) -> np.ndarray:
            # Windows forbids ":" in a name, and its tools write "_" or a private character.
            paths = [folder / name.replace(":", colon) for colon in ":_\uf03a"]
            return _read(source, files, next(filter(files.get, paths), paths[0]), read_tensor)

        def fetch(name: str, shape: tuple[int, ...]) -> np.ndarray:
            values = embedding if name == _EMBEDDING else tensor(name)
            if values.shape != shape:
                raise DuReaderError(f"{source}: {name} has the shape {values.shape}, not {shape}")
            return values

        embedding, hidden = tensor(_EMBEDDING), len(tensor("p_enc_fw_lstm_w"))
        tokens = _tokens(source, files, vocabulary_file)
        if len(tokens) != len(embedding):
            sizes = f"{len(tokens)} words, and the embedding {len(embedding)}"
            raise DuReaderError(f"{source}: {_VOCABULARY} has {sizes}; they are of different runs")
        arrays = from_fluid(fetch, len(tokens), embedding.shape[-1], hidden)
    recipe = RECIPES["baseline"].override(embed_size=embedding.shape[-1], hidden_size=hidden)
    config = Config(recipe=recipe, rank_prior=PRIOR_OF_2019, apply_prior=True)
    write_new_model(output, config, Vocabulary(tokens), arrays)
    return config


def from_fluid(fetch: Fetch, words: int, embed: int, hidden: int) -> dict[str, np.ndarray]:
    """The 2019 variables under our names and in our layout."""
    arrays = {"words.weight": fetch(_EMBEDDING, (words, embed))}

    def linear(ours: str, theirs: str, inputs: int, outputs: int = hidden) -> None:
        arrays[f"predictor.{ours}.weight"] = fetch(f"pn_decoder:{theirs}_w", (inputs, outputs))
        arrays[f"predictor.{ours}.bias"] = fetch(f"pn_decoder:{theirs}_b", (outputs,))

    def gates(name: str, inputs: int) -> np.ndarray:
        """Fluid has [inputs, candidate i f o], and Paddle [i f candidate o, inputs]."""
        blocks = np.split(fetch(name, (inputs, 4 * hidden)).T, 4)
        return np.concatenate([blocks[n] for n in (1, 2, 0, 3)])

    for ours, theirs, inputs in (
        ("passage_encoder", "p_enc", embed),
        ("question_encoder", "q_enc", embed),
        ("fusion", "fusion", 8 * hidden),
    ):
        for suffix, name in (("l0", f"{theirs}_fw"), ("l0_reverse", f"{theirs}_bw")):
            arrays[f"{ours}.lstm.weight_ih_{suffix}"] = gates(f"{name}_gate_w", inputs)
            arrays[f"{ours}.lstm.weight_hh_{suffix}"] = gates(f"{name}_lstm_w", hidden)
            arrays[f"{ours}.lstm.bias_ih_{suffix}"] = gates(f"{name}_lstm_b", 1)[:, 0]
            arrays[f"{ours}.lstm.bias_hh_{suffix}"] = np.zeros(4 * hidden, np.float32)

    arrays["predictor.pooling.query"] = fetch("create_parameter_0.w_0", (1, hidden))
    projection = fetch("pn_decoder:q_vec_fc_w", (2 * hidden, hidden))
    arrays["predictor.pooling.token_projection.weight"] = projection
    linear("pooling.query_projection", "random_attn_fc", hidden)
    linear("pooling.score", "logits_fc", hidden, 1)
    linear("pooling.state", "init_state_fc", 2 * hidden)
    for ours, theirs in (("start_first", "fw:static_rnn"), ("end_first", "bw:static_rnn")):
        linear(f"{ours}.token_projection", f"{theirs}:context_fc", 2 * hidden)
        linear(f"{ours}.state_projection", f"{theirs}:m_prev0_fc", hidden)
        linear(f"{ours}.score", f"{theirs}:logits_fc", hidden, 1)
        for gate in ("forget_gate", "input_gate", "output_gate", "candidate"):
            linear(f"{ours}.{gate}", f"{theirs}:_lstm_{gate[0]}", 3 * hidden)
    return {f"reader.{name}": array for name, array in arrays.items()}


@contextmanager
def _files(source: Path) -> Iterator[Files]:
    if source.is_dir():
        paths = filter(Path.is_file, source.rglob("*"))
        yield {PurePosixPath(p.relative_to(source).as_posix()): _on_disk(p) for p in paths}
        return
    if not source.exists():
        raise DuReaderError(f"{source}: no such file or folder")
    try:
        with tarfile.open(source) as archive:
            yield {
                PurePosixPath(member.name): (member.size, partial(archive.extractfile, member))
                for member in _members(archive)
                if member.isfile() and not member.issparse()
            }
    except (tarfile.TarError, EOFError, zlib.error, OSError, ValueError, MemoryError) as error:
        cause = str(error).split("\n")[0]
        raise DuReaderError(f"{source} is not a tar archive, or is damaged: {cause}") from None


def _members(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for member in archive:
        if member.size < 0:  # older Pythons would read the same header for ever
            raise tarfile.ReadError("a member has a negative size")
        yield member


def _on_disk(path: Path) -> tuple[int, Callable[[], Any]]:
    return path.stat().st_size, partial(path.open, "rb")


def _newest_checkpoint(source: Path, files: Files) -> PurePosixPath:
    folders = [path.parent for path in files if path.name == _EMBEDDING]
    if not folders:
        raise DuReaderError(
            f"{source} holds no checkpoint of the 2019 code: {_EMBEDDING} is missing"
        )
    newest = max(folders, key=lambda folder: (folder.name.isdigit(), len(folder.name), folder))
    if len(folders) > 1:
        log.warning("%s holds %d checkpoints; taking the last, %s", source, len(folders), newest)
    return newest


def _tokens(source: Path, files: Files, named: Path | None) -> list[str]:
    found = [path for path in files if path.name == _VOCABULARY]
    beside = source.resolve().parent.parent / "vocab" / _VOCABULARY  # data/models/N and data/vocab
    if named is None and not found and beside.is_file():
        named = beside
    if named is not None:
        source, found = named.parent, [PurePosixPath(named.name)]
        files = {found[0]: _on_disk(named)}
    if len(found) != 1:
        raise DuReaderError(
            f"{source} holds {len(found)} files named {_VOCABULARY}; name one with --vocab"
        )
    return _read(source, files, found[0], lambda file, size: read_vocabulary(file))


def _read(
    source: Path, files: Files, path: PurePosixPath, read: Callable[[IO[bytes], int], T]
) -> T:
    if path not in files:
        raise DuReaderError(f"{source}: {path} is missing")
    size, open_file = files[path]
    try:
        with open_file() as file:
            return read(file, size)
    except DuReaderError as error:
        raise DuReaderError(f"{source}: {path}: {error}") from None
