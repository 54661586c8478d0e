"""From Paddle's traced graphs to ONNX, in float32 and in 8-bit integers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from dureader.errors import DuReaderError
from dureader.extensions.encoders.bert_int8 import as_integers

_CONVERT = (
    "import sys, paddle2onnx; "
    "paddle2onnx.export(*sys.argv[1:], opset_version=17, optimize_tool='None')"
)


def convert(stem: Path, outputs: list[str]) -> None:
    """Replaces STEM.json and STEM.pdiparams by STEM.onnx."""
    paths = [stem.with_suffix(suffix) for suffix in (".json", ".pdiparams", ".onnx")]
    # In a process of its own, which it ends when it meets what it cannot convert.
    done = subprocess.run([sys.executable, "-c", _CONVERT, *paths], capture_output=True, text=True)
    if done.returncode:
        said = [line for line in (done.stdout + done.stderr).splitlines() if "rror" in line.lower()]
        raise DuReaderError(f"paddle2onnx cannot convert this network: {' '.join(said[-3:])}")
    model = onnx.load(paths[2])
    for output, name in zip(model.graph.output, outputs, strict=True):
        model.graph.node.append(helper.make_node("Identity", [output.name], [name]))
        output.name = name
    _restore_lengths(model.graph)
    # Folding the constants leaves standard operators, and each LSTM's weights in one piece.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(paths[2]), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    paths[0].unlink()
    paths[1].unlink()


def _restore_lengths(graph: onnx.GraphProto) -> None:
    """paddle2onnx drops them, and an LSTM then reads the padding. The question's is the first."""
    sources = [given.name for given in graph.input if given.name.endswith("lengths")]
    for number, lstm in enumerate(node for node in graph.node if node.op_type == "LSTM"):
        lstm.input[4] = f"{sources[-1 if number else 0]}.int32"
    for name in sources:
        cast = helper.make_node("Cast", [name], [f"{name}.int32"], to=onnx.TensorProto.INT32)
        graph.node.insert(0, cast)


def with_int8_lstms(path: Path) -> bytes:
    """Each column of an LSTM's matrices gets a scale of its own."""
    model = onnx.load(path)
    stored = {weight.name: weight for weight in model.graph.initializer}
    for lstm in [node for node in model.graph.node if node.op_type == "LSTM"]:
        lstm.op_type, lstm.domain = "DynamicQuantizeLSTM", "com.microsoft"
        lstm.input.extend([""] * (8 - len(lstm.input)))
        for name in lstm.input[1:3]:
            # [directions, inputs, 4 * hidden]
            matrices = numpy_helper.to_array(stored[name]).transpose(0, 2, 1)
            integers, scales = as_integers(matrices)
            stored[name].CopyFrom(numpy_helper.from_array(integers, name))
            for part, array in (("scale", scales), ("zero", np.zeros(scales.shape, np.int8))):
                model.graph.initializer.append(numpy_helper.from_array(array, f"{name}.{part}"))
                lstm.input.append(f"{name}.{part}")
        kept = [a for a in lstm.attribute if a.name != "layout"]
        lstm.ClearField("attribute")
        lstm.attribute.extend(kept)
    if all(known.domain != "com.microsoft" for known in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return bytes(model.SerializeToString())
