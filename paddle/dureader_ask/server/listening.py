"""HTTP in a thread of its own. The main thread answers, and so it gets the signals."""

import asyncio
import ipaddress
import logging
import queue
import socket
import threading
from collections.abc import Sequence

import uvicorn

from dureader.devices.signals import on_signals
from dureader.errors import DuReaderError, UsageError
from dureader_ask.server.app import make_app
from dureader_ask.server.guard import Guard
from dureader_ask.server.service import Service

LONGEST_SHUTDOWN = 20  # seconds; a client that stalls must not hold it for ever


class Server:
    """It listens from the start of its `with` block."""

    def __init__(
        self, service: Service, host: str, port: int, token: str, public_hosts: Sequence[str] = ()
    ) -> None:
        if not 0 <= port < 65536:
            raise UsageError("--port takes a number from 0 to 65535")
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            on_loopback = ipaddress.ip_address(address[0]).is_loopback
            if not on_loopback and not token:
                raise UsageError(f"others can reach {host}, so set a token in DUREADER_TOKEN")
            listener = socket.create_server(address[:2], family=family)
        except (OSError, UnicodeError) as error:
            raise DuReaderError(f"cannot listen on {host}, port {port}: {error}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or replies wait 40 ms
        name, port = listener.getsockname()[:2]
        self.url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        config = uvicorn.Config(
            Guard(make_app(service), on_loopback, token, public_hosts),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=LONGEST_SHUTDOWN,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
        self.jobs, self.http = service.jobs, uvicorn.Server(config)
        self.thread = threading.Thread(target=self.http.run, args=([listener],), daemon=True)

    def __enter__(self) -> None:
        self.thread.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.thread.join(5)

    def work(self, threads: int = 0) -> None:
        """Until a signal has come, and the requests under way are answered.

        A network answers in this thread. Calls to a chat model wait in several `threads`, which do
        not hold up the end.
        """
        for _ in range(threads):
            threading.Thread(target=self._take_jobs, daemon=True).start()
        with on_signals(self.stop):
            if threads:
                self.thread.join()
            self._take_jobs()

    def stop(self, *_: object) -> None:
        self.http.should_exit = True

    def _take_jobs(self) -> None:
        while self.thread.is_alive():
            try:
                job, result = self.jobs.get(timeout=0.1)
            except queue.Empty:
                continue
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(job())
                except Exception as error:  # the route reports it, and the service goes on
                    result.set_exception(error)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A stalled request that is ended at shutdown needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
