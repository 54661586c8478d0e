"""Search by meaning: the sections' vectors lie in the index, and one matrix product ranks them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from dureader.files.progress import bar_if
from dureader_ask.parsing.forms import for_reading
from dureader_ask.retrieval.index import Index, meaning_of

_NEAREST = 20
_AT_ONCE = 32  # sections; each such batch is committed, so an interrupted run goes on
# Cosines differ between models, so these show what is near by chance. One of them may fit.
_UNRELATED = (
    "木星有几颗卫星？ 红烧肉要炖多久？ 唐朝是哪一年建立的？ 企鹅为什么不会飞？ 谁赢了世界杯？ "
    "小提琴有几根弦？ 月季什么时候修剪？ 圆的面积怎么算？ 尼罗河有多长？ 这部电影的导演是谁？"
).split()


class Encoder(Protocol):
    identity: str

    def of_question(self, question: str) -> np.ndarray: ...

    def of_sections(self, texts: Sequence[str]) -> np.ndarray: ...


class Nearness(NamedTuple):
    of_sections: dict[int, float]  # by their numbers: 0 at the mean cosine, and 1 at the largest
    stands_out: bool  # the nearest one is nearer than by chance


class Vectors:
    """It keeps the matrix in memory for as long as the files stay as they are."""

    def __init__(self, encoder: Encoder, show_progress: bool = False) -> None:
        self.encoder, self.show_progress = encoder, show_progress
        self.version: int | None = None
        self.numbers = np.zeros(0, np.int64)  # of the sections
        self.matrix = np.zeros((0, 0), np.float32)
        self.by_chance = 1.0  # the cosine that an unrelated question reaches

    def update(self, index: Index) -> None:
        if self.version == (version := index.version()):
            return
        model = self.encoder.identity
        missing = index.without_vectors(model)
        with bar_if(self.show_progress, "encoding", len(missing), unit="sections") as bar:
            for start in range(0, len(missing), _AT_ONCE):
                sections = index.by_numbers(missing[start : start + _AT_ONCE])
                texts = [for_reading(meaning_of(*entry)) for entry in sections.values()]
                vectors = self.encoder.of_sections(texts).astype(np.float16)
                index.add_vectors(
                    model, dict(zip(sections, map(np.ndarray.tobytes, vectors), strict=True))
                )
                bar.update(len(sections))
        self.numbers = np.zeros(index.size(), np.int64)
        for row, (number, stored) in enumerate(index.vectors(model)):
            if not row:
                self.matrix = np.zeros((len(self.numbers), len(stored) // 2), np.float32)
            self.numbers[row], self.matrix[row] = number, np.frombuffer(stored, np.float16)
        if len(self.numbers):
            unrelated = np.array(list(map(self.encoder.of_question, _UNRELATED)))
            self.by_chance = float(np.sort((self.matrix @ unrelated.T).max(0))[-2])
        self.version = version

    def nearness(
        self, index: Index, question: str, found: list[int], files: Sequence[str] | None
    ) -> Nearness:
        """Of the nearest sections and those `found` by words. `files` are those to look in."""
        self.update(index)
        if not len(self.numbers):
            return Nearness({}, False)
        numbers, cosines = self.numbers, self.matrix @ self.encoder.of_question(question)
        if files is not None:
            rows = np.searchsorted(numbers, sorted(index.numbers_in(files)))
            numbers, cosines = numbers[rows], cosines[rows]
        nearest = np.argpartition(-cosines, min(_NEAREST, len(cosines) - 1))[:_NEAREST]
        rows = np.union1d(nearest, np.searchsorted(numbers, found)).astype(int)
        mean, largest = float(cosines.mean()), float(cosines.max())
        shares = np.maximum(cosines[rows] - mean, 0) / max(largest - mean, 1e-6)
        by_number = dict(zip(numbers[rows].tolist(), shares.tolist(), strict=True))
        return Nearness(by_number, largest > self.by_chance)
