"""Measurements beside the race. Each has a workspace in memory, and prints a table."""

import filecmp
import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import cli
from jvm import INTEROP, Jvm

from . import jobs, measure
from .markdown import print_table, seconds, times
from .measure import NOWHERE, Measure, best, seqtool
from .workloads import Workloads


def typed_output(workloads: Workloads, hadoop: Jvm, scratch: Path) -> None:
    """Logs to JSONL and Parquet, against Hadoop merely printing them."""
    logs = workloads[jobs.SNAPPY]
    printing = best(lambda: Measure(hadoop.call("Race", "cat", logs, NOWHERE).seconds), budget=5)
    ours = {
        "JSONL": best(lambda: seqtool("cat", logs, "--format", "jsonl")),
        "Parquet": best(lambda: seqtool("convert", logs, "-o", scratch / "logs.parquet", "--force")),
    }

    rows = [
        [name, seconds(run.seconds), times(printing.seconds / run.seconds), f"{run.peak_mib:.0f}"]
        for name, run in ours.items()
    ]
    header = ["logs, block snappy, to", "s", "speed", "peak MiB"]
    print_table(
        "Typed output, all cores", header, [["text, by Hadoop", seconds(printing.seconds), "", ""], *rows]
    )


def ten_times(workloads: Workloads, hadoop: Jvm, scratch: Path) -> None:
    """Time should grow tenfold with the input, and memory not at all."""
    small, large = workloads[jobs.SNAPPY], scratch / "large.seq"
    seqtool("convert", *[small] * 10, "-o", large)
    commands = {
        "verify": ["verify"],
        "cat": ["cat"],
        "filter": ["filter", "--regex", jobs.REGEX],
        "convert to block lz4": ["convert", "--codec", "lz4", "-o", "-"],
    }

    def row(name: str) -> list[str]:
        once, tenfold = (
            best(lambda: seqtool(*commands[name], small), 1),
            best(lambda: seqtool(*commands[name], large)),
        )
        return [
            name,
            *(seconds(run.seconds) for run in (once, tenfold)),
            *(f"{run.peak_mib:.0f}" for run in (once, tenfold)),
        ]

    header = ["logs, block snappy", "s", "s at 10×", "peak MiB", "peak MiB at 10×"]
    print_table("Ten times the size, all cores", header, map(row, commands))


def external_sort(workloads: Workloads, hadoop: Jvm, scratch: Path) -> None:
    """Sorts ten times more than fits in --memory."""
    logs, plain = workloads[jobs.SNAPPY], workloads[jobs.NONE].stat().st_size
    memory = max(plain // 10, 1 << 20)
    spilled, held = scratch / "spilled.seq", scratch / "held.seq"
    run = best(
        lambda: seqtool("sort", logs, "-o", spilled, "--force", "--memory", memory, "--temp-dir", scratch)
    )

    seqtool("sort", logs, "-o", held, "--memory", "1G")
    for path in (spilled, held):
        seqtool("cat", path, stdout=path.with_suffix(".txt"))
    if not filecmp.cmp(spilled.with_suffix(".txt"), held.with_suffix(".txt"), shallow=False):
        raise ChildProcessError("sorting on disk and in memory disagree")

    row = [
        "logs, block snappy",
        f"{plain / 2**20:.0f}",
        f"{memory / 2**20:.0f}",
        seconds(run.seconds),
        f"{run.peak_mib:.0f}",
    ]
    print_table("External sort, all cores", ["input", "plain MiB", "--memory, MiB", "s", "peak MiB"], [row])


def small_files(workloads: Workloads, hadoop: Jvm, scratch: Path) -> None:
    """Packs and unpacks a tree of small files, uncompressed, beside tar."""
    tree, copy, archive = scratch / "tree", scratch / "copy", scratch / "archive"

    def unpack(command: Callable[[], Measure]) -> Measure:
        shutil.rmtree(copy, ignore_errors=True)
        return command()

    def row(count: int) -> list[str]:
        _grow_tree(tree, count)
        runs = [
            best(
                lambda: seqtool(
                    "convert", tree, "--from", "dir", "-o", archive, "--force", "--compression", "none"
                ),
                1,
            ),
            best(lambda: unpack(lambda: seqtool("convert", archive, "--to", "dir", "-o", copy)), 1, most=3),
        ]
        subprocess.run(["diff", "--recursive", "--brief", tree, copy], check=True)
        runs += [
            best(lambda: measure.run(["tar", "-cf", archive, "-C", tree, "."]), 1),
            best(
                lambda: unpack(lambda: measure.run(["tar", "-xf", archive, f"--one-top-level={copy}"])),
                1,
                most=3,
            ),
        ]
        return [f"{count:,}", *(seconds(run.seconds) for run in runs)]

    counts = [round(count * workloads.scale) for count in (10_000, 100_000)]
    print_table("Small files", ["files", "pack, s", "unpack, s", "tar -c, s", "tar -x, s"], map(row, counts))


def start_up(workloads: Workloads, hadoop: Jvm, scratch: Path) -> None:
    """Prints eight records from a cold start."""
    words = INTEROP.parent / "testdata/words.seq"
    classpath = hadoop("PrintClasspath").strip()
    if cli.seqtool("cat", words) != hadoop("FsText", words):
        raise ChildProcessError("seqtool and Hadoop print words.seq differently")

    runs = {
        "seqtool cat": best(lambda: seqtool("cat", words), most=50),
        "hadoop fs -text": best(lambda: measure.run(["java", "-cp", classpath, "FsText", words]), 3),
    }
    print_table(
        "Start-up", ["command", "ms"], ([name, f"{run.seconds * 1000:.1f}"] for name, run in runs.items())
    )


def _grow_tree(tree: Path, count: int) -> None:
    chance = random.Random(1)
    for number in range(count):
        folder = tree / f"{number // 1000:03}"
        if number % 1000 == 0:
            folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.bin").write_bytes(chance.randbytes(chance.randrange(2000)))


EXTRAS = {
    "typed output": typed_output,
    "ten times": ten_times,
    "external sort": external_sort,
    "small files": small_files,
    "start-up": start_up,
}
