import ablate
from helpers import dureader, read_lines, write_lines

CONTEXT = "北京很大。他毕业于北京大学，住在上海。"


def convert(*answers):
    questions = [{"id": f"q{n}", "question": "哪里", "answers": [a]} for n, a in enumerate(answers)]
    write_lines(
        "in.json",
        [{"data": [{"title": "题", "paragraphs": [{"context": CONTEXT, "qas": questions}]}]}],
    )
    log = dureader(
        "convert", "--from", "squad", "--to", "dureader", "in.json", "-o", "raw.json"
    ).err
    dureader("preprocess", "raw.json", "-o", "labelled.json")
    return read_lines("labelled.json"), log


def test_a_given_start_is_honoured_inside_a_word_and_the_tokens_do_not_give_it_away():
    (first, inside), log = convert(
        {"text": "北京", "answer_start": 0}, {"text": "北京", "answer_start": 9}
    )
    assert (first["fake_answers"], inside["fake_answers"]) == (["北京"], ["北京大学"])
    assert first["documents"] == inside["documents"] and "searched" not in log
    back = dureader("convert", "--from", "dureader", "--to", "squad", "labelled.json").json()
    answers = [article["paragraphs"][0]["qas"][0]["answers"] for article in back["data"]]
    assert answers == [[{"text": "北京", "answer_start": start}] for start in (0, 9)]


def test_a_wrong_start_is_searched_for_and_counted():
    records, log = convert({"text": "北京", "answer_start": 8}, {"text": "广州", "answer_start": 3})
    assert records[0]["answer_ranges"][0]["start"] == 9 and records[1]["answer_ranges"] == [None]
    assert "1 answers were searched for" in log and "1 answers do not occur" in log


def test_another_format_is_named_as_such(sample):
    write_lines("in.json", [{"question": "问"}])
    assert (
        "not in SQuAD form"
        in dureader("convert", "--from", "squad", "--to", "dureader", "in.json", code=1).err
    )


def test_small_reads_cmrc_better_than_copying_a_sentence(shared):
    source = shared / "data/cmrc2018/dev.json"
    dureader("convert", "--from", "squad", "--to", "dureader", source, "-o", "all.json")
    questions = read_lines("all.json")
    write_lines("train.json", questions[:2400:10])
    write_lines("held.json", questions[2410::10])
    dureader("train", "--recipe", "small", "--trainset", "train.json", "--pass_num", 4)
    dureader("predict", "--load_dir", "data/models/best", "--testset", "held.json")
    records = ablate.read_records(ablate.Inputs(["held.json"]))
    write_lines(
        "copied.json",
        [{"question_id": r.question_id, "answers": [ablate.sentence(r)]} for r, _ in records],
    )
    flags = "--scorer", "squad", "--against", "copied.json", "--json"
    result = dureader("score", "data/results/test_result.json", "held.json", *flags).json()
    assert result["difference"]["f1"] > 5 and result["exact_match"] > 5
