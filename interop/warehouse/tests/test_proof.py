"""The plan before a database moves, and the one proof after it."""

import json
import shutil
from decimal import Decimal

import duckdb
import pyarrow
import pyarrow.parquet
import pytest
from cli import attempt, json_lines, refusal, seqtool

FLAGS = ["--timezone=none", "--nanoseconds"]
TABLES = ["_odd", "empty", "moments", "sales"]


@pytest.fixture(scope="module")
def audit(hive):
    """The URL of a database that can be converted. Beside it is one that cannot."""
    hive("""
        CREATE DATABASE audit;
        CREATE EXTERNAL TABLE audit.sales (
          id bigint, price decimal(38,2), name string, raw binary, paid boolean, score double, sold date,
          tags array<string>) PARTITIONED BY (yr int);
        ALTER TABLE audit.sales ADD PARTITION (yr = 2020) PARTITION (yr = 2021) PARTITION (yr = 2022);
        CREATE EXTERNAL TABLE audit.empty (n int) PARTITIONED BY (yr int) STORED AS ORC;
        CREATE EXTERNAL TABLE audit.`_odd` (n int);
        CREATE EXTERNAL TABLE audit.moments (seen timestamp) STORED AS RCFILE;
        INSERT INTO audit.moments VALUES ('2020-01-02 03:04:05.123456789');
        CREATE VIEW audit.large (`the id`, cost) AS SELECT id, price FROM audit.sales WHERE price > 1;

        CREATE DATABASE trouble;
        CREATE EXTERNAL TABLE trouble.logs (line string)
          ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
          WITH SERDEPROPERTIES ('input.regex' = '(.*)');
        CREATE EXTERNAL TABLE trouble.sloppy (n int);
        CREATE EXTERNAL TABLE trouble.sound (n int);
    """)
    big = 2**63 - 1
    rows = {
        "audit.db/sales/yr=2020": [
            [big, "-0.05", "é中", "AP8=", "true", "0.1", "1999-12-31", "a\x02b"],
            [big, "12345678901234567890.10", "", "", "false", "NaN", "2020-02-29", ""],
        ],
        "audit.db/sales/yr=2021": [[r"\N"] * 8, [-7, "3", "bob", "QQ==", "true", "1", "2001-01-01", "c"]],
        "audit.db/_odd": [[1], [2]],
        "trouble.db/sloppy": [[1], ["one"]],
        "trouble.db/sound": [[7]],
    }
    for folder, cells in rows.items():
        text = "".join("\x01".join(map(str, row)) + "\n" for row in cells)
        (hive.folder / "external" / folder / "data").write_text(text)
    return f"{hive.url}/audit"


def plan(*arguments):
    return {line.pop("table"): line for line in json_lines(seqtool("info", "--json", *arguments))}


def test_the_plan_has_the_figures_of_each_table(hive, audit):
    tables = plan(audit)
    size = sum(file.stat().st_size for file in (hive.folder / "external/audit.db/sales").rglob("data"))
    assert list(tables) == [*TABLES, "large"]
    assert list(tables["sales"].values()) == ["text", 3, 2, size, [], None]
    assert list(tables["empty"].values()) == ["orc", 0, 0, 0, [], None]
    assert list(tables["large"].values()) == ["view", 0, None, None, [], None]
    assert "4 tables, 1 view, 4 files" in seqtool("info", audit)


def test_the_plan_names_flags_and_obstacles(hive, audit):
    assert plan(audit)["moments"]["needs"] == ["--timezone", "--nanoseconds"]
    assert plan(audit, "--timezone=none")["moments"]["needs"] == ["--nanoseconds"]

    tables = plan(f"{hive.url}/trouble")
    assert "RegexSerDe" in tables["logs"]["obstacle"]
    assert (tables["sloppy"]["needs"], tables["sloppy"]["obstacle"]) == (["--lenient"], None)
    assert (tables["sound"]["needs"], tables["sound"]["files"]) == ([], 1)


def test_globs_choose_among_all_databases(hive, audit):
    chosen = plan(hive.url, "--tables", "audit.S*", "--tables", "sloppy")
    assert list(chosen) == ["audit.sales", "trouble.sloppy"]
    assert "matches no table" in refusal("info", audit, "--tables", "sale", status=2)
    assert "is for a database" in refusal("info", f"{audit}/sales", "--tables", "sales", status=2)
