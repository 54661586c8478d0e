"""A plain PyTorch network of the baseline's shape, for `speed.py` to compare with."""

import time
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from dureader.extensions.examples import ExtendedExample as Example
from dureader.files.parallel import chunked

EMBED, HIDDEN, BATCH, PASSAGES = 300, 150, 32, 5


def attend(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, -1e9).softmax(-1)


class Pointer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.keys, self.query = nn.Linear(2 * HIDDEN, HIDDEN), nn.Linear(HIDDEN, HIDDEN)
        self.score, self.cell = nn.Linear(HIDDEN, 1), nn.LSTMCell(2 * HIDDEN, HIDDEN)

    def forward(self, tokens: Tensor, mask: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        keys = self.keys(tokens)
        first = attend(self.score((keys + self.query(state)[:, None]).tanh())[..., 0], mask)
        state = self.cell((first[:, None] @ tokens)[:, 0], (state, state))[0]
        return first, attend(self.score((keys + self.query(state)[:, None]).tanh())[..., 0], mask)


class BiDAF(nn.Module):
    def __init__(self, words: int, packed: bool, buckets: int) -> None:
        super().__init__()
        self.buckets = buckets  # passages are sorted by length into so many
        self.packed, self.words = packed, nn.Embedding(words, EMBED)
        self.lstms = nn.ModuleList(
            nn.LSTM(size, HIDDEN, batch_first=True, bidirectional=True)
            for size in (EMBED, EMBED, 8 * HIDDEN)
        )
        self.pool = nn.Sequential(nn.Linear(2 * HIDDEN, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
        self.state, self.pointers = (
            nn.Linear(2 * HIDDEN, HIDDEN),
            nn.ModuleList([Pointer(), Pointer()]),
        )

    def recur(self, number: int, inputs: Tensor, mask: Tensor) -> Tensor:
        if not self.packed:  # faster at times, but the backward direction then reads the padding
            return self.lstms[number](inputs)[0]
        packed = pack_padded_sequence(inputs, mask.sum(1).cpu(), True, enforce_sorted=False)
        return pad_packed_sequence(self.lstms[number](packed)[0], True)[0]

    def fuse(self, passages: Tensor, u: Tensor, asked: Tensor) -> Tensor:
        real = passages >= 0
        h = self.recur(1, self.words(passages.clamp(min=0)), real)
        similarity = (h @ u.transpose(1, 2)).masked_fill(~asked[:, None], -1e9)
        to_question = similarity.softmax(-1) @ u
        to_passage = attend(similarity.amax(-1), real)[:, None] @ h
        return self.recur(2, torch.cat([h, to_question, h * to_question, h * to_passage], -1), real)

    def forward(self, questions: Tensor, passages: Tensor, slots: Tensor) -> tuple[Tensor, Tensor]:
        asked, real, owners = questions >= 0, passages >= 0, slots // PASSAGES
        u = self.recur(0, self.words(questions.clamp(min=0)), asked)
        fused = u.new_zeros(*passages.shape, 2 * HIDDEN)
        lengths = real.sum(1)
        for group in lengths.argsort(descending=True).chunk(self.buckets):
            longest = int(lengths[group[0]])
            own = owners[group]
            fused[group, :longest] = self.fuse(passages[group, :longest], u[own], asked[own])
        tokens, mask = (
            part.new_zeros(len(u) * PASSAGES, *part.shape[1:])
            .index_copy(0, slots, part)
            .unflatten(0, (len(u), -1))
            .flatten(1, 2)
            for part in (fused, real)
        )
        state = self.state((attend(self.pool(u)[..., 0], asked)[:, None] @ u)[:, 0])
        forward, backward = (pointer(tokens, mask, state) for pointer in self.pointers)
        return (forward[0] + backward[1]) / 2, (forward[1] + backward[0]) / 2


def tensors(examples: Sequence[Example], device: str) -> list[Tensor]:
    passages = [ids for example in examples for ids in example.passages]
    slots = [
        q * PASSAGES + p for q, example in enumerate(examples) for p in range(len(example.passages))
    ]
    length = max(map(len, passages))
    cells = [
        [t.passage * length + i for t in e.targets for i in (t.start, t.end)] for e in examples
    ]
    padded = [
        pad_sequence([torch.tensor(ids).long() for ids in group], True, -1)
        for group in ([example.question for example in examples], passages)
    ]
    return [part.to(device) for part in (*padded, torch.tensor(slots), torch.tensor(cells))]


def seconds_for_a_pass(
    examples: Sequence[Example], words: int, training: bool, use_gpu: bool | None
) -> float:
    """Of the network that is fastest on the first batch: padded or packed, float32 or int8."""
    device = "cuda" if use_gpu is not False and torch.cuda.is_available() else "cpu"
    torch.set_flush_denormal(True)  # without it, training takes four times as long on a Xeon
    batches = [tensors(chunk, device) for chunk in chunked(examples, BATCH)]

    def seconds(way: tuple[bool, bool], batches: list[Any]) -> float:
        packed, in_int8 = way
        network = BiDAF(words, packed, 8 if device == "cpu" else 1).to(device)
        optimizer = torch.optim.Adam(network.parameters(), weight_decay=1e-4)
        if in_int8:
            network = torch.ao.quantization.quantize_dynamic(network, {nn.LSTM, nn.Linear})
        began = time.perf_counter()
        for *inputs, cells in batches:
            with torch.set_grad_enabled(training):
                start, end = network(*inputs)
            if training:
                optimizer.zero_grad()
                (
                    -(start.gather(1, cells[:, :1]) * end.gather(1, cells[:, 1:])).log().mean()
                ).backward()
                optimizer.step()
            start[0, 0].item()
        return time.perf_counter() - began

    precisions = [False] if training or device == "cuda" else [False, True]
    ways = [(packed, in_int8) for packed in (False, True) for in_int8 in precisions]
    seconds(ways[0], batches[:1])  # warms up
    return seconds(min(ways, key=lambda way: seconds(way, batches[:1])), batches)
