"""Runs one job with every runner, and checks that their answers agree."""

import hashlib
import re
import sys
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from jvm import JavaError

from . import measure
from .jobs import Job
from .measure import NOWHERE, Measure
from .programs import floor
from .runners import Runner
from .workloads import Workloads

HADOOP, ONE_THREAD, ALL_THREADS, BASELINE = "Hadoop", "1 thread", "all cores", "baseline"


@dataclass
class Heat:
    """The results of one job, by the runner's name."""

    job: Job
    floor: float | None = None
    measures: dict[str, Measure] = field(default_factory=dict)
    output_sizes: dict[str, int] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)

    def speedup(self, name: str) -> float:
        """How many times Hadoop's speed a runner reached."""
        return self.measures[HADOOP].seconds / self.measures[name].seconds


def run_heat(job: Job, runners: list[Runner], workloads: Workloads, floors: bool) -> Heat:
    """Races the runners, of which Hadoop must be the first: its answer is the right one."""
    heat = Heat(job, sum(floor(step, workloads[name]) for step, name in job.floor) if floors else None)
    inputs = [workloads[name] for name in job.inputs]
    right_answer = None

    for runner in (runner for runner in runners if runner.can_do(job)):
        with measure.ram_disk() as scratch:
            answer = scratch / "answer"
            try:
                first = runner.run(job, inputs, answer)
                digest = _digest(job, answer)
                right_answer = right_answer or digest
                if digest != right_answer:
                    raise ChildProcessError(f"{runner.name} and Hadoop disagree on '{job.name}'")
            except (ChildProcessError, JavaError) as failure:
                if runner.name in (HADOOP, ONE_THREAD, ALL_THREADS):
                    raise
                print(f"  {runner.name} fails: {failure!s:.300}", file=sys.stderr)
                heat.failed.add(runner.name)
                continue

            if job.writes_file:
                heat.output_sizes[runner.name] = answer.stat().st_size
            too_slow_to_repeat = first.seconds > 10 and not runner.warms_up
            heat.measures[runner.name] = first if too_slow_to_repeat else _best(runner, job, inputs, answer)
    return heat


def _best(runner: Runner, job: Job, inputs: list[Path], answer: Path) -> Measure:
    def once() -> Measure:
        answer.unlink(missing_ok=True)
        return runner.run(job, inputs, answer if job.writes_file else NOWHERE)

    return measure.best(once, budget=5 if runner.warms_up else 1.5)


def _digest(job: Job, answer: Path) -> str:
    if job.command == "verify":
        return re.findall(r"(?m)^\d+$|\d+(?= records?\b)", answer.read_text().replace(",", ""))[-1]  # type: ignore[no-any-return]

    if job.writes_file:
        printed = answer.with_name("printed")
        measure.seqtool("cat", answer, stdout=printed)
        answer = printed
    if job.command in ("sort", "merge"):
        # Hadoop's merge, which a sort of over a million records ends in too, leaves equal keys in any order.
        groups = groupby(answer.read_bytes().split(b"\n"), key=lambda line: line.partition(b"\t")[0])
        answer.write_bytes(b"\n".join(line for _, lines in groups for line in sorted(lines)))
    with answer.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()
