"""Word vectors in word2vec's text format, with the flaws that published files have."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dureader.baseline.vocabulary import RESERVED, Vocabulary
from dureader.errors import DuReaderError
from dureader.files.streams import read_texts

log = logging.getLogger(__name__)

_LEAST_SHARE_OF_HEADER = 0.9  # some published headers count a few rows too many
_SAMPLE = 100  # lines


class _Table(NamedTuple):
    name: str
    size: int
    promised: int  # rows, by its header; 0 without one
    rows: Iterator[str]


def vector_size(path: str, encoding: str | None) -> int:
    for table in _tables(path, encoding):
        return table.size
    raise DuReaderError(f"{path}: the file holds no word vectors in word2vec's text format")


def read_vectors(path: str, encoding: str | None, vocabulary: Vocabulary, size: int) -> np.ndarray:
    """[words, size]. A word that the file lacks gets a random vector of the others' spread."""
    vectors = np.zeros((len(vocabulary), size), dtype=np.float32)
    found = np.zeros(len(vocabulary), dtype=bool)
    for table in _tables(path, encoding):
        count, skipped = 0, []
        for count, row in enumerate(table.rows, 1):
            # At the first ASCII space: a word can be a full-width one.
            word, _, values = row.partition(" ")
            number = vocabulary.ids.get(word.lower())
            fields = values.split()
            if "\ufffd" in word or len(fields) != size:  # cut inside a character; with a space
                skipped.append(count)
            elif number is not None and (not found[number] or word.islower()):
                if _are_numbers(fields):
                    vectors[number], found[number] = np.array(fields, dtype=np.float32), True
                else:
                    skipped.append(count)
        _check(table, count, skipped)
    if not found.any():
        raise DuReaderError(f"{path}: none of its words is in the vocabulary")
    log.info("%s has vectors for %d of %d words", path, found.sum(), len(vocabulary))
    lacking = np.flatnonzero(~found[len(RESERVED) :]) + len(RESERVED)
    spread = vectors[found].std()
    vectors[lacking] = np.random.default_rng(0).normal(0, spread, (len(lacking), size))
    return vectors


def _tables(path: str, encoding: str | None) -> Iterator[_Table]:
    """The file, or those members of an archive that hold vectors."""
    for name, lines in read_texts(path, encoding, errors="replace"):
        rows = filter(None, (line.replace("\t", " ").strip(" \r\n") for line in lines))
        sample = list(islice(rows, _SAMPLE))
        header = sample[0].split() if sample else []
        has_header = len(header) == 2 and all(map(str.isdecimal, header))
        body = sample[1:] if has_header else sample
        values = [row.partition(" ")[2].split() for row in body]
        sizes = Counter(len(fields) for fields in values if fields and _are_numbers(fields))
        if has_header and (sizes or not body):
            yield _Table(name, int(header[1]), int(header[0]), chain(body, rows))
        elif 2 * sizes.total() >= len(body) > 0:
            yield _Table(name, sizes.most_common(1)[0][0], 0, chain(body, rows))
        elif name != path:
            log.warning("skipped %s, which holds no word vectors", name)


def _check(table: _Table, rows: int, skipped: list[int]) -> None:
    if rows < _LEAST_SHARE_OF_HEADER * table.promised - 1:
        raise DuReaderError(
            f"{table.name} is truncated: its header says {table.promised:,} rows, and it has "
            f"{rows:,}; if you cut it yourself, correct the header"
        )
    if 2 * len(skipped) > rows:
        raise DuReaderError(
            f"{table.name}: {len(skipped):,} of its {rows:,} rows are not a word and the right "
            "count of numbers; if it is not in UTF-8, name its --encoding"
        )
    if skipped:
        log.warning(
            "%s: skipped %d of %d rows, which are not one whole word and its numbers; the first "
            "is row %d",
            *(table.name, len(skipped), rows, skipped[0]),
        )


def _are_numbers(fields: list[str]) -> bool:
    try:
        return bool((np.abs(np.array(fields, dtype=np.float64)) < 1e38).all())
    except ValueError:
        return False
