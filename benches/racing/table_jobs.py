"""What is raced on lineitem, and by whom. Each runner leaves its answer at a path: a count, or the rows."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import duckdb
from pyarrow import dataset, parquet
from pyspark.sql import SparkSession

from . import measure
from .lineitem import (
    AVRO,
    COLUMNS,
    EVENT_LINES,
    EVENTS,
    ORC,
    PARQUET,
    Q1_FLAGS,
    Q1_SUMS,
    Q6,
    RCFILE,
    SEQUENCEFILE,
    SPECS,
    TEXT,
    Lineitem,
    declare,
    read_events,
    read_text,
)
from .measure import Measure

SPARK, DUCKDB, PYARROW = "Spark", "DuckDB", "pyarrow"
CSV, JSONL, COUNT, SUMS = "csv", "jsonl", "count", "sums"
SORTED, PARTITIONS, GROUPS, PROOF, PROFILE = "sorted", "partitions", "groups", "proof", "profile"
# What is sorted and counted by, and what names the partitions.
KEY, PARTITION = "l_partkey", "l_shipmode"


@dataclass(frozen=True)
class TableJob:
    """From one form of the table to another, or to an answer such as the count of Q6's rows."""

    name: str
    source: str
    result: str
    # The peers that race, each with how many times its speed we aim for.
    targets: dict[str, float]


JOBS = [
    TableJob("SequenceFile to Parquet", SEQUENCEFILE, PARQUET, {SPARK: 5, DUCKDB: 1.3}),
    TableJob("SequenceFile to CSV", SEQUENCEFILE, CSV, {DUCKDB: 2}),
    TableJob("SequenceFile to JSONL", SEQUENCEFILE, JSONL, {DUCKDB: 2.5}),
    TableJob("SequenceFile, Q6's condition", SEQUENCEFILE, COUNT, {SPARK: 6, DUCKDB: 1.5}),
    TableJob("SequenceFile, Q1's sums", SEQUENCEFILE, SUMS, {DUCKDB: 2}),
    TableJob("RCFile to Parquet", RCFILE, PARQUET, {SPARK: 4}),
    TableJob("RCFile, Q6's condition", RCFILE, COUNT, {SPARK: 8}),
    TableJob("ORC to Parquet", ORC, PARQUET, {SPARK: 4, PYARROW: 1}),
    TableJob("Avro to Parquet", AVRO, PARQUET, {SPARK: 4}),
    TableJob("CSV to Parquet", TEXT, PARQUET, {DUCKDB: 1}),
    TableJob("Parquet to SequenceFile", PARQUET, SEQUENCEFILE, {SPARK: 4}),
    TableJob("JSON events to Parquet", EVENTS, PARQUET, {DUCKDB: 1.5}),
    TableJob("sort to Parquet", SEQUENCEFILE, SORTED, {DUCKDB: 1.2}),
    TableJob("to 7 partitions", SEQUENCEFILE, PARTITIONS, {DUCKDB: 1.8}),
    TableJob("count by 100,000 values", SEQUENCEFILE, GROUPS, {DUCKDB: 2}),
    TableJob("diff with its Parquet copy", SEQUENCEFILE, PROOF, {DUCKDB: 1}),
    TableJob("profile", SEQUENCEFILE, PROFILE, {DUCKDB: 1}),
]


class TableRunner(Protocol):
    """seqtool, or a peer."""

    name: str

    def can_do(self, job: TableJob) -> bool: ...

    def run(self, job: TableJob, table: Lineitem, answer: Path) -> Measure: ...


def arguments(job: TableJob, table: Lineitem, answer: Path, copies: int = 1) -> list[object]:
    """seqtool's command line for a job, on so many copies of the table."""
    spec = ["--value-as", SPECS[job.source]] if job.source in SPECS else []
    if job.source == TEXT:
        spec = ["--from", CSV, "--separator", "|", "--no-header", "--value-as", SPECS[SEQUENCEFILE]]
    if job.result == PROOF:
        return ["diff", table[job.source], table[PARQUET], *spec]
    reading = [*[table[job.source]] * copies, *spec]
    if job.result == COUNT:
        return ["count", *reading, "--where", Q6]
    commands = {
        SUMS: ["count", "--by", Q1_FLAGS, "--agg", Q1_SUMS, "--to", CSV],
        GROUPS: ["count", "--by", KEY, "--to", CSV],
        PROFILE: ["profile", "--to", CSV],
        SORTED: ["sort", "--key", KEY, "--memory", "1G", "--to", PARQUET],
        PARTITIONS: ["convert", "--partition-by", PARTITION, "--to", PARQUET],
        SEQUENCEFILE: ["convert", "--to", "seq", "--codec", "snappy"],
        JSONL: ["convert", "--to", JSONL, "--values"],
    }
    return [*commands.get(job.result, ["convert", "--to", job.result]), *reading, "-o", answer]


class Seqtool:
    """Timed as a whole process."""

    def __init__(self, name: str, binary: str | Path, *flags: str) -> None:
        self.name = name
        self._binary = binary
        self._flags = flags

    def can_do(self, job: TableJob) -> bool:
        return True

    def run(self, job: TableJob, table: Lineitem, answer: Path) -> Measure:
        command = [self._binary, *arguments(job, table, answer), *self._flags]
        return measure.run(command, stdout=answer if job.result in (COUNT, PROOF) else measure.NOWHERE)


class Spark:
    """Spark SQL on the same files, timed inside a warm session."""

    name = SPARK

    def __init__(self, session: SparkSession) -> None:
        self._session = session

    def can_do(self, job: TableJob) -> bool:
        return self.name in job.targets

    def run(self, job: TableJob, table: Lineitem, answer: Path) -> Measure:
        rows = self._session.table(declare(self._session, "source", job.source, table[job.source]))
        if job.result == SEQUENCEFILE:
            declare(self._session, "result", SEQUENCEFILE, answer)

        started = time.perf_counter()
        if job.result == COUNT:
            answer.write_text(str(rows.where(Q6).count()))
        elif job.result == PARQUET:
            rows.write.parquet(str(answer), compression="snappy")
        else:
            rows.write.insertInto("result")
        return Measure(time.perf_counter() - started)


class DuckDb:
    """DuckDB on the same rows as plain text, since it reads no SequenceFile. Timed inside its process."""

    name = DUCKDB

    def can_do(self, job: TableJob) -> bool:
        return self.name in job.targets

    def run(self, job: TableJob, table: Lineitem, answer: Path) -> Measure:
        rows, copy = rows_of(job, table), table[PARQUET]
        as_parquet = "parquet, COMPRESSION snappy"
        options = {
            PARQUET: as_parquet,
            SORTED: as_parquet,
            PARTITIONS: f"{as_parquet}, PARTITION_BY {PARTITION}",
            JSONL: "json",
        }

        started = time.perf_counter()
        if job.result == COUNT:
            answer.write_text(str(duckdb.execute(question(job, rows)).fetchall()[0][0]))
        elif job.result == PROOF:
            is_equal = digest_rows(rows) == digest_rows(f"read_parquet('{copy}/*')")
            answer.write_text("equal" if is_equal else "different")
        else:
            duckdb.execute(
                f"COPY ({question(job, rows)}) TO '{answer}' (FORMAT {options.get(job.result, CSV)})"
            )
        return Measure(time.perf_counter() - started)


class PyArrow:
    """pyarrow's ORC reader and its Parquet writer, timed inside its process."""

    name = PYARROW

    def can_do(self, job: TableJob) -> bool:
        return self.name in job.targets

    def run(self, job: TableJob, table: Lineitem, answer: Path) -> Measure:
        folder = table[job.source]

        started = time.perf_counter()
        parquet.write_table(
            dataset.dataset(folder, format=job.source).to_table(), answer, compression="snappy"
        )
        return Measure(time.perf_counter() - started)


def rows_of(job: TableJob, table: Lineitem) -> str:
    """What DuckDB reads for a job."""
    return read_events(table[EVENT_LINES]) if job.source == EVENTS else read_text(table[TEXT])


def question(job: TableJob, rows: str) -> str:
    """A job in DuckDB's SQL."""
    figures = "count(*) - count({0}), approx_count_distinct({0}), min({0}), max({0}), approx_top_k({0}, 3)"
    questions = {
        COUNT: f"SELECT count(*) FROM {rows} WHERE {Q6}",
        SUMS: f"SELECT {Q1_FLAGS}, count(*), {Q1_SUMS} FROM {rows} GROUP BY ALL ORDER BY ALL",
        GROUPS: f"SELECT {KEY}, count(*) FROM {rows} GROUP BY ALL ORDER BY ALL",
        SORTED: f"FROM {rows} ORDER BY {KEY}",
        PROFILE: f"SELECT {', '.join(map(figures.format, COLUMNS))} FROM {rows}",
    }
    return questions.get(job.result, f"FROM {rows}")


def digest_rows(rows: str, columns: Iterable[str] = COLUMNS) -> object:
    """The same for the same values in any order of rows."""
    return duckdb.execute(f"SELECT count(*), sum(hash({', '.join(columns)})) FROM {rows}").fetchall()
