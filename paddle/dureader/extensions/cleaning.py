"""What is noise in web text, and how the references write their punctuation."""

import html
import re

from dureader.baseline.documents import Text, text_of
from dureader.baseline.passages import Passage, Piece
from dureader.baseline.segmentation import align
from dureader.data.records import Record, Tokens

_TAGS = (
    "a|b|big|blockquote|body|br|center|code|dd|div|dl|dt|em|embed|font|h[1-6]|head|hr|html|i|"
    "iframe|img|li|ol|p|pre|s|script|small|span|strike|strong|style|sub|sup|table|tbody|td|th|"
    "thead|tr|u|ul|video|wbr"
)
# Only known tags, so that `a<b` and `vector<int>` stay text.
_TAG = rf"</?(?:{_TAGS})(?:\s+[\w-]+\s*=[^<>]{{0,2000}})?\s*/?>"
_ENTITY = r"&(?:nbsp|amp|lt|gt|quot|apos|[lr][sd]quo|[mn]dash|hellip|middot|#\d{1,6});"
_URL = r"(?:https?://|www\.)[\w\-.~:/?#@$&*+=%]+"
_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]"
_NOISE = re.compile(f"{_TAG}|{_ENTITY}|{_URL}|{_INVISIBLE}", re.ASCII | re.IGNORECASE)
_MARKUP = re.compile(f"{_TAG}|{_INVISIBLE}", re.ASCII | re.IGNORECASE)

_CHINESE = r"[\u3001-\u303f\u4e00-\u9fff\uff01-\uff5e“”]"
# Up to three short names at the end, each after a mark that does not join words or numbers.
_SITE_NAMES = re.compile(
    rf"(?<=.{{4}})(?:(?:\s[-–—]\s|\||(?<![A-Za-z0-9])[_-]|[_-](?={_CHINESE}))[^_|\-]{{1,16}}){{1,3}}$"
)

_HALF, _FULL = ",;!?():", "，；！？（）："
_NARROW = str.maketrans(_FULL, _HALF)
_WIDEN = str.maketrans(_HALF, _FULL)
_KEEPS_ITS_WIDTH = re.compile(rf"({_URL}|(?<=\d):(?=\d)|(?<=\d),(?=\d{{3}}(?!\d)))", re.ASCII)


def blank_noise(text: str, is_title: bool) -> str:
    """Turns noise into spaces, so that offsets still point into the original."""
    if is_title and (site := _SITE_NAMES.search(text.rstrip(), max(len(text) - 80, 0))):
        text = text[: site.start()].ljust(len(text))
    return _NOISE.sub(lambda noise: " " * len(noise[0]), text)


def clean_tokens(tokens: Tokens, text: str, is_title: bool) -> Tokens:
    """The tokens without their noise. One that was only noise keeps its place, and is empty."""
    blanked = blank_noise(text, is_title)
    if blanked == text:
        return [token.strip() for token in tokens]
    return [
        token.strip()
        if blanked[start:end] == text[start:end]
        else "".join(blanked[start:end].split())
        for token, (start, end) in zip(tokens, align(tokens, text), strict=True)
    ]


def narrow(tokens: Tokens) -> Tokens:
    """DuReader's documents have half-width punctuation, and its references full-width."""
    return [token.translate(_NARROW) for token in tokens]


def tidy(answer: str) -> str:
    """Without markup; if it is Chinese, with full-width punctuation and no dangling comma."""
    answer = _MARKUP.sub("", answer)
    answer = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), answer).strip()
    if not re.search(_CHINESE, answer):
        return answer
    parts = _KEEPS_ITS_WIDTH.split(answer)
    parts[::2] = [part.translate(_WIDEN) for part in parts[::2]]
    return re.sub("[，；、：]$", "。", "".join(parts))


def cleaned_text(record: Record, number: int, keeps_empty: bool) -> Text:
    """The title and the paragraphs without their noise, and the span among what is left."""
    document, (*_, numbers, related, span) = record.documents[number], text_of(record, number)
    title = document.segmented_title or []
    title = clean_tokens(title, document.title or "".join(title), is_title=True)
    pairs = zip(document.segmented_paragraphs or [], document.texts(), strict=True)
    paragraphs = [clean_tokens(tokens, text, is_title=False) for tokens, text in pairs]
    if span:
        tokens = paragraphs[document.most_related_para or 0]
        start, past = (sum(map(bool, tokens[:stop])) for stop in (span[0], span[1] + 1))
        span = (start, past - 1) if past > start else None
    numbers = [n for n in numbers if keeps_empty or any(paragraphs[n])]
    related = numbers.index(related) if related in numbers else None
    kept = [list(filter(None, paragraphs[n])) for n in numbers]
    return Text(number, list(filter(None, title)), kept, numbers, related, span)


class _CleanedPiece(Piece):
    def readable(self) -> str:
        return blank_noise(self.text, self.paragraph is None)


def without_noise(passage: Passage) -> Passage:
    """Its tokens were cleaned, so they must be sought in a text that is cleaned too."""
    pieces: list[Piece] = [_CleanedPiece(p.paragraph, p.text, p.tokens) for p in passage.pieces]
    return Passage(passage.document, pieces)
