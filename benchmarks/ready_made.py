"""Compares a ready-made reader with the question-answering pipeline of `transformers` 4.

    python benchmarks/ready_made.py SQUAD_FILE [--model NAME] [--questions 1000] [--torch PYTHON]

Each side runs in a process of its own, on all cores, and is timed after it has loaded. `--torch`
names a Python that has torch and transformers, where this one does not.
"""

import argparse
import json
import re
import string
import subprocess
import sys
import time
from typing import Any

import numpy as np

from dureader import Reader
from dureader.data.inputs import Inputs
from dureader.data.reading import parse_record, read_records
from dureader.devices.runtime import reuse_freed_memory
from dureader.readers.network import NetworkAnswerer
from dureader.readers.questions import make_question
from speed import matmul_limit

COMPARED = 50  # questions whose logits are compared

THEIRS = """
import json, sys, time, torch, transformers
name, pairs, compared = json.load(sys.stdin)
pipeline = transformers.pipeline("question-answering", model=name, device="cpu")
pipeline(question=pairs[0][0], context=pairs[0][1])
began = time.perf_counter()
answers = [pipeline(question=question, context=context)["answer"] for question, context in pairs]
seconds, logits = time.perf_counter() - began, []
for question, context in compared:
    inputs = pipeline.tokenizer(question, context, return_tensors="pt")
    output, inside = pipeline.model(**inputs), [part == 1 for part in inputs.sequence_ids()]
    sides = output.start_logits, output.end_logits
    logits.append([side[0][inside].log_softmax(0).tolist() for side in sides])
print(json.dumps({"answers": answers, "seconds": seconds, "logits": logits}))
"""


def exact_matches(answers: list[str], references: list[list[str]]) -> np.ndarray:
    """As SQuAD's own scorer has them."""

    def bare(text: str) -> list[str]:
        text = text.lower().translate(str.maketrans("", "", string.punctuation))
        return re.sub(r"\b(a|an|the)\b", " ", text).split()

    pairs = zip(answers, references, strict=True)
    return np.array(
        [100.0 * (bare(answer) in map(bare, references)) for answer, references in pairs]
    )


def network_of(reader: Reader) -> NetworkAnswerer:
    answerer = reader.answerer
    assert isinstance(answerer, NetworkAnswerer)
    return answerer


def largest_gap(reader: Reader, records: list[dict[str, str]], logits: list[Any]) -> float:
    """After the softmax, which takes away the head's bias."""
    answerer, gaps = network_of(reader), []
    for record, theirs in zip(records, logits, strict=True):
        output, _ = answerer.scores([make_question(answerer.vectorizers, parse_record(record))])
        gaps.append(
            np.abs([output.start.numpy()[0, 0], output.end.numpy()[0, 0]] - np.array(theirs)).max()
        )
    return float(max(gaps))


def encoder_flops(reader: Reader, answer: Any) -> tuple[Any, float]:
    """What `answer()` returns, and the matrix products that the encoder needed for it."""
    encoder = network_of(reader).models[0].encoder
    lengths: list[int] = []
    assert encoder is not None
    hook = encoder.register_forward_pre_hook(
        lambda _, given: lengths.extend(len(w.ids) for w in given[0])
    )
    result = answer()
    hook.remove()
    size, inner = encoder.sizes.hidden_size, encoder.sizes.intermediate_size
    layer = sum(2 * n * size * (4 * size + 2 * inner + 2 * n) for n in lengths)
    return result, layer * encoder.sizes.num_hidden_layers


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file")
    parser.add_argument("--model", default="distilbert/distilbert-base-cased-distilled-squad")
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--torch", default=sys.executable)
    args = parser.parse_args()
    every = [record for record, _ in read_records(Inputs([args.file]))]
    chosen = every[:: max(len(every) // args.questions, 1)][: args.questions]
    records = [{"question": r.question, "context": r.documents[0].texts()[0]} for r in chosen]
    compared = [record for record in records if len(record["context"]) < 1000][:COMPARED]

    reuse_freed_memory()
    reader = Reader.load(args.model)
    limit, began = matmul_limit(), time.perf_counter()
    found, flops = encoder_flops(reader, lambda: reader.answer_records(records))
    seconds = time.perf_counter() - began
    limit = max(limit, matmul_limit())
    given = json.dumps(
        [args.model, *([[*r.values()] for r in group] for group in (records, compared))]
    )
    done = subprocess.run(
        [args.torch, "-c", THEIRS], input=given, stdout=subprocess.PIPE, text=True, check=True
    )
    theirs = json.loads(done.stdout)

    references = [record.answers or [] for record in chosen]
    ours = exact_matches([answers[0].text for answers in found], references)
    gaps = ours - exact_matches(theirs["answers"], references)
    margin = 1.96 * gaps.std() / len(gaps) ** 0.5
    print(f"exact match {ours.mean():.1f}; against the pipeline {gaps.mean():+.1f} ± {margin:.1f}")
    print(f"largest gap between logits: {largest_gap(reader, compared, theirs['logits']):.1e}")
    print(
        f"{len(records) / seconds:.1f} questions/s, {theirs['seconds'] / seconds:.2f} x the "
        f"pipeline, {flops / seconds / 1e9 / limit:.0%} of the limit of {limit:.0f} GFLOP/s"
    )


if __name__ == "__main__":
    main()
