"""The 2019 system from end to end, in the order of Baidu's notes.

Every recipe goes through these functions. One that goes beyond the baseline replaces a part by an
argument, or builds on the result. Only the last two need Paddle, so only they import it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from dureader.baseline.documents import Limits, Text, store, text_of
from dureader.baseline.examples import Example, Target
from dureader.baseline.labels import label, needs_labels
from dureader.baseline.para_extraction import Joined, Ranking, extract, move_span, rank_by_f1
from dureader.baseline.passages import Passage
from dureader.baseline.rank_prior import RankPrior, count_prior
from dureader.baseline.segmentation import segment_record
from dureader.baseline.vocabulary import Vocabulary
from dureader.data.records import Mode, Record, Tokens

if TYPE_CHECKING:
    from paddle import Tensor

    from dureader.baseline.decoding import Spans

Choose = Callable[[Record, Text, bool, Limits], Joined]


def label_record(record: Record, mode: Mode, label: Callable[[Record], None] = label) -> None:
    """Cuts it into words. The span that overlaps a reference best becomes the target."""
    segment_record(record)
    if mode != "test" and needs_labels(record):
        label(record)


def top_paragraphs(
    record: Record, text: Text, is_training: bool, limits: Limits, rank: Ranking = rank_by_f1
) -> Joined:
    """The first update: the title and the top K paragraphs. Training also keeps the answer's."""
    known = text.related if is_training and text.number == record.answer_document else None
    sizes = limits.max_p_len, limits.top_k, limits.splitter
    return extract(
        record.segmented_question or [], text.title, text.paragraphs, known, *sizes, rank
    )


def extract_record(
    record: Record,
    mode: Mode,
    limits: Limits,
    read: Callable[[Record, int], Text] = text_of,
    choose: Choose = top_paragraphs,
) -> None:
    """Turns each document into one passage. The answer's span moves with its paragraph."""
    spans = []
    for number, document in enumerate(record.documents):
        text = read(record, number)
        passage = choose(record, text, mode == "train", limits)
        store(passage, document, text.numbers)
        if text.span and text.related is not None:
            spans.append(move_span(text.span, text.paragraphs, text.related, passage))
    if record.answer_spans is not None:
        record.answer_spans = [span for span in spans if span]


def count(questions: Iterable[tuple[Tokens, int | None, int]]) -> tuple[Vocabulary, RankPrior]:
    """The second update: how often the answer is in the n-th document. The same pass over the
    training set counts its words. A question gives those, its answer's rank, and its documents."""
    words: Counter[str] = Counter()
    answer_ranks: Counter[int] = Counter()
    ranks = 0
    for tokens, answer_rank, documents in questions:
        words.update(tokens)
        answer_ranks.update([] if answer_rank is None else [answer_rank])
        ranks = max(ranks, documents)
    del words[""]
    return Vocabulary.from_counts(words), count_prior(answer_ranks, ranks)


def encode(question: Tokens, passages: list[Passage], vocabulary: Vocabulary) -> Example:
    """An extracted question, as the ids that `make_batch` lays out for the network."""
    return Example(
        question=vocabulary.encode(question or ["<blank>"]),
        passages=[vocabulary.encode(passage.tokens()) for passage in passages],
        ranks=[passage.document for passage in passages],
    )


def loss_of(start: "Tensor", end: "Tensor", targets: Sequence[Sequence[Target]]) -> "Tensor":
    """From what `BiDAF` gives for a batch, the loss of each target: [questions, targets]."""
    from dureader.baseline.loss import cells_of, span_loss

    return span_loss(start, end, *cells_of(targets, start.shape[2]))


def answers_of(
    start: "Tensor", end: "Tensor", mask: "Tensor", prior: "Tensor", max_a_len: int, count: int = 1
) -> "Spans":
    """From the same, the best spans under each passage's prior. `Passage.cut` gives their text."""
    from dureader.baseline.decoding import apply_rank_prior, best_spans

    return best_spans(apply_rank_prior(start, prior), end, mask, max_a_len, count)
