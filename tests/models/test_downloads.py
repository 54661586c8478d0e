"""First downloads, from a stand-in for Hugging Face on loopback."""

import json
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from dureader import DuReaderError, Reader
from dureader.models.config import read_arrays
from dureader.models.importers import downloads

hub = pytest.importorskip("huggingface_hub")


@pytest.mark.parametrize(
    ("status", "cause"),
    [(429, "HTTP 429: too many requests"), (404, "no such model, or"), (None, "stalled")],
)
def test_a_failed_download_gives_its_true_cause(monkeypatch, status, cause):
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(status) if status else ended.wait(60)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)
        monkeypatch.setattr(hub, "hf_hub_url", lambda name, file: f"{address}/{name}/{file}")
        monkeypatch.setattr(downloads, "SECONDS", 0.5 if status is None else 60)
        monkeypatch.setattr("time.sleep", lambda _: None)  # between the library's own tries
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with pytest.raises(DuReaderError, match=cause):
                Reader.load("owner/name")
        finally:
            ended.set()
            server.shutdown()
    assert hub.constants.HF_HUB_DISABLE_XET


def test_weights_in_bfloat16_are_read():
    header = json.dumps({"a": {"dtype": "BF16", "shape": [1, 2], "data_offsets": [0, 4]}}).encode()
    Path("w").write_bytes(
        struct.pack("<Q", len(header)) + header + struct.pack("<2H", 0x3FC0, 0xC000)
    )
    assert np.array_equal(read_arrays(Path("w"))["a"], [[1.5, -2.0]])
