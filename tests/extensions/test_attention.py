import numpy as np
import paddle
from hypothesis import given, settings
from hypothesis import strategies as st

from dureader.extensions.encoders import bert


@settings(max_examples=15)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=5))
def test_one_batched_call_gives_the_outputs_and_gradients_of_the_loop(lengths):
    paddle.seed(1)
    attention = bert.SelfAttention(bert.BertSizes(1, hidden_size=8, num_attention_heads=2), 0)
    attention.eval()
    found = []
    arrays = np.random.default_rng(0).normal(size=(3, sum(lengths), 8)).astype(np.float32)
    for attend in (attention._one_by_one, attention._all_at_once):
        projected = [paddle.to_tensor(array, stop_gradient=False) for array in arrays]
        output = attend(projected, lengths)
        output.square().sum().backward()
        found.append([output.numpy(), *(tensor.grad.numpy() for tensor in projected)])
    np.testing.assert_allclose(*found, atol=1e-4)
