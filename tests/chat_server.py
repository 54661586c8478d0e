"""A stand-in for a server of the OpenAI chat protocol, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-not-a-real-key"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        reply = self.server.respond(json.loads(body["messages"][-1]["content"]))
        if not isinstance(reply, tuple):  # it gives no token counts, unless a test does
            text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
            reply = 200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        with suppress(OSError):
            self.send_response(reply[0])
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(monkeypatch):
    """Set its `respond` to a function of what the model is shown."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.block_on_close = [], False
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def quoting(quote, **more):
    """A model that finds the quote, and otherwise declines."""

    def respond(shown):
        found = [own["section"] for own in shown.get("sections", []) if quote in own["text"]]
        return {"section": found[0], "quote": quote, **more} if found else {"section": None}

    return respond
