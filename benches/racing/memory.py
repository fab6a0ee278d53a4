"""Measures seqtool's peak memory on inputs that are hard on it, and prints Markdown tables."""

import argparse
import json
import os
import random
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from . import jobs, measure
from .markdown import print_table, seconds
from .workloads import Workloads, start_hadoop

MAX_OPEN_FILES = 1024
MEMBER_ORDER = "JSONL members out of order"


@dataclass(frozen=True)
class Case:
    """A command, on a workload of the race or on what a function writes. `OUT` and `DDL` stand for paths."""

    name: str
    source: str | Callable[[Path], None]
    command: str
    target_mib: int | None


def long_strings(length: int, path: Path) -> None:
    """A tiny Parquet file of 5,000 rows, whose dictionary holds three long strings."""
    words = pa.array([letter * length for letter in "abc"])
    column = pa.DictionaryArray.from_arrays(pa.array([row % 3 for row in range(5000)], pa.int32()), words)
    options = {"compression": "zstd", "store_schema": False, "dictionary_pagesize_limit": 4 * length}
    pq.write_table(pa.table({"text": column}), path, **options)


def wide_table(width: int, path: Path) -> None:
    """1,000 rows of small integers, as CSV."""
    chance = random.Random(1)
    with path.open("w") as file:
        print(*(f"c{place}" for place in range(width)), sep=",", file=file)
        for _ in range(1000):
            print(*chance.choices(range(1000), k=width), sep=",", file=file)


def short_rows(path: Path) -> None:
    """150,000 rows of one field, which compress to a few KB, and beside them a DDL of 1,000 columns."""
    path.with_suffix(".txt").write_text("1\n" * 150_000)
    measure.seqtool("convert", path.with_suffix(".txt"), "--key-class", "NullWritable", "-o", path)
    columns = ", ".join(f"c{place} {'string' if place % 2 else 'bigint'}" for place in range(1000))
    path.with_suffix(".sql").write_text(f"CREATE TABLE t ({columns}) STORED AS SEQUENCEFILE")


def null_pairs(path: Path) -> None:
    """One block of ten million NullWritable pairs, as Hadoop writes it: they never fill a block."""

    def vint(number: int) -> bytes:
        return b"\x8c" + number.to_bytes(4)

    def prefixed(content: bytes) -> bytes:
        return vint(len(content)) + content

    count, sync = 10_000_000, bytes(range(16))
    null, codec = b"org.apache.hadoop.io.NullWritable", b"org.apache.hadoop.io.compress.DefaultCodec"
    header = b"SEQ\x06" + prefixed(null) * 2 + b"\x01\x01" + prefixed(codec) + bytes(4) + sync
    side = prefixed(zlib.compress(bytes(count))) + prefixed(zlib.compress(b""))
    path.write_bytes(header + b"\xff" * 4 + sync + vint(count) + side * 2)


def repeated_keys(path: Path) -> None:
    """200,000 sorted records, so that a join with itself gives twenty times as many."""
    text = path.with_suffix(".tsv")
    text.write_text("".join(f"{number // 20:06}\t{number:060}\n" for number in range(200_000)))
    measure.seqtool("convert", text, "--to", "seq", "--compression", "none", "-o", path)


def scattered_partitions(path: Path) -> None:
    """Two million rows of 100 bytes, which go to 10,000 partitions in no order."""
    chance, count = random.Random(1), 2_000_000
    columns = {
        "shop": chance.choices(range(10_000), k=count),
        "note": [chance.randbytes(48).hex() for _ in range(count)],
    }
    pq.write_table(pa.table(columns), path)


CASES = [
    Case("sort on 32 threads", jobs.SNAPPY, "sort --memory 16M --threads 32 -o OUT", 80),
    Case("sort ten million NullWritable pairs", null_pairs, "sort --memory 16M -o OUT", 80),
    Case("cat on 32 threads", jobs.SNAPPY, "cat --threads 32", 64 + 32 * 8),
    Case("convert on 32 threads", jobs.SNAPPY, "convert --codec default --threads 32 -o OUT", 64 + 32 * 8),
    Case("join with 20 rows for each key", repeated_keys, "join inner IN -o OUT", 80),
    Case("100 parts", jobs.SNAPPY, "convert --parts 100 -o OUT", 192),
    Case("a dictionary of 100 KB strings", partial(long_strings, 100_000), "cat --from parquet", 128),
    Case("a dictionary of 1 MB strings", partial(long_strings, 1_000_000), "cat --from parquet -n 1", 128),
    Case("short rows under 1,000 columns", short_rows, "convert --ddl DDL --to parquet -o OUT", 192),
    Case("2,000 columns", partial(wide_table, 2000), "convert --from csv --to parquet -o OUT", None),
    Case("20,000 columns", partial(wide_table, 20_000), "convert --from csv --to parquet -o OUT", None),
    Case(
        "10,000 partitions",
        scattered_partitions,
        "convert --from parquet --partition-by shop --to parquet -o OUT",
        256,
    ),
]


def run_case(case: Case, workloads: Workloads) -> list[str]:
    print(case.name, file=sys.stderr)
    with measure.ram_disk() as scratch:
        if isinstance(case.source, str):
            source = workloads[case.source]
        else:
            case.source(source := scratch / "input")
        paths = {"IN": source, "OUT": scratch / "output", "DDL": source.with_suffix(".sql")}
        words = [paths.get(word, word) for word in case.command.split()]
        run = measure.run(["prlimit", f"--nofile={MAX_OPEN_FILES}", os.environ["SEQTOOL"], *words, source])

    verdict = " (missed)" if case.target_mib and run.peak_mib > case.target_mib else ""
    return [case.name, f"`{case.command}`", f"{run.peak_mib:.0f}", f"{case.target_mib or ''}{verdict}"]


def member_order(width: int) -> list[str]:
    """A million values, whose time should not grow with the number of columns that they are in."""
    names = [f"c{place}" for place in range(width)]
    spec = f"json({', '.join(f'{name} int' for name in names)})"

    def read(members: list[str]) -> str:
        with measure.ram_disk() as scratch:
            lines = scratch / "lines.txt"
            lines.write_text((json.dumps(dict.fromkeys(members, 1)) + "\n") * (1_000_000 // width))
            command = ["cat", lines, "--value-as", spec, "--format", "jsonl"]
            return seconds(measure.best(lambda: measure.seqtool(*command)).seconds)

    return [f"{width:,}", read(names), read(names[::-1])]


def main() -> None:
    names = "; ".join([*(case.name for case in CASES), MEMBER_ORDER])
    parser = argparse.ArgumentParser("benches/memory", description=__doc__, epilog=f"Jobs: {names}.")
    parser.add_argument("jobs", nargs="?", default="", help="a regex: run only the jobs whose names it finds")
    pattern = re.compile(parser.parse_args().jobs)
    print(measure.describe_machine())

    with start_hadoop() as hadoop:
        workloads = Workloads(hadoop, 1)
        rows = [run_case(case, workloads) for case in CASES if pattern.search(case.name)]
    print_table("Peak memory", ["job", "command", "peak MiB", "target"], rows)
    if pattern.search(MEMBER_ORDER):
        header = ["columns", "in order, s", "reversed, s"]
        print_table("A million values of JSONL", header, map(member_order, (50, 500, 5000)))


main()
