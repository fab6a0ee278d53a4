"""Hadoop's mini cluster: two NameNodes, of which the first is on standby, and one DataNode."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jvm import Jvm

from .process import LOOPBACK


class Hdfs:
    """The steps of interop/hdfs/src/Cluster.java."""

    def __init__(self, jvm: Jvm, folder: Path) -> None:
        self._jvm = jvm
        self._folder = folder
        self.standby_url, self.active_url = (f"hdfs://{LOOPBACK}:{self('port', node)}" for node in (0, 1))

    def __call__(self, step: str, *arguments: object) -> str:
        return self._jvm("Cluster", step, *arguments)

    def blocks(self) -> set[str]:
        """The blocks on the DataNode's disk."""
        return {name for _, _, names in os.walk(self._folder) for name in names if name.startswith("blk_")}

    def environment(self) -> dict[str, str]:
        """The variables that make hdfs://cluster known."""
        return {"HADOOP_CONF_DIR": str(self._folder)}


@contextmanager
def start(folder: Path, block_size: int, java_options: str | None = None) -> Iterator[Hdfs]:
    """Runs the cluster in a JVM of its own."""
    with Jvm("hdfs", java_options) as jvm:
        jvm("Cluster", "start", folder, block_size)
        yield Hdfs(jvm, folder)
