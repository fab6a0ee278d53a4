"""A TCP relay, which counts what a server sends, and can delay requests or break the connection."""

import queue
import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile

from .process import LOOPBACK


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port of this machine."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, target: int, cuts: list[int]) -> None:
        super().__init__((LOOPBACK, 0), _Connection)
        self.port: int = self.server_address[1]
        self.target = target
        self.downloaded = 0
        # The first line of each piece that a client sent, which for HTTP includes every request line.
        self.requests: list[bytes] = []
        # The totals of downloaded bytes at which a connection is still to be cut.
        self.cuts = cuts
        # What becomes of each piece that a client sent.
        self.rewrite: Callable[[bytes], bytes] = lambda piece: piece
        # How many seconds each piece that a client sent is on its way.
        self.delay = 0.0
        self._lock = threading.Lock()

    def admits(self, count: int) -> bool:
        """Counts bytes from the server, and says whether they may pass."""
        with self._lock:
            self.downloaded += count
            if self.cuts and self.downloaded > self.cuts[0]:
                self.cuts.pop(0)
                return False
            return True


class _Connection(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with socket.create_connection((LOOPBACK, self.server.target)) as target:
            for end in self.request, target:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_requests, args=(target,), daemon=True).start()
            _send(self._answers(target), self.request)

    def _pass_requests(self, target: socket.socket) -> None:
        pieces = self._requests()
        _send(_delayed(pieces, self.server.delay) if self.server.delay else pieces, target)

    def _requests(self) -> Iterator[bytes]:
        for piece in _receive(self.request):
            self.server.requests.append(piece.split(b"\r\n")[0])
            yield self.server.rewrite(piece)

    def _answers(self, target: socket.socket) -> Iterator[bytes]:
        return takewhile(lambda piece: self.server.admits(len(piece)), _receive(target))


def _receive(source: socket.socket) -> Iterator[bytes]:
    with suppress(OSError):
        while piece := source.recv(1 << 16):
            yield piece


def _send(pieces: Iterator[bytes], sink: socket.socket) -> None:
    with suppress(OSError):
        for piece in pieces:
            sink.sendall(piece)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _delayed(pieces: Iterator[bytes], seconds: float) -> Iterator[bytes]:
    """Each piece so long after it came. As on a real line, one does not hold up the next."""
    line = queue.SimpleQueue[tuple[float, bytes] | None]()

    def take_in() -> None:
        for piece in pieces:
            line.put((time.monotonic() + seconds, piece))
        line.put(None)

    threading.Thread(target=take_in, daemon=True).start()
    while item := line.get():
        time.sleep(max(0, item[0] - time.monotonic()))
        yield item[1]


@contextmanager
def start(target: int, cuts: tuple[int, ...] = ()) -> Iterator[Relay]:
    """Runs a relay to the port `target`."""
    with Relay(target, list(cuts)) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
