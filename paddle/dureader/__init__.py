"""Answers Chinese questions from several documents.

What is exported here keeps working in later releases. The modules inside may change.
"""

from dureader.api import compare, evaluate, predict, score, train
from dureader.documents.answering.finding import Finding
from dureader.documents.collection import Collection
from dureader.encoding.passages import Span
from dureader.errors import DuReaderError
from dureader.model.answers import Answer
from dureader.networks.own import NetworkInput, NetworkSizes
from dureader.reader import Reader
from dureader.scoring.results import Scores

__all__ = [
    "Answer",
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
