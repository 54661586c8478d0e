"""HTTP in a thread of its own. The main thread answers, and so it gets the signals."""

import ipaddress
import queue
import socket
import threading

import uvicorn

from dureader.devices.signals import on_signals
from dureader.errors import DuReaderError, UsageError
from dureader.server.app import Service, make_app
from dureader.server.guard import Guard

_LONGEST_SHUTDOWN = 300  # seconds; a client that stalls must not hold it for ever


class Server:
    """It listens from the start of its `with` block."""

    def __init__(self, service: Service, host: str, port: int, token: str) -> None:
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
            Guard(make_app(service), on_loopback, token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=_LONGEST_SHUTDOWN,
        )
        self.jobs, self.http = service.jobs, uvicorn.Server(config)
        self.thread = threading.Thread(target=self.http.run, args=([listener],), daemon=True)

    def __enter__(self) -> None:
        self.thread.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.thread.join(5)

    def work(self) -> None:
        """Until a signal has come, and the requests under way are answered."""
        with on_signals(self.stop):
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

    def stop(self, *_: object) -> None:
        self.http.should_exit = True
