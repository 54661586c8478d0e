"""Cross-validates recipes on training files, and prints paired differences with 95% intervals.

    python benchmarks/ablate.py --trainset data/preprocessed/trainset --seeds 3 \\
        -- small lead200 "small --consensus 0" "small --extraction lead"

A variant is a recipe with flags of `dureader train`, `--load_dir` among them, or a reader without a
model: `lead200` (the tidied first 200 tokens of the first document), its `first_sentence`, or the
`sentence` that matches the question best. Each is compared with the first. The intervals are
those of `dureader compare`. The files must not be extracted.
"""

import argparse
import re
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from dureader.api.options import Options, parse_options
from dureader.api.training import training_recipe
from dureader.baseline.overlap import overlap
from dureader.cli.options import Parser
from dureader.data.holdout import Holdout
from dureader.data.inputs import Inputs
from dureader.data.predictions import read_references
from dureader.data.reading import read_records
from dureader.data.records import YESNO_LABELS, Prediction, Record, Reference
from dureader.devices import runtime
from dureader.devices.cluster import Cluster
from dureader.devices.selection import choose_device
from dureader.errors import DuReaderError
from dureader.extensions.cleaning import tidy
from dureader.files.parallel import all_cores
from dureader.models.recipes import PART_OF, Recipe, TextSettings
from dureader.models.sources import locate
from dureader.models.stages import passages_of, run_stages
from dureader.readers.answers import as_prediction
from dureader.readers.protocol import answer_all
from dureader.readers.questions import Questions
from dureader.scoring.comparison import compare
from dureader.scoring.results import Result, score
from dureader.scoring.scorers import SCORERS
from dureader.training.job import Job


def lead200(record: Record) -> str:
    settings = TextSettings(extraction="lead", clean=True, max_p_len=1000)
    run_stages(record, "dev", settings)
    for passage in passages_of(record, settings):
        body = [
            first + n
            for first, piece in passage.placed()
            if piece.paragraph is not None
            for n in range(len(piece.tokens))
        ][:200]
        if body:
            return tidy(passage.cut(body[0], body[-1])[0])
    return ""


def sentence(record: Record) -> str:
    texts = (text for document in record.documents for text in document.paragraphs or [])
    sentences = [found for text in texts for found in re.findall(r"[^。！？!?]+[。！？!?]*", text)]
    wanted = Counter(record.question)
    return max(sentences, key=lambda text: overlap(list(text), wanted), default="")


def first_sentence(record: Record) -> str:
    """As in the sample candidates of MS MARCO."""
    texts = (text for document in record.documents for text in document.texts())
    return re.split(r"\.\s|[。！？]", next(texts, ""))[0]


WITHOUT_A_MODEL: dict[str, Callable[[Record], str]] = {
    "lead200": lead200,
    "sentence": sentence,
    "first_sentence": first_sentence,
}


def options_of(variant: str) -> Options:
    parser = Parser("a variant")
    parser.options(["recipe", "load_dir", "rank_prior", *PART_OF])
    return parse_options(vars(parser.parse(["--recipe", *shlex.split(variant)])))


def predictions(options: Options, recipe: Recipe, args: argparse.Namespace) -> Iterator[Prediction]:
    """Of each fold by a model that has not seen it; or of the test set by one that saw all."""
    from dureader.models.model import Model
    from dureader.readers.network import NetworkAnswerer
    from dureader.training.frozen import fill_cache
    from dureader.training.run import train

    folds = [Holdout(n / args.folds, (n + 1) / args.folds) for n in range(args.folds)]
    for fold in [Holdout()] if args.devset else folds:
        with tempfile.TemporaryDirectory(dir=args.cache_dir) as folder:
            job = Job(
                recipe,
                args.trainset,
                Path(folder),
                args.cache_dir,
                load_dir=locate(options.load_dir[0]) if options.load_dir else None,
                prior=options.prior(),
                save_interval=0,
                fold=fold,
            )
            model = Model.load(train(job), to_train=True)  # merged adapters would miss the cache
        questions = Questions(args.devset or args.trainset, "dev", fold or None)
        if recipe.network.freeze_encoder:
            pairs = questions.read([model.vectorizer], Cluster(), "encoding")
            fill_cache(model, args.cache_dir, None, (made for _, made in pairs), Cluster())
        answerer = NetworkAnswerer([model])
        for reference, reading in answer_all(
            answerer, questions.read(answerer.vectorizers, Cluster())
        ):
            yield as_prediction(reference, reading.answers, answerer.threshold())


def runs_of(variant: str, args: argparse.Namespace) -> list[list[Prediction]]:
    if read := WITHOUT_A_MODEL.get(variant):
        records = read_records(args.devset or args.trainset)
        return [
            [Prediction(place.identify(r.question_id), answers=[read(r)]) for r, place in records]
        ]
    options = options_of(variant)
    recipe = training_recipe(options)
    seeds = range(recipe.training.random_seed, recipe.training.random_seed + args.seeds)
    return [list(predictions(options, recipe.override(random_seed=seed), args)) for seed in seeds]


def describe(runs: list[Result], first: list[Result] | None) -> str:
    systems = {"first": first, "this": runs} if first else {"this": runs}
    row = next(row for row in compare(systems) if row.system == "this")
    name, figure = next(iter(row.figures.items()))
    seeds = " ".join(f"{run.scores()[name]:.1f}" for run in runs)
    low, high = figure.interval
    line = f"{name} {figure.mean:.1f} [{low:.1f}, {high:.1f}] (seeds: {seeds})"
    if figure.difference_interval:
        low, high = figure.difference_interval
        line += f"; against the first {figure.difference:+.1f} [{low:+.1f}, {high:+.1f}]"
        line += ", noise" if low <= 0 <= high else ""
    return line


def describe_labels(runs: list[list[Prediction]], references: list[Reference]) -> str:
    """How often the yes/no label is that of some reference, beside always giving one label."""
    labels = {str(r.question_id): r.yesno_answers for r in references if r.yesno_answers}
    given = [p for run in runs for p in run if p.yesno_answers and str(p.question_id) in labels]
    if not given:
        return ""
    right = sum(p.yesno_answers[0] in labels[str(p.question_id)] for p in given) / len(given)
    count, commonest = max(
        (sum(label in given for given in labels.values()), label) for label in YESNO_LABELS
    )
    return (
        f"; yes/no right {right:.0%} of {len(labels)}, always {commonest} {count / len(labels):.0%}"
    )


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("variants", nargs="+", metavar="VARIANT")
    parser.add_argument("--trainset", nargs="+", required=True)
    parser.add_argument(
        "--devset", nargs="+", help="train on all, and score these instead; do it once"
    )
    parser.add_argument("--folds", type=int, default=3, help="default: 3")
    parser.add_argument("--seeds", type=int, default=1, help="default: 1")
    parser.add_argument(
        "--scorer", choices=list(SCORERS), default="baseline", help="default: baseline"
    )
    parser.add_argument(
        "--cache_dir", type=Path, default=Path("data/vocab/cache"), help="default: data/vocab/cache"
    )
    args = parser.parse_args(arguments)
    if args.folds < 2 or args.seeds < 1:
        parser.error("it takes at least two folds and one seed")
    for variant in set(args.variants) - set(WITHOUT_A_MODEL):
        training_recipe(options_of(variant)).check()  # before hours of training
    args.trainset, args.devset = (
        paths and Inputs(paths, workers=all_cores()) for paths in (args.trainset, args.devset)
    )
    args.cache_dir.mkdir(parents=True, exist_ok=True)
    runtime.reuse_freed_memory()
    choose_device(None)
    references, first = read_references(args.devset or args.trainset), None
    for variant in args.variants:
        runs = runs_of(variant, args)
        results = [score(run, references, args.scorer) for run in runs]
        print(
            f"{variant}: {describe(results, first)}{describe_labels(runs, references)}", flush=True
        )
        first = first or results


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except DuReaderError as error:
        sys.exit(f"ablate.py: error: {error}")
