"""Moves rows in and out of a real HBase through one gateway, with seqtool and with a warm Java client."""

import argparse
import filecmp
import itertools
from collections.abc import Callable
from pathlib import Path

from hbase_server import HBase
from jvm import Jvm

from .markdown import print_table, seconds, times
from .measure import Measure, ram_disk, seqtool

ROUNDS = 3
REGION_STARTS = [0.25, 0.5, 0.75]

# Moves the rows of a table to or from a file.
Move = Callable[[str, str, Path], Measure]


def race(hbase: HBase, java: Jvm, scratch: Path, rows: int) -> list[list[str]]:
    port = hbase.start_gateway()
    workload, copy = scratch / "workload.seq", scratch / "copy.seq"
    java("WriteWorkload", workload, rows)

    def by_java(direction: str, table: str, file: Path) -> Measure:
        return Measure(java.call("ThriftRace", direction, port, table, file).seconds)

    def by_seqtool(connections: int) -> Move:
        def move(direction: str, table: str, file: Path) -> Measure:
            files = [file] if direction == "export" else ["-o", file, "--force", "--compression=none"]
            gateway = [f"thrift://127.0.0.1:{port}", f"--connections={connections}"]
            return seqtool(direction, "hbase", *gateway, "--table", table, *files)

        return move

    clients = {
        "Java": by_java,
        "seqtool, 1 connection": by_seqtool(1),
        "seqtool, 4 connections": by_seqtool(4),
    }
    runs: dict[tuple[str, str], list[Measure]] = {}

    # The clients take turns, so that none meets a warmer server than another.
    for number, (_, name) in enumerate(itertools.product(range(ROUNDS), clients)):
        table = f"table{number}"
        hbase("CreateTable", table, "a", *(f"row{round(rows * share):08}" for share in REGION_STARTS))
        runs.setdefault(("export", name), []).append(clients[name]("export", table, workload))
        runs.setdefault(("import", name), []).append(clients[name]("import", table, copy))
        check_same_records(workload, copy, name)
        hbase("DisableTable", table)

    fastest = {key: min(run.seconds for run in measures) for key, measures in runs.items()}
    return [
        [
            f"{direction}: {name}",
            seconds(fastest[direction, name]),
            times(fastest[direction, "Java"] / fastest[direction, name]),
            "" if name == "Java" else f"{max(run.peak_mib for run in runs[direction, name]):.0f}",
        ]
        for direction, name in sorted(runs)
    ]


def check_same_records(original: Path, copy: Path, client: str) -> None:
    for file in (original, copy):
        seqtool("cat", file, "--format=jsonl", stdout=file.with_suffix(".jsonl"))
    if not filecmp.cmp(original.with_suffix(".jsonl"), copy.with_suffix(".jsonl"), shallow=False):
        raise ChildProcessError(f"the rows changed on their way through {client}")


def main() -> None:
    parser = argparse.ArgumentParser("benches/hbase", description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    rows = parser.parse_args().rows

    with (
        ram_disk() as scratch,
        HBase(scratch, "-Xms2g -Xmx2g -XX:+UseParallelGC") as hbase,
        Jvm("hbase", "-Xmx1g -XX:+UseParallelGC") as java,
    ):
        print_table(f"{rows:,} rows", ["job", "s", "speed", "peak MiB"], race(hbase, java, scratch, rows))


main()
