"""What a user's own network is given. Both are public: see docs/baseline/own-network.md."""

import importlib
import os
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dureader.errors import UsageError

if TYPE_CHECKING:
    from paddle import Tensor


@dataclass(frozen=True)
class NetworkSizes:
    question_size: int  # of a word's vector, or of the encoder's
    passage_size: int  # the same, plus that of the features where there are any
    hidden_size: int
    drop_rate: float


@dataclass(frozen=True)
class NetworkInput:
    """Passages of similar length, each beside its question. No length is 0."""

    passage: "Tensor"  # [passages, tokens, passage_size]
    passage_lengths: "Tensor"  # [passages]
    passage_mask: "Tensor"  # [passages, tokens]: 1.0 for a token, 0.0 for padding
    question: "Tensor"  # [passages, question tokens, question_size]
    question_lengths: "Tensor"
    question_mask: "Tensor"
    passage_ids: "Tensor | None" = None  # [passages, tokens], of the vocabulary or the encoder
    question_ids: "Tensor | None" = None  # [passages, question tokens]
    question_numbers: "Tensor | None" = None  # [passages]: equal for the passages of one question
    answer_mask: "Tensor | None" = None  # [passages, tokens]: 1.0 in an answer; only in training


def find_class(name: str) -> Any:
    """Looks in the current folder too, as `python -m` does and an installed command does not."""
    module, _, attribute = name.partition(":")
    search_path = list(sys.path)
    sys.path.append(os.getcwd())
    try:
        importlib.invalidate_caches()
        found = getattr(importlib.import_module(module), attribute, None)
    except ImportError as error:
        raise UsageError(f"--network {name}: {error}") from None
    finally:
        sys.path[:] = search_path
    if not isinstance(found, type):
        raise UsageError(f"--network {name}: the module {module} has no class {attribute}")
    return found
