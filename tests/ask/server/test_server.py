import http.client
import os
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dureader import Collection, Reader
from helpers import COMMAND, ENVIRONMENT, HOSTILE, SAMPLE, call, dureader, read_lines, serving

pytest.importorskip("fastapi")

from dureader_ask.server import listening  # noqa: E402
from dureader_ask.server.listening import Server  # noqa: E402
from dureader_ask.server.question_log import QuestionLog  # noqa: E402
from dureader_ask.server.service import MOST_WAITING, Service  # noqa: E402

ASKED = {"question": "借期是多久？"}
WITH_DOCUMENTS = {"question": "大桥全长多少米？", "documents": ["大桥全长1260米。"]}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The address and the folder. In the end, SIGTERM must stop it cleanly."""
    root = tmp_path_factory.mktemp("served")
    folder = root / "files"
    folder.mkdir()
    (folder / "notes.md").write_bytes((SAMPLE / "notes.md").read_bytes())
    (folder / "odd.txt").write_text(f"{HOSTILE}{'x' * 90}。水塔的高度是42米。", "utf-8")
    (root / "secret.txt").write_text("保险柜的密码是8642。", "utf-8")
    (folder / "link.txt").symlink_to(root / "secret.txt")
    environment = os.environ | ENVIRONMENT | {"XDG_CACHE_HOME": str(root)}
    command = [*COMMAND, "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        yield process.stdout.readline().split()[-1], folder
        process.terminate()
    assert process.returncode == 0


def test_the_routes_give_what_the_command_and_the_library_do(served):
    url, folder = served
    assert call(url, "/health") == (200, {"status": "ready"})
    assert set(call(url, "/openapi.json")[1]["paths"]) == {
        "/health",
        "/ask",
        "/answer",
        "/mark",
        "/files",
        "/original",
        "/search",
        "/retrieval",
    }
    Path("notes.md").write_bytes((folder / "notes.md").read_bytes())
    printed = dureader("ask", ASKED["question"], "notes.md", "--json").json()
    status, found = call(url, "/ask", ASKED)
    assert status == 200 and found.keys() == printed.keys()
    assert all(found[name] == printed[name] for name in ("text", "spans", "headings", "context"))
    [answer] = Reader.load().answer(**WITH_DOCUMENTS)
    assert call(url, "/answer", WITH_DOCUMENTS)[1]["answers"][0]["text"] == answer.text


def test_an_edit_is_noticed_and_a_link_out_of_the_folder_is_not_followed(served):
    url, folder = served
    for length in (700, 800):
        (folder / "new.txt").write_text(f"隧道全长{length}米。", "utf-8")
        assert (
            call(url, "/ask", {"question": "隧道全长多少米？"})[1]["text"] == f"隧道全长{length}米"
        )
    assert "8642" not in str(call(url, "/ask", {"question": "保险柜的密码是多少？"}))
    assert call(url, "/../secret.txt")[0] == call(url, "/notes.md")[0] == 404


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/ask", b"{", {}, 422, "JSON"),
        ("/ask", b"\xff", {}, 400, "body"),
        ("/ask", {"question": " "}, {}, 422, "question"),
        ("/ask", {"question": "问" * 2001}, {}, 422, "2000"),
        ("/ask", ASKED | {"nbest": 2}, {}, 422, "nbest"),
        ("/answer", ASKED | {"documents": [{"paragraphs": {"a": 1}}]}, {}, 422, "paragraphs"),
        ("/ask", b"", {"Content-Length": "2000000"}, 413, "bytes"),
        ("/ask", [b" " * 1_000_001], {}, 413, "bytes"),
        ("/ask", ASKED, {"Host": "localhost.example"}, 400, "Host"),
        ("/ask", ASKED, {"Origin": "http://other.example"}, 403, "site"),
    ],
)
def test_a_bad_request_gets_its_cause(served, path, body, headers, status, cause):
    found, reply = call(served[0], path, body, **headers)
    assert found == status and cause in reply["detail"]


def test_another_address_needs_a_token(monkeypatch):
    monkeypatch.delenv("DUREADER_TOKEN", raising=False)
    assert "DUREADER_TOKEN" in dureader("serve", "--host", "0.0.0.0", code=2).err
    server = Server(Service(None), "127.0.0.1", 0, "secret")
    with server:
        tokens = "", "Bearer wrong", "Bearer secret"
        found = [call(server.url, "/ask", ASKED, Authorization=token)[0] for token in tokens]
        assert found == [401, 401, 503] and call(server.url, "/health")[0] == 503
        port = server.url.rpartition(":")[2]
        assert "cannot listen" in dureader("serve", "--port", port, code=1).err


def test_a_full_queue_refuses_and_stopping_finishes_what_waits():
    service = Service(None)
    service.reader, server = Reader.load(), Server(service, "127.0.0.1", 0, "")
    with server, ThreadPoolExecutor(MOST_WAITING) as pool:
        request = server.url, "/answer", WITH_DOCUMENTS
        waiting = [pool.submit(call, *request) for _ in range(MOST_WAITING)]
        while not service.jobs.full() and not any(own.done() for own in waiting):
            time.sleep(0.01)
        assert call(*request)[0] == 503
        server.stop()
        server.work()
        assert [own.result()[0] for own in waiting] == [200] * MOST_WAITING


def test_search_and_difys_retrieval(served):
    url, _ = served
    [section] = call(url, "/search", ASKED | {"top_k": 1})[1]["sections"]
    query = {"knowledge_id": "a", "query": "借期是多久？", "metadata_condition": None}
    setting = {"top_k": 3, "score_threshold": section["score"]}
    [record] = call(url, "/retrieval", query | {"retrieval_setting": setting})[1]["records"]
    assert record["content"].endswith(section["text"]) and "三十天" in section["text"]
    assert (record["title"], record["score"]) == ("notes.md", section["score"]) and record[
        "metadata"
    ]["line"]
    assert call(url, "/retrieval", query | {"query": "Mars"}) == (200, {"records": []})
    assert call(url, "/retrieval", query | {"metadata_condition": {"conditions": [{}]}})[0] == 422
    assert call(url, "/health", method="HEAD") == (200, None)
    assert call(url, "/mark", ASKED | {"mark": "right"})[0] == 400


def test_difys_query_may_be_a_whole_conversation(served):
    query = "你好，我想了解一下图书馆的情况。" * 2000 + "借期是多久？"
    assert "三十天" in str(call(served[0], "/retrieval", {"query": query})[1]["records"])


def test_no_reply_tells_where_the_folder_is(served):
    url, folder = served
    replies = [
        call(url, "/ask", ASKED),
        call(url, "/search", ASKED),
        call(url, "/files"),
        call(url, "/retrieval", {"query": "借期"}),
    ]
    assert all(
        "notes.md" in str(reply) and folder.parent.name not in str(reply) for reply in replies
    )


def test_equal_names_in_two_folders_stay_apart():
    for folder in ("a/docs", "b/docs"):
        Path(folder).mkdir(parents=True)
        Path(folder, "n.txt").write_text(f"借期见{folder}", "utf-8")
    found = Collection([Path(f).absolute() for f in ("a/docs", "b/docs")], short_names=True).search(
        "借期"
    )
    assert sorted(section.file for section in found) == ["a/docs/n.txt", "b/docs/n.txt"]


def test_an_original_needs_the_flag_and_the_token_and_is_never_a_page(served):
    assert call(served[0], "/original?file=notes.md")[0] == 403
    Path("d").mkdir()
    Path("d/a.html").write_text("<p>借期三十天<script>1</script>", "utf-8")
    for name in ("d/unread.zip", "outside.txt"):
        Path(name).write_text("x")
    reader, key = Reader.load(), {"Authorization": "Bearer secret"}
    with serving(
        Collection("d", reader, short_names=True), reader, "secret", originals=True
    ) as url:
        assert call(url, "/original?file=a.html")[0] == 401
        for name in ("unread.zip", "../outside.txt", Path("d/a.html").absolute()):
            assert call(url, f"/original?file={name}", **key)[0] == 404
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", "/original?file=a.html", headers=key)
        with connection.getresponse() as reply:
            assert reply.read() == Path("d/a.html").read_bytes()
            assert reply.headers["content-type"] == "application/octet-stream"
            assert reply.headers["content-disposition"].startswith("attachment")


def test_marks_keep_long_lists_and_corrections_and_need_a_question():
    steps = "\n".join(f"{n}. 在服务台填写第{n}张申请表，并交给值班的馆员。" for n in range(1, 9))
    Path("a.md").write_text(f"# 办证步骤\n\n办证步骤如下：\n\n{steps}", "utf-8")
    reader, asked = Reader.load(), {"question": "办证步骤有哪些？"}
    with serving(Collection("a.md", reader), reader, log=QuestionLog("log.jsonl")) as url:
        text = call(url, "/ask", asked | {"min_confidence": 0})[1]["text"]
        call(url, "/mark", asked | {"mark": "right", "answers": [text]})
        call(url, "/mark", ASKED | {"mark": "wrong", "answers": ["三十天"]})
        call(url, "/mark", ASKED | {"mark": "wrong"})
        assert call(url, "/mark", {"question": " ", "mark": "right", "answers": []})[0] == 422
    QuestionLog("log.jsonl").add("", "right", answers=[])
    flags = "--documents", "a.md", "--questions", "log.jsonl", "--min_confidence", 0, "--json"
    outcome = dureader("evaluate", *flags)
    assert len(text) > 150 and (outcome.json()["answerable"], outcome.json()["right"]) == (2, 1)
    assert "line 5: skipped" in outcome.err


def test_every_route_needs_the_token():
    reader = Reader.load()
    with serving(Collection(SAMPLE / "notes.md", reader), reader, "secret") as url:
        for path, body in (("/search", ASKED), ("/retrieval", {"query": "借期"}), ("/files", None)):
            assert [
                call(url, path, body, Authorization=f"Bearer {t}")[0] for t in ("a", "secret")
            ] == [401, 200]


def test_a_slow_chat_model_holds_up_no_search_and_its_failure_is_a_502(chat):
    searched = threading.Event()
    chat.respond = lambda _: searched.wait(60) and (401, {})
    reader = Reader.load("chat:tiny")
    with (
        serving(Collection(SAMPLE / "notes.md", reader), reader) as url,
        ThreadPoolExecutor() as pool,
    ):
        asking = pool.submit(call, url, "/ask", ASKED)
        while not chat.requests and not asking.done():
            time.sleep(0.01)
        assert call(url, "/search", ASKED)[0] == 200 and not asking.done()
        searched.set()
        assert asking.result()[0] == 502


def test_a_stalled_client_holds_the_end_only_for_the_stated_time(monkeypatch):
    monkeypatch.setattr(listening, "LONGEST_SHUTDOWN", 1)
    server = Server(Service(None), "127.0.0.1", 0, "")
    with (
        server,
        socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as client,
    ):
        client.sendall(b"POST /ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        call(server.url, "/health")
        server.stop()
        server.thread.join(60)
        assert not server.thread.is_alive()


def test_a_record_gets_the_answer_of_predict(model, sample):
    dureader("predict", "--load_dir", model, "--testset", sample / "search.dev.json")
    records = read_lines(sample / "search.dev.json")
    with serving(None, Reader.load(model)) as url:
        served = [call(url, "/answer", record)[1]["answers"][0]["text"] for record in records]
        assert call(url, "/answer", {"question_id": 1, "documents": []})[0] == 422
    assert served == [line["answers"][0] for line in read_lines("data/results/test_result.json")]
