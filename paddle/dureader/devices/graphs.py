"""Opens a graph in ONNX Runtime or in Paddle Inference. Threads may share one."""

import os
import queue
from pathlib import Path
from typing import Any

import numpy as np

from dureader.devices.runtime import load_paddle, network_in_use, on_gpu
from dureader.errors import DuReaderError
from dureader.files.parallel import own_cores


def threads_for_graphs() -> int:
    named = os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS")
    return int(named or own_cores())


def processor_flags() -> set[str]:
    """Empty where the system does not list them."""
    cpuinfo = Path("/proc/cpuinfo")
    return set(cpuinfo.read_text().split()) if cpuinfo.exists() else set()


def open_graph(path: Path) -> "OnnxGraph | PaddleGraph":
    if not path.is_file():
        raise DuReaderError(f"{path}: no such file")
    try:
        with network_in_use:
            return (
                OnnxGraph(path, is_portable=True) if path.suffix == ".onnx" else PaddleGraph(path)
            )
    except (DuReaderError, MemoryError):
        raise
    except Exception as error:  # the runtimes' errors share no class
        raise DuReaderError(f"{path} is damaged, or needs a newer runtime") from error


class OnnxGraph:
    def __init__(self, graph: bytes | Path, is_portable: bool = False) -> None:
        """A portable graph was not made for this processor."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so it has no threads of its own, which a fork would lose
        options.enable_mem_pattern = False  # it would be planned anew for each length
        options.log_severity_level = 4
        # Without VNNI, an x86 must widen weights of 8 bits, or its sums overflow. That is slower.
        if is_portable and not {"avx512_vnni", "avx_vnni"} & processor_flags():
            options.add_session_config_entry("session.x64quantprecision", "1")
        source = graph if isinstance(graph, bytes) else str(graph)
        self.session = onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
        self.inputs = [given.name for given in self.session.get_inputs()]

    def __call__(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        return list(self.session.run(None, {name: arrays[name] for name in self.inputs}))


class PaddleGraph:
    def __init__(self, path: Path) -> None:
        inference = load_paddle().inference
        config = inference.Config(str(path), str(path.with_suffix(".pdiparams")))
        config.disable_glog_info()
        if on_gpu():
            config.enable_use_gpu(256, int(load_paddle().get_device().split(":")[1]))
        else:
            config.disable_mkldnn()
        self.first = inference.create_predictor(config)
        self.inputs: list[str] = self.first.get_input_names()
        self.idle: queue.SimpleQueue[Any] = queue.SimpleQueue()  # one thread may use each
        for _ in range(1 if on_gpu() else threads_for_graphs()):
            self.idle.put(self.first.clone())

    def __call__(self, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        predictor = self.idle.get()
        try:
            for name in self.inputs:
                predictor.get_input_handle(name).copy_from_cpu(np.ascontiguousarray(arrays[name]))
            predictor.run()
            names = predictor.get_output_names()
            return [predictor.get_output_handle(name).copy_to_cpu() for name in names]
        finally:
            self.idle.put(predictor)
