"""The baseline's four modes: prepare, train, evaluate and predict."""

import logging
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from dureader.cli.data_paths import fill_default_paths
from dureader.cli.models import load_answerer, start_paddle
from dureader.cli.options import ANSWERING, EVERY_MODE, EXTRACTING, READING, Parser
from dureader.cli.printing import print_summary
from dureader.cli.settings import continued_recipe, inputs_of, new_recipe, rank_prior_of
from dureader.corpus.files import Inputs
from dureader.corpus.holdout import Holdout
from dureader.corpus.records import Mode
from dureader.corpus.writing import json_line, refuse_overwriting, whole_file
from dureader.devices.cluster import Cluster
from dureader.encoding import preparation
from dureader.encoding.word_vectors import vector_size
from dureader.errors import DuReaderError, UsageError
from dureader.model.recipes import Recipe
from dureader.training.job import Job
from dureader.training.run_folder import RunFolder, read_state

if TYPE_CHECKING:
    from dureader.training.inference import Answered

log = logging.getLogger(__name__)

MODES = ("prepare", "train", "evaluate", "predict")
_SPLIT_OF = {"prepare": "trainset", "train": "trainset", "evaluate": "devset", "predict": "testset"}
_RESULTS = [*ANSWERING, "buckets", "result_dir", "result_name", "n_best", *READING, "log_path"]
_SHOWN = {
    "prepare": [
        "trainset",
        "vocab_dir",
        *EXTRACTING,
        "max_p_num",
        "max_vocab",
        "holdout",
        *READING,
    ],
    "train": [
        n for n in EVERY_MODE if n not in ("testset", "result_dir", "result_name", "n_best", "json")
    ],
    "evaluate": ["devset", "scorer", "json", *_RESULTS],
    "predict": ["testset", *_RESULTS],
}


def declare(mode: str | None, parser: Parser) -> None:
    """None is `run.py`, where flags choose the modes."""
    for name in MODES:
        if mode is None:
            parser.add_argument(f"--{name}", action="store_true", help=f"run `dureader {name}`")
        else:
            parser.set_defaults(**{name: name == mode})
    parser.options(_SHOWN[mode] if mode else EVERY_MODE, hidden=EVERY_MODE)


def run(args: Namespace) -> None:
    modes = [mode for mode in MODES if getattr(args, mode)]
    if not modes:
        raise UsageError("name at least one of --prepare, --train, --evaluate and --predict")
    args.cluster = Cluster.from_environment()
    args.save_dir = args.save_dir or args.data_dir / "models"
    args.checkpoint = RunFolder(args.save_dir).newest_checkpoint() if args.resume else None
    if args.checkpoint and not args.trainset:
        state = read_state(args.checkpoint)
        args.trainset, args.devset = state.trainset, args.devset or state.devset
    fill_default_paths(args, args.data_dir)
    rank_prior_of(args)
    for mode in modes:  # before hours of training, not after them
        _inputs(args, _SPLIT_OF[mode])
    for mode in modes:
        {"prepare": _prepare, "train": _train, "evaluate": _evaluate, "predict": _predict}[mode](
            args
        )


def _inputs(args: Namespace, split: str) -> Inputs:
    if not getattr(args, split):
        raise UsageError(f"name the data with --{split}")
    return inputs_of(args, getattr(args, split))


def _report(args: Namespace, line: str) -> None:
    """With --json, standard output holds the scores alone."""
    if args.json:
        log.info("%s", line)
    elif args.cluster.is_writer:
        print(line)


def _prepare(args: Namespace) -> None:
    recipe = _training_recipe(args) if args.train else new_recipe(args)
    if not args.cluster.is_writer or (args.cluster.size > 1 and args.train):
        return  # training prepares, under a lock that the other processes wait for
    inputs, holdout = _inputs(args, "trainset"), Holdout(0.0, recipe.training.holdout)
    prepared = preparation.prepare(inputs, recipe.text, holdout)
    is_rereadable = all(map(os.path.isfile, inputs.files()))
    key = preparation.preparation_key(inputs, recipe.text, holdout) if is_rereadable else ""
    if 0 < recipe.network.max_vocab < len(prepared.vocabulary):
        prepared.vocabulary = prepared.vocabulary.limited(recipe.network.max_vocab)
        key = preparation.limited_key(key, recipe.network.max_vocab)
    prepared.save(args.vocab_dir, key)
    counts = " ".join(map(str, prepared.rank_prior.counts))
    shares = " ".join(f"{share:.3f}" for share in prepared.rank_prior.prior)
    _report(args, f"vocabulary: {len(prepared.vocabulary)} words in {args.vocab_dir}")
    _report(args, f"rank prior: {shares} (counts {counts})")


def _training_recipe(args: Namespace) -> Recipe:
    if args.checkpoint:
        return continued_recipe(args, args.checkpoint, resuming=True)
    if args.load_dir:
        if len(args.load_dir) > 1 or args.word_vectors:
            raise UsageError("training starts from one --load_dir, and keeps its word vectors")
        return continued_recipe(args, args.load_dir[0], resuming=False)
    recipe = new_recipe(args)
    if args.word_vectors:
        size = vector_size(args.word_vectors, args.encoding)
        if args.embed_size not in (None, size):
            raise UsageError(
                f"{args.word_vectors} has vectors of size {size}, not {args.embed_size}"
            )
        return recipe.override(embed_size=size)
    return recipe


def _train(args: Namespace) -> None:
    job = Job(
        _training_recipe(args),
        _inputs(args, "trainset"),
        args.save_dir,
        args.cache_dir,
        args.vocab_dir,
        trust_vocab_dir=args.vocab_dir_named and not args.prepare,
        devset=_inputs(args, "devset") if args.devset else None,
        load_dir=args.load_dir[0] if args.load_dir else None,
        cluster=args.cluster,
        prior=rank_prior_of(args),
        buckets=args.buckets or 0,
        **{name: getattr(args, name) for name in _SAME_IN_A_JOB},
    )
    job.recipe.check()
    start_paddle(args)
    from dureader.training.run import train

    args.load_dir = [train(job)]  # the modes that follow use it


_SAME_IN_A_JOB = (
    "resume overwrite scorer save_minutes save_interval log_interval dev_interval para_print"
).split()


def _evaluate(args: Namespace) -> None:
    # With both modes and one name, evaluation must not take the test predictions' place.
    name = args.result_name and args.result_name + ("_dev" if args.predict else "")
    path = args.result_dir / f"{name or 'dev_result'}.json"
    with ExitStack() as outputs:
        answered = list(_answer(args, "dev", path, outputs))
        from dureader.training.inference import score_answers

        try:
            result = score_answers(answered, args.scorer)
        except DuReaderError as error:
            raise DuReaderError(f"{_inputs(args, 'devset')}: {error}") from None
    if args.cluster.is_writer:
        log.info("wrote %d answers to %s", len(answered), path)
        print_summary(result.summary(), args.json)


def _predict(args: Namespace) -> None:
    path = args.result_dir / f"{args.result_name or 'test_result'}.json"
    with ExitStack() as outputs:
        if not (count := sum(1 for _ in _answer(args, "test", path, outputs))):
            raise DuReaderError(f"{_inputs(args, 'testset')}: there are no questions")
    _report(args, f"wrote {count} answers to {path}")


def _answer(args: Namespace, mode: Mode, path: Path, outputs: ExitStack) -> Iterator["Answered"]:
    """Writes each answer as it comes. The files appear when `outputs` closes without an error."""
    inputs, n_best_path = _inputs(args, f"{mode}set"), path.with_suffix(".n_best.json")
    named = [*(args.trainset or []), *(args.devset or []), *(args.testset or [])]
    for output in (path, n_best_path):
        refuse_overwriting(output, Inputs(named).files())
    answerer = load_answerer(args)
    from dureader.training.inference import Questions, answer_all

    writes = args.cluster.is_writer
    submission = outputs.enter_context(whole_file(path)) if writes else None
    n_best = outputs.enter_context(whole_file(n_best_path)) if writes and args.n_best else None
    for answered in answer_all(answerer, Questions(inputs, mode), args.cluster, args.n_best or 1):
        if submission:
            submission.write(json_line(answered.prediction()))
        if n_best:
            n_best.write(
                json_line(
                    {"question_id": answered.reference.question_id, "answers": answered.answers}
                )
            )
        yield answered
