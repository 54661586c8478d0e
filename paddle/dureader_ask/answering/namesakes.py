"""Words of a question that a text has only as a part of another name: 韩雪 is not 韩雪梅,
经理 is not 副经理, and R5 is not R5 Pro. Any other short name may stand for a longer one, as 研发
does for 研发部."""

import re
from itertools import accumulate

from dureader.baseline.segmentation import segment
from dureader.extensions.language.lexicon import may_be_a_person
from dureader_ask.parsing.forms import HAN, for_matching

_SURNAMES = (
    "欧阳|司马|上官|诸葛|皇甫|令狐|慕容|司徒|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓"
    "曹彭曾肖萧田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹"
    "薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳"
    "翟殷詹申欧耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕季裴霍涂苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍喻祁]"
)
_FULL_NAME = re.compile(f"(?=((?:{_SURNAMES})[{HAN}])[{HAN}])")
_VARIANT = f" ?(?:(?:pro|max|plus|ultra|mini|lite|air|se)(?![a-z])|[{HAN}]{{2}}版(?!本))"
_AFFIXED = [
    re.compile(f"(?:[副陪]|[子分母](?=公司))(?P<word>[{HAN}]{{2}})"),  # 陪产假 is no kind of 产假
    re.compile(f"(?P<word>[{HAN}]{{2}})的?(?:助理|秘书)"),
    re.compile(rf"(?<![a-z\d])(?P<word>[a-z\d]*\d|[a-z\d]+(?= |[{HAN}]))(?:{_VARIANT})+"),
]
_WORDS = re.compile(f"[{HAN}]+")


def is_a_namesake(question: str, text: str) -> bool:
    """`text` has the nearest sentence first."""
    text = for_matching(text)
    if any(_differ_by_an_affix(pattern, question, text) for pattern in _AFFIXED):
        return True
    return any(
        _is_a_longer_name(found[1], question, text)
        for found in _FULL_NAME.finditer(text)
        if found[1] in question and may_be_a_person(found[1]) and _begins_a_word(found[1], question)
    )


def _begins_a_word(name: str, question: str) -> bool:
    """The 高报 of 最高报多少 does not."""
    return question.index(name) in accumulate(map(len, segment(question)), initial=0)


def _differ_by_an_affix(pattern: re.Pattern[str], question: str, text: str) -> bool:
    """The nearest sentence that has the word decides, whatever a title says."""
    for word in {found["word"] for found in pattern.finditer(f"{question}。{text}")}:
        ours = _forms(pattern, word, question)
        in_sentences = (_forms(pattern, word, sentence) for sentence in text.split("。"))
        theirs = next(filter(None, in_sentences), ours)
        if ours and not ours & theirs:
            return True
    return False


def _forms(pattern: re.Pattern[str], word: str, text: str) -> set[str]:
    """In which the text has the word: with an affix, or bare."""
    forms = [found[0] for found in pattern.finditer(text) if found["word"] == word]
    whole_word = rf"(?<![a-z\d]){word}(?![a-z\d])" if word.isascii() else word
    if len(re.findall(whole_word, text)) > len(forms):
        forms.append(word)
    return {re.sub("[ 的]", "", form) for form in forms}


def _is_a_longer_name(name: str, question: str, text: str) -> bool:
    """Whether the name goes on wherever the text has it, and not as in the question."""
    for words in _WORDS.findall(text):
        for found in re.finditer(name, words):
            longer = words[found.start() : found.end() + 1]
            if longer in question or not may_be_a_person(longer):
                return False
            first_words = segment(words[found.start() : found.end() + 3])[:2]
            if longer != words and name in (first_words[0], "".join(first_words)):
                return False
    return True
