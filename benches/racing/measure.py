"""Timing and memory of whole processes."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

NOWHERE = Path(os.devnull)
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Measure:
    """One run, or the best of several."""

    seconds: float
    peak_mib: float = 0
    # How much of its processor time seqtool spent outside the jobs of its pool.
    serial_share: float | None = None
    write_share: float | None = None


def run(command: Sequence[object], stdout: Path = NOWHERE) -> Measure:
    """Runs a command that must succeed."""
    # A child starts with its parent's peak memory, so a small process must stand between it and Python.
    words = ["/usr/bin/time", "--format=%M", *map(str, command)]
    with stdout.open("wb") as output:
        started = time.perf_counter()
        finished = subprocess.run(words, stdout=output, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - started

    if finished.returncode != 0:
        raise ChildProcessError(f"{' '.join(words[2:])}\n{finished.stderr}")
    share = re.search(r"serial share: (.*) and (.*) in writes", finished.stderr)
    shares = map(float, share.groups() if share else ())
    return Measure(seconds, int(finished.stderr.split()[-1]) / 1024, *shares)


def seqtool(*arguments: object, stdout: Path = NOWHERE) -> Measure:
    """Runs the binary that $SEQTOOL names."""
    return run([os.environ["SEQTOOL"], *arguments], stdout)


@contextmanager
def clocked(is_on: bool = True) -> Iterator[None]:
    """Has seqtool measure its serial share. That slows a short job, so it is for one run among several."""
    if is_on:
        os.environ["SEQTOOL_SERIAL_SHARE"] = "1"
    try:
        yield
    finally:
        os.environ.pop("SEQTOOL_SERIAL_SHARE", None)


def best(once: Callable[[], Measure], budget: float = 2, most: int = 8) -> Measure:
    """The least time and the most memory of as many runs as start within `budget` seconds."""
    with clocked():
        runs = [once()]
    while len(runs) < most and sum(run.seconds for run in runs) < budget:
        runs.append(once())
    return best_of(runs)


def best_of(runs: Sequence[Measure]) -> Measure:
    """The least time and the most memory of any run, with the shares of the first."""
    seconds = min(run.seconds for run in runs)
    return replace(runs[0], seconds=seconds, peak_mib=max(run.peak_mib for run in runs))


def serial_share(run: Measure) -> str:
    """As a percentage, if it is known, and then that of the kernel's writes, if they count."""
    if run.serial_share is None or run.write_share is None:
        return ""
    return f"{run.serial_share:.0%}" + (f" + {run.write_share:.0%}" if run.write_share >= 0.005 else "")


def describe_machine() -> str:
    """The number of cores, and their model."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} cores, {model[1] if model else os.uname().machine}"


@contextmanager
def ram_disk() -> Iterator[Path]:
    """A temporary folder in memory, so that no disk is timed."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="seqtool-") as folder:
        yield Path(folder)
