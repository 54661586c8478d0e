"""The commands that rewrite records: preprocess and extract."""

import logging
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial

from dureader.api.modes import EXTRACTING, READING
from dureader.api.options import Options
from dureader.baseline.labels import label, needs_labels
from dureader.baseline.segmentation import segment_record
from dureader.cli.options import Parser
from dureader.cli.printing import print_json
from dureader.data.inputs import Inputs
from dureader.data.reading import map_records
from dureader.data.records import SOURCES, Mode, Place, Record, to_json_line
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.ceiling import ceiling, reachable
from dureader.extensions.cleaning import narrow
from dureader.extensions.stale_labels import drop_stale_tokens
from dureader.files.writing import refuse_overwriting, whole_file
from dureader.models.overrides import new_recipe
from dureader.models.recipes import Recipe
from dureader.models.stages import passages_of, run_stages

log = logging.getLogger(__name__)

_INPUTS = "files of records (default: standard input)"


def declare_preprocess(parser: Parser) -> None:
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    parser.add_argument(
        "--relabel",
        action="store_true",
        help="recompute labels that are there, and the tokens of edited texts",
    )
    labels = {"help": "label without regard to the width of punctuation (default: as the recipe)"}
    parser.options(["output", "recipe", "clean", *READING], clean=labels)


def preprocess(args: Namespace, options: Options) -> None:
    fold_width = new_recipe(options.recipe, options.settings).text.clean
    change = partial(_preprocess, args.relabel, fold_width)
    _rewrite(options.inputs(args.inputs or ["-"]), args.output, change, "preprocessing")


def _preprocess(relabel: bool, fold_width: bool, record: Record) -> None:
    if relabel and not record.is_extracted:
        drop_stale_tokens(record)
    segment_record(record)
    if needs_labels(record) or (relabel and record.answers is not None):
        label(record, narrow if fold_width else list)


def declare_extract(parser: Parser) -> None:
    modes = "train, dev or test; only train looks at the labels"
    parser.positional("mode", "MODE", modes, choices=["train", "dev", "test"])
    parser.positional("inputs", "IN", _INPUTS, nargs="*")
    within_reach = "print the ROUGE-L that the passages leave within reach, instead of the records"
    parser.add_argument("--ceiling", action="store_true", help=within_reach)
    parser.options(["output", "recipe", *EXTRACTING, *READING, "json"])


def extract(args: Namespace, options: Options) -> None:
    inputs = options.inputs(args.inputs or ["-"])
    recipe = new_recipe(
        options.recipe, options.changed(devset=inputs.paths).for_its_data().settings
    )
    if not args.ceiling:
        if args.json:
            raise UsageError("--json goes with --ceiling")
        change = partial(run_stages, mode=args.mode, settings=recipe.text)
        _rewrite(inputs, args.output, change, "extracting")
        return
    if args.output:
        raise UsageError("--ceiling prints a figure and writes no records, so it takes no -o")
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


def _rewrite(
    inputs: Inputs, output: str | None, change: Callable[[Record], None], title: str
) -> None:
    work = partial(_changed, change, len(inputs.files()) > 1)
    write_records(inputs, output, map_records(inputs, work, title))


def write_records(
    inputs: Inputs,
    output: str | None,
    records: Iterable[bytes],
    form: tuple[bytes, ...] = (b"",) * 3,
) -> int:
    """`form` is what comes before, between and after the records. Returns their number."""
    refuse_overwriting(output, inputs.files())
    count = 0
    with whole_file(output) as file:
        for count, record in enumerate(records, 1):
            file.write(form[0 if count == 1 else 1] + record)
        if not count:  # and what the output held stays
            raise DuReaderError(f"{inputs}: there are no records")
        file.write(form[2])
    return count


def _changed(
    change: Callable[[Record], None], merging: bool, record: Record, place: Place
) -> bytes:
    change(record)
    if merging and not record.source and place.source(None) in SOURCES:
        record.source = place.source(None)  # the merged file's name will not say
    return to_json_line(record)
