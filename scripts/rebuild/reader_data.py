"""Turns CMRC and DRCD into questions like those that `ask` puts to a reader.

There, a reader sees short sections with headings, of which most or all hold no answer, and a
question may be a few keywords. Everything here is made by rule, from the people's labels.
"""

import math
import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import opencc

from dureader.baseline.segmentation import segment
from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.data.records import AnswerRange, Document, Record
from dureader.extensions.language import lexicon
from dureader.extensions.language.paragraphs import SENTENCE

FILES = ("cmrc2018/train.json", "cmrc2018/dev.json", "drcd/dev.json", "drcd/train_subset.jsonl")
HELD_BACK_ARTICLES = 0.03

# How a question word reads in a search box: dropped, or replaced by a noun at the end.
_KEYWORDS = [
    ("是?(?:在|于)?(?:什么时候|什么时间|何时|哪一?年)", "时间"),
    ("是?(?:为什么|为何)", "原因"),
    ("位于(?:哪里|哪儿|何处|什么地方)", "位置"),
    ("是?在(?:哪里|哪儿|何处|何地|什么地方)", "地点"),
    ("(?:分别)?[是为有](?:什么样的|什么|哪些|谁|多少|怎样的|何)(?=[?？]?$)", ""),
]
_NOUN_TAGS = range(5)  # names, places, organisations, other proper nouns, and common nouns


@dataclass
class Source:
    """A question, and where its answer stands."""

    key: str
    question: str
    title: str
    context: str
    start: int
    end: int

    @property
    def answer(self) -> str:
        return self.context[self.start : self.end]

    @property
    def is_held_back(self) -> bool:
        return zlib.crc32(self.title.encode()) / 2**32 < HELD_BACK_ARTICLES


def read_sources(data: Path) -> Iterator[Source]:
    simplified = opencc.OpenCC("t2s").convert
    for name in FILES:
        for record, _ in read_records(Inputs([str(data / name)])):
            [document], given = record.documents, (record.answer_ranges or [None])[0]
            if given is None:
                continue
            context, question, title = document.texts()[0], record.question, document.title or ""
            parts = [context[: given.start], context[given.start : given.end], context[given.end :]]
            if name.startswith("drcd"):
                question, title, *parts = map(simplified, [question, title, *parts])
            start, key = len(parts[0]), f"{name}:{record.question_id}"
            yield Source(key, question, title, "".join(parts), start, start + len(parts[1]))


class Maker:
    """`length` is the usual size of a section, in characters."""

    def __init__(self, sources: list[Source], length: int, seed: int) -> None:
        self.length, self.random = length, random.Random(seed)
        articles = dict.fromkeys((source.title, source.context) for source in sources)
        self.sentences = [
            (title, context, found.span())
            for title, context in articles
            for found in SENTENCE.finditer(context)
            if not re.search("[?？]", context)  # a question in the text matches any question
        ]
        self.holders: dict[str, list[int]] = defaultdict(list)
        for number, (_, context, (start, end)) in enumerate(self.sentences):
            for pair in pairs_of(context[start:end]):
                self.holders[pair].append(number)
        self.words: dict[tuple[int, bool], list[str]] = defaultdict(list)
        for source in sources[::5]:
            for word in segment(source.question):
                self.words[_kind(word)].append(word)

    def make(self, source: Source, impossible: bool) -> Record:
        question, roll = source.question, self.random.random()
        titled = self.random.random() < 0.6
        answered, offset = self.section(source.title, source.context, source.start, source.end)
        documents: list[Document | None] = [] if impossible else [answered]
        if not impossible:  # now and then among sections that do not answer
            documents += [self._same_article(source)] if roll < 0.12 else []
            documents += [self._other_article(source)] if 0.09 < roll < 0.2 else []
        elif roll < 0.3 and (changed := self._about_something_else(source, answered)):
            question, documents = changed, [answered]
        else:
            near = self._same_article(source) if roll < 0.65 else None
            documents = [near or self._other_article(source)]
        kept = [document for document in documents if document]
        self.random.shuffle(kept)
        for document in kept:
            document.title = document.title if titled else ""
        if self.random.random() < 0.35:
            question = self._as_keywords(question)
        if self.random.random() < 0.3:
            question = question.rstrip("?？")
        record = Record(question_id=source.key, question=question, documents=kept, answers=[])
        if impossible:
            record.question_id, record.is_impossible = f"{source.key}:impossible", True
        else:
            number = next(n for n, document in enumerate(kept) if document is answered)
            record.answers = [source.answer]
            record.answer_ranges = [
                AnswerRange(number, 0, source.start - offset, source.end - offset)
            ]
        return record

    def section(
        self, title: str, context: str, start: int, end: int, avoid: tuple[int, int] = (0, 0)
    ) -> tuple[Document, int]:
        """Whole sentences around a range, and where they start. A few sections are long."""
        wanted = self.length * self.random.lognormvariate(0, 0.6)
        edges = [0, *(found.end() for found in SENTENCE.finditer(context))]
        low = max(n for n, edge in enumerate(edges) if edge <= start)
        high = min(n for n, edge in enumerate(edges) if edge >= end)
        for _ in range(20):
            first, last = (low - 1, high) if self.random.random() < 0.5 else (low, high + 1)
            if first < 0 or last == len(edges) or edges[last] - edges[first] > wanted:
                continue
            if not (edges[first] < avoid[1] and avoid[0] < edges[last]):
                low, high = first, last
        # A very long sentence is cut at its commas.
        before = re.search("[，；]", context[max(start - 80, edges[low]) : start])
        after = re.match(".*[，；]", context[end : min(end + 80, edges[high])])
        first, last = edges[low], edges[high]
        if last - first > max(wanted, 130):
            first = start - 80 + before.end() if before and start - 80 > first else first
            last = end + after.end() if after and end + 80 < last else last
        return Document(title, [context[first:last]], read_as="title_and_context"), first

    def _same_article(self, source: Source) -> Document | None:
        """Around the sentence that matches the question best, of those without the answer."""
        wanted = pairs_of(source.question)
        spans = [
            found.span()
            for found in SENTENCE.finditer(source.context)
            if (found.end() <= source.start or found.start() >= source.end) and len(found[0]) > 8
        ]
        spans.sort(key=lambda span: -len(wanted & pairs_of(source.context[slice(*span)])))
        for start, end in spans:
            avoid = source.start, source.end
            document, _ = self.section(source.title, source.context, start, end, avoid)
            if source.answer not in document.texts()[0]:
                return document
        return None

    def _other_article(self, source: Source) -> Document:
        """Around a sentence elsewhere that says the same kind of thing, about something else."""
        scores: Counter[int] = Counter()
        _, start, end = lexicon.question_word(source.question)
        rest = f"{source.question[:start]} {source.question[end:]}".replace(source.title, " ")
        for pair in sorted(pairs_of(rest)):
            if 0 < len(holders := self.holders.get(pair, [])) < 1500:
                scores.update(dict.fromkeys(holders, int(10 * math.log(1e5 / len(holders)))))
        best = [number for number, _ in scores.most_common(30)]
        for number in [*best, *self.random.sample(range(len(self.sentences)), 20)]:
            title, context, (start, end) = self.sentences[number]
            document, _ = self.section(title, context, start, end)
            if title != source.title and source.answer not in document.texts()[0]:
                break
        return document

    def _about_something_else(self, source: Source, section: Document) -> str | None:
        """The question with a word that it shares with the section replaced by one of its kind."""
        text = section.texts()[0]
        shared = [
            word
            for word in segment(source.question)
            if len(word) > 1 and word in text and (word.isdigit() or _kind(word)[0] in _NOUN_TAGS)
        ]
        if not shared:
            return None
        word = self.random.choice(shared)
        other = self.random.choice(self.words[_kind(word)] or [word])
        is_new = len(other) > 1 and other not in source.context + source.question
        return source.question.replace(word, other) if is_new else None

    def _as_keywords(self, question: str) -> str:
        for pattern, noun in _KEYWORDS:
            if re.search(pattern, question):
                words = segment(re.sub(pattern, "", question, count=1).rstrip("?？"))
                kept = [word for word in words if word not in ("的", "了", "是", "请问", "，")]
                return self.random.choice(["", "", " "]).join([*kept, noun]).strip() or question
        return question


def _kind(word: str) -> tuple[int, bool]:
    return lexicon.describe(word).tag, word.isdigit()


def pairs_of(text: str) -> set[str]:
    return {text[n : n + 2] for n in range(len(text) - 1)}
