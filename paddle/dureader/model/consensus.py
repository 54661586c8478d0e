"""Minimum Bayes risk decoding: chooses the likely answer that agrees best with the others."""

from collections import Counter
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from dureader.model.answers import Answer
from dureader.scoring.metrics import GAMMA, squeeze


def by_consensus(samples: list[Answer]) -> list[Answer]:
    """Scores each by its mean ROUGE-L against all samples, which is what the model expects."""
    samples = [sample for sample in samples if sample.text] or samples
    counts = Counter(squeeze(sample.text) for sample in samples)
    texts, weights = list(counts), np.array(list(counts.values())) / max(len(samples), 1)
    lengths = np.array([len(text) for text in texts])
    common = cdist(texts, texts, scorer=LCSseq.similarity)  # [candidate, reference]
    rouge = (1 + GAMMA**2) * common / np.maximum(lengths[:, None] + GAMMA**2 * lengths, 1)
    expected = dict(zip(texts, (rouge * weights).sum(1).tolist(), strict=True))
    scored = [replace(sample, score=expected[squeeze(sample.text)]) for sample in samples]
    return sorted(scored, key=lambda answer: -answer.score)
