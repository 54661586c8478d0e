"""How far a candidate's value reaches. A reader points at a place; the question says how much
is wanted. All texts are in the form for reading, and all ranges are in the section's text."""

import re

from dureader.baseline.segmentation import Range, segment
from dureader.extensions.language.lexicon import may_name
from dureader.extensions.language.paragraphs import SENTENCE
from dureader.extensions.language.question_words import wanted_by
from dureader_ask.answering.clauses import (
    CLAUSE,
    FIELD,
    LONGEST_ANSWER,
    PART,
    sentence_around,
    shortened,
    touched,
    trimmed,
)
from dureader_ask.answering.quantities import (
    NUMERAL,
    quantities_in,
    quantities_within,
    unit_named_by,
)
from dureader_ask.retrieval.terms import terms_of

ARTICLE = re.compile(rf"第(?:{NUMERAL}+|\d+)[条章节款]")
ASKS_FOR_AN_ARTICLE = re.compile("(?:哪一?|第几)([条章节款])(?![件路线])")
_ASKS_FOR_SEVERAL = re.compile("分别|各是|各为|各[多几]|(?:多少|几).+(?:多少|几)")
OPENS_A_LINE = re.compile(f"^{ARTICLE.pattern}", re.MULTILINE)
_WHOLE = [
    re.compile(r"(?:https?://|www\.)[!-~]*[\w/#=]", re.ASCII),
    re.compile(r"(?:-{1,2}|[./~$]{1,2})?\w+(?:[-.@/:+^*]+\w+)*", re.ASCII),  # names and addresses
    ARTICLE,
    re.compile(rf"(?:[凌清早上中下晚][晨上午]|零下)(?:\d|{NUMERAL})"),
]
_NUMBERING = re.compile(
    r"(?:^|(?<=[\n（(]))\d\d?(?:[、）)]|\.(?!\d)|(?:\.\d\d?)+ \S{4})|(?<=[A-Z]\.)\d"
)  # of an item
_BEFORE = re.compile(
    "(?:不[得应能]?(?:超过|[少低小高多大]于)|至少|最[多少高低长]|约|第|[≥≤≧≦<>] ?)$"
)
_AFTER = re.compile(  # the 内 of 4GB内存 is no bound
    r"(?:/(?:[A-Za-z]{1,3}(?![A-Za-z])|小时|[^\W -~]))?"
    r"(?:[及或]?以[上下内]|之[内前]|(?<=[年月日号天时点分钟秒周期米里元岁\dhsm])[内前]|左右)?"
)
_RESTATES = 0.4  # the share of a sentence that the question has
_LONGEST_VALUE = 20  # characters; a longer cell is a sentence


def extended(question: str, text: str, start: int, end: int) -> Range:
    """From where a reader points, to as much as the question wants."""
    start, end = whole(text, start, end)
    wanted = wanted_by(question)
    if unit := ASKS_FOR_AN_ARTICLE.search(question):
        if ARTICLE.fullmatch(text, start, end):  # one that the text cites
            return start, end
        numbers = [found for found in OPENS_A_LINE.finditer(text) if found.start() <= start]
        if spans := [found.span() for found in numbers if found[0].endswith(unit[1])]:
            return spans[-1]
    if wanted in ("name", "phrase"):
        start, end = _past_its_label(question, text, start, end)
    if wanted == "value":
        start, end = _value(question, text, start, end)
    elif wanted == "name":
        start = _first_new_noun(question, text, start, end)
    elif wanted == "yesno":
        start, end = sentence_around(text, (start, end))
    elif wanted in ("prose", "list"):
        start, end = touched(PART, text, (start, end))[0], touched(SENTENCE, text, (start, end))[1]
        # After a colon, or a sentence that mostly restates the question, the answer follows.
        while end < min(len(text) - 1, start + 100) and (
            text[:end].rstrip().endswith(("：", ":"))
            or _share_asked(question, text[start:end]) > _RESTATES
        ):
            end = touched(SENTENCE, text, (end + 1, end + 2))[1]
    return whole(text, *shortened(text, start, end)) if start < end else (end, end)


def in_a_cell(question: str, text: str, cell: Range, pointed: Range) -> Range:
    """The whole cell; or, where it is prose, as much as the question wants."""
    first, last = cell
    value = text[first:last]
    is_a_sentence = len(value) > _LONGEST_VALUE or "，" in value
    if len(value) > LONGEST_ANSWER or (is_a_sentence and wanted_by(question) == "value"):
        start, end = max(pointed[0] - first, 0), min(pointed[1], last) - first
        low, high = extended(question, value, *((start, end) if start < end else (0, len(value))))
        return first + low, first + high
    return cell


def in_its_words(text: str, span: Range) -> Range:
    """What an answer from prose shows: the sentence, unless that is only labels and values."""
    low, high = touched(CLAUSE, text, touched(SENTENCE, text, span))
    fields = [FIELD.fullmatch(clause.strip()) for clause in CLAUSE.findall(text, low, high)]
    is_a_field = any(field and field[2] == text[slice(*span)] for field in fields)
    return span if is_a_field and all(fields) else sentence_around(text, span)


def whole(text: str, start: int, end: int) -> Range:
    """It cuts through no number, date, word or address, and has no punctuation at its ends."""
    start, end = trimmed(text, start, end)
    spans = [found.span() for pattern in _WHOLE for found in pattern.finditer(text)]
    spans += [(quantity.start, quantity.end) for quantity in quantities_in(text)]
    for low, high in spans * 2:  # one may lead into another
        if low < end and high > start:
            start, end = min(start, low), max(end, high)
    return start, end


def _share_asked(question: str, text: str) -> float:
    """How much of the text the question has."""
    asked, terms = set(terms_of(question)), set(terms_of(text))
    return len(terms & asked) / (len(terms) or 1)


def _past_its_label(question: str, text: str, start: int, end: int) -> Range:
    """The label of 卖方（乙方）：某公司 does not say who the 乙方 is. Its whole value does."""
    for field in FIELD.finditer(text):
        last = field.end(1) if re.search("[ ：:]", field[2]) else field.end(2)
        if field.start(1) <= start < last:
            names = re.split("[（()）]|(?:以下)?简称", field[1])
            if any(_share_asked(question, name) > _RESTATES for name in names):
                return field.start(2), max(end, field.end(2))
    return start, end


def _first_new_noun(question: str, text: str, start: int, end: int) -> int:
    """Where its part starts, or `end`. Without it, a date may answer who or where."""
    for part in PART.finditer(text, start, end):
        if any(may_name(word) and word not in question for word in segment(part[0])):
            return part.start()
    return end


def _value(question: str, text: str, start: int, end: int) -> Range:
    """Narrows the range to a quantity that the question does not give itself, or finds one near."""
    around = [
        (q.start, q.end)
        for q in quantities_within(text, *touched(SENTENCE, text, (start, end)))
        if text[q.start : q.end] not in question and not _NUMBERING.match(text, q.start)
    ]
    unit = unit_named_by(question)
    around = [span for span in around if unit and unit in text[slice(*span)]] or around
    if not around:
        return start, end
    inside = [span for span in around if start <= span[0] and span[1] <= end]
    if len(inside) > 1 and _ASKS_FOR_SEVERAL.search(question):
        return inside[0][0], inside[-1][1]
    nearest = min(inside or around, key=lambda span: abs(span[0] - start))
    return _with_its_bounds(question, text, *nearest)


def _with_its_bounds(question: str, text: str, start: int, end: int) -> Range:
    """不超过 and 以内 are a part of a value. So is a unit that the parser does not know."""
    if (before := _BEFORE.search(text, max(start - 6, 0), start)) and before[0] not in question:
        start = before.start()
    if text[end - 1].isdigit() or text[end - 1] == "个":
        rest, unit = text[end:].lstrip(" "), unit_named_by(question)
        word = next(iter(segment(rest[:8])), "")
        if unit and rest.startswith(unit):
            end = len(text) - len(rest) + len(word if word in question else unit)
        elif (
            rest[:1].isalpha()
            and word.isalpha()
            and (may_name(word) or not rest[len(word) :][:1].isalnum())
        ):
            end = len(text) - len(rest) + len(word)
    after = _AFTER.match(text, end)
    return start, after.end() if after else end
