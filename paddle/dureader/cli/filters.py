"""The commands that rewrite records: preprocess, extract and convert."""

import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial

import msgspec

from dureader.cli.options import EXTRACTING, READING, Parser
from dureader.cli.printing import print_json
from dureader.cli.settings import inputs_of, new_recipe
from dureader.corpus import squad
from dureader.corpus.reading import map_records, read_records
from dureader.corpus.records import SOURCES, Mode, Place, Record, to_json_line
from dureader.corpus.writing import refuse_overwriting, whole_file
from dureader.encoding.passages import passages_of
from dureader.errors import DuReaderError, UsageError
from dureader.model.recipes import Recipe
from dureader.preprocess.labels import label, needs_labels
from dureader.preprocess.para_extraction import run_stages
from dureader.preprocess.segmentation import segment_record
from dureader.report.ceiling import ceiling, reachable

log = logging.getLogger(__name__)

_INPUTS = "files of records (default: standard input)"


def declare_preprocess(parser: Parser) -> None:
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    parser.add_argument("--relabel", action="store_true", help="recompute labels that are there")
    labels = {"help": "label without regard to the width of punctuation (default: as the recipe)"}
    parser.options(["output", "recipe", "clean", *READING], clean=labels)


def preprocess(args: Namespace) -> None:
    _rewrite(args, partial(_preprocess, args.relabel, new_recipe(args).text.clean), "preprocessing")


def _preprocess(relabel: bool, fold_width: bool, record: Record) -> None:
    segment_record(record)
    if needs_labels(record) or (relabel and record.answers is not None):
        label(record, fold_width)


def declare_extract(parser: Parser) -> None:
    modes = "train, dev or test; only train looks at the labels"
    parser.positional("mode", "MODE", modes, choices=["train", "dev", "test"])
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    within_reach = "print the ROUGE-L that the passages leave within reach, instead of the records"
    parser.add_argument("--ceiling", action="store_true", help=within_reach)
    parser.options(["output", *EXTRACTING, *READING, "json"])


def extract(args: Namespace) -> None:
    recipe = new_recipe(args)
    if not args.ceiling:
        _rewrite(args, partial(run_stages, mode=args.mode, settings=recipe.text), "extracting")
        return
    if args.output:
        raise UsageError("--ceiling prints a figure and writes no records, so it takes no -o")
    inputs = inputs_of(args, args.inputs or ["-"])
    found = map_records(inputs, partial(_ceiling, args.mode, recipe), "searching")
    if not (scores := [score for score in found if score is not None]):
        raise DuReaderError(f"{inputs}: no question has reference answers")
    mean, strategy = 100 * sum(scores) / len(scores), recipe.text.extraction
    if args.json:
        print_json({"extraction": strategy, "rouge_l": mean, "questions": len(scores)})
    else:
        print(f"ceiling of --extraction {strategy}: ROUGE-L {mean:.2f} on {len(scores)} questions")


def _ceiling(mode: Mode, recipe: Recipe, record: Record, place: Place) -> float | None:
    run_stages(record, mode, recipe.text)
    found = reachable(record, passages_of(record, recipe.text), recipe.decoding.tidy)
    return ceiling(found) if record.answers else None


def _rewrite(args: Namespace, change: Callable[[Record], None], title: str) -> None:
    inputs = inputs_of(args, args.inputs or ["-"])
    refuse_overwriting(args.output, inputs.files())
    with whole_file(args.output) as output:
        output.writelines(
            map_records(inputs, partial(_changed, change, len(inputs.files()) > 1), title)
        )


def _changed(
    change: Callable[[Record], None], merging: bool, record: Record, place: Place
) -> bytes:
    change(record)
    if merging and not record.source and place.source(None) in SOURCES:
        record.source = place.source(None)  # the merged file's name will not say
    return to_json_line(record)


def declare_convert(parser: Parser) -> None:
    parser.positional(
        "input", "IN", "the file to read (default: standard input)", nargs="?", default="-"
    )
    for flag, name in (("--from", "source"), ("--to", "target")):
        parser.add_argument(flag, dest=name, choices=["dureader", "squad"], required=True)
    parser.options(["output", "encoding", "skip_bad"])


def convert(args: Namespace) -> None:
    if args.source == args.target:
        raise UsageError("--from and --to name the same format")
    inputs = inputs_of(args, [args.input])
    refuse_overwriting(args.output, inputs.files())
    notes: Counter[str] = Counter()
    count = 0
    with whole_file(args.output) as output:
        if args.source == "squad":
            for path in inputs.files():
                for record in squad.from_squad(path, args.encoding, notes):
                    output.write(to_json_line(record))
                    count += 1
        else:
            output.write(b'{"version":"1.1","data":[\n')
            for count, article in enumerate(squad.to_squad(read_records(inputs), notes), 1):
                output.write((b",\n" if count > 1 else b"") + msgspec.json.encode(article))
            output.write(b"\n]}\n")
    log.info("converted %d questions", count)
    for note, times in notes.items():
        log.warning("%d %s", times, note)
