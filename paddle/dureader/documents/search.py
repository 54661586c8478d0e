"""Answers from whole files: find the sections that match, read those, and place the answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dureader.documents.text_files import TextFile
from dureader.encoding.passages import Span
from dureader.model.answers import Answer
from dureader.preprocess.matching import Matcher
from dureader.preprocess.paragraphs import LONGEST, SENTENCE_END, split_paragraphs
from dureader.preprocess.questions import asking_part
from dureader.preprocess.segmentation import Range, segment
from dureader.reader import Reader

SECTIONS_READ = 3
LEAST_COVERAGE = 0.3  # of the question's words, or nothing matches
LEAST_SHARE_OF_BEST = 0.8  # of the best section's score, for another to be read
LONGEST_ANSWER = 150  # characters
_CANDIDATES = 10
_SHORT_SECTION = 100

_HEADING = re.compile(r"#{1,6}\s")
_TWO_SENTENCES = re.compile(rf"(?:.+?(?:{SENTENCE_END}|\n\s*\n|\Z)){{1,2}}", re.DOTALL)


@dataclass
class Section:
    file: int
    heading: Range  # the nearest one above; empty if there is none
    parts: list[Range]


@dataclass
class Finding:
    """The answer's document is the file's number, and its paragraphs are lines, counted from 0."""

    answer: Answer
    file: TextFile
    start: int
    end: int

    @property
    def line(self) -> int:
        return (self.answer.spans[0].paragraph or 0) + 1


class Search:
    def __init__(self, files: Sequence[TextFile], reader: Reader) -> None:
        self.files, self.reader = files, reader
        self.sections = [s for n, file in enumerate(files) for s in _sections(n, file.text)]
        self.matcher = Matcher([self._text(section) for section in self.sections])

    def ask(self, question: str, ranked: bool = False) -> Finding | None:
        question = asking_part(question, 60, lambda text: len(segment(text)))
        sections = self._best_sections(question)
        if ranked:
            sections.sort(key=lambda section: section.file)
        documents = [self._document(section) for section in sections]
        answers = self.reader.answer(question, documents, _CANDIDATES, ranked)
        # A heading says what a section is about, and is rarely the answer.
        for answer in answers:
            if body := [span for span in answer.spans if span.paragraph is not None]:
                return self._place(replace(answer, spans=tuple(body)), sections[answer.document])
        return (
            self._place(answers[0], sections[answers[0].document])
            if answers and answers[0].spans
            else None
        )

    def _best_sections(self, question: str) -> list[Section]:
        scores, coverage = self.matcher.match(question)
        scores = np.where(coverage >= LEAST_COVERAGE, scores, 0)
        good = np.flatnonzero(scores > LEAST_SHARE_OF_BEST * scores.max(initial=0)).tolist()
        # Ties go by text and name, so that the order of the files changes nothing.
        good.sort(
            key=lambda n: (
                -scores[n],
                self._text(self.sections[n]),
                self.files[self.sections[n].file].name,
            )
        )
        return [self.sections[n] for n in good[:SECTIONS_READ]]

    def _text(self, section: Section) -> str:
        text = self.files[section.file].text
        return f"{text[slice(*section.heading)]} {text[section.parts[0][0] : section.parts[-1][1]]}"

    def _document(self, section: Section) -> dict[str, object]:
        text = self.files[section.file].text
        return {
            "title": text[slice(*section.heading)],
            "paragraphs": [text[slice(*p)] for p in section.parts],
        }

    def _place(self, answer: Answer, section: Section) -> Finding:
        file, first, last = self.files[section.file], answer.spans[0], answer.spans[-1]
        offsets = [
            (section.heading if s.paragraph is None else section.parts[s.paragraph])[0]
            for s in (first, last)
        ]
        start = offsets[0] + first.start
        text = _shortened(file.text[start : offsets[1] + last.end])
        spans = tuple(_line_spans(file.text, start, start + len(text)))
        text_of_lines = "".join(line.strip("\r") for line in text.split("\n"))
        return Finding(
            replace(answer, text=text_of_lines, document=section.file, spans=spans),
            file,
            start,
            start + len(text),
        )


def _sections(file: int, text: str) -> Iterator[Section]:
    """Runs of lines, which end at a heading, at a blank line unless short, and when full."""
    section = Section(file, (0, 0), [])
    for start, end in split_paragraphs(text):
        heading = _HEADING.match(text, start, end)
        if section.parts:
            first, last = section.parts[0][0], section.parts[-1][1]
            after_blank = text.count("\n", last, start) > 1 and last - first > _SHORT_SECTION
            if heading or after_blank or end - first > LONGEST:
                yield section
                section = Section(file, section.heading, [])
        if heading and end - start < _SHORT_SECTION:
            if section.heading[1] and not text[section.heading[1] : start].strip():
                yield Section(file, (0, 0), [section.heading])  # it has no text under it
            section.heading = heading.end(), end
        else:
            section.parts.append((start, end))
    if section.parts:
        yield section
    elif section.heading[1]:
        yield Section(file, (0, 0), [section.heading])


def _shortened(text: str) -> str:
    sentences = _TWO_SENTENCES.match(text)
    text = sentences[0] if sentences else text
    if len(text) > LONGEST_ANSWER:
        clauses = re.match(r".+[。！？!?，,；;]", text[:LONGEST_ANSWER], re.DOTALL)
        text = clauses[0] if clauses else text[:LONGEST_ANSWER]
    return text.rstrip()


def _line_spans(text: str, start: int, end: int) -> Iterator[Span]:
    column = start - text.rfind("\n", 0, start) - 1
    for number, line in enumerate(text[start:end].split("\n"), text.count("\n", 0, start)):
        if line.strip("\r"):
            yield Span(number, column, column + len(line.rstrip("\r")))
        column = 0
