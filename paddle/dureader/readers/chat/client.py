"""Gets a usable reply from a chat model, keeps it, and counts what that cost."""

import hashlib
import json
import math
import re
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from dureader.errors import ChatError, QuestionFailed, UsageError
from dureader.files.writing import whole_file
from dureader.readers.chat.prompts import Messages
from dureader.readers.chat.replies import Reply, object_in
from dureader.readers.chat.server import ChatServer
from dureader.readers.chat.settings import ADDRESS, FIELDS

_TRIES = 2  # for a reply in the asked form
_MOST_FAILURES = 20  # in a row; then the fault is not the questions'
_SMALLEST_CONTEXT = 256  # tokens; a lower count is of something else, such as what was not cached
_PADDING = "\n" + " ".join(map(str, range(100)))


class ChatModel:
    """Threads may share it. With a `cache_dir`, no usable reply is asked for twice."""

    def __init__(self, name: str, cache_dir: Path | None = None) -> None:
        if not name:
            raise UsageError("name the chat model, as in chat:qwen3")
        self.name, self.cache_dir, self.server = name, cache_dir, ChatServer(name)
        self._counts: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._asking: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def ask(self, messages: Messages, field: str | None) -> Reply:
        """The reply must have that `field`, or with None, any of ours."""
        try:
            reply = self._kept(messages, field) if self.cache_dir else self._usable(messages, field)
        except QuestionFailed as error:
            self.count("failed in a row")
            if self._counts["failed in a row"] >= _MOST_FAILURES:
                raise ChatError(str(error)) from None
            raise
        self._counts["failed in a row"] = 0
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

    def _kept(self, messages: Messages, field: str | None) -> Reply:
        assert self.cache_dir
        request = [self.server.address, self.name, messages, *self.server.fields.items()]
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        path = self.cache_dir / "chat" / key[:2] / f"{key[2:32]}.json"
        with self._counting:
            lock = self._asking[key]
        with lock:
            with suppress(FileNotFoundError, ValueError):
                if reply := _in_form(str(json.loads(path.read_bytes())), field):
                    self.count("kept")
                    return reply
            reply = self._usable(messages, field)
            with whole_file(path) as file:
                file.write(json.dumps(json.dumps(reply)).encode())
            return reply

    def _usable(self, messages: Messages, field: str | None) -> Reply:
        for _ in range(_TRIES):
            completion, tokens = self._counted(messages)
            self._refuse_a_cut_prompt(messages, tokens)
            text, ending = _text_of(completion)
            if reply := _in_form(text or "", field):
                return reply
            if ending == "length":
                raise self.server.error(
                    f"the reply was cut off; raise max_tokens in {FIELDS}, or the model's context",
                    QuestionFailed,
                )
            if ending in ("content_filter", "sensitive"):
                raise self.server.error("its content filter refuses this question", QuestionFailed)
            self.count("unusable")
        cause = "twice, its reply was not in the form that was asked for"
        if text is None:
            cause = f"twice, its reply was no chat completion; does {ADDRESS} end in /v1?"
        raise self.server.error(cause, QuestionFailed)

    def _counted(self, messages: Messages) -> tuple[Any, int]:
        """The completion, and how many tokens the server says that it read."""
        completion = self.server.complete(messages)
        counts = (
            getattr(getattr(completion, "usage", None), f"{n}_tokens", 0)
            for n in ("prompt", "completion")
        )
        read, written = (count if isinstance(count, int) else 0 for count in counts)
        self.count("calls")
        self.count("read", read)
        self.count("written", written)
        self.count("uncounted", not read)
        return completion, read

    def _refuse_a_cut_prompt(self, messages: Messages, tokens: int) -> None:
        """Ollama cuts a prompt without a word. If it did, a longer one has no more tokens."""
        if _may_be_cut(" ".join(message["content"] for message in messages), tokens):
            longer = [messages[0] | {"content": messages[0]["content"] + _PADDING}, *messages[1:]]
            if 0 < self._counted(longer)[1] < tokens + 10:
                raise self.server.error(
                    f"it has cut the prompt to {tokens:,} tokens; raise the model's context to "
                    "8,192 or more (for Ollama, OLLAMA_CONTEXT_LENGTH or the model's num_ctx)"
                )


def _may_be_cut(prompt: str, tokens: int) -> bool:
    """The count is lower than any tokenizer's would be, or is near a power of two: Ollama cuts a
    prompt to its context, or to half of that and a few tokens."""
    if tokens < _SMALLEST_CONTEXT:
        return False
    fewest = 0.5 * len(re.findall("[\u3400-\u9fff]", prompt)) + len(
        re.findall("[A-Za-z0-9]+", prompt)
    )
    return bool(tokens < fewest or abs(tokens - 2 ** round(math.log2(tokens))) <= 8)


def _text_of(completion: Any) -> tuple[str | None, str | None]:
    """And why it ends. None for what is no completion."""
    try:
        [choice, *_] = completion.choices
        text = choice.message.content or ""
        text = text if isinstance(text, str) else "".join(part.get("text", "") for part in text)
        return text, choice.finish_reason
    except (AttributeError, TypeError, ValueError):
        return None, None


def _in_form(text: str, field: str | None) -> Reply | None:
    reply = object_in(text)
    return reply if reply and (field is None or field in reply) else None
