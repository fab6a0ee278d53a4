"""Runs TPC-H's Q6 in each engine on the SequenceFile table, and converts that table on Spark."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import seqtool
import seqtool.spark
from pyspark.sql import SparkSession

from . import measure
from .lineitem import LOOPBACK, Q6, SEQUENCEFILE, SPECS, TEXT, Lineitem, declare, read_text, start_spark
from .markdown import print_table, seconds, times

SPEC = SPECS[SEQUENCEFILE]
REVENUE = "SELECT sum(l_extendedprice * l_discount) FROM {} WHERE " + Q6
SPARK, ON_TEXT = "Spark SQL", "DuckDB, on the plain text"


def in_polars(folder: Path) -> object:
    rows = seqtool.scan_polars(folder, value_as=SPEC).filter(
        pl.col("l_shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), "left"),
        pl.col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        pl.col("l_quantity") < 24,
    )
    # Polars would round each product to the scale of its factors.
    revenue = pl.col("l_extendedprice").cast(pl.Decimal(38, 4)) * pl.col("l_discount")
    return rows.select(revenue.sum()).collect().item()


def race_q6(spark: SparkSession, table: Lineitem, runs: int) -> None:
    """The engines take turns, and each answer must be DuckDB's on the text."""
    folder = table[SEQUENCEFILE]
    database = duckdb.connect(config={"allow_unsigned_extensions": True})
    database.load_extension(os.environ["SEQTOOL_DUCKDB"])
    in_spark = REVENUE.format(declare(spark, "source", SEQUENCEFILE, folder))

    def in_duckdb(rows: str) -> object:
        return database.sql(REVENUE.format(rows)).fetchall()[0][0]

    call, quoted = f"read_seq('{folder}', value_as := '{SPEC}'", Q6.replace("'", "''")
    engines: dict[str, Callable[[], object]] = {
        SPARK: lambda: spark.sql(in_spark).collect()[0][0],
        ON_TEXT: partial(in_duckdb, read_text(table[TEXT])),
        "DuckDB, `read_seq`": partial(in_duckdb, f"{call})"),
        'DuckDB, `read_seq` with `"where"`': partial(in_duckdb, f"""{call}, "where" := '{quoted}')"""),
        "Polars, `scan_polars`": partial(in_polars, folder),
    }
    right, best = engines[ON_TEXT](), dict.fromkeys(engines, float("inf"))
    for _ in range(runs):
        for name, engine in engines.items():
            started = time.perf_counter()
            if (answer := engine()) != right:
                sys.exit(f"{name} gives {answer}, not {right}")
            best[name] = min(best[name], time.perf_counter() - started)

    rows = [
        [name, seconds(own), times(best[SPARK] / own), times(best[ON_TEXT] / own)]
        for name, own in best.items()
    ]
    print_table("Q6", ["engine", "s", "speed against Spark SQL", "against DuckDB on text"], rows)


def convert(folder: Path, executors: int, runs: int) -> float:
    """The best time to Parquet on executors of one core each. The first run also warms them."""
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
    }
    builder = SparkSession.builder.master(f"local-cluster[{executors},1,1024]")
    for name, value in settings.items():
        builder = builder.config(name, value)

    with builder.getOrCreate() as spark:
        seqtool.spark.register(spark)
        rows = spark.read.format("seqfile").options(value_as=SPEC, split_size="32M").load(str(folder))
        count = len(seqtool.read_arrow(folder, value_as=SPEC, select="l_orderkey").to_polars())

        def once() -> float:
            with measure.ram_disk() as scratch:
                started = time.perf_counter()
                rows.write.parquet(str(scratch / "out"))
                elapsed = time.perf_counter() - started
                if duckdb.execute(f"SELECT count(*) FROM '{scratch}/out/*.parquet'").fetchall() != [(count,)]:
                    sys.exit("Spark has not written every row")
                return elapsed

        return min(once() for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser("benches/engines", description=__doc__)
    parser.add_argument("--scale", type=float, default=0.5, help="TPC-H's scale factor (default: 0.5)")
    parser.add_argument("--runs", type=int, default=5, help="how often each job is done (default: 5)")
    parser.add_argument("--no-scaling", action="store_true", help="only run Q6")
    options = parser.parse_args()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    print(f"{measure.describe_machine()}; lineitem at scale {options.scale:g}; best of {options.runs}")

    with start_spark() as spark:
        table = Lineitem(spark, options.scale)
        race_q6(spark, table, options.runs)
    if not options.no_scaling:
        best = {executors: convert(table[SEQUENCEFILE], executors, options.runs) for executors in (1, 2)}
        rows = [[str(executors), seconds(own), times(best[1] / own)] for executors, own in best.items()]
        print_table("To Parquet on Spark", ["executors", "s", "speed"], rows)


if __name__ == "__main__":
    main()
