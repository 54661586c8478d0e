"""The commands that write a model folder: import-fluid and export."""

from argparse import Namespace
from pathlib import Path

from dureader.api import exporting
from dureader.api.options import Options
from dureader.cli.options import Parser
from dureader.cli.printing import say
from dureader.models.importers import fluid

_NEW_FOLDER = {"required": True, "type": Path, "help": "the new model folder"}


def declare_import_fluid(parser: Parser) -> None:
    parser.example("baidu-2019-mrc-paddle-baseline.tar -o data/model-2019")
    parser.positional("source", "TAR_OR_DIR", "an archive or folder with a checkpoint", type=Path)
    where = "the checkpoint's vocab.data (default: the one in TAR_OR_DIR, or in ../../vocab)"
    parser.add_argument("--vocab", type=Path, metavar="FILE", help=where)
    parser.options(["output"], output=_NEW_FOLDER)


def import_fluid(args: Namespace, options: Options) -> None:
    sizes = fluid.import_fluid(args.source, args.output, args.vocab).recipe.network
    say(f"{args.output}: embedding size {sizes.embed_size}, hidden size {sizes.hidden_size}")


def declare_export(parser: Parser) -> None:
    parser.example("--load_dir data/models/best --format onnx -o exported")
    graphs = (
        "write graphs for ONNX Runtime or Paddle Inference (default: weights, with the encoder's)"
    )
    parser.add_argument("--format", choices=["onnx", "paddle"], help=graphs)
    moved = {"help": "where the encoder that it names is now (default: as it names it)"}
    model = {"nargs": 1, "required": True, "help": "a model: its folder, or its name"}
    parser.options(
        ["load_dir", "encoder", "max_a_len", "consensus", "output"],
        load_dir=model,
        encoder=moved,
        output=_NEW_FOLDER,
    )


def export(args: Namespace, options: Options) -> None:
    exporting.export(options, args.output, args.format)
    say(f"{args.output} holds the whole model")
