"""Plain text. Structure is guessed from how the lines look."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from dureader.extensions.language.paragraphs import LONGEST
from dureader_ask.parsing.blocks import Block, Piece, between, cleaned, cut, stripped, text_of
from dureader_ask.parsing.forms import WIDE

_NUMERAL = "[一二三四五六七八九十百零〇]+"
_ITEM = re.compile(
    rf"[-*+]\s|[•·●▪◆■①-⑳]|[（(](?:{_NUMERAL}|\d{{1,2}})[）)]|\d{{1,2}}(?:[.．](?!\d)|[、)）])"
    rf"|第{_NUMERAL}步|步骤\s*(?:\d|{_NUMERAL})"
)
_HEADINGS = [  # with their levels, which lie below Markdown's
    (re.compile(rf"第{_NUMERAL}[编章].{{0,30}}"), 7),
    (re.compile(rf"(?:第{_NUMERAL}节|{_NUMERAL}、).{{1,30}}"), 8),
]
FAQ_LEVEL = 12
PAGE_NUMBER = re.compile(
    r"[-—–·一\s]*(?:第?\s*\d{1,4}\s*页?(?:\s*[/,，]?\s*共?\s*\d{1,4}\s*页?)?|[ivx]{1,5}"
    r"|page \d+(?: of \d+)?)[-—–·一\s]*",  # OCR reads a dash as 一
    re.IGNORECASE,
)
_HASHES = re.compile(r"(#{1,6})\s+(?=.{1,100}$)")
_TITLE = re.compile(r"\s*([^\s#。，；：？！?]{4,60})(?<![.!,:])\s+\S")
_ASKED = re.compile(r"(?:[问問]题?|Q|Ｑ)\s*\d*\s*[：:.、]\s*", re.IGNORECASE)
_ANSWERED = re.compile(r"(?:答案?|回答|A|Ａ)\s*\d*\s*[：:]\s*", re.IGNORECASE)
_ASKED_AND_ANSWERED = re.compile(r"[^。，；：“「?？]{4,30}(?:？|(?<![!-~])\?)(?=[^?？”」]{2,80}$)")
_LABEL = r"(?:\w{2,8}(?:[（(]\w{1,8}[）)])?|注)[：:](?!//|(?<=\d.)\d\d)"  # and no 9:30
_OPENS = re.compile(rf"第{_NUMERAL}[编章节条]\s|{_NUMERAL}、|#{{1,6}}\s|{_LABEL}")
_CLOSES = re.compile(r"[。！？!?；;：:][”’」）)]?$")
_IS_WIDE = re.compile(f"[{WIDE}]")
_LOST_BREAK = re.compile(rf"(?<=[{WIDE}])\s+(?=[{WIDE}]|\d{{1,2}}[.．、](?!\d))")
_NARROWEST_WRAP = 16  # columns


def parse_text(text: str) -> Iterator[Block]:
    """A title stays in the text as well, since it is only a guess."""
    if (title := _TITLE.match(text)) and not _ASKED.match(title[1]):
        yield Block("heading", cleaned(title[1], text.count("\n", 0, title.start(1))))
    yield from parse_plain(text)


def parse_plain(text: str) -> Iterator[Block]:
    lines = enumerate(found[0] for found in re.finditer("^.*", text, re.MULTILINE))
    pieces = (stripped(cleaned(line, number)) for number, line in lines)
    return paragraphs(chain.from_iterable(map(_unflattened, pieces)))


def paragraphs(lines: Iterable[list[Piece]], always_wrapped: bool = False) -> Iterator[Block]:
    """Joins the lines that were wrapped inside a sentence."""
    pieces: list[Piece] = []
    width_before = 0
    for line, following in pairwise(chain(lines, [[]])):
        pieces += line
        text, after = text_of(line), text_of(following)
        width = _width(text)
        is_full = width >= max(0.7 * width_before, 0.7 * _width(after), _NARROWEST_WRAP)
        if (always_wrapped or is_full) and runs_on(text, after):
            pieces += gap_between(text, after)
            width_before = width
        elif pieces:
            if hashes := _HASHES.match(text_of(pieces)):
                yield Block("heading", _part(pieces, hashes.end()), len(hashes[1]))
            else:
                yield from classified(pieces)
            pieces, width_before = [], 0


def gap_between(text: str, after: str) -> list[Piece]:
    """What a line break inside a sentence stands for. Chinese has no spaces."""
    return [] if _IS_WIDE.match(text[-1]) or _IS_WIDE.match(after) else [Piece(" ")]


def _unflattened(line: list[Piece]) -> Iterable[list[Piece]]:
    """Text that was copied from a page often has spaces where its lines ended."""
    text = text_of(line)
    return cut(line, between(_LOST_BREAK, text)) if len(text) > LONGEST else [line]


def _width(text: str) -> int:
    return len(text[:500].encode("gb18030", "replace"))  # Chinese takes two bytes, and two columns


def runs_on(text: str, after: str) -> bool:
    """Whether a line that is full may go on in the next."""
    if text[-1:].isdigit() and after[:1].isdigit():
        return False
    if not text or not after or _CLOSES.search(text[-2:]) or _HASHES.match(text):
        return False
    return not any(mark.match(after) for mark in (_ITEM, _OPENS, _ASKED, _ANSWERED))


def classified(pieces: list[Piece]) -> Iterator[Block]:
    """A paragraph, unless its words show it to be a heading, a list's item or a FAQ's question."""
    text = text_of(pieces)
    if not text:
        return
    if (found := _ASKED.match(text)) and len(text) < 500:
        answer = _ANSWERED.search(text, found.end())
        yield Block("heading", _part(pieces, found.end(), answer and answer.start()), FAQ_LEVEL)
        if answer:
            yield Block("paragraph", _part(pieces, answer.end()))
    elif found := _ANSWERED.match(text):
        yield Block("paragraph", _part(pieces, found.end()))
    elif len(text) < 50 and text[-1] in "?？" and "。" not in text and not _ITEM.match(text):
        yield Block("heading", pieces, FAQ_LEVEL)
    elif found := _ASKED_AND_ANSWERED.match(text):
        yield Block("heading", _part(pieces, 0, found.end()), FAQ_LEVEL)
        yield Block("paragraph", _part(pieces, found.end()))
        yield Block("heading", [], FAQ_LEVEL)  # it has only that one answer
    elif levels := [n for mark, n in _HEADINGS if mark.fullmatch(text) and "。" not in text]:
        yield Block("heading", pieces, levels[0])
    else:
        yield Block("item" if _ITEM.match(text) else "paragraph", pieces)


def _part(pieces: list[Piece], start: int, end: int | None = None) -> list[Piece]:
    return stripped(next(cut(pieces, [(start, end or len(text_of(pieces)))])))
