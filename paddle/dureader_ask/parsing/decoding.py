"""From the bytes of a document to its text."""

from contextlib import suppress

from dureader.errors import Unreadable
from dureader.files.text import WITH_EURO

# The first that decodes is taken: a few characters of GB2312 are Big5 too, and the reverse is rare.
_PREFERRED = ["utf_8", "gb2312"]
_ENCODINGS = [*_PREFERRED, "gb18030", "big5", "cp950", "utf_16"]


def decoded(data: bytes) -> str:
    """A document, with \\n for every line ending."""
    import charset_normalizer

    # No limit on what it calls mess: these encodings either decode or do not.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    texts = [str(m) for name in _PREFERRED for m in found if name in m.could_be_from_charset]
    text = next((text for text in (*texts, *map(str, found)) if "\0" not in text), None)
    if text is None and b"\0" not in data:
        with suppress(UnicodeError):
            text = data.decode("gb18030", WITH_EURO)
    if text is None:
        raise Unreadable("not text in UTF-8, GBK, Big5 or UTF-16")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
