"""Deals a script's flags out to its steps: prints those that one step uses, a word to a line.

    python scripts/flags.py STEP [--not NAME,...] -- FLAG...

STEP is a command of `dureader`; `identity`, for the flags that change a result; or `check`, which
only refuses settings that do not go together. Flags that no step could use,
 and those named with --not, are refused.
"""

import sys
from typing import Any

from dureader.api.modes import EXTRACTING, READING, USED_BY
from dureader.api.options import Options, parse_options
from dureader.cli.options import Parser, flags_of
from dureader.errors import DuReaderError
from dureader.models.overrides import new_recipe, refuse_no_prior

_OF_THE_MACHINE = "use_gpu workers buckets log_path log_interval save_minutes para_print".split()
_ALL = list(dict.fromkeys(name for names in USED_BY.values() for name in names))
STEPS = USED_BY | {
    "extract": ["recipe", *EXTRACTING, *READING],
    "preprocess": USED_BY["prepare"],
    "score": ["scorer", "encoding", "skip_bad"],
    "check": [],
    "identity": [name for name in _ALL if name not in _OF_THE_MACHINE],
}


def words_of(name: str, value: Any) -> list[str]:
    if flags_of(Options)[name].get("action") == "store_const":
        return [f"--{name}"]
    values = value if isinstance(value, list) else [value]
    return [f"--{name}", *(str(v).lower() if isinstance(v, bool) else str(v) for v in values)]


def main(step: str, *arguments: str) -> None:
    own, flags = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    parser = Parser("this script")
    parser.options(_ALL)
    given = {name: v for name, v in sorted(vars(parser.parse(flags)).items()) if v is not None}
    for name in given.keys() & set(own[1].split(",") if own else []):
        parser.exit(2, f"error: the script sets --{name} itself\n")
    try:
        options = parse_options(given)
        recipe = new_recipe(options.recipe, options.settings)
        if step == "check":
            recipe.check()
            if options.prior() == []:
                refuse_no_prior(recipe)
    except DuReaderError as error:
        parser.exit(2, f"error: {error}\n")
    if step in ("evaluate", "predict"):  # the model has its own settings by then
        given = {n: v for n, v in given.items() if n not in options.settings or n == "network"}
        given.pop("cache_dir", None)
    for name, value in given.items():
        if name in STEPS[step]:
            print(*words_of(name, value), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
