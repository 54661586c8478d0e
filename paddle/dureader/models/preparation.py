"""Counts the vocabulary and the rank prior of a training set, in one pass."""

import logging
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from dureader.baseline import pipeline, vocabulary
from dureader.baseline.rank_prior import RankPrior
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.fingerprint import file_digest, fingerprint
from dureader.data.holdout import Holdout
from dureader.data.inputs import Inputs
from dureader.data.reading import map_records
from dureader.data.records import Place, Record
from dureader.errors import DuReaderError
from dureader.files.stored import read_json
from dureader.files.writing import write_json
from dureader.models.recipes import TextSettings
from dureader.models.stages import passages_of, run_stages

log = logging.getLogger(__name__)

PRIOR_FILE = "rank_prior.json"
KEY_FILE = "prepared_from.json"


@dataclass
class Prepared:
    vocabulary: Vocabulary
    rank_prior: RankPrior

    @classmethod
    def load(cls, folder: Path) -> "Prepared":
        return cls(Vocabulary.load(folder), read_json(folder / PRIOR_FILE, RankPrior))

    def save(self, folder: Path, key: str) -> None:
        # The key goes first and comes last, so a folder with a key is never half old and half new.
        (folder / KEY_FILE).unlink(missing_ok=True)
        write_json(folder / PRIOR_FILE, self.rank_prior)
        self.vocabulary.save(folder)
        write_json(folder / KEY_FILE, key)


def refuse_replacing_other_files(folder: Path) -> None:
    """A model folder and a tokenizer's have a vocab.json too, but no prior beside it."""
    if (folder / vocabulary.FILE).exists() and not (folder / PRIOR_FILE).exists():
        raise DuReaderError(
            f"{folder / vocabulary.FILE} was not written by `prepare`; name another --vocab_dir"
        )


def preparation_key(inputs: Inputs, settings: TextSettings, holdout: Holdout) -> str:
    """The order of the files matters only to the holdout."""
    passages = settings.extraction, settings.max_p_len, settings.top_k, settings.clean
    files = inputs.files() if holdout else sorted(inputs.files(), key=file_digest)
    return fingerprint(replace(inputs, paths=files), passages, settings.max_p_num, holdout)


def limited_key(key: str, max_vocab: int) -> str:
    return f"{key}-first-{max_vocab}"


def stored_key(folder: Path) -> str | None:
    """None also where the folder is damaged."""
    try:
        Prepared.load(folder)
        return read_json(folder / KEY_FILE, str)
    except DuReaderError:
        return None


def prepare(inputs: Inputs, settings: TextSettings, holdout: Holdout) -> Prepared:
    counted = filter(None, map_records(inputs, partial(_count, settings, holdout), "preparing"))
    if (first := next(counted, None)) is None:
        raise DuReaderError(f"{inputs}: the training set is empty")
    questions = ((words.split("\n"), rank, size) for words, rank, size in chain([first], counted))
    prepared = Prepared(*pipeline.count(questions))
    log.info("counted %d words", len(prepared.vocabulary))
    return prepared


def _count(
    settings: TextSettings, holdout: Holdout, record: Record, place: Place
) -> tuple[str, int | None, int] | None:
    if holdout.holds(place):
        return None
    run_stages(record, "train", settings)
    tokens = list(record.segmented_question or [])
    for passage in passages_of(record, settings):
        tokens += passage.tokens()
    # One string crosses between processes far faster than a thousand.
    return "\n".join(tokens).lower(), record.answer_document, len(record.documents)
