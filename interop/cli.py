"""Runs the binary that $SEQTOOL names."""

import json
import os
import subprocess
from typing import Any


def attempt(*arguments: object) -> subprocess.CompletedProcess[bytes]:
    """Runs seqtool, whatever its exit status."""
    return subprocess.run([os.environ["SEQTOOL"], *map(str, arguments)], capture_output=True, timeout=120)


def seqtool(*arguments: object) -> str:
    """Runs seqtool, which must succeed, and returns what it printed."""
    finished = attempt(*arguments)
    assert finished.returncode == 0, finished.stderr.decode()
    return finished.stdout.decode()


def refusal(*arguments: object, status: int = 1) -> str:
    """Runs seqtool, which must fail with `status`, and returns its message."""
    finished = attempt(*arguments)
    assert finished.returncode == status, finished.stderr.decode()
    return finished.stderr.decode()


def json_lines(text: str) -> list[Any]:
    """Parses a value from each line."""
    return [json.loads(line) for line in text.split("\n") if line]


def values(*arguments: object) -> list[Any]:
    """The typed values of the records that `seqtool cat` prints."""
    return [record["value"] for record in json_lines(seqtool("cat", "--format", "jsonl", *arguments))]
