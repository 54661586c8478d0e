import html
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from dureader import Answer, Span
from dureader.corpus.records import Place, Prediction
from dureader.model.recipes import RECIPES
from dureader.report.analysis import examine, losses, marked_documents
from dureader.report.page import Page
from helpers import dureader, read_lines, shell, spaced, write_lines

HOSTILE = '</script><img src=x onerror="document.title=1"><!--😀'


def case_of(*documents):
    recipe = RECIPES["baseline"].override(extraction="lead", max_p_len=6)
    return examine(spaced("问", *documents, answers=["答 案"]), Place("search.json", 1), recipe)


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
    assert losses(case_of(*documents), Answer(text, 1, 0, ())) == pytest.approx(expected)


def test_prediction_and_reference_are_marked():
    [document] = marked_documents(case_of(["", "😀 答 案 y"]), Answer("", 1, 0, (Span(0, 0, 3),)))
    assert document["paragraphs"][1]["parts"] == [("😀 ", 1), ("答", 3), (" 案", 2), (" y", 0)]


def in_chromium(page, script):
    """Runs the script in the page, and returns its value."""
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not browser:
        assert not os.environ.get("CI"), "CI installs Chromium"
        pytest.skip("no Chromium")
    probe = f"<script>document.body.textContent = JSON.stringify((() => {{ {script} }})())</script>"
    Path("probe.html").write_text(
        Path(page).read_text("utf-8").replace("</body>", probe + "</body>"), "utf-8"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = shell(browser, *flags.split(), *as_root, Path("probe.html").resolve().as_uri()).out
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_page_scores_sorts_filters_and_keeps_text_as_text(model, sample):
    records = read_lines(sample / "search.dev.json")
    hostile = {"question_id": HOSTILE, "question": HOSTILE, "answers": [HOSTILE], "source": HOSTILE}
    write_lines(
        "dev.json",
        [*records, hostile | {"documents": [HOSTILE]}, {"question": "空", "documents": []}],
    )
    dureader("report", "--load_dir", model, "--devset", "dev.json")
    score = dureader("evaluate", "--load_dir", model, "--devset", "dev.json", "--json").json()[
        "rouge_l"
    ]
    assert not re.search(r'(src|href)="http', Path("report.html").read_text("utf-8"))
    found = in_chromium(
        "report.html",
        """
        const all = (selector) => [...document.querySelectorAll(selector)];
        const column = (n) => all(`.row td:nth-child(${n})`).map((cell) => cell.textContent);
        const choose = (id, value, event) => {
          byId(id).value = value;
          byId(id).dispatchEvent(new Event(event));
        };
        all("th[data-key=rouge]")[0].click();
        const sorted = column(6);
        choose("type", "YES_NO", "change");
        const types = column(3);
        choose("type", "", "change");
        choose("search", "onerror", "input");
        all(".row")[0].click();
        return {sorted, types, questions: column(2), images: all("img").length,
          title: document.title,
          marked: all(".detail mark").map((mark) => mark.textContent).join(""),
          scores: byId("scores").textContent, bars: all("#ranks .m1, #ranks .m2").length};
        """,
    )
    assert (
        found["sorted"] == [*sorted(found["sorted"][:-1], key=float), ""]
        and len(found["sorted"]) == 14
    )
    assert (
        found["types"] == ["YES_NO"] * 4
        and f"{score:.2f}" in found["scores"]
        and found["bars"] >= 4
    )
    assert found["questions"] == [HOSTILE] and found["marked"] == HOSTILE
    assert found["images"] == 0 and found["title"] != "1"


def test_ten_thousand_questions_are_shown_a_page_at_a_time():
    page, case = Page("many", "baseline"), case_of(["", "x 答 案"])
    for _ in range(10_000):
        page.add(case, Answer("x", 1, 0, ()), Prediction(1, answers=["x"]))
    with open("report.html", "wb") as file:
        page.write(file)
    script = """byId("next").click();
        return [byId("count").textContent, document.querySelectorAll(".row").length]"""
    assert in_chromium("report.html", script) == ["51–100 of 10000", 50]
