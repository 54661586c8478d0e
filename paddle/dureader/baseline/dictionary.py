"""jieba's dictionary. Reading all of it takes half a second, so only what a text needs is read."""

import logging
import sys
import threading
import warnings
from functools import cache
from itertools import groupby
from operator import itemgetter

from dureader.files.parallel import hold_while_forking

TOTAL = 60_101_967  # of all its counts

_reading = threading.Lock()
hold_while_forking(_reading)


class Dictionary:
    """Our own, so that words that a program adds to jieba's do not change a model's input."""

    def __init__(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about pkg_resources
            import jieba
        jieba.setLogLevel(logging.WARNING)
        self.tokenizer = jieba.Tokenizer()
        self.tokenizer.total, self.tokenizer.initialized = TOTAL, True
        self.counts: dict[str, int] = self.tokenizer.FREQ  # 0 for what only begins a word
        self.tags: dict[str, str] = {}
        self._unread: dict[str, list[str]] = {}  # lines, by their first character
        with self.tokenizer.get_dict_file() as file:
            for first, lines in groupby(file.read().decode().splitlines(), itemgetter(0)):
                self._unread.setdefault(first, []).append(" ".join(lines))

    def read_for(self, text: str) -> "Dictionary":
        """The words that begin with any of its characters."""
        if self._unread.keys().isdisjoint(text):
            return self
        with _reading:
            for first in self._unread.keys() & set(text):
                fields = " ".join(self._unread[first]).split()  # word, count, tag
                words = fields[::3]
                self.counts.update((word[:n], 0) for word in words for n in range(1, len(word)))
                self.counts.update(zip(words, map(int, fields[1::3]), strict=True))
                self.tags.update(zip(words, map(sys.intern, fields[2::3]), strict=True))
                del self._unread[first]
        return self


def dictionary_for(text: str) -> Dictionary:
    with _reading:
        dictionary = _dictionary()
    return dictionary.read_for(text)


_dictionary = cache(Dictionary)
