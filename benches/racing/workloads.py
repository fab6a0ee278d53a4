"""The input files, which Hadoop writes once into the cache."""

import hashlib
import os
import tempfile
from pathlib import Path

from jvm import INTEROP, Jvm

CACHE = Path(os.environ["SEQTOOL_CACHE"])
GENERATOR = INTEROP / "hadoop/src/race/Workloads.java"


def start_hadoop() -> Jvm:
    """A JVM with the optimising compiler, and room to sort in memory."""
    return Jvm("hadoop", "-Xms1g -Xmx3g -XX:+UseParallelGC")


class Workloads:
    """The inputs at one scale, where 1 is full size."""

    def __init__(self, hadoop: Jvm, scale: float) -> None:
        self.scale = scale
        self._hadoop = hadoop
        version = hashlib.sha256(GENERATOR.read_bytes()).hexdigest()[:8]
        self._folder = CACHE / "workloads" / f"{version}-scale-{scale:g}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, name: str) -> Path:
        path = self._folder / name
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                self._hadoop("Workloads", name, self.scale, Path(scratch, name))
                Path(scratch, name).rename(path)
        return path
