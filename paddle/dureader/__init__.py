"""Answers Chinese questions from several documents.

What is exported here keeps working in later releases. The modules inside may change.
"""

import importlib
import os
from typing import TYPE_CHECKING

from dureader.api import compare, evaluate, predict, score, train
from dureader.baseline.passages import Span
from dureader.devices.runtime import load_paddle
from dureader.errors import DuReaderError
from dureader.extensions.own_network import NetworkInput, NetworkSizes
from dureader.readers.answers import Answer
from dureader.readers.reader import Reader
from dureader.scoring.results import Scores

if TYPE_CHECKING:
    from dureader.baseline.bidaf import BiDAF
    from dureader.documents.answering.finding import Finding
    from dureader.documents.collection import Collection

__all__ = [
    "Answer",
    "BiDAF",
    "Collection",
    "DuReaderError",
    "Finding",
    "NetworkInput",
    "NetworkSizes",
    "Reader",
    "Scores",
    "Span",
    "__version__",
    "compare",
    "evaluate",
    "predict",
    "score",
    "train",
]
__version__ = "0.3.0"

# Both libraries report their use by default. Neither is loaded before this line.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    """Importing the package loads neither Paddle nor `documents`."""
    if name in ("Collection", "Finding"):
        return getattr(importlib.import_module("dureader.documents.collection"), name)
    if name == "BiDAF":
        load_paddle()
        return importlib.import_module("dureader.baseline.bidaf").BiDAF
    raise AttributeError(f"module 'dureader' has no attribute {name!r}")
