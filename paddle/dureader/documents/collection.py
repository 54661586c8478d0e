"""`Collection`: retrieve sections, read each, and answer or decline."""

import os
from collections.abc import Sequence
from typing import Any

from dureader.documents.candidates import Proposer
from dureader.documents.choice import Choice
from dureader.documents.finding import Finding
from dureader.documents.forms import for_reading
from dureader.documents.indexed_files import IndexedFiles
from dureader.documents.ranking import retrieve
from dureader.documents.sections import Section
from dureader.errors import DuReaderError
from dureader.preprocess.questions import asking_part
from dureader.reader import Reader, check_question, check_request
from dureader.terminal import printable

PathLike = str | os.PathLike[str]

SECTIONS_READ = 8
_SPANS_OF_A_SECTION = 10
_LONGEST_QUESTION = 90  # characters
_LONGEST_TITLE = 50
_TRUST_IN_A_LATER_FILE = 0.8  # with `ranked`


class Collection:
    """Answers questions from files and folders, as `dureader ask` does. Threads may share it.

    `reader` is a `Reader`, or what `Reader.load` takes. Without `follow_links`, a link that leads
    out of a named folder is skipped.
    """

    def __init__(
        self,
        paths: PathLike | Sequence[PathLike],
        reader: Reader | PathLike | None = None,
        *,
        follow_links: bool = True,
        show_progress: bool = False,
    ) -> None:
        try:
            named = [paths] if isinstance(paths, str | os.PathLike) else paths
            names = list(map(os.fsdecode, named))
        except TypeError:
            raise DuReaderError("paths must be a path or a list of paths") from None
        self._files = IndexedFiles(names, follow_links, show_progress)
        if not self._files.use(lambda index: index.size()):
            raise DuReaderError(f"there is no text to read in {', '.join(names) or 'no files'}")
        self._reader = reader if isinstance(reader, Reader) else Reader.load(reader)

    @property
    def skipped(self) -> list[str]:
        """Each file that is not read, with the cause."""
        return list(self._files.skipped)

    def ask(
        self,
        question: str,
        n_best: int = 1,
        *,
        min_confidence: float | None = None,
        ranked: bool = False,
    ) -> Finding:
        """The best answer, with up to `n_best - 1` others. Below the model's threshold, or
        `min_confidence`, its text is empty. With `ranked`, earlier files are trusted more."""
        check_question(question)
        check_request("n_best", n_best, min_confidence)
        return self._read(question, ranked).answer(n_best, min_confidence)

    def _read(self, question: str, ranked: bool = False) -> Choice:
        """Each section is read alone, so that each gets a confidence of its own."""
        question = as_asked(question)
        retrieval, names = self._files.use(
            lambda index: (retrieve(index, question, SECTIONS_READ), self._files.names)
        )
        hits, proposer = retrieval.hits, Proposer(question, retrieval)
        records = [{"question": question, "documents": [as_document(h.section)]} for h in hits]
        readings = self._reader.answer_records(records, _SPANS_OF_A_SECTION, ranked=False)
        candidates = [
            candidate
            for hit, answers in zip(hits, readings, strict=True)
            for candidate in proposer.candidates(hit, answers)
        ]
        order = [path for path in names if any(hit.file == path for hit in hits)] if ranked else []
        trust = {path: _TRUST_IN_A_LATER_FILE**number for number, path in enumerate(order)}
        candidates.sort(key=lambda own: -own.confidence * trust.get(own.hit.file, 1))
        return Choice(hits, candidates, names, self._reader._answerer.threshold())


def as_asked(question: str) -> str:
    return asking_part(for_reading(printable(question)), _LONGEST_QUESTION, len)


def as_document(section: Section) -> dict[str, Any]:
    title = " ".join([*section.headings, section.lead]).strip()[-_LONGEST_TITLE:]
    return {
        "title": for_reading(title),
        "paragraphs": [for_reading(section.text)],
        "read_as": "title_and_context",
    }
