"""Answers Chinese questions from several documents.

What is exported here keeps working in later releases. The modules inside may change.
"""

from dureader.api import evaluate, predict, score, train
from dureader.documents.collection import Collection
from dureader.documents.answering.finding import Finding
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
    "evaluate",
    "predict",
    "score",
    "train",
]
__version__ = "0.2.0"
