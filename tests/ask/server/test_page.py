"""The page, in a browser."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from dureader import Collection
from dureader_ask.evaluation.labelled import Labelled, read_questions
from helpers import HOSTILE, ROOT, SAMPLE, blocks, call, dureader, serving
from pdf_files import pdf

pytest.importorskip("fastapi")

from dureader_ask.server.question_log import QuestionLog  # noqa: E402

QUESTION = "借期是多久？"
FILES = {
    "notes.md": (SAMPLE / "notes.md").read_text("utf-8"),
    "odd.txt": f"{HOSTILE}{'x' * 90}。水塔的高度是42米。",
    "more/prices.csv": "型号,售价\nT8,1599元\nT9,2499元\n",
    "more/setup.md": "安装打印机的命令如下：\n\n```\nif ready:\n    install()\n```",
    "broken.docx": "x",
}


@pytest.fixture
def collection(reader):
    for name, text in FILES.items():
        Path("d", name).parent.mkdir(parents=True, exist_ok=True)
        Path("d", name).write_text(text, "utf-8")
    return Collection(Path("d").absolute(), reader, short_names=True)


@pytest.fixture
def url(collection, reader):
    with serving(collection, reader) as address:
        yield address


def ask_on(page, question, shown):
    page.fill("#question", question)
    page.press("#question", "Enter")
    page.wait_for_selector(shown)


def test_it_says_what_it_answers_from(url, open_page):
    page = open_page(url, locale="zh-CN")
    assert page.inner_text("summary:not(:empty)") == "答案来自 4 个文件；另有 1 个未读取"
    page.click("summary")
    assert "more/prices.csv" in page.locator(".read li").all_inner_texts()
    assert page.inner_text(".unread") == "broken.docx: 文件已损坏"
    shutil.rmtree("d")
    ask_on(page, QUESTION, ".error")
    assert "没有任何文件" in page.inner_text("#status") and "不存在" in page.inner_text(".unread")


def test_it_answers_guesses_declines_and_goes_back(url, open_page):
    page = open_page(url)
    ask_on(page, "T9的售价是多少？", ".best.sure")
    assert page.locator(".best th").all_inner_texts() == ["型号", "售价"]
    assert page.inner_text(".best td mark") == "2499元" and not page.locator(".marking").count()
    assert page.inner_text(".best .place").startswith("more/prices.csv · line 3")
    ask_on(page, "木星有多少颗卫星的轨道是逆行的？", ".none")
    assert "no answer" in page.inner_text(".verdict") and not page.locator("mark").count()
    page.go_back()
    page.wait_for_selector(".best")
    assert page.input_value("#question") == "T9的售价是多少？"
    ask_on(page, "售价是多少？", ".best.guess")
    assert page.locator(".best .section mark").count() == 1 and not page.locator(".answer").count()
    assert "Several values fit" in page.inner_text(".reason")
    ask_on(page, "水塔的高度是多少", ".answer mark")
    assert page.inner_text(".answer") == "水塔的高度是42米"
    assert page.inner_text(".answer mark") == "42米"


def test_other_candidates_are_shown_also_in_one_section_and_code_is_code(url, open_page):
    for number in range(6):
        Path(f"d/{number}.md").write_text(f"期刊的借期为{number + 2}天，可续借3天。", "utf-8")
    page = open_page(f"{url}/?q={QUESTION}")
    page.wait_for_selector(".more")
    before = page.locator("article").count()
    page.click(".more")
    assert page.locator("article").count() > before
    Path("d/tower.txt").write_text("灯塔的高度是17米。灯塔的高度是19米。", "utf-8")
    ask_on(page, "灯塔的高度是多少？", ".best:has-text('灯塔')")
    assert {"17米", "19米"} <= set(page.locator("mark").all_inner_texts())
    ask_on(page, "安装打印机的命令", "pre code")
    assert page.inner_text("pre code") == "if ready:\n    install()"


def test_it_suits_a_phone_and_shows_text_as_text(url, open_page):
    page = open_page(f"{url}/?q=水塔的高度是多少", width=390)
    assert HOSTILE in page.inner_text(".best .section") and not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_token_is_asked_for_on_arrival_and_may_be_chinese(collection, reader, open_page):
    with serving(
        collection, reader, "口令Ａ堠"
    ) as url:  # the last ends in a byte that is a space in Latin-1
        page = open_page(url)
        for token, shown in (
            ("错的", ".error:has-text('token is wrong')"),
            ("口令Ａ堠", "summary:has-text('read: 4')"),
        ):
            page.fill("#token", token)
            page.press("#token", "Enter")
            page.wait_for_selector(shown)
        ask_on(page, QUESTION, ".best")


def test_errors_are_told_apart_and_a_stalled_server_is_given_up(url, open_page):
    page = open_page(url, locale="zh-CN")
    page.route("**/ask", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    ask_on(page, QUESTION, ".error:has-text('服务出错（错误 500）')")
    page.route("**/ask", lambda route: route.abort())
    ask_on(page, QUESTION, ".error:has-text('无法连接')")
    held = []
    page.route("**/ask", lambda route: held.append(route))
    page.clock.install()
    with page.expect_request("**/ask"):
        for _ in range(30):
            page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.press("Enter")
    page.clock.fast_forward(100_000)
    page.wait_for_selector(".error:has-text('没有及时响应')")
    assert len(held) == 1


def test_marked_questions_are_a_questions_file(collection, reader, open_page):
    with serving(collection, reader, log=QuestionLog("log.jsonl")) as url:
        page = open_page(url)
        ask_on(page, "水塔的高度是多少", ".marking")
        ask_on(page, "T9的售价是多少？", ".best:has-text('2499') .marking")
        page.click(".right")
        page.wait_for_selector("text=Noted")
        ask_on(page, QUESTION, ".wrong")
        page.click(".wrong")
        page.fill(".correction", "三十天")
        with page.expect_response("**/mark"):
            page.press(".correction", "Enter")
    assert "42米" in Path("log.jsonl").read_text("utf-8")
    assert read_questions("log.jsonl") == [
        Labelled("T9的售价是多少？", ["2499元"], "more/prices.csv"),
        Labelled(QUESTION, ["三十天"]),
    ]
    assert ".jsonl" in dureader("serve", "d", "--log_questions", "d/log.txt", code=2).err


def test_a_right_guess_is_logged_with_its_value_and_a_wrong_one_may_have_no_answer(
    collection, reader, open_page
):
    with serving(collection, reader, log=QuestionLog("log.jsonl")) as url:
        page = open_page(url)
        ask_on(page, "售价是多少？", ".best.guess .marking")
        value = page.inner_text(".best mark")
        assert page.locator(".best .verdict + .reason").count() == 1
        rows = page.locator("article:not(.nearest) table").all_inner_texts()
        assert len(rows) == len(set(rows))
        page.click(".right")
        page.wait_for_selector("text=Noted")
        assert read_questions("log.jsonl") == [Labelled("售价是多少？", [value], "more/prices.csv")]
        page.reload()
        page.click(".wrong")
        page.click(".no-answer")
        page.wait_for_selector("text=Noted")
    assert read_questions("log.jsonl") == [Labelled("售价是多少？", [])]


def test_a_partly_read_file_is_listed_once_and_what_is_hidden_is_only_counted(
    collection, url, open_page
):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (
        ["键", *(f"很长的第{n}列名称" for n in range(20)), "押金"],
        ["甲房", *range(20), "88元"],
        ["乙房", *range(20), "99元"],
    ):
        book.active.append(row)
    book.create_sheet("裁员; 名单").sheet_state = "hidden"
    book.save("d/a.xlsx")
    Path("d/.secret").write_text("x")
    listed = call(url, "/files")[1]
    assert listed["hidden"] == 1 and not any(word in str(listed) for word in ("名单", "secret"))
    page = open_page(url)
    ask_on(page, "乙房的押金是多少？", ".best td mark")
    assert "5, 1 of them in part; 1 more were not read" in page.inner_text("summary")
    assert page.locator("#listing li:has-text('a.xlsx')").count() == 1
    key, section = (
        page.locator(f".best {part}").first.bounding_box() for part in ("td", ".section")
    )
    assert key["x"] >= section["x"] - 1


def test_a_file_that_cannot_be_opened_says_so_beside_its_button(
    collection, reader, open_page, monkeypatch
):
    with serving(collection, reader, originals=True) as url:
        page = open_page(f"{url}/?q={QUESTION}", width=390)
        monkeypatch.setattr(collection, "path_of", lambda name: "deleted meanwhile")
        page.click(".best .original")
        assert "no longer there" in page.inner_text(".best .place .error")


def test_names_in_gbk_stay_apart_and_only_never_matches_the_folders_place(collection, url):
    for name, code in (("甲", "gbk"), ("乙", "gbk"), ("乙", "utf-8")):
        Path(os.fsdecode(f"d/{name}.txt".encode(code))).write_text(name + code, "utf-8")
    texts = [
        Path(collection.path_of(n)).read_text("utf-8")
        for n in call(url, "/files")[1]["files"]
        if n.endswith(".txt") and n != "odd.txt"
    ]
    assert sorted(texts) == ["乙gbk", "乙utf-8", "甲gbk"] and collection.path_of("甲.txt")
    assert call(url, "/search", {"question": "借期", "only": f"{Path.cwd()}/*"})[0] == 422


def test_a_correction_that_is_not_saved_says_so_and_stays(collection, reader, open_page):
    with serving(collection, reader, log=QuestionLog("log.jsonl")) as url:
        page = open_page(f"{url}/?q={QUESTION}")
        page.click(".wrong")
        page.fill(".correction", "三十天")
        page.route("**/mark", lambda route: route.fulfill(status=507, body="{}"))
        page.press(".correction", "Enter")
        page.wait_for_selector(".marking .error")
        assert page.input_value(".correction") == "三十天" and "Noted" not in page.inner_text(
            ".marking"
        )


def test_an_original_is_saved_and_a_pdf_opens_at_its_page(collection, reader, open_page):
    Path("d/b.pdf").write_bytes(
        pdf([(70, 90, 10, "Nothing here.")], [(70, 90, 10, "The gate code is 4711.")])
    )
    with serving(collection, reader, originals=True) as url:
        page = open_page(f"{url}/?q={QUESTION}")
        with page.expect_download() as saving:
            page.click(".best .original")
        assert Path(saving.value.path()).read_text("utf-8") == FILES["notes.md"]
        page.evaluate("() => { window.open = () => (window.tab = {}); }")
        ask_on(page, "gate code", "article:has-text('4711')")
        page.locator("article:has-text('4711') .original").first.click()
        while not (address := page.evaluate("window.tab.location")):
            page.wait_for_timeout(20)
        assert address.startswith("blob:") and address.endswith("#page=2")


def test_a_wide_row_is_readable_on_a_phone(url, open_page):
    names = "型号,售价,颜色,重量,产地,保修,库存,说明"
    Path("d/wide.csv").write_text(
        f"{names}\nK7,99元,红,2克,沪,一年,3台,适合在家里和办公室使用\n", "utf-8"
    )
    page = open_page(f"{url}/?q=K7的售价是多少", width=390)
    page.wait_for_selector(".best td")
    assert min(cell.bounding_box()["width"] for cell in page.locator(".best td").all()) > 200


def test_behind_the_manuals_nginx_under_a_path(collection, reader, open_page, tmp_path):
    if not (nginx := shutil.which("nginx")):
        assert not os.environ.get("CI"), "CI installs nginx"
        pytest.skip("no nginx")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with serving(collection, reader, public_hosts=["docs.example.com"]) as url:
        location = blocks(ROOT / "docs/ask/serve.md", "nginx")[0].replace(
            "http://127.0.0.1:8000", url
        )
        folders = "".join(
            f"{name}_temp_path {tmp_path};"
            for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        Path("nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}\n"
            f"http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"
        )
        with subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as proxy:
            try:
                while proxy.poll() is None and not Path("pid").exists():
                    time.sleep(0.01)
                public, asked = f"http://127.0.0.1:{port}", {"question": QUESTION}
                hosts = "docs.example.com", "other.example.com"
                assert [
                    call(public, "/qa/ask", asked, Host=h, Origin=f"https://{h}")[0] for h in hosts
                ] == [200, 400]
                ask_on(open_page(f"{public}/qa"), QUESTION, ".best")
            finally:
                proxy.terminate()
