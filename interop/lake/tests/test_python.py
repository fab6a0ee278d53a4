"""The Python package on tables, and Spark with its data source, as the manual has it."""

import re
from pathlib import Path

import pyarrow
import pytest
import seqtool
import seqtool.spark
from cli import seqtool as run
from readers import by_own_library

ROWS = pyarrow.table({"n": [1, 2, 3], "day": ["a", "b", None]})


def in_order(table):
    return pyarrow.table(table).sort_by("n").to_pylist()


@pytest.fixture(scope="module")
def source(spark):
    seqtool.spark.register(spark)
    return spark.read.format("seqfile")


def test_python_writes_and_reads_a_table(kind, tmp_path):
    seqtool.write_arrow(ROWS, tmp_path, format=kind, partition_by="day")
    assert (
        in_order(seqtool.read_arrow(tmp_path)) == in_order(by_own_library(kind, tmp_path)) == in_order(ROWS)
    )


def test_our_source_reads_each_file_through_its_table(source, tmp_path):
    seqtool.write_arrow(ROWS, tmp_path, format="delta", partition_by="day")
    assert in_order(source.load(str(tmp_path)).toArrow()) == in_order(ROWS)


def test_spark_writes_iceberg_from_our_source(hive, spark, source):
    hive("""
        CREATE DATABASE sales;
        CREATE EXTERNAL TABLE sales.orders (n tinyint) PARTITIONED BY (day date) STORED AS SEQUENCEFILE;
        INSERT INTO sales.orders PARTITION (day = '2024-03-01') VALUES (1), (2)
    """)
    manual = (Path(__file__).parents[3] / "docs/warehouse.md").read_text()
    [program] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(program.replace("hive://metastore", hive.url).replace('"lake.', '"here.'), {"spark": spark})
    assert "A: 2 rows" in run("diff", f"{hive.url}/sales/orders", spark.tables / "sales/orders")
