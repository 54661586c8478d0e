import json
import re
from collections import Counter
from pathlib import Path

import pytest

from dureader import Answer, Span
from dureader.data.records import Place, Prediction
from dureader.models.recipes import RECIPES
from dureader.report.analysis import LOSSES, cause, examine, losses
from dureader.report.marking import PREDICTED, marked_documents
from dureader.report.page import Page
from dureader.report.placing import placed
from helpers import HOSTILE, dureader, read_lines, spaced, write_lines


def case_of(*documents, answer="答 案", length=6):
    recipe = RECIPES["baseline"].override(extraction="lead", max_p_len=length)
    return examine(spaced("问", *documents, answers=[answer]), Place("search.json", 1), recipe)


@pytest.mark.parametrize(
    ("documents", "text", "expected"),
    [
        ([["", "答 案"]], "答案", [1, 0, 0, 0, 0]),
        ([["", "x y"]], "x", [0, 1, 0, 0, 0]),
        ([["", "x x x x x x", "答 案"]], "x", [0, 0, 1, 0, 0]),
        ([["", "x"], ["", "答 案"]], "x", [0, 0, 0, 1, 0]),
        ([["", "x 答 案"]], "x", [0, 0, 0, 0, 1]),
    ],
)
def test_the_lost_rouge_is_split_by_its_cause(documents, text, expected):
    assert losses(case_of(*documents), text, 0) == pytest.approx([*expected, 0, 0, 0, 0, 0, 0])


def largest_loss(case, text, document=None):
    return cause(case.reference, text, losses(case, text, document))


@pytest.mark.parametrize(
    ("answer", "text", "name"), [("答 案", "“答案”。", "punctuation"), ("1.5", "15", "wrong span")]
)
def test_punctuation_is_a_cause_of_its_own(answer, text, name):
    assert largest_loss(case_of(["", f"“ {answer} ” 。 15"], answer=answer), text, 0) == name


def test_a_declined_question_gets_its_largest_loss_and_a_column_among_the_ranks():
    assert largest_loss(case_of(["", "x y"]), "") == "not in the documents"
    page = Page("test", "baseline")
    page.add(case_of(["", "答 案"]), Prediction(1, answers=[""], no_answer=True))
    assert (page.answer_ranks, page.without_a_rank) == ({0: 1}, 1)


def test_what_was_not_measured_is_said_to_be_so(sample, model):
    def unmeasured(*arguments):
        dureader("report", *arguments)
        return re.findall(
            r"<th>([\w ]+)</th>\s*<td>not measured", Path("report.html").read_text("utf-8")
        )

    whole = sample / "search.dev.json"
    dureader("extract", "dev", whole, "-o", "extracted.json")
    dureader("evaluate", "--load_dir", model, "--devset", whole)
    assert unmeasured("--load_dir", model, "--devset", whole) == []
    assert unmeasured("data/results/dev_result.json", whole) == ["cut by extraction"]
    assert unmeasured("--load_dir", model, "--devset", "extracted.json") == list(LOSSES[:2])


def test_files_of_the_same_name_are_told_apart(sample):
    for run in ("old", "new"):
        Path(run, "results").mkdir(parents=True)
        write_lines(f"{run}/results/dev.json", [{"question_id": 1, "answers": ["a"]}])
    dureader(
        "report",
        "new/results/dev.json",
        sample / "search.dev.json",
        "--against",
        "old/results/dev.json",
    )
    assert all(
        f"{run}/results/dev.json" in Path("report.html").read_text("utf-8")
        for run in ("old", "new")
    )


def test_what_tidying_would_gain_is_lost_to_punctuation():
    case = case_of(["", "甲 , 乙 , 丙"], answer="甲 ， 乙 ， 丙 丁")
    lost = dict(zip(LOSSES, losses(case, "甲,乙,丙", 0)[1:], strict=True))
    assert lost["wrong span"] == 0 and lost["punctuation"] > 0.3


def test_without_the_whole_documents_no_answer_is_from_elsewhere():
    case = case_of(["", "x 答 案"])
    case.came_extracted = True
    shares = losses(case, "别处", None)
    assert shares[1 + LOSSES.index("answer from elsewhere")] is None
    assert cause(case.reference, "别处", shares) == "cause not measured"


def test_a_small_loss_has_no_cause():
    reference = case_of().reference
    assert cause(reference, "x", [0.92, 0, 0, 0.08, 0]) == "none"
    assert cause(reference, "x", [0.88, 0, 0, 0.12, 0]) == "wrong document"


def test_prediction_and_reference_are_marked():
    answers = {PREDICTED: Answer("", 1, 0, (Span(0, 0, 3),))}
    [document] = marked_documents(case_of(["", "😀 答 案 y"]), answers)
    assert document["paragraphs"][1]["parts"] == [("😀 ", 1), ("答", 3), (" 案", 2), (" y", 0)]


def test_a_bare_answer_is_placed_through_tidying_and_across_paragraphs():
    case = case_of(["", "别的"], ["", "先这样,再", "那样做完"], length=50)
    found = placed(case, "这样，再那样")
    assert (found.document, found.spans) == (1, (Span(0, 1, 5), Span(1, 0, 2)))
    assert placed(case, "毫不相干") is None


@pytest.fixture
def show(open_page):
    def shown(cases, **more):
        report = Page("test", "baseline")
        for number, case in enumerate(cases):
            case.reference.question_id = number
            report.add(case, Prediction(number, answers=["答案" if number % 2 else "x"]))
        with open("report.html", "wb") as file:
            report.write(file)
        return open_page(Path("report.html").resolve().as_uri(), **more)

    return shown


def many(count=120):
    return [case_of(["", "x 答 案"]) for _ in range(count)]


def test_the_keyboard_reaches_every_row_and_then_the_pager(show):
    page = show(many())
    page.locator(".row").first.focus()
    for key in ("Enter", "Tab", "Space"):
        page.keyboard.press(key)
    assert page.locator(".row[role=button][aria-expanded=true]").count() == 2
    page.locator(".row").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator(".count").first.inner_text() == "51–100 of 120"
    assert page.locator(".row:focus .id").inner_text() == "50"


def test_a_view_is_a_link_and_back_undoes_a_step(show):
    page = show(many())
    page.select_option("#loss", "wrong span")
    page.click("th[data-key=id]")
    page.click("th[data-key=id]")
    page.locator(".row").nth(1).click()
    before = page.inner_text("#questions")
    page.reload()
    assert page.inner_text("#questions") == before and page.locator(".detail").count() == 1
    assert page.locator(".row .id").first.inner_text() == "118"
    for _ in range(4):
        page.go_back()
    assert page.input_value("#loss") == "" and "of 120" in page.locator(".count").first.inner_text()


def test_a_link_scrolls_to_the_list_which_keeps_its_page_and_labels_its_numbers(show):
    page = show(many(), width=390)
    address = page.url
    page.goto(f"{address}#loss=wrong+span")
    page.reload()
    assert abs(page.locator("#listing").bounding_box()["y"]) < 2
    page.goto(f"{address}#open=70")
    page.click(".row[aria-expanded=true]")
    page.reload()
    assert page.locator(".count").first.inner_text() == "51–100 of 120"
    label = "getComputedStyle(document.querySelector('.row .score'), '::before').content"
    assert "ROUGE-L" in page.evaluate(label)


def test_what_each_file_lacks_is_stated_with_the_difference_on_the_rest(sample):
    devset = sample / "search.dev.json"
    lines = [
        {"question_id": r["question_id"], "answers": r["fake_answers"]} for r in read_lines(devset)
    ]
    ours, theirs = write_lines("ours.json", lines[5:]), write_lines("theirs.json", lines[:-1])
    dureader("report", ours, devset, "--against", theirs)
    text = " ".join(Path("report.html").read_text("utf-8").split())
    assert "ours.json lacks 5 predictions, and theirs.json lacks 1" in text
    assert "On the 6 questions that both have, the difference is ROUGE-L +0.00" in text


def test_a_search_for_two_words_finds_rows_with_both(show):
    page = show(many(10))
    page.fill("#search", "答案  7")
    page.wait_for_selector(".count:text('1–1 of 1')")


def test_no_cell_runs_into_the_next_at_any_width(show):
    cases = many(3)
    cases[0].reference.question_type = "DESCRIPTION"
    page = show(cases)
    for width in (770, 850, 900, 950, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        cells = page.locator("#questions td, #questions th")
        assert (
            cells.evaluate_all("cells => cells.filter(c => c.scrollWidth > c.clientWidth).length")
            == 0
        )


def test_a_phone_needs_no_sideways_scrolling(show):
    page = show([case_of(["", "x" * 300 + " 答 案"])], width=390)
    page.click(".row")
    edges = "own => own.map((element) => element.getBoundingClientRect().right)"
    assert max(page.locator("#questions td, #questions p").evaluate_all(edges)) <= 390
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.is_visible(".row .score")


def test_cuts_and_gaps_are_shown_with_the_losses(show):
    page = show([case_of(["", "x x", "y y 答 案", "z", "z"])])
    page.click(".row")
    assert re.search(r"y y\s*cut by extraction:\s*答 案", page.inner_text(".detail"))
    assert page.inner_text(".gap") == "2 paragraphs left out by extraction"
    assert "cut by extraction 100.0 · wrong document 0.0" in page.inner_text(".lost-to")


def test_a_reference_is_marked_on_its_own_characters(show):
    page = show([case_of(["", "前 文 。 甲 乙 丙 。 后"], answer="甲 乙 丙 。", length=50)])
    page.click(".row")
    assert page.inner_text(".detail .m2") == "甲 乙 丙 。"


def test_the_page_scores_sorts_filters_and_keeps_text_as_text(model, sample, open_page):
    records = read_lines(sample / "search.dev.json")
    hostile = {"question_id": HOSTILE, "question": HOSTILE, "answers": [HOSTILE], "source": HOSTILE}
    more = [hostile | {"documents": [HOSTILE]}, {"question": "空", "documents": []}]
    flags = "--load_dir", model, "--devset", write_lines("dev.json", records + more)
    dureader("report", *flags)
    page = open_page(Path("report.html").resolve().as_uri())
    score = dureader("evaluate", *flags, "--json").json()["rouge_l"]
    assert f"{score:.2f}" in page.inner_text("#scores")
    page.click("th[data-key=score]")
    scores = page.locator(".row .score").all_inner_texts()
    assert scores == [*sorted(scores[:-1], key=float), ""] and len(scores) == 14
    page.select_option("#type", "YES_NO")
    assert page.locator(".row .type").all_inner_texts() == ["YES_NO"] * 4
    page.select_option("#type", "")
    page.fill("#search", "onerror")
    page.click(".row")
    assert "".join(page.locator(".detail mark").all_text_contents()) == HOSTILE
    assert page.locator("img").count() == 0 and page.title() != "1"


def test_two_prediction_files_are_compared_as_score_does(sample, open_page):
    devset = sample / "search.dev.json"
    records = read_lines(devset)
    for name, right in (("ours.json", range(5)), ("theirs.json", range(3, 7))):
        lines = [
            {"question_id": r["question_id"], "answers": r["fake_answers"] if n in right else [""]}
            for n, r in enumerate(records[:-1])
        ]
        write_lines(name, lines)
    flags = "ours.json", devset, "--against", "theirs.json"
    gap = dureader("score", *flags, "--json").json()["difference"]
    dureader("report", *flags)
    page = open_page(Path("report.html").resolve().as_uri())
    low, high = gap["interval"]["rouge_l"]
    assert f"{gap['rouge_l']:+.2f} {low:+.1f} to {high:+.1f}" in page.inner_text("#difference")
    assert "3 won · 2 lost" in page.inner_text("#difference") and page.is_visible("#missing")
    page.click("text=2 lost")
    page.wait_for_selector(".count:text('1–2 of 2')")
    page.locator(".row").first.click()
    assert page.locator(".detail .other").count()
    assert "either" in dureader("report", "--devset", devset, code=2).err


@pytest.mark.parametrize(
    ("text", "name"), [("", "declined"), (None, "no prediction"), ("编的", "answer from elsewhere")]
)
def test_an_answer_without_a_place_has_a_cause_of_its_own(text, name):
    case = case_of(["", "x 答 案"])
    shares = losses(case, text, None)
    assert (
        shares[1 + LOSSES.index(name)] == sum(shares) == 1
        and cause(case.reference, text, shares) == name
    )


def test_an_answer_that_skips_paragraphs_is_marked_only_on_its_own_text():
    case = case_of(["", "前言 先打开盖子", "这一段没有被抽取", "再取出墨盒 后记"], length=50)
    assert placed(case, "先打开盖子再取出墨盒").spans == (Span(0, 3, 8), Span(2, 0, 5))


def test_a_model_and_its_file_give_the_same_marks_and_the_same_loss_to_the_documents(shared):
    flags = (
        "--devset",
        write_lines("dev.json", read_lines(shared / "data/mini/devset/search.dev.json")[:30]),
    )
    dureader("evaluate", "--load_dir", "starter", *flags)

    def embedded(*source):
        dureader("report", *source, *flags)
        found = re.findall(
            r'application/json" id="[\w-]+">(.*?)</script>', Path("report.html").read_text("utf-8")
        )
        return list(map(json.loads, found))

    (of_model, *_), (rows, *documents) = (
        embedded("--load_dir", "starter"),
        embedded("data/results/dev_result.json"),
    )
    assert [(row["lost"] or [0])[0] for row in of_model] == [
        (row["lost"] or [0])[0] for row in rows
    ]
    for row, own in zip(rows, (own["documents"] for own in documents), strict=True):
        marked = [
            text
            for d in own
            for p in d["paragraphs"]
            for text, mark in p.get("parts", [])
            if mark & 1
        ]
        answer = Counter(filter(str.isalnum, row["prediction"]))
        assert not Counter(filter(str.isalnum, "".join(marked))) - answer and bool(marked) == bool(
            answer
        )


def test_the_other_system_is_shown_and_what_it_lacks_is_warned_of(sample, open_page):
    devset = sample / "search.dev.json"
    lines = [
        {"question_id": r["question_id"], "answers": r["fake_answers"]} for r in read_lines(devset)
    ]
    flags = (
        write_lines("ours.json", lines),
        devset,
        "--against",
        write_lines("theirs.json", lines[:8]),
    )
    assert "theirs.json lacks 4 predictions" in dureader("report", *flags).err
    page = open_page(Path("report.html").resolve().as_uri(), width=390)
    other = dureader("score", "theirs.json", devset, "--json").json()["rouge_l"]
    assert f"{other:.2f}" in page.inner_text("#other") and "theirs.json" in page.inner_text(
        "#other"
    )
    assert "lacks 4" in page.inner_text("#other-missing")
    page.click("text=0 lost")
    page.wait_for_selector(".count:text('0–0 of 0')")
    assert "0 won" in page.inner_text("#difference")
    page.click("text=4 missing in the other")
    page.wait_for_selector(".count:text('1–4 of 4')")
    assert 0 <= page.locator(".row").first.bounding_box()["y"] < 800


def test_a_questions_link_holds_its_id_and_opening_a_row_does_not_move_it(show):
    cases = many()
    for number, case in enumerate(cases):
        case.question = "问" * (number % 60)
    page = show(cases, width=1280)
    page.goto(page.url + "#sort=id&descending=1&open=7")
    row = page.wait_for_selector(".row[aria-expanded=true]")
    assert row.get_attribute("data-id") == "7" and -1 <= row.bounding_box()["y"] < 800
    row = page.locator(".row").nth(14)
    row.scroll_into_view_if_needed()
    before = row.bounding_box()
    row.click()
    assert row.bounding_box() == pytest.approx(before, abs=1) and page.url.endswith("open=7&open=5")


def test_a_models_report_says_why_an_answer_was_chosen(model, sample, open_page):
    flags = "--load_dir", model, "--devset", sample / "search.dev.json"
    dureader("report", *flags, "--rank_prior", 0, 1, 0)
    page = open_page(Path("report.html").absolute().as_uri())
    page.click(".row")
    shares = [
        re.findall(r"[\d.]+", text) for text in page.locator(".probability").all_inner_texts()
    ]
    assert sum(float(before) for before, _ in shares) == pytest.approx(100, abs=0.3)
    assert [after for _, after in shares[:2]] == ["0.0", "100.0"] and page.locator(
        ".next"
    ).count() >= 3
