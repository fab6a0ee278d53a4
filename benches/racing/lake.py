"""Races seqtool against Spark from lineitem's SequenceFiles to Iceberg and Delta."""

import argparse
import os
import shutil
import time
from pathlib import Path

from pyspark.sql import SparkSession

from . import measure
from .lineitem import SEQUENCEFILE, SPECS, TEXT, Lineitem, declare, read_text, start_spark
from .markdown import print_table, seconds, times
from .measure import Measure
from .table_jobs import digest_rows
from .tables import SCALE

FORMATS = ["iceberg", "delta"]


def spark_settings(warehouse: Path) -> dict[str, str]:
    return {
        "spark.driver.extraClassPath": os.environ["LAKE_JARS"],
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(warehouse),
    }


def by_seqtool(kind: str, table: Lineitem, out: Path) -> Measure:
    source = [table[SEQUENCEFILE], "--value-as", SPECS[SEQUENCEFILE]]
    return measure.seqtool("convert", *source, "--to", kind, "-o", out)


def by_spark(spark: SparkSession, kind: str, table: Lineitem, out: Path) -> Measure:
    """`out` lies in the warehouse of the catalog `lake`. Both formats get Snappy, as from seqtool."""
    rows = spark.table(declare(spark, "source", SEQUENCEFILE, table[SEQUENCEFILE]))
    started = time.perf_counter()
    if kind == "iceberg":
        rows.writeTo(f"lake.{out.name}").tableProperty("write.parquet.compression-codec", "snappy").create()
    else:
        rows.write.format("delta").save(str(out))
    return Measure(time.perf_counter() - started)


def check(out: Path, right: object) -> None:
    """Reads the table through its metadata."""
    copy = out.with_suffix(".parquet")
    measure.seqtool("convert", out, "-o", copy)
    if digest_rows(f"read_parquet('{copy}')") != right:
        raise ChildProcessError(f"{out.name} has the wrong rows")
    copy.unlink()


def race(spark: SparkSession, kind: str, table: Lineitem, warehouse: Path, runs: int) -> list[str]:
    """The two take turns, so that a slow spell falls on both alike. The first round is checked."""
    right = digest_rows(read_text(table[TEXT]))
    ours, theirs = [], []
    for round_ in range(runs):
        outs = [warehouse / f"{kind}_{runner}_{round_}" for runner in ("seqtool", "spark")]
        ours.append(by_seqtool(kind, table, outs[0]))
        theirs.append(by_spark(spark, kind, table, outs[1]))
        for out in outs:
            if round_ == 0:
                check(out, right)
            shutil.rmtree(out)
    our_best, their_best = measure.best_of(ours), measure.best_of(theirs)
    speed = times(their_best.seconds / our_best.seconds)
    figures = [seconds(our_best.seconds), seconds(their_best.seconds), speed, f"{our_best.peak_mib:.0f}"]
    return [f"SequenceFile to {kind.title()}", *figures]


def main() -> None:
    parser = argparse.ArgumentParser("benches/tables lake", description=__doc__)
    parser.add_argument("--scale", type=float, default=SCALE, help=f"TPC-H's scale factor (default: {SCALE})")
    parser.add_argument("--runs", type=int, default=5, help="how often each runner does a job (default: 5)")
    options = parser.parse_args()
    print(f"{measure.describe_machine()}; lineitem at scale {options.scale:g}; best of {options.runs}")

    with measure.ram_disk() as warehouse, start_spark(spark_settings(warehouse)) as spark:
        table = Lineitem(spark, options.scale)
        rows = [race(spark, kind, table, warehouse, options.runs) for kind in FORMATS]
    print_table("Against Spark 4.1, all cores", ["job", "seqtool, s", "Spark, s", "speed", "peak MiB"], rows)


if __name__ == "__main__":
    main()
