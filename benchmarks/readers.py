"""Scores readers, paired, on sets that the packaged ones never saw. Run it again to go on.

    python benchmarks/readers.py FIRST [OTHER...] [--data DIR] [--work DIR] [--sets NAME...]

A reader is a name or a model folder. Each always answers. The figure is character F1 on the
answerable questions, and ROUGE-L on DuReader. Checklist is without the contexts that its training
file shares, and also gives the area under the ROC curve and its own scorer's F1 with refusals.
"""

import argparse
import hashlib
import json
import os
from pathlib import Path

import numpy as np

import dureader
from dureader.data.inputs import Inputs
from dureader.data.predictions import read_predictions, read_references
from dureader.data.reading import read_records
from dureader.data.records import Prediction, Reference, to_json_line
from dureader.devices.runtime import reuse_freed_memory
from dureader.files.writing import whole_file
from dureader.models.sources import locate
from dureader.scoring.results import score
from dureader_ask.evaluation.tally import interval_of_mean

SETS = {  # each with the step between the questions that are taken
    "cmrc": ("cmrc2018/trial.json", 3),
    "drcd": ("drcd/test.json", 9),
    "mlqa": ("mlqa/dev.zh.json", 1),
    "checklist": ("checklist/dev.json", 1),
    "dureader": ("mini/devset", 1),
}


def written(name: str, data: Path, work: Path) -> Path:
    (source, step), path = SETS[name], work / f"{name}.json"
    if not path.exists():
        trained = read_records(Inputs([str(data / "checklist/train.jsonl")]))
        shared = {record.documents[0].texts()[0] for record, _ in trained}
        records = [record for record, _ in read_records(Inputs([str(data / source)]))][::step]
        kept = [r for r in records if not (r.has_context and r.documents[0].texts()[0] in shared)]
        with whole_file(path) as file:
            file.writelines(map(to_json_line, kept))
    return path


def answered(reader: str, questions: Path) -> tuple[list[Prediction], list[list[dict]]]:
    """As the reader's threshold has them; and each question's best answer, if it has text."""
    weights = (locate(reader) / "weights.safetensors").read_bytes()
    path = questions.parent / hashlib.sha256(weights).hexdigest()[:12] / questions.name
    if not path.exists():
        dureader.predict(reader, questions, result_dir=path.parent, result_name=path.stem, n_best=1)
    lines = path.with_suffix(".n_best.json").read_bytes().splitlines()
    return read_predictions(Inputs([str(path)])), [json.loads(line)["answers"] for line in lines]


def scores_of(best: list[list[dict]], references: list[Reference]) -> np.ndarray:
    lines = [
        Prediction(reference.question_id, answers=[answer["text"] for answer in answers])
        for reference, answers in zip(references, best, strict=True)
    ]
    scorer = "squad" if references[0].has_context else "baseline"
    return score(
        lines, [reference for reference in references if reference.answers], scorer
    ).of_each_question()


def describe(values: np.ndarray, sign: str = "") -> str:
    low, high = interval_of_mean(values.tolist())
    return f"{values.mean():{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"


def describe_area(best: list[list[dict]], references: list[Reference]) -> str:
    """Its interval is by DeLong's variance."""
    confidences = np.array([answers[0]["confidence"] if answers else 0 for answers in best])
    impossible = np.array([reference.is_impossible for reference in references])
    wins = (1 + np.sign(confidences[~impossible, None] - confidences[impossible])) / 2
    variance = sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))
    return f"area {wins.mean():.3f} ± {1.96 * variance**0.5:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("readers", nargs="+", metavar="READER")
    shared = Path(os.environ.get("DUREADER_SHARED", "../shared"))
    parser.add_argument("--data", type=Path, default=shared / "data")
    parser.add_argument("--work", type=Path, default=Path("data/results/readers"))
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    args = parser.parse_args()
    reuse_freed_memory()
    for name in args.sets:
        questions, first = written(name, args.data, args.work), None
        references = read_references(Inputs([str(questions)]))
        for reader in args.readers:
            predictions, best = answered(reader, questions)
            scores = scores_of(best, references)
            line = f"{name} ({len(scores)}), {reader}: {describe(scores)}"
            if first is not None:
                line += f"; against the first {describe(scores - first, '+')}"
            if name == "checklist":
                official = score(predictions, references, "checklist").of_each_question()
                line += f"; {describe_area(best, references)}; with refusals {describe(official)}"
            print(line, flush=True)
            first = scores if first is None else first


if __name__ == "__main__":
    main()
