"""Calls the Java programs of one folder in a single, long-lived JVM."""

import base64
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

INTEROP = Path(__file__).parent


class JavaError(Exception):
    """A Java program threw; the message ends with its stack trace."""


@dataclass(frozen=True)
class Reply:
    """What a program printed, and how long it took inside the JVM."""

    output: bytes
    seconds: float


class Jvm:
    """A JVM on the classpath of `folder`, which is absolute or lies under interop/."""

    def __init__(self, folder: str | Path, options: str | None = None, jdk: Path | None = None) -> None:
        settings = {"JAVA_OPTS": options, "JAVA_HOME": jdk}
        environment = os.environ | {name: str(value) for name, value in settings.items() if value}
        self._process = subprocess.Popen(
            [INTEROP / "run", INTEROP / folder, "Serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def call(self, program: str, *arguments: object) -> Reply:
        """Runs the main method of the class `program`."""
        assert self._process.stdin and self._process.stdout
        words = (base64.b64encode(str(word).encode()) for word in (program, *arguments))
        self._process.stdin.write(b" ".join(words) + b"\n")
        self._process.stdin.flush()

        line = self._process.stdout.readline()
        if not line:
            raise JavaError(f"the JVM ended while running {program}")
        status, nanoseconds, printed = line.rstrip(b"\n").split(b" ")
        output = base64.b64decode(printed)
        if status != b"ok":
            raise JavaError(output[-4000:].decode(errors="replace"))
        return Reply(output, int(nanoseconds) / 1e9)

    def __call__(self, program: str, *arguments: object) -> str:
        """Runs `program`, and returns what it printed."""
        return self.call(program, *arguments).output.decode()
