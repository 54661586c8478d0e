import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dureader import Reader
from helpers import COMMAND, ENVIRONMENT, HOSTILE, SAMPLE, call, dureader

pytest.importorskip("fastapi")

from dureader.server.service import MOST_WAITING, Service  # noqa: E402
from dureader.server.listening import Server  # noqa: E402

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
        assert call(url, "/ask", {"question": "隧道全长多少米？"})[1]["text"] == f"{length}米"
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
