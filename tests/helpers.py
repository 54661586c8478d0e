import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from dureader.cli.main import main
from dureader.corpus.reading import parse_record
from dureader.devices.cluster import Cluster
from dureader.model.config import Config, read_arrays
from dureader.preprocess.vocabulary import Vocabulary

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "data" / "sample"
SHARED = (ROOT / os.environ.get("DUREADER_SHARED", "../shared")).resolve()
TINY = ["--embed_size", 8, "--hidden_size", 6, "--batch_size", 4, "--learning_rate", 0.01]
HOSTILE = '</script><img src=x onerror="document.title=1"><!--😀'
COMMAND = [sys.executable, "-m", "dureader"]
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(
        [str(ROOT / "paddle"), *filter(None, [os.environ.get("PYTHONPATH")])]
    ),
    "PYTHON": sys.executable,
}


@dataclass
class Outcome:
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


def dureader(*arguments, code=0):
    """Runs the command in this process, and checks its exit code."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    assert status == code, err.getvalue()
    return Outcome(out.buffer.getvalue().decode(), err.getvalue())


def shell(*command, code=0, stdin=b"", cwd=None, **variables):
    """Runs a program, and checks its exit code and that it shows no traceback."""
    environment = os.environ | ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        env=environment,
        cwd=cwd,
        timeout=900,
    )
    outcome = Outcome(done.stdout.decode(), done.stderr.decode(errors="replace"))
    assert done.returncode == code, outcome.out[-3000:] + outcome.err[-3000:]
    assert "Traceback" not in outcome.err, outcome.err
    return outcome


def train(sample, folder, *flags, code=0):
    """One pass of a tiny BiDAF over eleven questions, unless the flags say otherwise."""
    data = "--trainset", sample / "few.json", "--save_dir", folder, "--pass_num", 1
    return dureader("train", *data, *TINY, *flags, code=code)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def write_lines(path, values):
    Path(path).write_text(
        "".join(json.dumps(v, ensure_ascii=False) + "\n" for v in values), "utf-8"
    )
    return path


def new_model(recipe, words):
    """With random weights. `words` is a vocabulary or its size."""
    from dureader.model.folder import Model

    vocabulary = Vocabulary(map(str, range(words))) if isinstance(words, int) else words
    return Model.create(Config(recipe=recipe, rank_prior=[], apply_prior=False), vocabulary)


def updater_of(model, dtype="float32"):
    from dureader.training.optimizer import Updater
    from dureader.training.precision import Precision

    return Updater(model, Precision(dtype), Cluster())


def weights(folder):
    return read_arrays(Path(folder) / "weights.safetensors")


def largest_gap(first, second):
    first, second = weights(first), weights(second)
    assert first.keys() == second.keys()
    return max(float(np.abs(first[name] - second[name]).max()) for name in first)


def spaced(question, *documents, answers=None, **fields):
    """A segmented record from texts with spaces between words. A document starts with its title."""
    record = {
        "question": question,
        "segmented_question": question.split(),
        "documents": [
            {
                "title": title,
                "segmented_title": title.split(),
                "paragraphs": paragraphs,
                "segmented_paragraphs": [text.split() for text in paragraphs],
            }
            for title, *paragraphs in documents
        ],
    }
    if answers is not None:
        record |= {"answers": answers, "segmented_answers": [text.split() for text in answers]}
    return parse_record(record | fields)


def texts(most=12, least=0):
    words = st.sampled_from(["甲", "乙", "丙", "甲乙", "a", "B", "。", ",", "，", "<p>", "😀"])
    return st.lists(words, min_size=least, max_size=most).map(" ".join)


@st.composite
def records(draw):
    documents = draw(st.lists(st.lists(texts(), min_size=1, max_size=6), max_size=3))
    return spaced(draw(texts(4, 1)), *documents, answers=draw(st.lists(texts(5, 1), max_size=2)))
