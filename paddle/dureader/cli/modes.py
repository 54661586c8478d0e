"""The baseline's four modes: prepare, train, evaluate and predict."""

import logging
from argparse import Namespace
from pathlib import Path

from dureader.api import prediction, training
from dureader.api.modes import USED_BY, refuse_unused
from dureader.api.options import Options
from dureader.cli.options import Parser
from dureader.cli.printing import print_summary, say
from dureader.devices.cluster import Cluster
from dureader.errors import UsageError
from dureader.models.overrides import new_recipe

log = logging.getLogger(__name__)

MODES = ("prepare", "train", "evaluate", "predict")
_DOWNLOADS = ("demo", "extracted", "preprocessed", "raw")
# The 2019 scripts give these to every mode, so `run.py` takes them in every mode.
_OF_2019 = (
    "trainset devset testset vocab_dir save_dir result_dir result_name load_dir log_path "
    "embed_size hidden_size max_p_num max_p_len max_q_len max_a_len optim learning_rate "
    "weight_decay drop_rate batch_size pass_num random_seed use_gpu log_interval dev_interval "
    "save_interval para_print enable_ce doc_num"
).split()
_EXAMPLES = {
    "prepare": "--trainset search.train.json",
    "train": "--recipe small --trainset train.json --devset dev.json",
    "evaluate": "--load_dir data/models/best --devset dev.json",
    "predict": "--load_dir data/models/best --testset test.json",
    None: "--prepare --train --evaluate --predict --pass_num 5",
}


def declare(mode: str | None, parser: Parser) -> None:
    """None is `run.py`, where flags choose the modes."""
    parser.example(_EXAMPLES[mode])
    for name in MODES:
        if mode is None:
            parser.add_argument(f"--{name}", action="store_true", help=f"run `dureader {name}`")
        else:
            parser.set_defaults(**{name: name == mode})
    excused = [] if mode else _OF_2019
    used = [name for own in MODES if mode in (own, None) for name in USED_BY[own]]
    parser.options([*used, *excused, *["json"] * (mode in ("evaluate", None))])
    parser.set_defaults(excused=excused, json=False)


def run(args: Namespace, options: Options) -> None:
    if not (modes := [mode for mode in MODES if getattr(args, mode)]):
        raise UsageError("name at least one of --prepare, --train, --evaluate and --predict")
    refuse_unused(options, modes, args.excused)
    if args.json and not args.evaluate:
        raise UsageError("--json prints the scores of --evaluate")
    options = with_default_data(training.resumed(options))
    # Missing data is reported before hours of training, not after them.
    if args.prepare or args.train:
        options.data("trainset")
    if args.evaluate:
        options.data("devset")
    if args.predict:
        options.data("testset")

    is_writer = Cluster.from_environment().is_writer
    tell = say if is_writer and not args.json else log.info  # --json prints the scores alone
    if args.prepare and is_writer:
        fitted = options.for_its_data()
        wanted = new_recipe(fitted.recipe, fitted.settings)
        prepared = training.prepare(
            options, training.training_recipe(fitted) if args.train else wanted
        )
        counts = " ".join(map(str, prepared.rank_prior.counts))
        shares = " ".join(f"{share:.3f}" for share in prepared.rank_prior.prior)
        tell(f"vocabulary: {len(prepared.vocabulary)} words in {options.folder('vocab_dir')}")
        tell(f"rank prior: {shares} (counts {counts})")
    if args.train:
        best = training.train(options, trust_vocab_dir=not args.prepare)
        options = options.changed(load_dir=best)
    if args.evaluate:
        # With both modes and one name, evaluation must not take the test predictions' place.
        name = options.result_name + "_dev" * args.predict if options.result_name else None
        scores = prediction.evaluate(options.changed(result_name=name))
        if is_writer:
            print_summary(scores, args.json)
    if args.predict:
        written = prediction.predict(options)
        tell(f"wrote {written.questions} answers to {written.path}")


def with_default_data(options: Options) -> Options:
    if options.trainset or options.devset or options.testset:
        return options  # a user's own files are never mixed with the defaults
    for name in (*_DOWNLOADS, "sample"):
        folder = Path(options.data_dir, name)
        files = {f"{s}set": folder / f"{s}set/search.{s}.json" for s in ("train", "dev", "test")}
        if not (found := {split: path for split, path in files.items() if path.exists()}):
            continue
        if name != "sample":
            log.info("no data is named, so this uses the Search files in %s", folder)
            return options.changed(**found)
        log.warning("no data is named or downloaded, so this uses the sample in %s", folder)
        return options.changed(**{split: path.parent for split, path in found.items()})
    return options
