import contextlib
import http.client
import io
import json
import os
import re
import shlex
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from dureader.baseline.vocabulary import Vocabulary
from dureader.cli.main import main
from dureader.data.reading import parse_record
from dureader.devices.cluster import Cluster
from dureader.models.config import Config, read_arrays
from dureader_ask.parsing.formats import parse
from dureader_ask.parsing.sections import sections_of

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
    from dureader.models.model import Model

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


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def sections(name, data, notes=None):
    data = data.encode() if isinstance(data, str) else data
    return list(sections_of(parse(name, data, [] if notes is None else notes)))


def value_of(found):
    """The marked value of an answer; empty for any other outcome."""
    return found.guess.text if found.text else ""


def section_texts(name, data=None, notes=None):
    """Of the file of that name, unless its contents are given."""
    data = Path(name).read_bytes() if data is None else data
    return [section.text for section in sections(str(name), data, notes)]


def call(url, path, body=None, method=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
    data = json.dumps(body) if isinstance(body, dict) else body
    connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
    with connection.getresponse() as reply:
        return reply.status, json.loads(reply.read() or "null")


@contextlib.contextmanager
def serving(collection, reader, token="", log=None, threads=1, public_hosts=(), originals=False):
    """The service, in threads of this process. Gives its address."""
    from dureader_ask.server.listening import Server
    from dureader_ask.server.service import Service

    service = Service(None, log, originals)
    service.collection, service.reader = collection, reader
    server = Server(service, "127.0.0.1", 0, token, public_hosts)
    with server:
        threading.Thread(target=server.work, args=(threads,), daemon=True).start()
        yield server.url
