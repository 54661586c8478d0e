import jieba
from hypothesis import given
from hypothesis import strategies as st

from dureader.baseline.dictionary import TOTAL, Dictionary
from helpers import SAMPLE

TEXT = (SAMPLE / "notes.md").read_text("utf-8") + "做B超，穿T恤，写C++和c#，AT&T的γ射线"


def test_reading_at_need_cuts_as_the_whole_dictionary_does():
    whole, ours = jieba.Tokenizer(), Dictionary()
    whole.FREQ, whole.total = whole.gen_pfdict(whole.get_dict_file())
    whole.initialized = True
    assert whole.total == TOTAL

    @given(st.integers(0, len(TEXT)), st.integers(1, 40))
    def check(start, length):
        text = TEXT[start : start + length]
        assert ours.read_for(text).tokenizer.lcut(text) == whole.lcut(text)

    check()
    assert ours.read_for("".join(word[0] for word in whole.FREQ)).counts == whole.FREQ
