"""Word vectors in word2vec's text format."""

import logging
from collections.abc import Iterator

import numpy as np

from dureader.corpus.files import read_texts
from dureader.errors import DuReaderError
from dureader.preprocess.vocabulary import RESERVED, Vocabulary

log = logging.getLogger(__name__)


def vector_size(path: str, encoding: str | None) -> int:
    for _, _, values in _rows(path, encoding):
        return len(values.split())
    raise DuReaderError(f"{path}: the file holds no word vectors")


def read_vectors(path: str, encoding: str | None, vocabulary: Vocabulary, size: int) -> np.ndarray:
    """[words, size]. A word that the file lacks gets a random vector of the others' spread."""
    table = np.zeros((len(vocabulary), size), dtype=np.float32)
    found = np.zeros(len(vocabulary), dtype=bool)
    for place, word, values in _rows(path, encoding):
        number = vocabulary.ids.get(word.lower())
        if number is None or (found[number] and not word.islower()):
            continue
        try:
            vector = np.array(values.split(), dtype=np.float32)
        except ValueError as error:
            raise DuReaderError(f"{place}: {error}") from None
        if len(vector) != size or not np.isfinite(vector).all():
            raise DuReaderError(f"{place}: expected a word and {size} finite numbers")
        table[number], found[number] = vector, True
    if not found.any():
        raise DuReaderError(f"{path}: none of its words is in the vocabulary")
    log.info("%s has vectors for %d of %d words", path, found.sum(), len(vocabulary))
    lacking = np.flatnonzero(~found[len(RESERVED) :]) + len(RESERVED)
    table[lacking] = np.random.default_rng(0).normal(0, table[found].std(), (len(lacking), size))
    return table


def _rows(path: str, encoding: str | None) -> Iterator[tuple[str, str, str]]:
    for name, lines in read_texts(path, encoding):
        for number, line in enumerate(lines, 1):
            # At the first ASCII space: a word can be a full-width one.
            word, _, values = line.replace("\t", " ").strip(" \r\n").partition(" ")
            is_header = number == 1 and word.isdigit() and values.strip().isdigit()
            if word and not is_header:
                yield f"{name}, line {number}", word, values
