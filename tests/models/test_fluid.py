import io
import json
import pickle
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dureader.data.inputs import Inputs
from dureader.devices.cluster import Cluster
from dureader.errors import DuReaderError
from dureader.models.importers.fluid import from_fluid, import_fluid
from dureader.models.importers.fluid_formats import read_tensor, read_vocabulary
from dureader.models.model import Model
from dureader.readers.network import NetworkAnswerer
from dureader.readers.questions import Questions
from helpers import dureader, largest_gap, read_lines, weights

VOCABULARY = (
    b"ccopy_reg\n_reconstructor\np0\n(cvocab\nVocab\np1\nc__builtin__\nobject\np2\nNtp3\nRp4\n(dp5\n"
    b"S'lower'\np6\nI01\nsS'token2id'\np7\n(dp8\nV\\u7532\np9\nI2\nsS'<blank>'\nI0\nsS'<unk>'\nI1\nssb."
)


def tensor_file(values):
    description = b"\x08\x05" + b"".join(b"\x10" + bytes([size]) for size in values.shape)
    return (
        struct.pack("<IQIi", 0, 0, 0, len(description))
        + description
        + values.astype("<f4").tobytes()
    )


def checkpoint_files():
    files = {"data/vocab/vocab.data": VOCABULARY}

    def invent(name, shape):
        files[f"data/models/3/{name}"] = tensor_file(np.full(shape, len(files) / 100))
        return np.zeros(shape)

    from_fluid(invent, 3, 2, 1)
    return files


def archive(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


ARCHIVE = archive(checkpoint_files())


def damaged(data, position, lost, added):
    position %= len(data)
    return data[:position] + added + data[position + lost :]


def bare_answers(path):
    return ["".join(r["answers"][0].replace("<splitter>", "").split()) for r in read_lines(path)]


def test_the_imported_model_gives_the_original_probabilities_and_answers(shared):
    expected, devset = shared / "expected/fluid_model", shared / "data/mini/devset/search.dev.json"
    dureader("import-fluid", expected / "model.tar", "-o", "model")
    dureader("evaluate", "--load_dir", "model", "--devset", devset)
    ours = bare_answers("data/results/dev_result.json")
    theirs = bare_answers(expected / "dev_predictions.json")
    assert ours == theirs and len(ours) == 100
    assert "<splitter>" not in Path("data/results/dev_result.json").read_text("utf-8")

    answerer, stored = (
        NetworkAnswerer([Model.load(Path("model"))]),
        np.load(expected / "dev_probs.npz"),
    )
    for reference, question in Questions(Inputs([str(devset)]), "dev").read(
        answerer.vectorizers, Cluster(), ""
    ):
        output, batch = answerer.scores([question])
        for side in ("start", "end"):
            found = getattr(output, side).exp().numpy()[batch.mask.numpy()]
            np.testing.assert_allclose(
                found, stored[f"{side}_{reference.question_id}"].ravel(), atol=1e-4
            )


def test_a_folder_imports_like_its_archive_and_load_dir_says_what_to_run(sample):
    Path("old.tar").write_bytes(ARCHIVE)
    for name, data in checkpoint_files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    assert "embedding size 2, hidden size 1" in dureader("import-fluid", "old.tar", "-o", "a").out
    dureader("import-fluid", "data/models/3", "-o", "b")
    assert largest_gap("a", "b") == 0
    error = dureader(
        "predict", "--load_dir", "data/models/3", "--testset", sample / "few.json", code=1
    ).err
    assert "dureader import-fluid data/models/3" in error
    assert "other files" in dureader("import-fluid", "old.tar", "-o", "data", code=1).err


def test_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    assert read_vocabulary(io.BytesIO(VOCABULARY)) == ["<blank>", "<unk>", "甲"]
    with pytest.raises(DuReaderError, match="a vocabulary never does"):
        read_vocabulary(io.BytesIO(pickle.dumps(Trap(), protocol=0)))
    assert not (tmp_path / "ran").exists()


def test_the_pickled_embeddings_are_passed_over():
    large = VOCABULARY.replace(
        b"S'lower'", b"S'embeddings'\nS'" + b"\\x00" * 1_000_000 + b"'\nsS'lower'"
    )
    assert len(read_vocabulary(io.BytesIO(large))) == 3


def test_a_header_cannot_ask_for_more_than_the_file_holds():
    description = b"\x08\x05\x10" + b"\xff" * 8 + b"\x01"
    data = struct.pack("<IQIi", 0, 0, 0, len(description)) + description
    with pytest.raises(DuReaderError, match="do not hold"):
        read_tensor(io.BytesIO(data), len(data))


DAMAGE = st.tuples(st.integers(0, 10**6), st.integers(0, 8), st.binary(max_size=8))


@settings(max_examples=300)
@given(DAMAGE)
@pytest.mark.filterwarnings("ignore:invalid escape")
def test_a_damaged_file_gives_a_value_or_a_message(damage):
    tensor = damaged(tensor_file(np.ones((2, 3))), *damage)
    try:
        assert read_tensor(io.BytesIO(tensor), len(tensor)).nbytes < len(tensor)
    except DuReaderError as error:
        assert "tensor" in str(error)
    try:
        assert read_vocabulary(io.BytesIO(damaged(VOCABULARY, *damage)))[:2] == ["<blank>", "<unk>"]
    except DuReaderError as error:
        assert "not a vocabulary" in str(error)


@given(DAMAGE)
def test_a_damaged_archive_gives_a_model_or_a_message(damage):
    Path("old.tar").write_bytes(damaged(ARCHIVE, *damage))
    try:
        assert import_fluid(Path("old.tar"), Path("new")).recipe.network.embed_size == 2
    except DuReaderError as error:
        assert "old.tar" in str(error)


def test_a_checkpoint_that_went_through_windows():
    Path("old.tar").write_bytes(ARCHIVE)
    renamed = {name.replace(":", "_"): data for name, data in checkpoint_files().items()}
    Path("windows.tar").write_bytes(archive(renamed))
    dureader("import-fluid", "old.tar", "-o", "a")
    dureader("import-fluid", "windows.tar", "-o", "b")
    assert largest_gap("a", "b") == 0


def test_someone_elses_config_is_no_model_to_replace():
    Path("old.tar").write_bytes(ARCHIVE)
    Path("mine").mkdir()
    Path("mine/config.json").write_text("{}")
    dureader("import-fluid", "old.tar", "-o", "mine", code=1)
    assert Path("mine/config.json").read_text() == "{}"


def test_27_steps_of_training_follow_the_original(shared):
    expected, mini = shared / "expected/training", shared / "data/mini"
    dureader("import-fluid", expected / "initial.tar.gz", "-o", "initial")
    flags = "--enable_ce --log_interval 1 --batch_size 8 --pass_num 3 --save_dir run".split()
    dureader(
        "train", "--load_dir", "initial", "--trainset", mini / "trainset/zhidao.train.json", *flags
    )
    losses = [line["loss"] for line in read_lines("run/log.jsonl")]
    theirs = json.loads((expected / "losses.json").read_bytes())["loss"]
    assert len(losses) == 27 and losses == pytest.approx(theirs, abs=5e-4)

    stored, ours, initial = np.load(expected / "final.npz"), weights("run/3"), weights("initial")
    words = len(ours["reader.words.weight"])
    final = from_fluid(lambda name, shape: stored[name].reshape(shape), words, 8, 6)
    error, moved = (
        np.sqrt(sum(((own[name] - final[name]) ** 2).sum() for name in final))
        for own in (ours, initial)
    )
    assert error / moved < 0.02

    dureader("evaluate", "--load_dir", "run/3", "--devset", mini / "devset/zhidao.dev.json")
    found, wanted = (
        bare_answers(path)
        for path in ("data/results/dev_result.json", expected / "dev_predictions.json")
    )
    assert sum(a == b for a, b in zip(found, wanted, strict=True)) >= 43  # of 45
