"""A real one-process HBase and its Thrift gateways, all on 127.0.0.1."""

import signal
import socket
import subprocess
import time
from pathlib import Path

from jvm import INTEROP, Jvm


class HBase(Jvm):
    """The JVM that holds the cluster. Its programs use HBase's own client."""

    def __init__(
        self, folder: Path, options: str = "-Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    ) -> None:
        super().__init__("hbase", options)
        self.site = folder / "hbase-site.xml"
        self("Cluster", folder)

    def start_gateway(self, *flags: str, kind: str = "thrift2") -> int:
        """Starts a gateway in this JVM, and returns its port."""
        port = free_port()
        self("Gateway", self.site, kind, port, *flags)
        _wait_for(port)
        return port


class GatewayProcess:
    """A gateway in a JVM of its own, to be killed and started again on one port."""

    def __init__(self, hbase: HBase) -> None:
        self.port = free_port()
        self._site = hbase.site
        self.start()

    def start(self) -> None:
        """Returns once the gateway listens."""
        program: list[str | Path] = ["Gateway", self._site, "thrift2", str(self.port)]
        self.process = subprocess.Popen([INTEROP / "run", INTEROP / "hbase", *program])
        _wait_for(self.port)

    def freeze(self) -> None:
        """Leaves the gateway's sockets open, with nobody behind them."""
        self.process.send_signal(signal.SIGSTOP)

    def kill(self) -> None:
        """Ends the gateway with no chance to say goodbye."""
        self.process.kill()
        self.process.wait()


def free_port() -> int:
    """A port that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def _wait_for(port: int) -> None:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"no gateway came up on port {port}")
