"""One test's folder in each store, as the store's own client sees it."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from cli import seqtool
from servers import relay
from servers.hdfs import Hdfs
from servers.process import LOOPBACK, wait_until
from servers.s3 import BUCKET, S3

BLOCK_SIZE = 1 << 20


class S3Folder:
    def __init__(self, server: S3, name: str) -> None:
        self.server = server
        self.url = f"s3://{BUCKET}/{name}"
        self._prefix = f"{name}/"

    def put(self, local: Path, name: str) -> str:
        """Uploads a file or a tree, and returns its URL."""
        for file in [local] if local.is_file() else filter(Path.is_file, local.rglob("*")):
            key = self._prefix + str(name / file.relative_to(local))
            self.server.client.put_object(Bucket=BUCKET, Key=key, Body=file.read_bytes())
        return f"{self.url}/{name}"

    replace = put

    def get(self, name: str) -> bytes:
        return bytes(self.server.client.get_object(Bucket=BUCKET, Key=self._prefix + name)["Body"].read())

    def names(self) -> list[str]:
        """Every file, and every unfinished upload under a hidden name."""
        objects = self.server.client.list_objects_v2(Bucket=BUCKET, Prefix=self._prefix).get("Contents", [])
        uploads = self.server.client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", [])
        keys = [found["Key"].removeprefix(self._prefix) for found in objects]
        return sorted(keys + [".upload" for found in uploads if found["Key"].startswith(self._prefix)])

    def metered(self, *arguments: object) -> tuple[str, int]:
        """Runs seqtool, and returns what it printed and how many bytes the server sent."""
        with relay.start(self.server.port) as meter:
            return seqtool(*arguments, "--endpoint", f"http://{LOOPBACK}:{meter.port}"), meter.downloaded


class HdfsFolder:
    def __init__(self, server: Hdfs, name: str) -> None:
        self.server = server
        self.url = f"hdfs://cluster/{name}"
        self._blocks: dict[str, set[str]] = {}
        server("fs", "-mkdir", self.url)

    def put(self, local: Path, name: str) -> str:
        """Uploads a file or a tree, and returns its URL."""
        before = self.server.blocks()
        self.server("fs", "-put", "-f", "-d", local, f"{self.url}/{name}")
        self._blocks[name] = self.server.blocks() - before
        return f"{self.url}/{name}"

    def replace(self, local: Path, name: str) -> None:
        """Uploads over a file, and waits until the DataNode no longer serves the old one."""
        old = self._blocks[name]
        self.put(local, name)
        wait_until(lambda: not old & self.server.blocks(), "the old blocks to go")

    def get(self, name: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.server("fs", "-get", f"{self.url}/{name}", f"{folder}/copy")
            return Path(folder, "copy").read_bytes()

    def names(self) -> list[str]:
        """Every file, hidden ones too."""
        lines = self.server("fs", "-ls", "-R", self.url).splitlines()
        return sorted(line.split(f"{self.url}/")[1] for line in lines if line.startswith("-"))

    def metered(self, *arguments: object) -> tuple[str, int]:
        """Runs seqtool, and returns what it printed and how many bytes the DataNode sent."""
        before = int(self.server("bytes-read"))
        printed = seqtool(*arguments)
        wait_until(lambda: int(self.server("bytes-read")) > before, "the DataNode to count the read")
        return printed, int(self.server("bytes-read")) - before


def cat_around(url: str, event: Callable[[], object]) -> subprocess.CompletedProcess[bytes]:
    """Prints a large file, with `event` early in the read: a full pipe holds the reader still meanwhile."""
    command = [os.environ["SEQTOOL"], "cat", "--threads", "1", url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout
        first = process.stdout.read(1)
        event()
        rest, errors = process.communicate(timeout=120)
    return subprocess.CompletedProcess(command, process.returncode, first + rest, errors)
