"""F1 and exact match, as the scorer of DuReader-robust and DuReader-checklist has them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

_DELETED = str.maketrans("", "", ":_`(),|，。：？！“”；’《》·、「」（）－～『』")
_SINGLE = (
    "=\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f"
)
_TOKEN = re.compile(f"[{_SINGLE}]|[^{_SINGLE}]+")


def f1_and_exact_match(candidate: str, references: Sequence[str]) -> tuple[float, float]:
    """Each against its best reference. Overlap is the longest run of tokens that both have."""
    given, *wanted = (text.lower().translate(_DELETED) for text in (candidate, *references))
    tokens, f1 = _TOKEN.findall(given), 0.0
    for reference in map(_TOKEN.findall, wanted):
        common = SequenceMatcher(None, tokens, reference, autojunk=False).find_longest_match().size
        f1 = max(f1, 2 * common / (len(tokens) + len(reference)) if common else 0.0)
    return f1, float(given in wanted)
