"""How far an answer reaches. A reader points at a place; the question says how much is wanted.

All texts here are in the form for reading, and all ranges are in the section's text.
"""

import re
from typing import Literal

from dureader.documents.sections import LONGEST_LIST, Section
from dureader.preprocess.paragraphs import SENTENCE_END
from dureader.preprocess.segmentation import Range

Wanted = Literal["value", "list", "statement", "name", "phrase"]

LONGEST_ANSWER = 150  # characters, of any but a list

YES_OR_NO = re.compile(r"吗|[是能]否|(.)[不没]\1")
_TOPIC = "(?:措施|举措|办法|政策|规定|要求|意见|建议|内容|作用|区别|意思)"
_WANTS: list[tuple[Wanted, re.Pattern[str]]] = [
    ("list", re.compile("哪些|哪几|步骤|流程|什么(?:条件|材料)|(?:条件|材料)(?:是什么)?[?？]?$")),
    ("statement", re.compile("怎[么样]|如何|为什么|为何|原因|方法(?![人定律院规])")),
    ("statement", YES_OR_NO),
    ("value", re.compile("多[少久长大高重远宽深]|(?<!第)几|何时|什么时[候间]|哪一?[年天月日]")),
    ("statement", re.compile(f"(?:什么|有何|哪些).{{0,6}}{_TOPIC}|{_TOPIC}.{{0,4}}(?:什么|哪些)")),
    ("value", re.compile("(?:时间|日期|期限|有效期|价格|费用|电话|端口)(?:是什么)?[?？]?$")),
    ("name", re.compile("谁|哪[里儿]|什么地方")),
]
_NUMERAL = "[零〇一二两三四五六七八九十百千万亿半]"
_UNIT = (
    "个?(?:工作日|自然日|小时|月|星期)|周[年岁]|分钟|毫秒|[万亿]?(?:[美欧日港]?元|人次?|吨|户|家)"
    "|(?:平方|立方)?(?:[千厘毫]?米|公里)|[千毫]?[克升瓦]|公[斤顷]|摄氏度|°[CF]?"
    "|[年日号天时点秒周岁倍次名个位件台辆本册张页行条项层楼度折斤亩万亿%‰℃]"
)
_DIGITS = r"(?:(?<![A-Za-z\d])[-−+±])?[¥￥$€]?\d+(?:[.,:/~-]\d+)*"
_IN_WORDS = f"(?<!第)(?<!{_NUMERAL}){_NUMERAL}+"
_QUANTITY = rf"(?:{_DIGITS}(?: ?[多余]?(?:{_UNIT})|[A-Za-z]+)?|{_IN_WORDS}[多余]?(?:{_UNIT}))"
QUANTITY = re.compile(rf"(?:百分之{_NUMERAL}+|{_QUANTITY})+(?:(?<=[时点])\d+分)?")
CLAUSE_NUMBER = re.compile(f"第{_NUMERAL}+[条章节款]")
_WHOLE = [
    re.compile(r"(?:https?://|www\.)[!-~]*[\w/#=]", re.ASCII),
    re.compile(r"(?:-{1,2}|[./~$]{1,2})?\w+(?:[-.@/:+]+\w+)*", re.ASCII),  # names and addresses
    QUANTITY,
    CLAUSE_NUMBER,
    re.compile(r"(?:[凌清早上中下晚][晨上午]|零下)(?=\d|[一二两三四五六七八九十])."),
]
_GAP = r"(?<=[^\x00-\x7f，、])\s+(?=[^\x00-\x7f])"  # in Chinese, a space parts paragraphs
_UNITS_OF_TEXT = [
    re.compile(rf".+?(?:{SENTENCE_END}|{_GAP}|[\n{more}]|\Z)") for more in ("", "；;", "；;，")
]
_EDGE = " \t\n，,。；;：:、"


def wanted_by(question: str) -> Wanted:
    return next((kind for kind, pattern in _WANTS if pattern.search(question)), "phrase")


def asks_for_prose(question: str) -> bool:
    """Whether sentences answer it, where no list does."""
    return any(kind == "statement" and pattern.search(question) for kind, pattern in _WANTS)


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


def lists(section: Section) -> list[tuple[Range, Range]]:
    """The range of each list, after that of the paragraph that introduces it."""
    found: list[tuple[Range, Range]] = []
    before, is_open = (0, 0), False
    for block, start, end in section.spans():
        if is_open and block.kind in ("item", "code"):
            if end - found[-1][1][0] <= LONGEST_LIST:
                found[-1] = found[-1][0], (found[-1][1][0], end)
        elif is_open := block.kind == "item":
            found.append((before, (start, end)))
        before = start, end
    return found
