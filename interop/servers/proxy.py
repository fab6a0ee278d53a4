"""An HTTP proxy in front of a real server, which makes the trouble that a network or a busy store would."""

import http.client
import http.server
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .process import LOOPBACK

PIECE = 1 << 15


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request, and the things that can be done with it."""

    protocol_version = "HTTP/1.1"
    server: "Proxy"

    @property
    def length(self) -> int:
        """The size of the request's body."""
        return int(self.headers.get("Content-Length", 0))

    def forward(self, seconds: float = 0) -> None:
        """Takes this long over the first half of the body, and answers as the server does."""
        body, start = bytearray(), time.monotonic()
        while len(body) < self.length:
            body += (piece := self.rfile.read(min(PIECE, self.length - len(body))))
            if not piece:
                raise ConnectionError
            due = start + seconds * min(1, 2 * len(body) / self.length)
            time.sleep(max(0, due - time.monotonic()))

        target = http.client.HTTPConnection(LOOPBACK, self.server.target)
        target.request(self.command, self.path, body, dict(self.headers))
        answer = target.getresponse()
        content = answer.read()
        headers = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
        self._answer(answer.status, {"Content-Length": str(len(content))} | headers, content)
        target.close()

    def refuse(self, status: int, code: str, headers: dict[str, str] | None = None) -> None:
        """Answers with one of S3's errors."""
        self.rfile.read(self.length)
        content = f"<Error><Code>{code}</Code></Error>".encode()
        self._answer(status, {"Content-Length": str(len(content))} | (headers or {}), content)

    def reply(self, xml: str) -> None:
        """Answers in the server's place."""
        self._answer(200, {"Content-Length": str(len(xml.encode()))}, xml.encode())

    def drop(self) -> None:
        """Hangs up halfway through the request."""
        self.rfile.read(self.length // 2)
        self.close_connection = True

    def stall(self) -> None:
        """Stops halfway through the request, for as long as the proxy runs."""
        self.drop()
        self.server.has_stopped.wait()

    def _answer(self, status: int, headers: dict[str, str], content: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def _serve(self) -> None:
        self.server.policy(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _serve

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()


class Proxy(http.server.ThreadingHTTPServer):
    """Hands each request to `policy`."""

    request_queue_size = 256

    def __init__(self, target: int, policy: Callable[[Exchange], None]) -> None:
        super().__init__((LOOPBACK, 0), Exchange)
        # So that the system does not take in a whole upload, and hide the pace.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * PIECE)
        self.target, self.policy, self.has_stopped = target, policy, threading.Event()


@contextmanager
def start(target: int, policy: Callable[[Exchange], None]) -> Iterator[str]:
    """Runs a proxy to the port `target`, and gives its URL."""
    with Proxy(target, policy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{proxy.server_address[1]}"
        finally:
            proxy.has_stopped.set()
            proxy.shutdown()
