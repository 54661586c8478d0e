"""Signal handlers that last for one block, and leave the host program's as they were."""

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_TAKEN_BY_PADDLE = "SIGTERM SIGSEGV SIGILL SIGFPE SIGABRT SIGBUS".split()


@contextmanager
def on_signals(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier or signal.SIG_DFL)


@contextmanager
def keeping_handlers() -> Iterator[None]:
    """Importing Paddle installs C handlers. Unlike `signal`, sigaction works in any thread."""
    if os.name != "posix":
        yield
        return
    sigaction = ctypes.CDLL(None).sigaction
    saved = {getattr(signal, name): ctypes.create_string_buffer(512) for name in _TAKEN_BY_PADDLE}
    for number, action in saved.items():
        sigaction(number, None, action)
    try:
        yield
    finally:
        for number, action in saved.items():
            sigaction(number, action, None)
