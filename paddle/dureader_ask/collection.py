"""`Collection`: search in a user's files, and answers from them."""

import os
import threading
from dataclasses import replace
from functools import partial

from dureader.errors import DuReaderError
from dureader.files import PathLike, Paths
from dureader.readers.reader import Reader, check_question, check_request
from dureader_ask.answering.finding import Finding, whole_section
from dureader_ask.answering.reading import SectionReader
from dureader_ask.answering.reasons import with_unread
from dureader_ask.parsing.notes import HIDDEN, loses_text, without_hidden_names
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import SECTIONS_READ, Searcher


class Collection:
    """Answers questions from files and folders, as `dureader ask` does. Threads may share it.

    `reader` is a `Reader`, or what `Reader.load` takes; the default is loaded at the first `ask`.
    `synonyms` is a file of your own. `embeddings` names a model that searches by meaning too.
    Without `follow_links`, a link that leads out of a named
    folder is skipped. With `short_names`, a file is named by its path inside its folder.
    """

    def __init__(
        self,
        paths: Paths,
        reader: Reader | PathLike | None = None,
        *,
        follow_links: bool = True,
        show_progress: bool = False,
        synonyms: PathLike | None = None,
        embeddings: PathLike | None = None,
        short_names: bool = False,
    ) -> None:
        files = IndexedFiles(_names("paths", paths), follow_links, show_progress, "", short_names)
        own_words = _names("synonyms", [synonyms])[0] if synonyms else None
        self._searcher = searcher_of(files, own_words, embeddings)
        self._loading = threading.Lock()
        self._reader: SectionReader | None = None
        if reader is not None:
            reader = reader if isinstance(reader, Reader) else Reader.load(reader)
            self._reader = SectionReader(reader.answerer)

    @property
    def skipped(self) -> list[str]:
        """Each file that is not read, or not read whole, with the cause."""
        files = self._searcher.files
        return [f"{files.name_of(path)}: {cause}" for path, cause in files.skipped.items()]

    def listing(self) -> tuple[list[str], dict[str, str], int]:
        """The files that are read now, and the causes of the skipped ones, by their names inside
        their folders. What is hidden is only counted; the last is the number of such files."""
        files = self._searcher.files
        read, skipped = files.use(lambda _: (list(files.names), dict(files.skipped)))
        causes = {
            files.inside_its_folder(path): without_hidden_names(cause)
            for path, cause in skipped.items()
            if cause != HIDDEN
        }
        return list(map(files.inside_its_folder, read)), causes, len(skipped) - len(causes)

    def path_of(self, name: str) -> str | None:
        """The full path of a file that `listing` gives as read."""
        files = self._searcher.files
        return files.use(
            lambda _: next((p for p in files.names if files.inside_its_folder(p) == name), None)
        )

    @property
    def is_empty(self) -> bool:
        """Whether no file could be read at the last question."""
        return not self._searcher.files.names

    def search(
        self, question: str, top_k: int = SECTIONS_READ, *, only: Paths | None = None
    ) -> list[Finding]:
        """The sections that match best, each whole as its `text`. It loads no model.

        `only` is a pattern such as `*.pdf`, or several, for the files to look in.
        """
        check_question(question)
        check_request("top_k", top_k, None)
        found = self._searcher.search(question, int(top_k), _names("only", only or []))
        return list(map(whole_section, found.hits))

    def ask(
        self,
        question: str,
        n_best: int = 1,
        *,
        min_confidence: float | None = None,
        ranked: bool = False,
        only: Paths | None = None,
    ) -> Finding:
        """The best answer, with up to `n_best - 1` others. Below the model's threshold, or
        `min_confidence`, it has no text. With `ranked`, earlier files are trusted more."""
        check_question(question)
        check_request("n_best", n_best, min_confidence)
        search = partial(self._searcher.search, only=_names("only", only or []))
        with self._loading:
            self._reader = self._reader or SectionReader(Reader.load().answerer)
        found = self._reader.read(question, search).answer(n_best, min_confidence, ranked)
        unread = sum(map(loses_text, self._searcher.files.skipped.values()))
        return found if found.text else replace(found, reason=with_unread(found.reason, unread))


def searcher_of(files: IndexedFiles, synonyms: str | None, embeddings: PathLike | None) -> Searcher:
    """With the files indexed, and encoded if there are `embeddings`."""
    encoder = None
    if embeddings:
        from dureader_ask.embeddings import Embeddings

        encoder = Embeddings(_names("embeddings", [embeddings])[0])
    searcher = Searcher(files, synonyms, encoder)
    files.require_text()
    if searcher.vectors:
        files.use(searcher.vectors.update)
    return searcher


def _names(argument: str, paths: Paths) -> list[str]:
    try:
        return list(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths))
    except TypeError:
        raise DuReaderError(f"{argument} must be a path or a list of paths") from None
