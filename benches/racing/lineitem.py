"""TPC-H's lineitem: as text, and as the Hive tables that Spark writes once into the cache."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from pyspark.sql import SparkSession

from .workloads import CACHE

LOOPBACK = "127.0.0.1"
MONEY = "decimal(15,2)"
COLUMNS = {
    "l_orderkey": "bigint",
    "l_partkey": "bigint",
    "l_suppkey": "bigint",
    "l_linenumber": "int",
    "l_quantity": MONEY,
    "l_extendedprice": MONEY,
    "l_discount": MONEY,
    "l_tax": MONEY,
    "l_returnflag": "string",
    "l_linestatus": "string",
    "l_shipdate": "date",
    "l_commitdate": "date",
    "l_receiptdate": "date",
    "l_shipinstruct": "string",
    "l_shipmode": "string",
    "l_comment": "string",
}
DECLARATION = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
AVRO = "avro"
Q1_FLAGS = "l_returnflag, l_linestatus"
Q1_SUMS = "sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount))"
Q6 = (
    "l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' "
    "AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24"
)

# The forms of the table. Each but the text is a folder of two files, compressed with Snappy.
TEXT, SEQUENCEFILE, RCFILE, PARQUET, ORC = "text", "sequencefile", "rcfile", "parquet", "orc"
# JSON objects that are made of the first rows: as lines, and as the Text values of a SequenceFile.
EVENT_LINES, EVENTS = "event-lines", "events"
EVENTS_PER_SCALE = 4_000_000
EVENT = (
    "l_orderkey AS id, l_linenumber AS line, l_shipmode AS mode, l_shipdate AS day, l_comment AS note, "
    "{'part': l_partkey::varchar, 'price': l_extendedprice} AS item"
)
EVENT_COLUMNS = {
    "id": "bigint",
    "line": "int",
    "mode": "string",
    "day": "date",
    "note": "string",
    "item": f"struct(part string, price {MONEY})",
}
SPECS = {
    SEQUENCEFILE: f"hive({DECLARATION})",
    RCFILE: f"hive-binary({DECLARATION})",
    EVENTS: "json(id bigint, line int, mode string, day date, note string, "
    f"item struct<part:string,price:{MONEY}>)",
}


def read_text(path: Path) -> str:
    """The table's text in DuckDB's SQL, with nothing left to guess."""
    return f"read_csv('{path}', delim='|', header=false, auto_detect=false, columns={COLUMNS})"


def read_events(path: Path) -> str:
    return f"read_ndjson('{path}', columns={EVENT_COLUMNS})"


@contextmanager
def start_spark(more_settings: dict[str, str] | None = None) -> Iterator[SparkSession]:
    """Spark on all cores, with Hive's formats and a metastore that goes with it."""
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, SPARK_LOCAL_HOSTNAME=LOOPBACK)
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "spark.driver.memory": "3g",
            "spark.driver.extraJavaOptions": f"-Dderby.system.home={home} -XX:+UseParallelGC",
            "spark.sql.warehouse.dir": home,
            "spark.sql.orc.compression.codec": "snappy",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.hadoop.hive.exec.compress.output": "true",
            "spark.hadoop.mapreduce.output.fileoutputformat.compress.type": "BLOCK",
            "spark.hadoop.mapreduce.output.fileoutputformat.compress.codec": (
                "org.apache.hadoop.io.compress.SnappyCodec"
            ),
        }
        builder = SparkSession.builder.master("local[*]").enableHiveSupport()
        for name, value in (settings | (more_settings or {})).items():
            builder = builder.config(name, value)
        with builder.getOrCreate() as spark:
            spark.sparkContext.setLogLevel("ERROR")
            yield spark


def declare(spark: SparkSession, name: str, form: str, folder: Path, columns: str = DECLARATION) -> str:
    """Makes `name` the table in `folder`."""
    spark.sql(f"DROP TABLE IF EXISTS {name}")
    spark.sql(f"CREATE EXTERNAL TABLE {name} ({columns}) STORED AS {form} LOCATION '{folder}'")
    return name


def without_sidecars(folder: Path) -> Path:
    for sidecar in folder.glob("[._]*"):
        sidecar.unlink()
    return folder


class Lineitem:
    """The table's forms at one of TPC-H's scale factors."""

    def __init__(self, spark: SparkSession, scale: float) -> None:
        self._spark = spark
        self._scale = scale
        self._folder = CACHE / "workloads" / f"lineitem-scale-{scale:g}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, form: str) -> Path:
        path = self._folder / form
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                makers = {TEXT: self._generate, EVENT_LINES: self._write_events, EVENTS: self._store_events}
                made = (
                    makers[form](Path(scratch)) if form in makers else self._store(form, Path(scratch, form))
                )
                made.rename(path)
        return path

    def _generate(self, folder: Path) -> Path:
        options = [f"--scale-factor={self._scale}", "--tables=lineitem", f"--output-dir={folder}"]
        subprocess.run(["tpchgen-cli", "tbl", *options], check=True)
        # A bar ends each line, and would read as one more column.
        with (folder / TEXT).open("wb") as text:
            subprocess.run(["sed", "s/|$//", folder / "lineitem.tbl"], stdout=text, check=True)
        return folder / TEXT

    def _write_events(self, folder: Path) -> Path:
        events = f"SELECT {EVENT} FROM {read_text(self[TEXT])} LIMIT {int(EVENTS_PER_SCALE * self._scale)}"
        duckdb.execute(f"COPY ({events}) TO '{folder / EVENT_LINES}' (FORMAT json)")
        return folder / EVENT_LINES

    def _store_events(self, scratch: Path) -> Path:
        lines = self._spark.read.text(str(self[EVENT_LINES])).coalesce(2)
        lines.write.insertInto(declare(self._spark, "events", SEQUENCEFILE, scratch / EVENTS, "line string"))
        return without_sidecars(scratch / EVENTS)

    def _store(self, form: str, folder: Path) -> Path:
        # Equal halves, so that neither of Spark's tasks waits for the other.
        halving = self._spark.newSession()
        halving.conf.set("spark.sql.files.minPartitionNum", 1)
        halving.conf.set("spark.sql.files.maxPartitionBytes", self[TEXT].stat().st_size // 2 + 1)
        rows = halving.read.csv(str(self[TEXT]), DECLARATION, sep="|")
        rows.write.insertInto(declare(halving, "stored", form, folder))
        return without_sidecars(folder)
