"""Flags, made from the typed options and settings, and parsers that take some of them."""

import argparse
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from dureader.api.options import Options
from dureader.models.recipes import PART_OF, PARTS, RECIPES
from dureader.scoring.scorers import SCORERS

Option = dict[str, Any]


def boolean(text: str) -> bool:
    if text.lower() in ("true", "t", "yes", "y", "on", "1"):
        return True
    if text.lower() in ("false", "f", "no", "n", "off", "0"):
        return False
    raise argparse.ArgumentTypeError(f"expected true or false, got {text!r}")


def _flag(name: str, hint: Any, default: object) -> Option:
    """From a typed field. Its default is None, so that we see whether it was given."""
    kind, meta = get_args(hint)
    option: Option = {"help": meta.description + (f" (default: {default})" if default else "")}
    if get_origin(kind) is list:
        return option | {"nargs": "+", "action": "extend" if name.endswith("set") else "store"}
    if kind is bool and name not in PART_OF:
        return option | {"action": "store_const", "const": True}
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind  # without `| None`
    if get_origin(kind) is Literal:
        return option | {"choices": get_args(kind), "type": str.lower}
    if kind is bool:
        return option | {"type": boolean, "nargs": "?", "const": True, "metavar": "BOOL"}
    text = "DIR" if name.endswith("_dir") else "TEXT"
    return option | {"type": kind, "metavar": text if kind is str else "N"}


def _defaults_of(setting: str) -> str:
    values = {recipe.name: recipe.flat()[setting] for recipe in RECIPES.values()}
    usual = values["baseline"]
    others = "".join(f"; {recipe}: {value}" for recipe, value in values.items() if value != usual)
    return f"{'none' if usual == '' else usual}{others}"


def _network(text: str) -> str:
    return text if ":" in text else text.lower()


@cache
def flags_of(kind: type[Options]) -> dict[str, Option]:
    """The kind's own, and every setting of a model."""
    flags: dict[str, Option] = {
        "output": {"metavar": "OUT", "help": "the file to write (default: standard output)"},
        "json": {"action": "store_true", "help": "print one JSON object"},
    }
    for part in (kind, *PARTS.values()):
        hints = get_type_hints(part, include_extras=True)
        for name in kind.flags() if part is kind else part.__struct_fields__:
            default = getattr(kind(), name) if part is kind else _defaults_of(name)
            flags[name] = _flag(name, hints[name], default)
    flags["recipe"] |= {"choices": list(RECIPES), "metavar": None}
    flags["scorer"] |= {"choices": list(SCORERS), "metavar": None}
    flags["network"] |= {"type": _network}
    return flags


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str = "") -> None:
        super().__init__(
            prog,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.has_positionals = False
        self.kind = Options  # what the flags become

    def example(self, arguments: str) -> None:
        self.epilog = f"example:\n  {self.prog} {arguments}".rstrip()

    def positional(self, name: str, metavar: str, text: str, **more: Any) -> None:
        self.add_argument(name, metavar=metavar, help=text, **more)
        self.has_positionals = True

    def options(self, names: Iterable[str], **changes: Option) -> None:
        for name in dict.fromkeys(names):
            option = flags_of(self.kind)[name] | changes.get(name, {})
            if self.has_positionals and option.get("nargs") == "?":  # it would swallow a file name
                switch = {"action": "store_const", "const": True, "help": option["help"]}
                option = option | {"nargs": None, "const": None} if name == "use_gpu" else switch
            self.add_argument(*(["-o"] if name == "output" else []), f"--{name}", **option)

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Hyphens in a flag's name read as underscores."""
        flag = re.compile(r"(?<=^--)[a-z][a-z_-]*")
        spelled = [flag.sub(lambda name: name[0].replace("-", "_"), word) for word in arguments]
        return self.parse_intermixed_args(spelled)

    def error(self, message: str) -> Any:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")
