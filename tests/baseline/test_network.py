import numpy as np
import paddle
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dureader.baseline.bidaf import attention_flow
from dureader.baseline.examples import Target
from dureader.baseline.pipeline import loss_of
from dureader.baseline.vocabulary import RESERVED, Vocabulary
from dureader.extensions.batches import make_batch
from dureader.extensions.examples import ExtendedExample
from dureader.models.importers.fluid import from_fluid
from dureader.models.model import assign_weights
from dureader.models.recipes import RECIPES
from dureader.models.stages import run_stages
from dureader.models.vectorizer import Vectorizer
from helpers import ROOT, new_model, records, updater_of

WORDS = Vocabulary([*RESERVED, "甲", "乙", "a", "。"])


def parity_examples(data):
    questions = np.split(data["question_ids"].ravel(), data["question_lens"].cumsum()[:-1])
    passages = np.split(data["passage_ids"].ravel(), data["passage_lens"].cumsum()[:-1])
    for question, count, start, end in zip(
        questions, data["passage_counts"], data["start_labels"], data["end_labels"], strict=True
    ):
        own, passages = passages[:count], passages[count:]
        places = [(p, i) for p, ids in enumerate(own) for i in range(len(ids))]
        assert places[start][0] == places[end][0]
        target = Target(*places[start], places[end][1])
        yield ExtendedExample(
            question=question,
            passages=own,
            ranks=list(range(count)),
            targets=[target],
            selected=[True] * count,
        )


@pytest.mark.parametrize("buckets", [1, 4])
def test_probabilities_loss_and_gradients_match_the_original(buckets):
    data = np.load(ROOT / "tests/fixtures/2019/bidaf_parity.npz")

    def arrays(kind):
        return from_fluid(lambda name, shape: data[f"{kind}/{name}"].reshape(shape), 50, 8, 6)

    recipe = RECIPES["baseline"].override(
        embed_size=8,
        hidden_size=6,
        optim="sgd",
        learning_rate=1.0,
        weight_decay=float(data["weight_decay"]),
    )
    model = new_model(recipe, 50)
    network = model.network
    assign_weights(network.weights(), arrays("param"), "parity")
    batch = make_batch(list(parity_examples(data)), buckets)
    output, mask = network(batch), batch.mask.numpy()
    np.testing.assert_allclose(output.start.exp().numpy()[mask], data["start_probs"], atol=1e-5)
    np.testing.assert_allclose(output.end.exp().numpy()[mask], data["end_probs"], atol=1e-5)
    loss = loss_of(output.start, output.end, [e.targets for e in batch.examples]).mean()
    assert loss.item() == pytest.approx(data["loss"], abs=1e-5)

    loss.backward()
    assert len(network.trained()) == sum(name.startswith("grad/") for name in data)
    for name, weight in network.trained().items():
        np.testing.assert_allclose(
            weight.grad.numpy(), arrays("grad")[name], atol=1e-5, err_msg=name
        )
    # One step of SGD at rate 1 subtracts the gradient of the objective, with its L2 term.
    updater_of(model).step(0, 0.5)
    for name, after in model.arrays().items():
        np.testing.assert_allclose(
            arrays("param")[name] - after, arrays("grad_objective")[name], atol=1e-5
        )


def random_network(name):
    heads = {"yesno_head": True, "selection_head": True, "no_answer": True}
    recipe = RECIPES.get(name) or RECIPES["baseline"].override(network=name)
    recipe = recipe.override(embed_size=4, hidden_size=3, max_a_len=5, **heads)
    network, random = new_model(recipe, WORDS).network, np.random.default_rng(0)
    arrays = {name: random.normal(0, 0.4, w.shape) for name, w in network.weights().items()}
    assign_weights(network.weights(), arrays, "random")
    network.eval()
    return recipe, network


def examples_of(some_records, recipe):
    for record in some_records:
        run_stages(record, "test", recipe.text)
    examples = [Vectorizer(recipe.text, WORDS).encode(record).example for record in some_records]
    return [example for example in examples if example.passages]


@pytest.mark.parametrize("name", ["baseline", "plus", "small", "match_lstm"])
@settings(max_examples=15)
@given(st.lists(records(), min_size=2, max_size=4), st.integers(1, 4))
def test_a_result_does_not_depend_on_the_batch(name, some_records, buckets):
    recipe, network = random_network(name)
    examples = examples_of(some_records, recipe)
    assume(len(examples) > 1)
    together = make_batch(examples, buckets)
    output = network(together)
    for number, example in enumerate(examples):
        batch = make_batch([example], 1)
        alone = network(batch)
        for side in ("start", "end"):
            ours = getattr(output, side).numpy()[number][together.mask.numpy()[number]]
            np.testing.assert_allclose(
                ours, getattr(alone, side).numpy()[batch.mask.numpy()], atol=1e-4
            )
        np.testing.assert_allclose(output.yesno[number].numpy(), alone.yesno[0].numpy(), atol=1e-4)
        assert output.answerable[number].item() == pytest.approx(alone.answerable.item(), abs=1e-4)
        selection = output.selection.numpy()[number, : len(example.passages)]
        np.testing.assert_allclose(selection, alone.selection[0].numpy(), atol=1e-4)


@settings(max_examples=15)
@given(records())
def test_whole_spans_have_probabilities_that_sum_to_one(record):
    recipe, network = random_network("small")
    examples = examples_of([record], recipe)
    assume(examples)
    output = network(make_batch(examples, 1))
    start, end = output.start.numpy()[0], output.end.numpy()[0]
    total = sum(np.exp(start[:, i, None] + end[:, i : i + 5]).sum() for i in range(start.shape[1]))
    assert total == pytest.approx(1, abs=1e-4)


def test_initial_weights_are_the_baselines():
    paddle.seed(1)
    arrays = new_model(RECIPES["baseline"].override(embed_size=40, hidden_size=30), 100).arrays()
    words = arrays.pop("reader.words.weight")
    assert not words[:3].any() and 0 <= words[3:].min() < 0.01 and 0.99 < words.max() < 1
    for name, array in arrays.items():
        if "bias" in name:
            assert not array.any(), name
        elif not name.endswith("query"):
            assert 0.8 < np.abs(array).max() / (6 / sum(array.shape)) ** 0.5 <= 1, name


def numpy_match_lstm(passage, question, weights):
    """One direction, a token at a time, as the 2018 code has it."""

    def sigmoid(values):
        return 1 / (1 + np.exp(-values))

    def linear(name, values):
        return values @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    state = cell = np.zeros(passage.shape[1] // 2)
    for token in passage:
        query = linear("passage_projection", np.r_[token, state])
        chances = np.exp(linear("score", np.tanh(linear("question_projection", question) + query)))
        attended = (chances / chances.sum() * question).sum(0)
        inputs = np.r_[token, attended, token - attended, token * attended, state]
        i, g, f, o = np.split(linear("gates", inputs), 4)
        cell = sigmoid(f + 1) * cell + sigmoid(i) * np.tanh(g)
        state = sigmoid(o) * np.tanh(cell)
        yield state


@pytest.mark.parametrize("buckets", [1, 3])
def test_match_lstm_equals_numpy_whatever_the_padding_holds(buckets):
    layer, random = random_network("match_lstm")[1].network.match, np.random.default_rng(1)
    sizes = [(4, [9, 1]), (1, [3]), (2, [9, 2, 5])]
    examples = [
        ExtendedExample(question=np.ones(q), passages=[np.ones(n) for n in own], ranks=[])
        for q, own in sizes
    ]
    batch = make_batch(examples, buckets)
    rows = random.normal(size=(batch.ids.shape[0], 6)).astype("float32")
    questions = random.normal(size=(3, 4, 6)).astype("float32")
    found = layer(paddle.to_tensor(rows), paddle.to_tensor(questions), batch).numpy()
    forwards, backwards = (
        {name: weight.numpy() for name, weight in side.named_parameters()}
        for side in (layer.forwards, layer.backwards)
    )
    for slot in batch.slots:
        own = slice(slot.first_row, slot.first_row + slot.length)
        question = questions[slot.question, : sizes[slot.question][0]]
        ahead = list(numpy_match_lstm(rows[own], question, forwards))
        back = list(numpy_match_lstm(rows[own][::-1], question, backwards))[::-1]
        np.testing.assert_allclose(found[own], np.hstack([ahead, back]), atol=1e-5)


def test_a_question_of_one_token_has_the_gradient_of_a_padded_one():
    random = np.random.default_rng(0)
    passage, question = random.normal(size=(4, 5, 6)), random.normal(size=(4, 2, 6))

    def gradient(width):
        tokens = paddle.to_tensor(passage, "float32", stop_gradient=False)
        asked = paddle.to_tensor(question[:, :width], "float32")
        mask = paddle.to_tensor([[1.0, 0.0][:width]] * 4)
        attention_flow(tokens, paddle.ones([4, 5]), asked, mask).sum().backward()
        return tokens.grad.numpy()

    assert np.allclose(gradient(1), gradient(2), atol=1e-4)
