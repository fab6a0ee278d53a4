"""Reads the logs workload in Python and in Spark, with seqtool and with PySpark's `sc.sequenceFile`."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pyarrow as pa
import seqtool
import seqtool.spark
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from . import jobs, measure
from .markdown import print_table, seconds, times
from .measure import Measure
from .workloads import Workloads, start_hadoop

LOOPBACK = "127.0.0.1"

Pairs = Iterable[tuple[str, str]]


def timed(work: Callable[[], object], answer: object = None) -> float:
    """The best time of `work`, which must give `answer`, after one run to warm up."""

    def once() -> Measure:
        started = time.perf_counter()
        if work() != answer:
            raise ValueError("the readers disagree")
        return Measure(time.perf_counter() - started)

    once()
    return measure.best(once, budget=10, most=5).seconds


def last(records: Pairs) -> object:
    record = None
    for record in records:  # noqa: B007
        pass
    return record


def characters(records: Pairs) -> int:
    return sum(len(key) + len(value) for key, value in records)


def row(job: str, peer: str, theirs: float, ours: float) -> list[str]:
    return [
        job,
        peer,
        seconds(theirs),
        seconds(ours),
        f"{theirs / ours:.2f}×" if theirs < ours else times(theirs / ours),
    ]


def race_arrow(logs: Path, name: str) -> list[str]:
    def count_rows() -> int:
        return sum(map(len, pa.RecordBatchReader.from_stream(seqtool.read_arrow(logs))))

    verify = measure.best(lambda: measure.seqtool("verify", logs)).seconds
    return row(
        f"`read_arrow`, {name}",
        "`seqtool verify`",
        verify,
        timed(count_rows, sum(1 for _ in seqtool.open(logs))),
    )


def race_iteration(
    spark: SparkSession, logs: Path, job: str, consume: Callable[[Pairs], object]
) -> list[str]:
    answer = consume(seqtool.open(logs))
    theirs = timed(lambda: consume(spark.sparkContext.sequenceFile(str(logs)).toLocalIterator(True)), answer)
    return row(job, "`sc.sequenceFile`", theirs, timed(lambda: consume(seqtool.open(logs)), answer))


def race_parquet(spark: SparkSession, logs: Path, scratch: Path) -> list[str]:
    def by_rdd() -> DataFrame:
        pairs: RDD[tuple[str, str]] = spark.sparkContext.sequenceFile(str(logs))
        return spark.createDataFrame(pairs, "key string, value string", verifySchema=False)

    def by_seqtool() -> DataFrame:
        split_size = logs.stat().st_size // spark.sparkContext.defaultParallelism + 1
        return spark.read.format("seqfile").option("split_size", split_size).load(str(logs))

    def convert(read: Callable[[], DataFrame]) -> tuple[float, object]:
        out = str(scratch / read.__name__)
        elapsed = timed(lambda: read().write.mode("overwrite").parquet(out))
        return elapsed, spark.read.parquet(out).selectExpr("count(*)", "sum(hash(key, value))").first()

    (theirs, their_digest), (ours, our_digest) = convert(by_rdd), convert(by_seqtool)
    if their_digest != our_digest:
        raise ValueError("the Parquet files disagree")
    return row("to Parquet on Spark", "the RDD route", theirs, ours)


def start_spark() -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, SPARK_LOCAL_HOSTNAME=LOOPBACK, PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "2g")
    spark = (
        builder.config("spark.ui.enabled", False).config("spark.ui.showConsoleProgress", False).getOrCreate()
    )
    seqtool.spark.register(spark)
    return spark


def main() -> None:
    parser = argparse.ArgumentParser("benches/python", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="shrink the workload, as in 0.01")
    with start_hadoop() as hadoop:
        workloads = Workloads(hadoop, parser.parse_args().scale)
        logs, plain = workloads[jobs.SNAPPY], workloads[jobs.NONE]

    rows = [race_arrow(logs, "block snappy"), race_arrow(plain, "none")]
    with start_spark() as spark, measure.ram_disk() as scratch:
        rows.append(race_iteration(spark, logs, "iterate, in an empty loop", last))
        rows.append(race_iteration(spark, logs, "iterate, and add up lengths", characters))
        rows.append(race_parquet(spark, logs, scratch))
    print_table("Python and Spark, all cores", ["job", "peer", "peer, s", "seqtool, s", "speed"], rows)


main()
