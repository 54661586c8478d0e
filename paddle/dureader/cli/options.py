"""The one table of options, and parsers made from parts of it."""

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from dureader.model.recipes import PARTS, RECIPES
from dureader.scoring.scorers import SCORERS

Option = dict[str, Any]


def boolean(text: str) -> bool:
    if text.lower() in ("true", "t", "yes", "y", "on", "1"):
        return True
    if text.lower() in ("false", "f", "no", "n", "off", "0"):
        return False
    raise argparse.ArgumentTypeError(f"expected true or false, got {text!r}")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text!r}")
    return int(text)


def _files(purpose: str) -> Option:
    found = "default: the Search file of the downloaded data"
    return {"nargs": "+", "action": "extend", "metavar": "FILE", "help": f"{purpose} ({found})"}


def _folder(text: str) -> Option:
    return {"type": Path, "metavar": "DIR", "help": text}


def _switch(text: str) -> Option:
    return {"action": "store_true", "help": text}


def _number(default: float, text: str, kind: Any = int) -> Option:
    return {
        "type": kind,
        "default": default,
        "metavar": "N",
        "help": f"{text} (default: {default})",
    }


def _setting(name: str, hint: Any) -> Option:
    """From a field of a recipe. Its default is None, so that we see whether it was given."""
    kind, meta = get_args(hint)
    values = {recipe.name: recipe.flat()[name] for recipe in RECIPES.values()}
    usual = values["baseline"]
    others = "".join(f"; {recipe}: {value}" for recipe, value in values.items() if value != usual)
    option: Option = {
        "help": f"{meta.description} (default: {'none' if usual == '' else usual}{others})"
    }
    if get_origin(kind):
        return option | {"choices": get_args(kind), "type": str.lower}
    if kind is bool:
        return option | {"type": boolean, "nargs": "?", "const": True, "metavar": "BOOL"}
    return option | {"type": kind, "metavar": "TEXT" if kind is str else "N"}


OPTIONS: dict[str, Option] = {
    "trainset": _files("training files, at any stage"),
    "devset": _files("files with reference answers"),
    "testset": _files("files to answer"),
    "encoding": {"help": "of the input files (default: UTF-8 or UTF-16, as detected)"},
    "skip_bad": _switch("go on past bad lines and repeated ids, and report them"),
    "workers": {"type": positive, "metavar": "N", "help": "processes (default: all cores)"},
    "output": {"metavar": "OUT", "help": "the file to write (default: standard output)"},
    "vocab_dir": _folder("the vocabulary and the rank prior (default: data/vocab)"),
    "cache_dir": _folder("encoded data; safe to delete (default: VOCAB_DIR/cache)"),
    "save_dir": _folder("where training saves its models (default: data/models)"),
    "load_dir": {"nargs": "+", **_folder("a model folder; several predict as an ensemble")},
    "result_dir": _folder("where answers are written (default: data/results)"),
    "result_name": {"help": "their file, without .json (default: dev_result or test_result)"},
    "log_path": {"type": Path, "metavar": "FILE", "help": "also append the log to this file"},
    "recipe": {"choices": list(RECIPES), "help": "a named set of settings (default: baseline)"},
    "rank_prior": {
        "nargs": "+",
        "metavar": "P",
        "help": "`none`, or a weight for each rank, for decoding (default: the model's)",
    },
    "scorer": {"choices": list(SCORERS), "default": "baseline", "help": "(default: baseline)"},
    "json": _switch("print one JSON object"),
    "n_best": {
        "type": positive,
        "metavar": "N",
        "help": "also write the N best answers, with spans",
    },
    "use_gpu": {
        "type": boolean,
        "nargs": "?",
        "const": True,
        "metavar": "BOOL",
        "help": "(default: where Paddle has one)",
    },
    "buckets": {
        "type": positive,
        "metavar": "N",
        "help": "length buckets (default: 8; 1 on a GPU)",
    },
    "resume": _switch("continue from the newest checkpoint in SAVE_DIR"),
    "overwrite": _switch("delete another run's models in SAVE_DIR"),
    "save_minutes": _number(30, "minutes between checkpoints", float),
    "save_interval": _number(1, "passes between numbered models"),
    "log_interval": _number(50, "steps between lines of the log"),
    "dev_interval": _number(-1, "steps between extra evaluations; -1 for none"),
    "para_print": _switch("log statistics of the weights"),
    "doc_num": _number(5, "unused, as in the 2019 code"),
    **{
        name: _setting(name, hint)
        for part in PARTS.values()
        for name, hint in get_type_hints(part, include_extras=True).items()
        if name in part.__struct_fields__
    },
}

READING = ["encoding", "skip_bad", "workers"]
EXTRACTING = ["recipe", "extraction", "max_p_len", "top_k", "splitter", "clean"]
ANSWERING = ["load_dir", "rank_prior", "max_a_len", "tidy", "consensus", "batch_size", "use_gpu"]
# The 2019 scripts give every flag to every mode, so every mode takes them all.
EVERY_MODE = [name for name in OPTIONS if name != "output"]


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, example: str) -> None:
        super().__init__(
            prog,
            description=description,
            epilog=f"example:\n  {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.has_positionals = False

    def positional(self, name: str, metavar: str, text: str, **more: Any) -> None:
        self.add_argument(name, metavar=metavar, help=text, **more)
        self.has_positionals = True

    def options(self, names: Iterable[str], hidden: Iterable[str] = (), **changes: Option) -> None:
        """`hidden` ones are accepted, and left out of the help."""
        shown = dict.fromkeys(names)
        for name in {**shown, **dict.fromkeys(hidden)}:
            option = OPTIONS[name] | changes.get(name, {})
            if self.has_positionals and option.get("nargs") == "?":  # it would swallow a file name
                option = {"action": "store_const", "const": True, "help": option["help"]}
                option = (
                    OPTIONS[name] | {"nargs": None, "const": None} if name == "use_gpu" else option
                )
            if name not in shown:
                option["help"] = argparse.SUPPRESS
            self.add_argument(*(["-o"] if name == "output" else []), f"--{name}", **option)

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Hyphens in a flag's name read as underscores."""
        flag = re.compile(r"(?<=^--)[a-z][a-z_-]*")
        spelled = [flag.sub(lambda name: name[0].replace("-", "_"), word) for word in arguments]
        return self.parse_intermixed_args(spelled)

    def error(self, message: str) -> Any:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")
