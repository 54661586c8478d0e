import pytest

from dureader.documents.answering.network import agreeing_label


@pytest.mark.parametrize(
    ("label", "sentence", "shown"),
    [
        ("Yes", "毕业班学生不参加评定", None),
        ("No", "毕业班学生不参加评定", "No"),
        ("Yes", "配偶可以随迁", "Yes"),
        ("No", "配偶可以随迁", None),
        ("Depends", "未满一年的不享受", "Depends"),
        (None, "配偶可以随迁", None),
    ],
)
def test_a_label_that_its_sentence_contradicts_is_not_shown(label, sentence, shown):
    assert agreeing_label(label, sentence) == shown
