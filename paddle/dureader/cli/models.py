"""Loads the models that the flags name, and imports those of the 2019 code."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dureader.cli.options import Parser
from dureader.cli.settings import answering_config, rank_prior_of
from dureader.devices import runtime
from dureader.devices.signals import reclaim_signals
from dureader.errors import UsageError
from dureader.model.importers import fluid

if TYPE_CHECKING:
    from dureader.model.answering import Answerer


def start_paddle(args: Namespace) -> None:
    if not getattr(args, "device", None):
        runtime.reuse_freed_memory()
        args.device = runtime.choose_device(args.use_gpu)
        reclaim_signals()


def load_answerer(args: Namespace) -> "Answerer":
    if not args.load_dir:
        raise UsageError("name a model with --load_dir, such as data/models/best")
    configs = [answering_config(args, folder) for folder in args.load_dir]
    start_paddle(args)
    from dureader.model.answering import Answerer
    from dureader.model.folder import Model

    models = [Model.load(*pair) for pair in zip(args.load_dir, configs, strict=True)]
    return Answerer(models, rank_prior_of(args), getattr(args, "buckets", None) or 0)


def declare_import_fluid(parser: Parser) -> None:
    parser.positional("source", "TAR_OR_DIR", "an archive or folder with a checkpoint", type=Path)
    where = "the checkpoint's vocab.data (default: the one in TAR_OR_DIR, or in ../../vocab)"
    parser.add_argument("--vocab", type=Path, metavar="FILE", help=where)
    parser.options(
        ["output"], output={"required": True, "type": Path, "help": "the new model folder"}
    )


def import_fluid(args: Namespace) -> None:
    sizes = fluid.import_fluid(args.source, args.output, args.vocab).recipe.network
    print(f"{args.output}: embedding size {sizes.embed_size}, hidden size {sizes.hidden_size}")
