"""Plumbing: text, CSV and archives in; whole writes; workers; progress."""

import os
from collections.abc import Sequence

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
