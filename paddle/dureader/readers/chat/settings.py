"""How to reach a chat server, from the environment."""

import ipaddress
import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

from dureader.errors import UsageError

ADDRESS, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
TIMEOUT, FIELDS = "DUREADER_CHAT_TIMEOUT", "DUREADER_CHAT_FIELDS"
_SECONDS = 120  # for one call, with all of its tries


def address() -> str:
    text = os.environ.get(ADDRESS, "").strip()
    if not re.match(r"https?://\S+$", text, re.IGNORECASE):
        raise UsageError(
            f"set {ADDRESS} to the chat server's address, such as http://localhost:11434/v1; "
            "there is no default, so that no text leaves this machine unasked"
        )
    return text


def key() -> str:
    text = os.environ.get(KEY, "").strip()
    if not (text.isascii() and text.isprintable()):
        raise UsageError(f"{KEY} holds a character that no key has")
    return text


def seconds() -> float:
    text = os.environ.get(TIMEOUT, "").strip() or str(_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise UsageError(f"{TIMEOUT} takes a number of seconds above 0")
    return float(text)


def fields() -> dict[str, Any]:
    """They are added to each request."""
    try:
        found = json.loads(os.environ.get(FIELDS, "").strip() or "{}")
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise UsageError(f'{FIELDS} takes a JSON object, such as {{"enable_thinking": false}}')
    if "model" in found or "messages" in found or found.get("stream"):
        raise UsageError(f"{FIELDS} cannot set `model`, `messages` or `stream`")
    return found


def usual_fields(model: str) -> dict[str, Any]:
    """Qwen3 repeats itself without end when it is greedy, and thinks unless it is told not to.
    Ollama and DashScope each have a field of their own for that."""
    if "qwen3" not in model.lower():
        return {"temperature": 0}
    sampling = {"temperature": 0.7, "top_p": 0.8}  # as its card advises
    return sampling | {"reasoning_effort": "none", "enable_thinking": False}


def is_this_machine(url: str) -> bool:
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
        if host.rpartition(".")[2] == "localhost":
            return True
        place = ipaddress.ip_address(host)
    except ValueError:
        return False
    place = getattr(place, "ipv4_mapped", None) or place
    return place.is_loopback or place.is_unspecified
