"""Races seqtool against Spark, DuckDB and pyarrow on TPC-H's lineitem, and prints Markdown tables."""

import argparse
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from . import chart, measure
from .heat import ALL_THREADS, BASELINE, ONE_THREAD
from .lineitem import PARQUET, SEQUENCEFILE, TEXT, Lineitem, start_spark
from .markdown import print_table, seconds, times
from .measure import Measure
from .programs import BENCHES, floor
from .table_answers import SUMMARIES, files_of, is_right
from .table_jobs import (
    DUCKDB,
    JOBS,
    PARTITIONS,
    PROOF,
    PYARROW,
    SPARK,
    DuckDb,
    PyArrow,
    Seqtool,
    Spark,
    TableJob,
    TableRunner,
    arguments,
)

CHART = BENCHES.parent / "docs/performance-tables.svg"
SCALE = 0.5
PEERS = {SPARK: "#b7410e", DUCKDB: "#e9a06b", PYARROW: "#7a6a58"}


@dataclass
class Heat:
    """The results of one job, by the runner's name."""

    job: TableJob
    measures: dict[str, Measure] = field(default_factory=dict)
    output_sizes: dict[str, int] = field(default_factory=dict)

    def speedup(self, peer: str) -> float:
        """How many times a peer's speed seqtool reached."""
        return self.measures[peer].seconds / self.measures[ALL_THREADS].seconds


def run_heat(job: TableJob, runners: list[TableRunner], table: Lineitem, runs: int) -> Heat:
    """The runners take turns, so that a slow spell falls on all alike. The first round is checked."""
    heat, results = Heat(job), {runner: list[Measure]() for runner in runners if runner.can_do(job)}
    for round_ in range(runs):
        for runner, measures in list(results.items()):
            with measure.ram_disk() as scratch, measure.clocked(round_ == 0):
                answer = scratch / "answer"
                try:
                    measures.append(runner.run(job, table, answer))
                except ChildProcessError:
                    if runner.name != BASELINE:
                        raise
                    del results[runner]
                    continue
                if round_ == 0 and not is_right(job, table, answer):
                    raise ChildProcessError(f"{runner.name} has a wrong answer to '{job.name}'")
                heat.output_sizes[runner.name] = sum(file.stat().st_size for file in files_of(answer))
    heat.measures = {runner.name: measure.best_of(measures) for runner, measures in results.items()}
    return heat


def print_speed(heats: list[Heat]) -> None:
    def against(heat: Heat, peer: str) -> list[str]:
        if peer not in heat.measures:
            return ["", "", ""]
        speed, target = heat.speedup(peer), heat.job.targets[peer]
        verdict = "" if speed >= target else " (missed)"
        return [seconds(heat.measures[peer].seconds), times(speed), times(target) + verdict]

    header = ["job", "seqtool, s", *(cell for peer in PEERS for cell in (f"{peer}, s", "speed", "target"))]
    rows = [
        [
            heat.job.name,
            seconds(heat.measures[ALL_THREADS].seconds),
            *(cell for peer in PEERS for cell in against(heat, peer)),
        ]
        for heat in heats
    ]
    print_table("Against Spark, DuckDB and pyarrow, all cores", header, rows)


def print_details(heats: list[Heat]) -> None:
    def row(heat: Heat) -> list[str]:
        one, every, before = (heat.measures.get(name) for name in (ONE_THREAD, ALL_THREADS, BASELINE))
        assert one and every
        return [
            heat.job.name,
            seconds(one.seconds),
            measure.serial_share(every),
            f"{every.peak_mib:.0f}",
            seconds(before.seconds) if before else "",
        ]

    header = ["job", "1 thread, s", "serial share", "peak MiB", f"{BASELINE}, s"]
    print_table("Threads and memory", header, map(row, heats))


def print_sizes(heats: list[Heat]) -> None:
    def megabytes(heat: Heat, name: str) -> str:
        return f"{heat.output_sizes[name] / 1e6:.1f}" if name in heat.output_sizes else ""

    rows = [
        [heat.job.name, *(megabytes(heat, name) for name in (ALL_THREADS, *PEERS))]
        for heat in heats
        if heat.job.result not in SUMMARIES
    ]
    print_table("Size of the output", ["job", *(f"{name}, MB" for name in ("seqtool", *PEERS))], rows)


def linked_ten_times(folder: Path, links: Path) -> Path:
    links.mkdir()
    for copy in range(10):
        for file in folder.iterdir():
            (links / f"{copy}-{file.name}").symlink_to(file)
    return links


def print_tenfold(jobs: list[TableJob], table: Lineitem) -> None:
    def row(job: TableJob) -> list[str]:
        with measure.ram_disk() as scratch:
            answer = scratch / "answer" if job.result == PARTITIONS else Path("-")
            words = arguments(job, table, answer, copies=10)
            if job.result == PROOF:
                words[1:3] = [linked_ten_times(table[form], scratch / form) for form in (job.source, PARQUET)]
            run = measure.seqtool(*words)
        return [job.name, f"{run.peak_mib:.0f}"]

    print_table("Ten times the size", ["job", "peak MiB"], map(row, jobs))


def print_floors(table: Lineitem) -> None:
    steps = {
        "decompress the SequenceFiles": ("unsnappy", SEQUENCEFILE),
        "decode Parquet to columns": ("unparquet", PARQUET),
        "encode ready columns as Parquet": ("parquet", PARQUET),
        "compress the text": ("snappy", TEXT),
    }
    rows = [
        [name, seconds(sum(floor(step, file) for file in files_of(table[form])))]
        for name, (step, form) in steps.items()
    ]
    print_table("Floors, one thread", ["step", "s"], rows)


def parse_arguments() -> argparse.Namespace:
    names = "; ".join(job.name for job in JOBS)
    parser = argparse.ArgumentParser("benches/tables", description=__doc__, epilog=f"Jobs: {names}.")
    parser.add_argument("jobs", nargs="?", default="", help="a regex: run only the jobs whose names it finds")
    parser.add_argument("--scale", type=float, default=SCALE, help=f"TPC-H's scale factor (default: {SCALE})")
    parser.add_argument("--runs", type=int, default=5, help="how often each runner does a job (default: 5)")
    parser.add_argument("--baseline", type=Path, help="another seqtool binary to race")
    parser.add_argument("--no-floors", action="store_true", help="do not measure the floors")
    parser.add_argument(
        "--no-tenfold", action="store_true", help="do not measure memory at ten times the size"
    )
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    jobs = [job for job in JOBS if re.search(options.jobs, job.name)]
    if not jobs:
        sys.exit(f"no job's name matches '{options.jobs}'; --help lists them")
    print(f"{measure.describe_machine()}; lineitem at scale {options.scale:g}; best of {options.runs}")

    with start_spark() as spark:
        table, binary = Lineitem(spark, options.scale), os.environ["SEQTOOL"]
        runners: list[TableRunner] = [
            Seqtool(ALL_THREADS, binary),
            Seqtool(ONE_THREAD, binary, "--threads=1"),
            *([Seqtool(BASELINE, options.baseline)] if options.baseline else []),
            DuckDb(),
            PyArrow(),
            Spark(spark),
        ]
        heats = []
        for job in jobs:
            print(job.name, file=sys.stderr)
            heats.append(run_heat(job, runners, table, options.runs))
        print_speed(heats)
        print_details(heats)
        print_sizes(heats)
        if jobs == JOBS and options.scale == SCALE:
            bars = {heat.job.name: {peer: heat.speedup(peer) for peer in heat.job.targets} for heat in heats}
            CHART.write_text(
                chart.draw("seqtool's speed, in multiples of a warm peer's", "peer", PEERS, bars)
            )

        if not options.no_floors:
            print_floors(table)
        if not options.no_tenfold:
            print_tenfold(jobs, table)


if __name__ == "__main__":
    main()
