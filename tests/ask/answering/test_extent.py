import pytest

from dureader_ask.answering import extent


@pytest.mark.parametrize(
    "value",
    [
        "-18.5℃",
        "41,275人",
        "2021-03-15",
        "2005年4月1日",
        "a_b@x.org",
        "https://x.org/a?b=7",
        "三十天",
        "3*4*2米",
        "10^5个",
        "3月1日至次年6月30日",
        "5℃（41℉）～35℃",
    ],
)
def test_no_part_of_a_value_is_an_answer(value):
    text = f"答案是{value}，请记住。"
    for start in range(3, 3 + len(value)):
        if text[start].isalnum():
            assert text[slice(*extent.whole(text, start, start + 1))] == value


@pytest.mark.parametrize(
    ("question", "text", "pointed", "answer"),
    [
        ("押金是多少？", "押金不超过500元，最多容纳40人。", "500", "不超过500元"),
        ("几天内退还？", "于10个工作日内无息退还。", "于10个", "10个工作日内"),
        ("容纳多少人？", "押金为500元，最多容纳40人。", "500元", "40人"),
        ("罚款多少？", "处200元以上900元以下罚款。", "200", "200元以上900元以下"),
        ("每千克收多少钱？", "超重的，每千克18元。", "18", "18元"),
        ("分为几类？", "故障分为3类主要情形。", "3", "3类"),
        ("振动多少时报警？", "振动达4.5mm/s时报警。", "4.5", "4.5mm/s"),
        ("限速多少？", "限速30公里/小时行驶。", "30", "30公里/小时"),
        ("大号和小号各多少钱？", "小号30元，大号50元。", "30元，大号50", "30元，大号50元"),
        ("怎么退货？", "下单后，先联系客服，再寄回商品。其他。", "联系", "先联系客服，再寄回商品"),
        ("可以退货吗？", "特价商品，不可以退货。其他。", "退货", "特价商品，不可以退货"),
        ("馆长是谁？", "馆长是江平，已任职多年。", "江平，", "江平"),
    ],
)
def test_the_question_decides_how_much_is_cut(question, text, pointed, answer):
    start = text.index(pointed)
    assert text[slice(*extent.extended(question, text, start, start + len(pointed)))] == answer
