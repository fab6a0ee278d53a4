"""The programs that read Iceberg and Delta. Each gives an Arrow table of the rows that meet a condition."""

import datetime
import importlib.resources
import operator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

import deltalake
import duckdb
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
from cli import seqtool
from pyiceberg import expressions
from pyiceberg.table import StaticTable

COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    """A column against a value. Equal to None stands for IS NULL."""

    column: str
    sign: str
    value: Any

    def sql(self, wall_clock="TIMESTAMP"):
        match self.value:
            case None:
                return f"{self.column} IS NULL"
            case datetime.datetime():
                literal = f"{wall_clock} '{self.value}'"
            case datetime.date():
                literal = f"DATE '{self.value}'"
            case str():
                literal = f"'{self.value}'"
            case float():
                literal = f"CAST('{self.value!r}' AS double)"
            case Decimal():
                literal = f"{self.value:f}"
            case _:
                literal = str(self.value)
        return f"{self.column} {self.sign} {literal}"

    def on(self, column):
        """As an expression of Polars or pyarrow."""
        return column.is_null() if self.value is None else COMPARISONS[self.sign](column, self.value)

    def for_iceberg(self):
        if self.value is None:
            return expressions.IsNull(self.column)
        names = {"=": "EqualTo", "<": "LessThan", ">": "GreaterThan"}
        name = names.get(self.sign) or names[self.sign[0]] + "OrEqual"
        return getattr(expressions, name)(self.column, self.value)


@cache
def duck():
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in "avro", "iceberg", "delta":
        [extension] = importlib.resources.files(f"duckdb_extension_{name}").rglob("*.duckdb_extension")
        connection.load_extension(str(extension))
    return connection


def by_duckdb(kind, path, condition=None):
    where = f"WHERE {condition.sql()}" if condition else ""
    return pyarrow.table(duck().sql(f"FROM {kind}_scan('{path}') {where}"))


def by_polars(kind, path, condition=None):
    table = polars.scan_delta(path) if kind == "delta" else polars.scan_iceberg(iceberg_table(path))
    return (
        (table.filter(condition.on(polars.col(condition.column))) if condition else table)
        .collect()
        .to_arrow()
    )


def iceberg_table(path):
    return StaticTable.from_metadata(str(path))


def iceberg_scan(path, condition):
    return iceberg_table(path).scan(condition.for_iceberg() if condition else expressions.AlwaysTrue())


def arrow_filter(condition):
    return condition and condition.on(pyarrow.dataset.field(condition.column))


def by_own_library(kind, path, condition=None):
    """pyiceberg or deltalake."""
    if kind == "iceberg":
        return iceberg_scan(path, condition).to_arrow()
    return deltalake.DeltaTable(path).to_pyarrow_dataset().to_table(filter=arrow_filter(condition))


def files_to_read(kind, path, condition=None):
    """How many files pyiceberg or deltalake would open."""
    if kind == "iceberg":
        return len(iceberg_scan(path, condition).plan_files())
    return len(list(deltalake.DeltaTable(path).to_pyarrow_dataset().get_fragments(arrow_filter(condition))))


def by_seqtool(_, path, condition=None):
    copy = path.with_name(f"_{path.name}.parquet")
    seqtool("convert", path, "-o", copy, "--force", *(["--where", condition.sql()] if condition else []))
    table = pyarrow.parquet.read_table(copy)
    copy.unlink()
    return table


def by_spark(spark):
    def read(kind, path, condition=None):
        table = spark.read.format(kind).load(str(path))
        return (table.where(condition.sql("TIMESTAMP_NTZ")) if condition else table).toArrow()

    return read


def reader(name, request):
    """One of READERS. Spark starts only when it is asked for."""
    if name == "spark":
        return by_spark(request.getfixturevalue("spark"))
    return {"duckdb": by_duckdb, "polars": by_polars, "library": by_own_library, "seqtool": by_seqtool}[name]


READERS = ["duckdb", "polars", "library", "seqtool", "spark"]
