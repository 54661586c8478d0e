"""Time and peak memory of each stage on a generated set of DuReader's size. Linux only.

    python benchmarks/scale.py ../shared/data/mini /tmp/scale --questions 271000

The set repeats DATA's preprocessed training questions with new ids, and new words in their titles
until the vocabulary has 500,000 at the full size. That size needs 15 GB in WORK. Memory is the
sum of the proportional set sizes of a stage's processes, sampled five times a second.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dureader.baseline.vocabulary import Vocabulary
from dureader.data.holdout import Holdout
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import to_json_line
from dureader.files.parallel import all_cores
from dureader.models.recipes import RECIPES
from dureader.models.vectorizer import Vectorizer
from dureader.training.example_cache import encoded_set

NEW_WORDS_PER_QUESTION = 485_000 / 271_000  # the repeated questions bring the rest
STEPS = 7
DUREADER = [sys.executable, "-m", "dureader"]


def generate(data: Path, path: Path, questions: int) -> None:
    templates = []
    for record, _ in read_records(Inputs([str(data / "trainset")])):
        first = record.documents[0]
        record.question_id, first.title = "@ID@", f"@TEXT@{first.title}"
        first.segmented_title = ["@TOKENS@", *(first.segmented_title or [])]
        templates.append(to_json_line(record))
    with path.open("wb") as file:
        for number in range(questions):
            low, high = (int(n * NEW_WORDS_PER_QUESTION) for n in (number, number + 1))
            words = [b"w%d" % word for word in range(low, high)] * 2  # a word must be seen twice
            line = templates[number % len(templates)].replace(b'"@ID@"', b"%d" % number, 1)
            line = line.replace(b"@TEXT@", b" ".join(words), 1)
            file.write(line.replace(b"@TOKENS@", b'","'.join(words), 1))


def memory(pid: int) -> int:
    with suppress(OSError, IndexError):
        kilobytes = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return 1024 * int(kilobytes) + sum(memory(int(child)) for child in children)
    return 0


def watch(name: str, command: list[object], is_enough: Callable[[], bool] = lambda: False) -> None:
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, command)), stdout=sys.stderr) as process:
        while process.poll() is None and not is_enough():
            peak = max(peak, memory(process.pid))
            time.sleep(0.2)
        if process.returncode:
            sys.exit(f"{name} failed")
        process.kill()
    print(f"{name}: {time.perf_counter() - began:.0f} s, {peak / 1e9:.2f} GB", flush=True)


def train(name: str, trainset: Path, work: Path, *flags: object) -> None:
    log = work / "models/log.jsonl"
    log.unlink(missing_ok=True)

    def lines() -> list[str]:
        return log.read_text().splitlines() if log.exists() else []

    folders = "--vocab_dir", work / "vocab", "--save_dir", work / "models", "--overwrite"
    command = [*DUREADER, "train", "--trainset", trainset, *folders, "--log_interval", 1, *flags]
    watch(f"{STEPS} steps, {name}", command, lambda: len(lines()) >= STEPS)
    seconds = [32 / json.loads(line)["questions_per_second"] for line in lines()[1:STEPS]]
    print(f"  {sum(seconds) / len(seconds):.2f} s a step", flush=True)


def encode(work: Path, read_back: bool) -> None:
    recipe, inputs = (
        RECIPES["baseline"],
        Inputs([str(work / "extracted.json")], workers=all_cores()),
    )
    vectorizer = Vectorizer(recipe.text, Vocabulary.load(work / "vocab"))
    examples = encoded_set(inputs, vectorizer, Holdout(), work / "vocab/cache", recipe.supervision)
    for number in range(len(examples) if read_back else 0):
        examples[number * 7919 % len(examples)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--questions", type=int, default=271_000, help="default: 271000")
    parser.add_argument(
        "--options", action="store_true", help="also time --max_vocab and --sparse_updates"
    )
    parser.add_argument("--part", choices=["encode", "read"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    work, extracted = args.work, args.work / "extracted.json"
    if args.part:
        encode(work, args.part == "read")
        return
    work.mkdir(parents=True)
    generate(args.data, work / "generated.json", args.questions)
    print(f"{args.questions} questions, {(work / 'generated.json').stat().st_size / 1e9:.1f} GB")
    watch("extraction", [*DUREADER, "extract", "train", work / "generated.json", "-o", extracted])
    watch("prepare", [*DUREADER, "prepare", "--trainset", extracted, "--vocab_dir", work / "vocab"])
    print(f"  {len(Vocabulary.load(work / 'vocab'))} words")
    watch("encoding", [sys.executable, __file__, args.data, work, "--part", "encode"])
    watch("reading every example", [sys.executable, __file__, args.data, work, "--part", "read"])
    train("all questions", extracted, work)
    # With the same vocabulary, this is the model, its optimiser and a batch, and next to no data.
    train("DATA's questions", args.data / "trainset", work)
    if args.options:
        train("--max_vocab 50000", args.data / "trainset", work, "--max_vocab", 50_000)
        train("--sparse_updates", args.data / "trainset", work, "--sparse_updates")


if __name__ == "__main__":
    main()
