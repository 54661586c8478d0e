"""Results, as people read them."""

import json
import sys

import msgspec

from dureader.files.terminal import escape_controls, printable
from dureader.scoring.results import FIGURES, Scores


def say(line: str) -> None:
    print(printable(line))


def print_json(value: object) -> None:
    """In UTF-8, whatever the locale. A file name that is not UTF-8 comes out as escapes."""
    text = escape_controls(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.buffer.flush()


def print_summary(scores: Scores, as_json: bool) -> None:
    if as_json:
        print_json(scores)
        return
    say(f"scorer: {scores.scorer}; 95% bootstrap intervals in brackets")
    groups = scores.groups()
    width = min(max(12, *(len(name) for name, _ in groups)), 30)
    for name, group in groups:
        say(f"{name:{width}}{group.questions:7} questions  {_figures(group)}")
    say(
        f"missing predictions: {scores.missing}; unknown ids: {scores.unknown}; "
        f"questions without a reference, not scored: {scores.without_reference}"
    )
    if scores.failed:
        say(f"failed, and not scored: {scores.failed}")
    if scores.difference:
        say(f"paired difference from {scores.against}: {_figures(scores.difference, '+')}")


def _figures(scores: Scores, sign: str = "") -> str:
    parts = []
    for name, value in scores.figures().items():
        parts.append(f"{FIGURES[name]} {value:{sign}6.2f}")
        if scores.interval:
            low, high = scores.interval[name]
            parts[-1] += f" [{low:{sign}.1f}, {high:{sign}.1f}]"
    return "  ".join(parts)
