"""Measures speed and memory at the default sizes, as ratios within one run.

    python benchmarks/speed.py [DATA] [--use_gpu true]

DATA has trainset/ (default: $DUREADER_SHARED/data/mini, else data/sample). The comparison with
PyTorch needs `pip install torch`. Each part runs in a process of its own, and the parts take
turns, so that a busy moment does not fall on one of them alone.
"""

import argparse
import importlib.util
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dureader.baseline.examples import NoTarget
from dureader.baseline.vocabulary import Vocabulary
from dureader.cli.main import main as dureader
from dureader.cli.options import boolean
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import to_json_line
from dureader.devices import runtime
from dureader.devices.selection import choose_device
from dureader.extensions.examples import ExtendedExample, Supervision
from dureader.files.parallel import chunked
from dureader.models.config import Config
from dureader.models.recipes import RECIPES, TextSettings
from dureader.models.stages import run_stages
from dureader.models.vectorizer import Vectorizer

FLOP_PER_TOKEN = 4.5e6  # forward, at the default sizes; training costs three times as much
EXTRACTED_QUESTIONS = 10_000
BUCKETS = (1, 2, 4, 8, 16)

Figures = dict[str, float]


def timed(*arguments: object) -> float:
    began = time.perf_counter()
    if dureader([str(argument) for argument in arguments]):
        sys.exit(1)
    return time.perf_counter() - began


def examples_of(args: argparse.Namespace, training: bool) -> list[ExtendedExample]:
    vectorizer, examples = Vectorizer(TextSettings(), Vocabulary.load(args.work / "vocab")), []
    for record, _ in read_records(Inputs([str(args.data / "trainset")])):
        run_stages(record, "train" if training else "test", vectorizer.settings)
        try:
            labelled = training and vectorizer.encode_with_labels(record, Supervision())
            examples.append(labelled or vectorizer.encode(record).example)
        except NoTarget:
            continue
    return examples


def rates(args: argparse.Namespace, training: bool, seconds: float) -> Figures:
    examples = examples_of(args, training)
    tokens = sum(len(passage) for example in examples for passage in example.passages)
    flops = FLOP_PER_TOKEN * (3 if training else 1) * tokens / seconds
    return {"questions": len(examples) / seconds, "gflops": flops / 1e9}


def start_paddle(args: argparse.Namespace) -> Any:
    runtime.reuse_freed_memory()
    choose_device(args.use_gpu)
    return runtime.load_paddle()


def matmul_limit() -> float:
    """The GFLOP/s of Paddle's own large matrix product."""
    paddle = runtime.load_paddle()
    size, seconds = 8192 if runtime.on_gpu() else 3072, []
    matrix = paddle.rand([size, size])
    for _ in range(8):
        began = time.perf_counter()
        paddle.matmul(matrix, matrix)[0, :1].numpy()  # the copy waits for a GPU
        seconds.append(time.perf_counter() - began)
    return 2 * size**3 / min(seconds) / 1e9


def limit(args: argparse.Namespace) -> Figures:
    start_paddle(args)
    return {"gflops": matmul_limit()}


def train(args: argparse.Namespace) -> Figures:
    """One pass, from the files to a saved model: counting and encoding included."""
    start_paddle(args)
    with tempfile.TemporaryDirectory() as fresh:
        folders = "--vocab_dir", fresh, "--save_dir", args.work / "models", "--overwrite"
        seconds = timed(
            "train", "--trainset", args.data / "trainset", "--pass_num", 1, *folders, *device(args)
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return {**rates(args, True, seconds), "peak_gb": peak / 1e9}


def predict(args: argparse.Namespace) -> Figures:
    """From the files to the submission: loading the model and extraction included."""
    start_paddle(args)
    from dureader.readers.network import NetworkAnswerer

    decode, decoding = NetworkAnswerer.decode, []

    def timed_decode(self: NetworkAnswerer, questions: Any, output: Any, *rest: Any) -> Any:
        output.start[0, 0, :1].numpy()
        began = time.perf_counter()
        spans = decode(self, questions, output, *rest)
        spans[1].numpy()
        decoding.append(time.perf_counter() - began)
        return spans

    NetworkAnswerer.decode = timed_decode  # type: ignore[method-assign, assignment]
    folders = "--load_dir", args.work / "models/best", "--result_dir", args.work
    seconds = timed("predict", "--testset", args.data / "trainset", *folders, *device(args))
    return {**rates(args, False, seconds), "decoding": sum(decoding) / seconds}


def buckets(args: argparse.Namespace) -> Figures:
    """Questions a second in training steps alone, and the share of padding, for each number."""
    start_paddle(args)
    from dureader.extensions.batches import make_batch
    from dureader.models.model import Model

    config = Config(recipe=RECIPES["baseline"], rank_prior=[], apply_prior=False)
    network = Model.create(config, Vocabulary.load(args.work / "vocab")).network
    examples, found = examples_of(args, True)[: 10 * 32 if runtime.on_gpu() else 32], {}
    for count in (BUCKETS[-1], *BUCKETS):  # the first warms up
        batches = [make_batch(part, count) for part in chunked(examples, 32)]
        began = time.perf_counter()
        for batch in batches:
            output = network(batch)
            loss = (output.start[:, 0, 0] + output.end[:, 0, 0]).mean()
            loss.backward()
            network.parameters()[-1].grad.numpy()  # the copy waits for a GPU
        found[f"speed {count}"] = len(examples) / (time.perf_counter() - began)
        cells = sum(bucket.mask.size for batch in batches for bucket in batch.buckets)
        tokens = sum(len(passage) for example in examples for passage in example.passages)
        found[f"padding {count}"] = 1 - tokens / int(cells)
    return found


def extract(args: argparse.Namespace) -> Figures:
    source = args.work / "many.json"
    if not source.exists():
        timed("preprocess", args.data / "trainset", "-o", source)
        records = [record for record, _ in read_records(Inputs([str(source)]))]
        with source.open("wb") as file:
            for number in range(EXTRACTED_QUESTIONS):
                records[number % len(records)].question_id = number
                file.write(to_json_line(records[number % len(records)]))
    seconds = timed("extract", "train", source, "-o", args.work / "extracted.json")
    return {"questions": EXTRACTED_QUESTIONS / seconds}


def pytorch(args: argparse.Namespace, training: bool) -> Figures:
    """The network alone, on batches that are built beforehand, with our allocator settings."""
    runtime.reuse_freed_memory()
    from torch_bidaf import seconds_for_a_pass

    words, examples = len(Vocabulary.load(args.work / "vocab")), examples_of(args, training)
    return rates(args, training, seconds_for_a_pass(examples, words, training, args.use_gpu))


def device(args: argparse.Namespace) -> list[str]:
    return [] if args.use_gpu is None else ["--use_gpu", str(args.use_gpu)]


PARTS: dict[str, Callable[[argparse.Namespace], Figures]] = {
    "limit": limit,
    "train": train,
    "predict": predict,
    "buckets": buckets,
    "extract": extract,
    "torch_train": lambda args: pytorch(args, True),
    "torch_predict": lambda args: pytorch(args, False),
}


def measure(args: argparse.Namespace) -> dict[str, Figures]:
    """The median of each figure over the rounds."""
    parts = [name for name in PARTS if "torch" not in name or importlib.util.find_spec("torch")]
    rounds: dict[str, list[Figures]] = {name: [] for name in parts}
    with tempfile.TemporaryDirectory() as work:
        for name in parts * args.rounds:
            print(f"measuring {name}", file=sys.stderr)
            command = [sys.executable, __file__, str(args.data), "--part", name, "--work", work]
            if not Path(work, "vocab").exists():
                timed(
                    "prepare",
                    "--trainset",
                    args.data / "trainset",
                    "--vocab_dir",
                    f"{work}/vocab",
                )
            done = subprocess.run(
                command + device(args), capture_output=True, text=True, check=False
            )
            if done.returncode:
                sys.exit(done.stderr)
            rounds[name].append(json.loads(done.stdout.splitlines()[-1]))
    return {
        name: {key: statistics.median(figures[key] for figures in timings) for key in timings[0]}
        for name, timings in rounds.items()
    }


def show(found: dict[str, Figures]) -> None:
    top = found["limit"]["gflops"]
    print(f"limit: {top:.0f} GFLOP/s")
    for name in ("train", "predict"):
        ours, theirs = found[name], found.get(f"torch_{name}")
        speed, share = ours["questions"], ours["gflops"] / top
        versus = "PyTorch is not installed"
        if theirs:
            versus = f"{speed / theirs['questions']:.2f} x PyTorch ({theirs['questions']:.1f})"
        print(f"{name}: {speed:.1f} questions/s, {share:.1%} of the limit, {versus}")
    print(f"peak host memory in training: {found['train']['peak_gb']:.2f} GB")
    print(f"decoding: {found['predict']['decoding']:.1%} of prediction")
    for count in BUCKETS:
        speed, padding = (found["buckets"][f"{name} {count}"] for name in ("speed", "padding"))
        gain = speed / found["buckets"]["speed 1"]
        print(f"--buckets {count}: {padding:.0%} padding, and steps {gain:.2f} x as fast as with 1")
    print(f"extraction: {found['extract']['questions']:.0f} questions/s")


def main() -> None:
    root = Path(__file__).resolve().parent.parent
    mini = Path(os.environ.get("DUREADER_SHARED", root.parent / "shared")) / "data/mini"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "data", nargs="?", type=Path, default=mini if mini.exists() else root / "data/sample"
    )
    parser.add_argument("--use_gpu", type=boolean, help="default: where Paddle has one")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--part", choices=list(PARTS), help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.part:
        print(json.dumps(PARTS[args.part](args)))
    else:
        show(measure(args))


if __name__ == "__main__":
    main()
