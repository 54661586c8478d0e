"""Results, as people read them."""

import json
import sys

import msgspec

from dureader.documents.answering.finding import Finding
from dureader.documents.evaluation.tally import Tally
from dureader.scoring.results import Scores
from dureader.scoring.tables import FIGURES
from dureader.terminal import escape_controls, printable


def say(line: str) -> None:
    print(printable(line))


def place_of(found: Finding) -> str:
    where = f":{found.line}" if found.line else f", page {found.page}" if found.page else ""
    return printable(f"{found.file}{where}")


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
    if scores.difference:
        say(f"paired difference from {scores.against}: {_figures(scores.difference, '+')}")


def print_tally(tally: Tally, as_json: bool) -> None:
    if as_json:
        print_json(tally)
        return
    ranges = {name: f"[{low:.0f}, {high:.0f}]" for name, (low, high) in tally.interval.items()}
    say(f"answers given: {tally.given}, to {tally.questions} questions")
    if tally.given:
        share = f"{tally.right / tally.given:.0%} {ranges['right_of_given']}"
        say(f"right, of the answers given: {tally.right}, or {share}")
    if tally.answerable:
        say(f"answer in sight: {tally.in_sight} of {tally.answerable} {ranges['in_sight']}")
        say(f"right: {tally.right} of {tally.answerable} answerable questions {ranges['right']}")
        say(f"  lost by retrieval: {tally.lost_by_retrieval} (no section read holds the answer)")
        say(f"  lost by reading: {tally.lost_by_reading}")
        say(f"  lost by declining: {tally.lost_by_declining} (right, but below the threshold)")
        firsts = ", ".join(
            f"{count} in the first {n}" for n, count in tally.section_in_first.items()
        )
        say(f"sections that hold the answer: {firsts}")
        say(f"character F1, with refusals as 0: {tally.f1:.1f} {ranges['f1']}")
    if tally.unanswerable:
        say(f"refused: {tally.refused} of {tally.unanswerable} unanswerable {ranges['refused']}")
    for kind, part in (tally.by_kind or {}).items():
        say(f"{kind}: {part.right + part.refused} of {part.questions}")
    say("95% intervals in brackets, in per cent")


def _figures(scores: Scores, sign: str = "") -> str:
    parts = []
    for name, value in scores.figures().items():
        parts.append(f"{FIGURES[name]} {value:{sign}6.2f}")
        if scores.interval:
            low, high = scores.interval[name]
            parts[-1] += f" [{low:{sign}.1f}, {high:{sign}.1f}]"
    return "  ".join(parts)
