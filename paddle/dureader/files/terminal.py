"""Text from files, made safe for a terminal."""

import re

# Control characters, and those that reorder or hide the text around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def escape_controls(json_text: str) -> str:
    """JSON escapes only the first 32 by itself."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)
