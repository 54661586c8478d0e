"""The network of `bert.py` for ONNX Runtime, with its matrix products in 8-bit integers.

Weights have a scale to each column. Inputs have one to each token, since with one scale for a
whole window a few large values would leave too few steps for the rest.
"""

import math
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dureader.devices.graphs import OnnxGraph, processor_flags
from dureader.extensions.encoders.windows import BertInput, BertSizes

Weights = dict[str, np.ndarray]  # by the names in `bert.py`, with any adapters merged


class Int8Bert:
    def __init__(self, graph: bytes | Path, threads: int) -> None:
        self.graph, self.threads = OnnxGraph(graph), threads

    def __call__(self, windows: Sequence[BertInput]) -> np.ndarray:
        """As `Bert.forward`. Each window takes one thread, so its numbers depend on no other's."""
        with ThreadPoolExecutor(self.threads) as pool:
            return np.concatenate(list(pool.map(self._states, windows)))

    def _states(self, window: BertInput) -> np.ndarray:
        return self.graph(window.arrays())[0]


def processor_gains() -> bool:
    """Without these instructions, integers are no faster than floats."""
    if flags := processor_flags():
        return bool({"avx2", "asimddp"} & flags)
    return platform.machine() == "arm64"  # Apple's


@cache
def largest_weight() -> int:
    """Without VNNI, an x86 adds two products in 16 bits, which only weights of 7 bits fit."""
    graph = _Graph()
    ones = graph.constant(np.full((64, 64), 127, np.int8))
    product = graph.add("DynamicQuantizeMatMul", "x", ones, graph.constant(np.ones(64, np.float32)))
    session = OnnxGraph(graph.serialised({"x": np.float32}, product, rank=2))
    found = session({"x": np.ones((64, 64), np.float32)})[0]
    return 127 if np.allclose(found, 64 * 127, rtol=0.01) else 63


def as_integers(matrices: np.ndarray, largest: int = 127) -> tuple[np.ndarray, np.ndarray]:
    """Also the scale of each column."""
    scales = np.maximum(np.abs(matrices).max(-2), 1e-12) / largest
    return np.rint(matrices / scales[..., None, :]).astype(np.int8), scales.astype(np.float32)


def converted(sizes: BertSizes, weights: Weights, largest: int | None = None) -> bytes:
    """It takes the weights out of the dictionary, so that memory never holds all of them twice."""
    graph = _Graph()
    layers = _Layers(graph, sizes, weights, largest or largest_weight())
    states = layers.embeddings()
    for number in range(sizes.num_hidden_layers):
        states = layers.block(states, f"encoder.layers.{number}")
    return graph.serialised(dict.fromkeys(("ids", "positions", "types"), np.int64), states, rank=1)


class _Layers:
    def __init__(self, graph: "_Graph", sizes: BertSizes, weights: Weights, largest: int) -> None:
        self.add = graph.add
        self.constant = graph.constant
        self.sizes = sizes
        self.weights = weights
        self.largest = largest

    def embeddings(self) -> str:
        sizes = self.sizes
        tables = {
            name: self.weights.pop(
                f"embeddings.{name}_embeddings.weight", np.zeros((1, sizes.hidden_size), np.float32)
            )
            for name in ("word", "position", "token_type", "task_type")
        }
        types = tables["token_type"][[0, min(len(tables["token_type"]) - 1, 1)]]
        types = types + tables["task_type"][sizes.task_id if sizes.use_task_id else 0]
        vectors = self.add(
            "Sum",
            self.add("Gather", self.constant(tables["word"]), "ids"),
            self.add(
                "Gather", self.constant(tables["position"][sizes.first_position :]), "positions"
            ),
            self.add("Gather", self.constant(types), "types"),
        )
        return self._norm(vectors, "embeddings.layer_norm")

    def block(self, states: str, name: str) -> str:
        attended = self._dense(
            self._attention(states, f"{name}.self_attn"), f"{name}.self_attn.out_proj"
        )
        states = self._norm(self.add("Add", states, attended), f"{name}.norm1")
        expanded = self._activation(self._dense(states, f"{name}.linear1"))
        return self._norm(
            self.add("Add", states, self._dense(expanded, f"{name}.linear2")), f"{name}.norm2"
        )

    def _attention(self, states: str, name: str) -> str:
        heads, size = self.sizes.num_attention_heads, self.sizes.hidden_size
        projected = self._dense(states, *(f"{name}.{part}_proj" for part in "qkv"))
        parts = self.add(
            "Reshape", projected, self.constant(np.array([-1, 3, heads, size // heads]))
        )
        query, key, value = (
            self.add(
                "Transpose",
                self.add("Gather", parts, self.constant(np.array(n)), axis=1),
                perm=order,
            )
            for n, order in enumerate(([1, 0, 2], [1, 2, 0], [1, 0, 2]))
        )
        scale = self.constant(np.array(1 / math.sqrt(size // heads), np.float32))
        weights = self.add("Softmax", self.add("Mul", self.add("MatMul", query, key), scale))
        attended = self.add("Transpose", self.add("MatMul", weights, value), perm=[1, 0, 2])
        return self.add("Reshape", attended, self.constant(np.array([-1, size])))

    def _dense(self, inputs: str, *names: str) -> str:
        """Several names give their outputs side by side."""
        weight = np.concatenate([self.weights.pop(f"{name}.weight") for name in names], axis=1)
        bias = np.concatenate([self.weights.pop(f"{name}.bias") for name in names])
        integers, scales = map(self.constant, as_integers(weight, self.largest))
        largest = self.add("ReduceMax", self.add("Abs", inputs), axes=[1])  # [tokens, 1]
        largest = self.add("Add", largest, self.constant(np.array(1e-12, np.float32)))
        even = self.add("Div", inputs, largest)
        product = self.add("DynamicQuantizeMatMul", even, integers, scales)
        return self.add("Add", self.add("Mul", product, largest), self.constant(bias))

    def _activation(self, inputs: str) -> str:
        if self.sizes.hidden_act in ("silu", "swish"):
            return self.add("Mul", inputs, self.add("Sigmoid", inputs))
        return self.add(
            {"gelu": "Gelu", "gelu_new": "FastGelu", "relu": "Relu"}[self.sizes.hidden_act], inputs
        )

    def _norm(self, inputs: str, name: str) -> str:
        weight, bias = (
            self.constant(self.weights.pop(f"{name}.{part}")) for part in ("weight", "bias")
        )
        return self.add(
            "LayerNormalization", inputs, weight, bias, epsilon=self.sizes.layer_norm_eps
        )


class _Graph:
    """Each operator and constant is known by the name of its output."""

    _OF_THE_RUNTIME = ("DynamicQuantizeMatMul", "Gelu", "FastGelu")

    def __init__(self) -> None:
        import onnx

        self.onnx = onnx
        versions = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("com.microsoft", 1)]
        self.model = onnx.ModelProto(ir_version=8, opset_import=versions)
        self.graph = self.model.graph
        self.graph.name = "encoder"

    def constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"output{len(self.graph.node)}"
        domain = "com.microsoft" if operator in self._OF_THE_RUNTIME else ""
        self.graph.node.append(
            self.onnx.helper.make_node(operator, inputs, [name], domain=domain, **attributes)
        )
        return name

    def serialised(self, inputs: dict[str, type], output: str, rank: int) -> bytes:
        helper = self.onnx.helper
        for name, kind in inputs.items():
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            self.graph.input.append(helper.make_tensor_value_info(name, element, [None] * rank))
        self.graph.output.append(
            helper.make_tensor_value_info(output, self.onnx.TensorProto.FLOAT, [None, None])
        )
        return bytes(self.model.SerializeToString())
