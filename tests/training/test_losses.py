from math import exp, log

import numpy as np
import paddle
import pytest
from msgspec.structs import replace

from dureader.baseline.examples import Target
from dureader.baseline.vocabulary import RESERVED, Vocabulary
from dureader.extensions import losses
from dureader.extensions.batches import make_batch, weighted_loss
from dureader.extensions.examples import ExtendedExample, Supervision
from dureader.extensions.network import Output
from dureader.models.recipes import RECIPES
from dureader.models.stages import run_stages
from dureader.models.vectorizer import Vectorizer
from dureader.training.steps import total_loss
from helpers import spaced

START = [[0.5, 0.1], [0.4, 1e-30]]  # two passages, of two tokens and of one
END = [[0.2, 0.6], [0.2, 1e-30]]
OUTPUT = Output(*(paddle.to_tensor(np.log([side]), "float32") for side in (START, END)))
EXAMPLE = ExtendedExample(
    question=np.array([1]),
    passages=[np.array([1, 1]), np.array([1])],
    ranks=[0, 1],
    targets=[Target(0, 0, 1), Target(1, 0, 0)],
    matches=[0.9, 0.3],
    selected=[True, False],
    yesno=1,
    texts=[["甲", "乙"], ["丙"]],
    references=["甲乙"],
    rewards=np.array([[0, 0, 1, 0.9], [1, 0, 0, 0.5]], "float32"),
)
BATCH = make_batch([EXAMPLE], 1)
SPAN_LOSS = -0.75 * log(0.5 * 0.6) - 0.25 * log(0.4 * 0.2)


def test_the_multi_answer_loss_weighs_spans_by_their_match():
    assert weighted_loss(OUTPUT.start, OUTPUT.end, [EXAMPLE]).item() == pytest.approx(SPAN_LOSS)


def test_the_heads_add_their_cross_entropies():
    logits = paddle.to_tensor([[log(3), log(1 / 4)]]), paddle.to_tensor([[0.0, log(2), 0.0]])
    loss = total_loss(Output(OUTPUT.start, OUTPUT.end, *logits), BATCH, RECIPES["baseline"])
    assert loss.item() == pytest.approx(SPAN_LOSS - (log(3 / 4) + log(4 / 5)) / 2 - log(1 / 2))


def test_the_risk_is_the_expected_loss_of_rouge():
    # 甲 and 乙 have precision 1 and recall 1/2, 甲乙 is right, and 丙 is wrong.
    half = 1 - 2.44 * 0.5 / (0.5 + 1.44)
    chances = {"甲": 0.5 * 0.2, "甲乙": 0.5 * 0.6, "乙": 0.1 * 0.6, "丙": 0.4 * 0.2}
    expected = (half * (chances["甲"] + chances["乙"]) + chances["丙"]) / sum(chances.values())
    assert losses.risk_loss(OUTPUT, BATCH, limit=5).item() == pytest.approx(expected, abs=1e-6)


def test_the_overlap_loss_credits_near_misses():
    expected = -log(0.5 * 0.6 + 0.4 * 0.2 * exp(-0.4 / 0.2))
    assert losses.overlap_loss(OUTPUT, [EXAMPLE]).item() == pytest.approx(expected)


def test_each_reference_gets_its_own_span_and_the_best_its_label():
    labels = {"question_type": "YES_NO", "yesno_answers": ["No", "Yes"]}
    record = spaced("问", ["", "甲 乙 ， x"], ["", "y 丙 丁"], answers=["丙 戊", "甲 乙"], **labels)
    text = RECIPES["small"].text
    run_stages(record, "train", text)
    example = Vectorizer(text, Vocabulary(RESERVED)).encode_with_labels(
        record, Supervision(True, rewards=True)
    )
    assert example.targets == [Target(1, 2, 2), Target(0, 1, 2)]
    assert example.matches == pytest.approx([2 / 3, 1])
    assert example.yesno == 0
    spans = {tuple(row[:3]): row[3] for row in example.rewards.tolist()}
    assert spans.keys() == {(0, 1, 2), (0, 1, 3), (0, 1, 4), (0, 4, 4), (1, 1, 3), (1, 2, 2)}
    assert (spans[0, 1, 2], spans[0, 4, 4]) == (1, 0)


def test_the_losses_are_mixed_by_their_settings():
    recipe = RECIPES["baseline"].override(overlap_share=0.25, risk_weight=3.0, max_a_len=5)
    overlap, risk = losses.overlap_loss(OUTPUT, [EXAMPLE]), losses.risk_loss(OUTPUT, BATCH, 5)
    expected = 0.75 * SPAN_LOSS + 0.25 * overlap.item() + 3 * risk.item()
    assert total_loss(OUTPUT, BATCH, recipe).item() == pytest.approx(expected)


def test_a_passage_that_is_only_padding_adds_no_selection_loss():
    lone = replace(EXAMPLE, passages=EXAMPLE.passages[:1], selected=[True], targets=[])
    logits = paddle.to_tensor([[0.0, 0.0], [log(3), 50.0]])
    assert losses.selection_loss(logits, [EXAMPLE, lone]).tolist() == pytest.approx(
        [log(2), log(4 / 3)]
    )


def test_an_impossible_question_teaches_only_that_there_is_no_answer():
    batch = make_batch(
        [EXAMPLE, replace(EXAMPLE, targets=[], matches=[], rewards=None, texts=[], yesno=-1)], 1
    )
    twice = (paddle.concat([side, side]) for side in OUTPUT[:2])
    output = Output(*twice, answerable=paddle.to_tensor([log(3), log(3)]))
    mixed = RECIPES["baseline"].override(overlap_share=0.5, risk_weight=1.0)
    plain, with_others = (
        total_loss(output, batch, recipe).tolist() for recipe in (RECIPES["baseline"], mixed)
    )
    assert plain == pytest.approx([SPAN_LOSS - log(3 / 4), log(4)])
    assert with_others[1] == pytest.approx(log(4))
