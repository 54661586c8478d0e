"""`Collection`: search in a user's files, and answers from them."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dureader.documents.answering.choice import SectionReader
from dureader.documents.answering.finding import Finding, whole_section
from dureader.documents.answering.readers import section_reader
from dureader.documents.answering.reasons import with_unread
from dureader.documents.retrieval.indexed_files import IndexedFiles
from dureader.documents.retrieval.search import SECTIONS_READ, Searcher
from dureader.errors import DuReaderError
from dureader.reader import Reader, check_question, check_request

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


class Collection:
    """Answers questions from files and folders, as `dureader ask` does. Threads may share it.

    `reader` is a `Reader`, or what `Reader.load` takes; the default is loaded at the first `ask`.
    `synonyms` is a file of your own. Without `follow_links`, a link that leads out of a named
    folder is skipped.
    """

    def __init__(
        self,
        paths: Paths,
        reader: Reader | PathLike | None = None,
        *,
        follow_links: bool = True,
        show_progress: bool = False,
        synonyms: PathLike | None = None,
    ) -> None:
        files = IndexedFiles(_names("paths", paths), follow_links, show_progress)
        own_words = _names("synonyms", [synonyms])[0] if synonyms else None
        self._searcher = Searcher(files, own_words)
        files.require_text()
        self._loading = threading.Lock()
        self._reader: SectionReader | None = None
        if reader is not None:
            self._reader = section_reader(
                reader if isinstance(reader, Reader) else Reader.load(reader)
            )

    @property
    def skipped(self) -> list[str]:
        """Each file that is not read, or not read whole, with the cause."""
        files = self._searcher.files
        return [f"{files.as_given(path)}: {cause}" for path, cause in files.skipped.items()]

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
            self._reader = self._reader or section_reader(Reader.load())
        found = self._reader.read(question, search).answer(n_best, min_confidence, ranked)
        unread = len(self._searcher.files.skipped)
        return found if found.text else replace(found, reason=with_unread(found.reason, unread))


def files_of(collection: Collection) -> IndexedFiles:
    """For the package itself. It is no method, since all of a public class is public."""
    return collection._searcher.files


def listing(collection: Collection) -> tuple[list[str], list[dict[str, str]]]:
    """The files that are read now, and the skipped ones with their causes, for others to see."""
    files = files_of(collection)

    def names(_: object) -> tuple[list[str], list[dict[str, str]]]:
        skipped = [
            {"file": files.inside_its_folder(p), "cause": cause}
            for p, cause in files.skipped.items()
        ]
        return list(map(files.inside_its_folder, files.names)), skipped

    return files.use(names)


def _names(argument: str, paths: Paths) -> list[str]:
    try:
        return list(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths))
    except TypeError:
        raise DuReaderError(f"{argument} must be a path or a list of paths") from None
