"""How far an answer reaches. A reader points at a place; the question says how much is wanted.

All texts here are in the form for reading, and all ranges are in the section's text.
"""

import re

from dureader.baseline.segmentation import Range, segment
from dureader.documents.retrieval.terms import terms_of
from dureader.extensions.language.lexicon import may_name
from dureader.extensions.language.paragraphs import SENTENCE_END
from dureader.extensions.language.question_words import wanted_by

LONGEST_ANSWER = 150  # characters, of any but a list

_NUMERAL = "[零〇一二两三四五六七八九十百千万亿半]"
NUMBERED = "[楼线门馆房厅院库柜机车]"  # 3号楼 is no day of the month
_UNIT = (
    f"号{NUMBERED}|"
    "个?(?:工作日|自然日|小时|月|星期)|周[年岁]|世纪|年代|分钟|毫秒|[万亿]?(?:[美欧日港]?元|人次?|吨|户|家)"
    "|(?:平方|立方)?(?:[千厘毫]?米|公里)|[千毫]?[克升瓦]|公[斤顷]|摄氏度|°[CF]?"
    "|[年日号天时点秒周岁倍次名个位件台辆本册张页行条项层楼度折斤亩万亿%‰℃]"
)
_DIGITS = r"(?:(?<![A-Za-z\d])[-−+±])?[¥￥$€]?\d+(?:(?:[.,:/~*×x-]|\^-?)\d+)*"
_IN_WORDS = f"(?<!第)(?<!{_NUMERAL})(?!千[克米瓦]){_NUMERAL}+"
_QUANTITY = rf"(?:{_DIGITS}(?: ?[多余]?(?:{_UNIT})|[A-Za-z]+)?|{_IN_WORDS}[多余]?(?:{_UNIT}))"
_ONE_END = rf"(?:百分之{_NUMERAL}+|{_QUANTITY})+(?:(?<=[时点])\d+分)?"
_ASIDE = r" ?[\[(（][^\])）\n]{1,12}[\])）]"
_UP_TO = f"(?:{_ASIDE})? ?(?:起?[至到]|[-—–~～]+|以上) ?(?:[次当翌][年月日]|[上下]午)?"
QUANTITY = re.compile(rf"{_ONE_END}(?:{_UP_TO}{_ONE_END})?")  # one end of a range is a wrong value
ARTICLE = re.compile(rf"第(?:{_NUMERAL}+|\d+)[条章节款]")
ASKS_FOR_AN_ARTICLE = re.compile("(?:哪一?|第几)([条章节款])(?![件路线])")
_ASKED_UNIT = re.compile(r"(?:多少|几)(?![钱时])([^\W\d])")
_ASKS_FOR_SEVERAL = re.compile("分别|各是|各为|各[多几]|(?:多少|几).+(?:多少|几)")
_OPENS_A_LINE = re.compile(f"^{ARTICLE.pattern}", re.MULTILINE)
_WHOLE = [
    re.compile(r"(?:https?://|www\.)[!-~]*[\w/#=]", re.ASCII),
    re.compile(r"(?:-{1,2}|[./~$]{1,2})?\w+(?:[-.@/:+^*]+\w+)*", re.ASCII),  # names and addresses
    QUANTITY,
    ARTICLE,
    re.compile(r"(?:[凌清早上中下晚][晨上午]|零下)(?=\d|[一二两三四五六七八九十])."),
]
_GAP = r"(?<=[^\x00-\x7f，、])\s+(?=[^\x00-\x7f])"  # in Chinese, a space parts paragraphs
_UNITS_OF_TEXT = [
    re.compile(rf".+?(?:{SENTENCE_END}|{_GAP}|[\n{more}]|\Z)") for more in ("", "；;", "；;，")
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
_CLAUSE = re.compile("[^，；。\n]+")
FIELD = re.compile(r"(?:^|(?<=[\n。；]))([^，。；：:\n]{2,25})(?:：|:(?![\d/])) ?([^，。；\n]+)")
_RESTATES = 0.4  # the share of a sentence that the question has
_LONGEST_VALUE = 20  # characters; a longer cell is a sentence
_EDGE = " \t\n，,。；;：:、"


def extended(question: str, text: str, start: int, end: int) -> Range:
    """From where a reader points, to as much as the question wants."""
    start, end = whole(text, start, end)
    wanted = wanted_by(question)
    if unit := ASKS_FOR_AN_ARTICLE.search(question):
        if ARTICLE.fullmatch(text, start, end):  # one that the text cites
            return start, end
        numbers = [found for found in _OPENS_A_LINE.finditer(text) if found.start() <= start]
        if spans := [found.span() for found in numbers if found[0].endswith(unit[1])]:
            return spans[-1]
    if wanted in ("name", "phrase"):
        start, end = _past_its_label(question, text, start, end)
    if wanted == "value":
        start, end = _value(question, text, start, end)
    elif wanted == "name":
        start = _first_new_noun(question, text, start, end)
    elif wanted in ("prose", "yesno", "list"):
        clause = start - len(re.split("[，；。\n]", text[:start])[-1])
        start, end = sentences(text, start, end)
        # After a colon, or a sentence that mostly restates the question, the answer follows.
        while (
            wanted != "yesno"
            and end < min(len(text) - 1, start + 100)
            and (
                text[:end].rstrip().endswith(("：", ":"))
                or share_asked(question, text[start:end]) > _RESTATES
            )
        ):
            end = max(sentences(text, end + 1, end + 2)[1], end + 1)
        if start < clause < end and wanted != "yesno":
            start = clause  # those before it set the scene; a yes or no depends on them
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


def share_asked(question: str, text: str) -> float:
    """How much of the text the question has."""
    asked, terms = set(terms_of(question)), set(terms_of(text))
    return len(terms & asked) / (len(terms) or 1)


def _past_its_label(question: str, text: str, start: int, end: int) -> Range:
    """The label of 卖方（乙方）：某公司 does not say who the 乙方 is. Its value does."""
    for field in FIELD.finditer(text):
        if field.start(1) <= start < field.end(1):
            names = re.split("[（()）]|(?:以下)?简称", field[1])
            if any(share_asked(question, name) > _RESTATES for name in names):
                return field.start(2), max(end, field.end(2))
    return start, end


def _first_new_noun(question: str, text: str, start: int, end: int) -> int:
    """Where its clause starts, or `end`. Without it, a date may answer who or where."""
    for clause in _CLAUSE.finditer(text, start, end):
        if any(may_name(word) and word not in question for word in segment(clause[0])):
            return clause.start()
    return end


def _value(question: str, text: str, start: int, end: int) -> Range:
    """Narrows the range to a quantity that the question does not give itself, or finds one near."""
    low, high = sentences(text, start, end)
    found = QUANTITY.finditer(text, min(low, start), max(high, end))
    around = [
        m.span() for m in found if m[0] not in question and not _NUMBERING.match(text, m.start())
    ]
    unit = _ASKED_UNIT.search(question)
    around = [span for span in around if unit and unit[1] in text[slice(*span)]] or around
    inside = [span for span in around if start <= span[0] and span[1] <= end]
    if not inside:
        if not around:
            return start, end
        inside = [min(around, key=lambda span: abs(span[0] - start))]
    if len(inside) > 1 and _ASKS_FOR_SEVERAL.search(question):
        return inside[0][0], inside[-1][1]
    return _with_its_bounds(question, text, *inside[0])


def _with_its_bounds(question: str, text: str, start: int, end: int) -> Range:
    """不超过 and 以内 are a part of a value. So is a unit that no pattern knows."""
    if (before := _BEFORE.search(text, max(start - 6, 0), start)) and before[0] not in question:
        start = before.start()
    if text[end - 1].isdigit() or text[end - 1] == "个":
        word = next(iter(segment(text[end : end + 8])), "")
        is_last = not text[end:].lstrip(" ")[len(word) :][:1].isalnum()
        if (unit := _ASKED_UNIT.search(question)) and text.startswith(unit[1], end):
            end += len(word if word in question else unit[1])
        elif (
            (may_name(word) or is_last)
            and word.isalpha()
            and text[end:].lstrip(" ").startswith(word)
        ):
            end = text.index(word, end) + len(word)
    after = _AFTER.match(text, end)
    return start, after.end() if after else end


def whole(text: str, start: int, end: int) -> Range:
    """It cuts through no number, date, word or address, and has no punctuation at its ends."""
    while start < end and text[start] in _EDGE:
        start += 1
    while start < end and text[end - 1] in _EDGE:
        end -= 1
    spans = [found.span() for pattern in _WHOLE for found in pattern.finditer(text)]
    for _ in range(2):  # one may lead into another
        for low, high in spans:
            if low < end and high > start:
                start, end = min(start, low), max(end, high)
    return start, end


def sentences(text: str, start: int, end: int) -> Range:
    """Those that the range touches; or, where they are too long, its clauses."""
    for pattern in _UNITS_OF_TEXT:
        spans = [f.span() for f in pattern.finditer(text) if f.start() < end and f.end() > start]
        if spans and spans[-1][1] - spans[0][0] <= LONGEST_ANSWER:
            return spans[0][0], spans[-1][1]
    return shortened(text, start, end)


def shortened(text: str, start: int, end: int) -> Range:
    if end - start <= LONGEST_ANSWER:
        return start, end
    part = text[start : start + LONGEST_ANSWER]
    found = re.match(r".{30,}[。！？\n]", part, re.DOTALL) or re.match(
        r".+[，；,; ]", part, re.DOTALL
    )
    return start, start + (found.end() if found else LONGEST_ANSWER)
