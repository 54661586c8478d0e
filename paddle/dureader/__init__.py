"""Answers Chinese questions from several documents.

What is exported here keeps working in later releases. The modules inside may change.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dureader.api.library import compare, evaluate, predict, score, train
    from dureader.baseline.bidaf import BiDAF
    from dureader.baseline.passages import Span
    from dureader.errors import DuReaderError
    from dureader.extensions.own_network import NetworkInput, NetworkSizes
    from dureader.readers.answers import Answer
    from dureader.readers.reader import Reader
    from dureader.scoring.results import Scores
    from dureader_ask.answering.finding import Finding
    from dureader_ask.collection import Collection

__all__ = [
    "Answer", "BiDAF", "Collection", "DuReaderError", "Finding", "NetworkInput", "NetworkSizes",
    "Reader", "Scores", "Span", "__version__", "compare", "evaluate", "predict", "score", "train",
]  # fmt: skip
__version__ = "0.3.0"

# Each name is loaded at its first use, so that a command loads only what it runs.
_NAMES = {
    "dureader.api.library": "compare evaluate predict score train",
    "dureader.baseline.bidaf": "BiDAF",
    "dureader.baseline.passages": "Span",
    "dureader.errors": "DuReaderError",
    "dureader.extensions.own_network": "NetworkInput NetworkSizes",
    "dureader.readers.answers": "Answer",
    "dureader.readers.reader": "Reader",
    "dureader.scoring.results": "Scores",
    "dureader_ask.api": "_on_documents",
    "dureader_ask.collection": "Collection Finding",
}

# Both libraries report their use by default. Neither is loaded before this line.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    if name == "BiDAF":
        importlib.import_module("dureader.devices.runtime").load_paddle()
    for module, names in _NAMES.items():
        if name in names.split():
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'dureader' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
