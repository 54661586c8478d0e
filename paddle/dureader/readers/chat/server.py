"""Calls a server of the OpenAI chat protocol, and turns each failure into one clear message."""

import re
import ssl
import threading
import time
from concurrent.futures import Future
from concurrent.futures import TimeoutError as NoReply
from typing import Any

from dureader.errors import ChatError, MissingExtra, QuestionFailed
from dureader.readers.chat import settings
from dureader.readers.chat.prompts import Messages
from dureader.readers.chat.settings import ADDRESS, FIELDS, KEY, TIMEOUT

_RETRIES = 4
_MOST_TOKENS = 2048  # of a reply; a quote needs few, and the rest is for a model that must think
_call = threading.local()
_FILTERED = re.compile("filter|inspection|inappropriate|moderat|policy|risk|sensitive|敏感", re.I)
_TOO_LONG = re.compile(r"context|too long|too many tokens|maximum.{0,20}(length|tokens)", re.I)
_NO_MODEL = re.compile("model.*(not (found|exist)|invalid|unknown)", re.I)
_OF_ONE_REQUEST = (400, 422, 451)


class ChatServer:
    def __init__(self, model: str) -> None:
        address, self._key = settings.address(), settings.key()
        self.model, self.seconds, self.fields = model, settings.seconds(), settings.fields()
        self.address = re.sub(r"//[^/]*@|\?.*", lambda part: "//" * (part[0][0] == "/"), address)
        try:
            import openai
        except ImportError:
            raise MissingExtra.of("a chat model", "chat") from None
        self._openai, self._usual = openai, settings.usual_fields(model)
        self._limit = (
            "max_completion_tokens" if "max_completion_tokens" in self.fields else "max_tokens"
        )
        transport: dict[str, Any] = {"event_hooks": {"request": [_unless_given_up]}}
        if settings.is_this_machine(address):  # a proxy would get the documents' text
            transport |= {"trust_env": False, "verify": ssl.create_default_context()}
        try:
            connection = openai.DefaultHttpxClient(**transport)
        except (ImportError, ValueError):  # its words may hold the proxy's password
            raise self.error(
                "the proxy in ALL_PROXY or HTTPS_PROXY cannot be used; for SOCKS, write it as "
                "socks5://HOST:PORT and run `pip install socksio`, or unset the variable"
            ) from None
        try:
            self._client = openai.OpenAI(
                base_url=address,
                api_key=self._key or "none",
                max_retries=_RETRIES,
                timeout=self.seconds,
                http_client=connection,
            )
        except Exception as error:  # of whichever HTTP library it has
            raise self.error(f"{ADDRESS} is no address ({type(error).__name__})") from None

    def complete(self, messages: Messages) -> Any:
        """What came with the status 200: a completion, or else anything."""
        openai = self._openai
        sent = self._usual | {self._limit: _MOST_TOKENS}
        try:
            return self._send(messages, sent | self.fields).result(self.seconds)
        except (NoReply, openai.APITimeoutError):
            cause = f"no reply in {self.seconds:g} seconds; {TIMEOUT} sets that limit"
            raise self.error(cause, QuestionFailed) from None
        except openai.APIConnectionError as error:
            cause = f"it cannot be reached ({error.__cause__})"
        except openai.APIStatusError as error:
            # Some servers refuse a field that they do not know, or allow only their own value.
            refused = {name for name in sent if name in error.message} - self.fields.keys()
            if error.status_code in (400, 422) and refused - {
                "max_tokens",
                "max_completion_tokens",
            }:
                self._usual = {k: v for k, v in self._usual.items() if k not in refused}
                return self.complete(messages)
            if "max_tokens" in refused and "use 'max_completion_tokens'" in error.message.lower():
                self._limit = "max_completion_tokens"
                return self.complete(messages)
            raise self.error(*_cause(error, self.model)) from None
        except (openai.APIResponseValidationError, ValueError):
            return None
        except openai.OpenAIError as error:
            cause = f"its reply cannot be read ({type(error).__name__})"
        raise self.error(cause)

    def error(self, cause: str, kind: type[ChatError] = ChatError) -> ChatError:
        message = f"the chat server at {self.address}: {cause}"
        return kind((message.replace(self._key, "[the key]") if self._key else message)[:500])

    def _send(self, messages: Messages, fields: dict[str, Any]) -> Future[Any]:
        """In a thread: the client's own limit starts again with each try, and with each byte."""
        reply: Future[Any] = Future()

        def send() -> None:
            _call.deadline = time.monotonic() + self.seconds
            try:
                create: Any = self._client.chat.completions.create
                reply.set_result(create(model=self.model, messages=messages, extra_body=fields))
            except Exception as error:
                reply.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        return reply


def _unless_given_up(_: object) -> None:
    """A try that nobody waits for would still be paid for."""
    if time.monotonic() > _call.deadline:
        raise TimeoutError


def _cause(error: Any, model: str) -> tuple[str, type[ChatError]]:
    status, body = error.status_code, error.body
    said = body.get("message", error.message) if isinstance(body, dict) else error.message
    said = " ".join(str(said).split())
    if status in (401, 403):  # its own words may repeat a part of the key
        return f"it refuses the key (HTTP {status}); check {KEY}", ChatError
    if status in _OF_ONE_REQUEST and _FILTERED.search(f"{body} {said}"):
        return f"its content filter refuses this question ({said})", QuestionFailed
    if "enable_thinking" in said:
        return f"""set {FIELDS}='{{"enable_thinking": false}}' ({said})""", ChatError
    if status != 429 and _TOO_LONG.search(said) and "deadline" not in said:
        return f"the model's context is too short; give it 8,000 tokens or more ({said})", ChatError
    if status == 404 or _NO_MODEL.search(said):
        return f"it does not know the model {model}, or {ADDRESS} lacks its /v1 ({said})", ChatError
    kind = QuestionFailed if status in _OF_ONE_REQUEST else ChatError
    return f"it answers with HTTP {status} ({said})", kind
