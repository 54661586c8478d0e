"""Calls a server of the OpenAI chat protocol, and turns each failure into one clear message."""

import hashlib
import json
import os
import re
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import Future
from concurrent.futures import TimeoutError as NoReply
from contextlib import suppress
from pathlib import Path
from typing import Any

from dureader.errors import ChatError, MissingExtra, UsageError
from dureader.files.writing import whole_file
from dureader.readers.chat.prompts import Messages
from dureader.readers.chat.replies import Reply, object_in

ADDRESS, KEY, TIMEOUT = "OPENAI_BASE_URL", "OPENAI_API_KEY", "DUREADER_CHAT_TIMEOUT"
_SECONDS = 120  # for one call, with all of its tries
_RETRIES = 4
_call = threading.local()
_TOO_LONG = re.compile(
    r"context|too long|too many tokens|maximum.{0,20}(length|tokens)", re.IGNORECASE
)


class ChatModel:
    """Threads may share it. With a `cache_dir`, no request is sent twice."""

    def __init__(self, name: str, cache_dir: Path | None = None) -> None:
        address, self._key = os.environ.get(ADDRESS, "").strip(), os.environ.get(KEY, "").strip()
        if not name:
            raise UsageError("name the chat model, as in chat:qwen3")
        if not re.match(r"https?://\S+$", address, re.IGNORECASE):
            raise UsageError(
                f"set {ADDRESS} to the chat server's address, such as http://localhost:11434/v1; "
                "there is no default, so that no text leaves this machine unasked"
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY} holds a character that no key has")
        try:
            import openai
        except ImportError:
            raise MissingExtra.of("a chat model", "chat") from None
        self.name, self.cache_dir, self.seconds = name, cache_dir, _seconds()
        self.address = re.sub(r"//[^/]*@|\?.*", lambda part: "//" * (part[0][0] == "/"), address)
        self._openai, self._settings = openai, {"temperature": 0}
        self._client = openai.OpenAI(
            base_url=address,
            api_key=self._key or "none",
            max_retries=_RETRIES,
            timeout=self.seconds,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [_unless_given_up]}),
        )
        self._counts: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._asking: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def ask(self, messages: Messages) -> Reply | None:
        """None where the model replied, but not in the form that it was asked for."""
        reply = object_in(self._kept(messages) if self.cache_dir else self._call(messages))
        if reply is None:
            self.count("unusable")
        return reply

    def count(self, name: str, amount: int = 1) -> None:
        with self._counting:
            self._counts[name] += amount

    def summary(self) -> str:
        counts = self._counts
        tokens = f"{counts['read']:,} tokens read and {counts['written']:,} written"
        if counts["uncounted"]:
            tokens += f" (the server gave no count for {counts['uncounted']} calls)"
        return (
            f"chat:{self.name}: {counts['calls']} calls, {tokens}; "
            f"{counts['kept']} replies from the cache; {counts['invented']} pointed at no text, "
            f"and {counts['unusable']} were unusable"
        )

    def _kept(self, messages: Messages) -> str:
        assert self.cache_dir
        key = hashlib.sha256(json.dumps([self.address, self.name, messages]).encode()).hexdigest()
        path = self.cache_dir / "chat" / key[:2] / f"{key[2:32]}.json"
        with self._counting:
            lock = self._asking[key]
        with lock:
            with suppress(FileNotFoundError, ValueError):
                text = str(json.loads(path.read_bytes()))
                self.count("kept")
                return text
            text = self._call(messages)
            with whole_file(path) as file:
                file.write(json.dumps(text).encode())
            return text

    def _call(self, messages: Messages) -> str:
        completion = self._completion(messages)
        try:
            [choice, *_] = completion.choices
            text = choice.message.content or ""
            text = text if isinstance(text, str) else "".join(part.get("text", "") for part in text)
        except (AttributeError, TypeError, ValueError):
            raise self._error(
                f"its reply is no chat completion; does {ADDRESS} end in /v1?"
            ) from None
        usage = getattr(completion, "usage", None)
        self.count("calls")
        self.count("read", getattr(usage, "prompt_tokens", 0) or 0)
        self.count("written", getattr(usage, "completion_tokens", 0) or 0)
        self.count("uncounted", not usage)
        if object_in(text) is None and choice.finish_reason == "length":
            raise self._error("the reply was cut off; give the model a longer context")
        if not text.strip():
            raise self._error(f"the reply is empty ({choice.finish_reason})")
        return str(text)

    def _completion(self, messages: Messages) -> Any:
        openai = self._openai
        try:
            return self._send(messages).result(self.seconds)
        except (NoReply, openai.APITimeoutError):
            cause = f"no reply in {self.seconds:g} seconds; {TIMEOUT} sets that limit"
        except openai.APIConnectionError as error:
            cause = f"it cannot be reached ({error.__cause__})"
        except openai.APIStatusError as error:
            cause = _cause(error, self.name)
            if error.status_code == 400 and "temperature" in cause and self._settings:
                self._settings = {}  # some hosted models allow only their own
                return self._completion(messages)
        except (openai.OpenAIError, ValueError) as error:
            cause = f"its reply cannot be read ({type(error).__name__})"
        raise self._error(cause)

    def _send(self, messages: Messages) -> Future[Any]:
        """In a thread: the client's own limit starts again with each try, and with each byte."""
        reply: Future[Any] = Future()

        def send() -> None:
            _call.deadline = time.monotonic() + self.seconds
            try:
                create: Any = self._client.chat.completions.create
                reply.set_result(create(model=self.name, messages=messages, **self._settings))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        return reply

    def _error(self, cause: str) -> ChatError:
        message = f"the chat server at {self.address}: {cause}"
        return ChatError((message.replace(self._key, "[the key]") if self._key else message)[:500])


def _unless_given_up(_: object) -> None:
    """A try that nobody waits for would still be paid for."""
    if time.monotonic() > _call.deadline:
        raise TimeoutError


def _cause(error: Any, model: str) -> str:
    said = (
        error.body.get("message", error.message) if isinstance(error.body, dict) else error.message
    )
    said = " ".join(str(said).split())
    if error.status_code in (401, 403):  # its own words may repeat a part of the key
        return f"it refuses the key (HTTP {error.status_code}); check {KEY}"
    if error.status_code != 429 and _TOO_LONG.search(said) and "deadline" not in said:
        return f"the model's context is too short; give it 8,000 tokens or more ({said})"
    if error.status_code == 404 or re.search(
        "model.*(not (found|exist)|invalid|unknown)", said, re.IGNORECASE
    ):
        return f"it does not know the model {model}, or {ADDRESS} lacks its /v1 ({said})"
    return f"it answers with HTTP {error.status_code} ({said})"


def _seconds() -> float:
    text = os.environ.get(TIMEOUT, "").strip() or str(_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise UsageError(f"{TIMEOUT} takes a number of seconds above 0")
    return float(text)
