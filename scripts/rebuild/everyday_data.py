"""Training records from the questions that people ask of rules, manuals and statutes.

Sections are cut here, by simple rules, so that a change to the parsers changes no reader.
"""

import json
import math
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dureader.data.records import AnswerRange, Document, Record
from dureader.extensions.language.paragraphs import SENTENCE
from reader_data import Maker, Source, pairs_of

HELD_BACK_FILES = 0.16

_MARKUP = re.compile(r"!\[[^]]*\]\([^)]*\)|\]\([^)]*\)|\*\*|[`\[]|^\s*[-*>]\s+", re.MULTILINE)
_CLAUSE = re.compile("[^，；。\n]+[，；。]?")
_AMOUNT = re.compile(
    r"(?<![\d.A-Za-z第-])\d+(?:\.\d+)?(万?元|个工作日|个月|小时|分钟|毫米|[天次人%])"
)
_LONGEST_TITLE = 30


@dataclass
class Part:
    """What stands under one heading."""

    file: str
    title: str
    text: str
    lines: dict[int, int]  # from a line's number to its start in `text`


@dataclass
class Asked:
    source: Source  # with an empty range where the files hold no answer
    file: str
    kind: str
    yesno: str | None = None

    @property
    def is_held_back(self) -> bool:
        return is_held_back(self.file)


def is_held_back(file: str) -> bool:
    return zlib.crc32(file.encode()) / 2**32 < HELD_BACK_FILES


def read_parts(folder: Path) -> Iterator[Part]:
    for path in sorted(folder.rglob("*.md")):
        file = path.relative_to(folder).as_posix()
        headings: dict[int, str] = {}
        part = Part(file, "", "", {})
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
            if heading := re.match(r"(#+) (.+)", line):
                yield part
                level = len(heading[1])
                headings = {n: text for n, text in headings.items() if n < level}
                headings[level] = heading[2].strip()
                part = Part(file, " ".join(headings.values())[-_LONGEST_TITLE:], "", {})
            elif text := _MARKUP.sub("", line).strip():
                part.lines[number] = len(part.text)
                part.text += text + "\n"
        yield part


def read_everyday(folder: Path, parts: list[Part]) -> Iterator[Asked]:
    by_line = {(part.file, line): part for part in parts for line in part.lines}
    for number, line in enumerate((folder / "questions.jsonl").read_text("utf-8").splitlines()):
        fields = json.loads(line)
        if not (part := by_line.get((fields["file"], fields["line"]))):
            continue
        start = end = part.lines[fields["line"]]
        if fields["answers"]:
            answer = re.sub(r"\n\s*", "\n", _MARKUP.sub("", fields["answers"][0])).strip()
            if (start := part.text.find(answer, start)) < 0:
                continue
            end = start + len(answer)
        source = Source(f"everyday:{number}", fields["question"], part.title, part.text, start, end)
        yield Asked(source, part.file, fields["kind"], fields.get("yesno"))


def read_statutes(folder: Path) -> Iterator[Asked]:
    """Lawyers cited articles, not spans. So only questions on one short sentence are taken."""
    for number, line in enumerate((folder / "questions.jsonl").read_text("utf-8").splitlines()):
        fields = json.loads(line)
        [article, *others] = fields["articles"]
        text, question = article["text"].strip(), fields["question"]
        if not others and len(text) < 130 and len(question) < 45 and "。" not in text[:-1]:
            title = article["file"].removesuffix(".md")
            source = Source(f"stard:{number}", question, title, text, 0, len(text))
            yield Asked(source, article["file"], "statute")


def amount_questions(parts: list[Part]) -> Iterator[Asked]:
    """Of a sentence with several amounts in one unit, each clause with one becomes a question."""
    for part in parts:
        for sentence in SENTENCE.finditer(part.text):
            units = Counter(_AMOUNT.findall(sentence[0]))
            for clause in _CLAUSE.finditer(part.text, *sentence.span()):
                amounts = list(_AMOUNT.finditer(part.text, *clause.span()))
                if len(amounts) != 1 or units[amounts[0][1]] < 2:
                    continue
                start, end = amounts[0].span()
                before = part.text[clause.start() : start].split(" ")[-1]
                if len(before) >= 4 and part.text.count(before) == 1:
                    question = f"{before}多少{amounts[0][1].strip('%')}？"
                    key = f"amount:{part.file}:{part.title}:{start}"
                    source = Source(key, question, part.title, part.text, start, end)
                    yield Asked(source, part.file, "amount")


class EverydayMaker:
    """`length` is the usual size of a section, in characters."""

    def __init__(self, parts: list[Part], length: int, seed: int) -> None:
        self.cutter, self.random = Maker([], length, seed), random.Random(seed)
        self.sentences = [
            (part, found.span())
            for part in parts
            for found in SENTENCE.finditer(part.text)
            if len(found[0].strip()) > 8
        ]
        self.holders: dict[str, list[int]] = defaultdict(list)
        for number, (part, (start, end)) in enumerate(self.sentences):
            text = part.text[start:end]
            for term in pairs_of(f"{part.title} {text}") | set(text):
                self.holders[term].append(number)

    def answered(self, asked: Asked) -> Record:
        source = asked.source
        section, offset = self.cutter.section(
            source.title, source.context, source.start, source.end
        )
        record = _record(asked, section)
        record.answers = [source.answer]
        record.answer_ranges = [AnswerRange(0, 0, source.start - offset, source.end - offset)]
        record.yesno_answers = [asked.yesno] if asked.yesno else None
        return record

    def impossible(self, asked: Asked) -> Record:
        source = asked.source
        if not source.answer:  # its line is the one that comes nearest
            end = source.context.index("\n", source.start)
            section = self.cutter.section(source.title, source.context, source.start, end)[0]
        elif self.random.random() < 0.45 and (rest := self._without_its_clause(source)):
            section = rest
        else:
            section = self._next_best(source)
        record = _record(asked, section)
        record.is_impossible = True
        return record

    def _without_its_clause(self, source: Source) -> Document | None:
        """The answer's section, where other amounts stay and the one that is asked for does not."""
        section, offset = self.cutter.section(
            source.title, source.context, source.start, source.end
        )
        text, start, end = section.texts()[0], source.start - offset, source.end - offset
        clauses = _CLAUSE.finditer(text)
        rest = "".join(
            found[0] for found in clauses if found.end() <= start or found.start() >= end
        )
        if _AMOUNT.search(source.answer) and _AMOUNT.search(rest) and source.answer not in rest:
            return Document(source.title, [rest], read_as="title_and_context")
        return None

    def _next_best(self, source: Source) -> Document:
        """Around one of the sentences that match the question best, and do not hold its answer."""
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(pairs_of(source.question) | set(source.question)):
            for number in (holders := self.holders.get(term, [])):
                scores[number] += len(term) * math.log(len(self.sentences) / len(holders))
        sections = []
        for number in sorted(scores, key=lambda number: -scores[number])[:30]:
            part, (start, end) = self.sentences[number]
            avoid = (source.start, source.end) if part.text == source.context else (0, 0)
            section = self.cutter.section(part.title, part.text, start, end, avoid)[0]
            if (
                not (start < avoid[1] and avoid[0] < end)
                and source.answer[:25] not in part.text[start:end]
            ):
                sections += [section] if source.answer not in section.texts()[0] else []
            if len(sections) == 3:
                break
        return self.random.choice(sections)


def _record(asked: Asked, section: Document) -> Record:
    kind = "YES_NO" if asked.yesno else None
    return Record(
        question=asked.source.question,
        question_type=kind,  # type: ignore[arg-type]
        documents=[section],
        answers=[],
    )
