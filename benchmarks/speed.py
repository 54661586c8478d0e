"""Measures speed and memory at the default sizes, as ratios within one run.

    python benchmarks/speed.py [DATA] [--use_gpu true] [--against CHECKOUT]

DATA has trainset/ and devset/ (default: $DUREADER_SHARED/data/mini, else data/sample). The parts
on PyTorch need `pip install torch`, and those on ONNX the extra `export`. Each runs in a process of
its own, and they take turns, so that a busy moment does not fall on one of them alone.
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

from dureader import evaluate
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

ROOT = Path(__file__).resolve().parent.parent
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
    return {**rates(args, True, seconds), "peak_gb": peak_gb(resource.RUSAGE_SELF)}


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


def exported(args: argparse.Namespace, precision: str) -> Figures:
    """As `predict`, from ONNX graphs. Its dev answers are compared with the model's."""
    runtime.reuse_freed_memory()
    model, graphs = args.work / "models/best", args.work / "graphs"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "dureader",
            "export",
            "--load_dir",
            model,
            "--format",
            "onnx",
            "-o",
            graphs,
        ],
        check=True,
    )
    folders = "--load_dir", graphs, "--result_dir", args.work, "--precision", precision
    found = rates(args, False, timed("predict", "--testset", args.data / "trainset", *folders))
    scores, answers = [], []
    for folder, flags in ((graphs, {"precision": precision}), (model, {})):
        scores.append(
            evaluate(folder, args.data / "devset", result_dir=args.work, **flags).rouge_l or 0
        )
        answers.append((args.work / "dev_result.json").read_bytes().splitlines())
    same = statistics.mean(ours == theirs for ours, theirs in zip(*answers, strict=True))
    return {**found, "same": same, "rouge_l": scores[0] - scores[1]}


def ask(args: argparse.Namespace, checkout: Path) -> Figures:
    """The whole command on a small file, with an empty cache."""
    command = [
        sys.executable,
        "-m",
        "dureader",
        "ask",
        "图书馆建于哪一年？",
        str(ROOT / "data/sample/notes.md"),
    ]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"PYTHONPATH": str(checkout / "paddle"), "XDG_CACHE_HOME": cache}
        began = time.perf_counter()
        subprocess.run(command, env=variables, check=True)
        seconds = time.perf_counter() - began
    return {"seconds": seconds, "peak_gb": peak_gb(resource.RUSAGE_CHILDREN)}


def peak_gb(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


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
    "onnx_float32": lambda args: exported(args, "float32"),
    "onnx_int8": lambda args: exported(args, "int8"),
    "ask": lambda args: ask(args, ROOT),
    "ask_against": lambda args: ask(args, args.against),
    "buckets": buckets,
    "extract": extract,
    "torch_train": lambda args: pytorch(args, True),
    "torch_predict": lambda args: pytorch(args, False),
}


def measure(args: argparse.Namespace) -> dict[str, Figures]:
    """The median of each figure over the rounds."""
    can = {
        "torch": importlib.util.find_spec("torch"),
        "onnx": importlib.util.find_spec("paddle2onnx"),
        "against": args.against,
    }
    parts = [name for name in PARTS if all(can.get(word, True) for word in name.split("_"))]
    rounds: dict[str, list[Figures]] = {name: [] for name in parts}
    with tempfile.TemporaryDirectory() as work:
        for name in parts * args.rounds:
            print(f"measuring {name}", file=sys.stderr)
            command = [sys.executable, __file__, str(args.data), "--part", name, "--work", work]
            command += ["--against", str(args.against)] if args.against else []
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
    for name in [name for name in found if name.startswith("onnx")]:
        ours = found[name]
        peers = [peer for peer in ("predict", "torch_predict") if peer in found]
        ratios = ", ".join(f"{ours['questions'] / found[p]['questions']:.2f} x {p}" for p in peers)
        print(f"{name}: {ours['questions']:.1f} questions/s, {ratios}")
        print(f"  on the dev set: {ours['same']:.1%} the same, ROUGE-L {ours['rouge_l']:+.2f}")
    for key, unit in (("seconds", "s"), ("peak_gb", "GB")):
        own, other = found["ask"][key], found.get("ask_against")
        versus = f", {own / other[key]:.2f} x the other checkout" if other else ""
        print(f"ask: {own:.2f} {unit}{versus}")
    print(f"peak host memory in training: {found['train']['peak_gb']:.2f} GB")
    print(f"decoding: {found['predict']['decoding']:.1%} of prediction")
    for count in BUCKETS:
        speed, padding = (found["buckets"][f"{name} {count}"] for name in ("speed", "padding"))
        gain = speed / found["buckets"]["speed 1"]
        print(f"--buckets {count}: {padding:.0%} padding, and steps {gain:.2f} x as fast as with 1")
    print(f"extraction: {found['extract']['questions']:.0f} questions/s")


def main() -> None:
    mini = Path(os.environ.get("DUREADER_SHARED", ROOT.parent / "shared")) / "data/mini"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "data", nargs="?", type=Path, default=mini if mini.exists() else ROOT / "data/sample"
    )
    parser.add_argument("--use_gpu", type=boolean, help="default: where Paddle has one")
    parser.add_argument("--against", type=Path, help="another checkout, to compare `ask` with")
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
