"""Answers Chinese questions from several documents.

What is exported here keeps working in later releases. The modules inside may change.
"""

from dureader.encoding.passages import Span
from dureader.errors import DuReaderError
from dureader.model.answers import Answer
from dureader.reader import Reader

__all__ = ["Answer", "DuReaderError", "Reader", "Span", "__version__"]
__version__ = "0.1.0"
