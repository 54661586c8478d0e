"""`train` and `evaluate` on a user's own files and questions."""

from argparse import Namespace

from dureader.cli import modes
from dureader.cli.options import Parser
from dureader.cli.printing import print_json, say
from dureader.errors import UsageError
from dureader_ask import api
from dureader_ask.evaluation.tally import Tally
from dureader_ask.options import ON_DOCUMENTS, AskOptions


def declare(mode: str | None, parser: Parser) -> None:
    parser.kind = AskOptions
    modes.declare(mode, parser)
    parser.options(ON_DOCUMENTS)


def run(args: Namespace, options: AskOptions) -> None:
    if args.prepare or args.predict or args.train == args.evaluate:
        raise UsageError("--documents goes with train or evaluate, each on its own questions")
    options.check_for("train" if args.train else "evaluate")
    if args.train:
        api.train(options)
    else:
        print_tally(api.evaluate(options), args.json)


def print_tally(tally: Tally, as_json: bool) -> None:
    if as_json:
        print_json(tally)
        return
    ranges = {name: f"[{low:.0f}, {high:.0f}]" for name, (low, high) in tally.interval.items()}
    say(f"answers given: {tally.given}, to {tally.questions} questions")
    if tally.failed:
        say(f"failed, and not scored: {tally.failed}")
    if tally.given:
        share = f"{tally.right / tally.given:.0%} {ranges['right_of_given']}"
        say(f"right, of the answers given: {tally.right}, or {share}")
        say(f"the marked value is right: {tally.marked_rightly} of {tally.given}")
    if tally.answerable:
        say(f"answer shown: {tally.in_sight} of {tally.answerable} {ranges['in_sight']}")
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
