"""What goes beyond the baseline, a file or folder to an idea.

`extensions.NAME` loads that module at its first use, so a recipe loads only those that it needs.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import (  # noqa: F401  # noqa: F401
        cleaning,
        consensus,
        contexts,
        extractions,
        given,
        heads,
        losses,
        match_lstm,
        negatives,
        own_adapter,
        own_network,
        sparse_vectors,
        targets,
        word_vectors,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
