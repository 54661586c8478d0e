"""`preprocess`, `extract` and `convert`: the commands that rewrite records."""

import itertools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from dureader.api.options import Options
from dureader.baseline.labels import needs_labels
from dureader.baseline.segmentation import segment_record
from dureader.data import forms, marco, marco_columns, squad
from dureader.data.dureader_form import decode_json
from dureader.data.inputs import Inputs, read_entries
from dureader.data.reading import map_records, read_records
from dureader.data.records import SOURCES, Mode, Place, Record, to_json_line
from dureader.errors import DuReaderError, UsageError
from dureader.extensions.ceiling import ceiling, reachable
from dureader.files.streams import STDIN, read_texts
from dureader.files.writing import json_line, refuse_overwriting, whole_file
from dureader.models.overrides import new_recipe
from dureader.models.recipes import Recipe, TextSettings
from dureader.models.stages import labeller, passages_of, run_stages
from dureader.training.stale_labels import drop_stale_tokens


def preprocess(paths: list[str], output: str | None, relabel: bool, options: Options) -> None:
    change = partial(_preprocess, relabel, new_recipe(options.recipe, options.settings).text)
    _rewrite(options.inputs(paths), output, change, "preprocessing")


def extract(paths: list[str], output: str | None, mode: Mode, options: Options) -> None:
    change = partial(run_stages, mode=mode, settings=_recipe(paths, options).text)
    _rewrite(options.inputs(paths), output, change, "extracting")


def ceiling_of(paths: list[str], mode: Mode, options: Options) -> tuple[str, float, int]:
    """The strategy, the mean ROUGE-L that its passages leave within reach, and of how many."""
    inputs, recipe = options.inputs(paths), _recipe(paths, options)
    found = map_records(inputs, partial(_ceiling, mode, recipe), "searching")
    if not (scores := [score for score in found if score is not None]):
        raise DuReaderError(f"{inputs}: no question has reference answers")
    return recipe.text.extraction, 100 * sum(scores) / len(scores), len(scores)


def convert(path: str, output: str | None, source: str, target: str, options: Options) -> None:
    if target == "marco" and source != "marco":
        raise UsageError("--to marco turns MS MARCO 2.1 into 1.1, so it goes with --from marco")
    if source == target and target != "marco":
        raise UsageError("--from and --to name the same format")
    inputs = options.inputs([path])
    notes: Counter[str] = Counter()
    if target == "marco":
        count = write_records(inputs, output, map(json_line, _from_columns(inputs, output)))
    elif target == "squad":
        articles = map(msgspec.json.encode, squad.to_squad(read_records(inputs), notes))
        count = write_records(inputs, output, articles, _SQUAD_FILE)
    elif source == "squad":
        count = write_records(inputs, output, map(to_json_line, _from_squad(inputs, notes)))
    else:
        lines = (to_json_line(record) for record, _ in read_records(inputs))
        count = write_records(inputs, output, lines)
    log.info("converted %d questions", count)
    for note, times in notes.items():
        log.warning("%d %s", times, note)


def _recipe(paths: list[str], options: Options) -> Recipe:
    return new_recipe(options.recipe, options.changed(devset=paths).for_its_data().settings)


def _preprocess(relabel: bool, settings: TextSettings, record: Record) -> None:
    if relabel and not record.is_extracted:
        drop_stale_tokens(record)
    segment_record(record)
    if needs_labels(record) or (relabel and record.answers is not None):
        labeller(settings)(record)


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


log = logging.getLogger(__name__)

_SQUAD_FILE = b'{"version":"1.1","data":[\n', b",\n", b"\n]}\n"


def _from_squad(inputs: Inputs, notes: Counter[str]) -> Iterator[Record]:
    for entry in read_entries(inputs):
        try:
            if not forms.is_flat(value := decode_json(entry.text or b"")):
                raise DuReaderError("it has no `context`")
            yield squad.record_of(value, notes)
        except DuReaderError as error:
            raise DuReaderError(f"{entry.place}: not in SQuAD form: {error}") from None


def _from_columns(inputs: Inputs, output: str | None) -> Iterator[dict[str, Any]]:
    """Its temporary file is as large as the output, so it lies beside that."""
    scratch = (
        Path(output).parent
        if output and output != STDIN and not Path(output).is_char_device()
        else None
    )
    for path in inputs.files():
        for name, texts in read_texts(path, inputs.encoding, longest=1 << 20):
            head = list(itertools.islice(texts, 4))
            if not forms.is_in_columns("".join(head)):
                raise DuReaderError(f"{name} is not MS MARCO 2.1; every command takes 1.1 as it is")
            for number, row in enumerate(
                marco_columns.rows_of(name, itertools.chain(head, texts), scratch)
            ):
                try:
                    marco.reference_of(row, number)
                except DuReaderError as error:
                    raise DuReaderError(f"{name}, row {number}: {error}") from None
                yield row
