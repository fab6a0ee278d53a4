"""A warehouse leaves Hive in three commands, while the job is killed and the source changes."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import Template

import deltalake
import pytest
from cli import attempt, json_lines, refusal, seqtool
from readers import READERS, Condition, iceberg_table, reader
from rows import bag, of_arrow
from test_retire import kill_when, parts

KINDS = ["iceberg", "delta"]
CHANGED = ["orders", "history", "accounts", "striped"]


@dataclass
class Move:
    """The folder that holds a copy of each kind, and Hive's rows after the first run and after the last."""

    folder: Path
    first: dict
    last: dict


def conversion(hive, kind, folder, *flags):
    return [
        "convert",
        f"{hive.url}/shop",
        "--to",
        kind,
        "--timezone=none",
        "--resume",
        "-o",
        folder / kind,
        *flags,
    ]


def proof(hive, copy):
    return attempt("diff", f"{hive.url}/shop", copy, "--timezone=none", "--json")


def select(hive, tables):
    return {table: bag(hive(f"SELECT * FROM shop.{table}")) for table in tables}


def inodes(folder):
    return {part: part.stat().st_ino for part in parts(folder)}


@pytest.fixture(scope="module")
def move(hive, shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    hive(Template(Path(__file__).with_name("more.sql").read_text()).substitute(folder=hive.folder))
    plan = json_lines(seqtool("info", f"{hive.url}/shop", "--json", "--timezone=none"))
    assert {table["format"] for table in plan} == {"seq", "rcfile", "text", "orc", "parquet", "avro", "view"}
    assert [table for table in plan if table["obstacle"] or table["needs"]] == []

    for kind in KINDS:
        assert (
            seqtool(*conversion(hive, kind, folder, "--dry-run")).count(f"write   {folder / kind}/orders/")
            == 8
        )
        assert not (folder / kind).exists()
        kill_when(lambda: len(parts(folder / kind / "orders")) >= 3, conversion(hive, kind, folder))  # noqa: B023
        assert "--resume" in refusal("count", folder / kind / "orders", "-r")
    hive("INSERT INTO shop.orders PARTITION (dt = '2021-01-01', region = 'late') SELECT * FROM shop.packed")
    for kind in KINDS:
        seqtool(*conversion(hive, kind, folder))
        # Only the partition that was being written may have been written twice.
        assert len(parts(folder / kind / "orders")) in (9, 10)
        assert proof(hive, folder / kind).returncode == 0
    first = shop | select(hive, ["orders", "striped", "columnar", "described", "accounts", "shelved"])

    hive("""
        USE shop;
        ALTER TABLE orders DROP PARTITION (dt = '2020-02-28', region = 'north');
        INSERT OVERWRITE TABLE history PARTITION (yr = 2001) SELECT * FROM packed WHERE id < 7;
        ALTER TABLE history ADD COLUMNS (note string);
        INSERT INTO history PARTITION (yr = 2003) SELECT *, 'new' FROM packed WHERE id > 90;
        DELETE FROM accounts WHERE id = 1;
        ALTER TABLE striped ADD COLUMNS (since date);
    """)
    for kind in KINDS:
        before = inodes(folder / kind)
        assert proof(hive, folder / kind).returncode == 1
        said = refusal(*conversion(hive, kind, folder))
        assert "--gone" in said and "1 of 12 tables were not converted: orders" in said
        said = attempt(*conversion(hive, kind, folder, "--gone=drop")).stderr.decode()
        assert "orders (7 of 11): 180 rows" in said and "converted 11 of 11 tables" in said

        after = inodes(folder / kind)
        assert before.items() <= after.items()
        assert sorted(part.parent.name for part in after.keys() - before.keys()) == [
            "p=1",
            "yr=2001",
            "yr=2003",
        ]
    return Move(folder, first, first | select(hive, CHANGED))


def test_the_proof_has_every_table(hive, move, kind):
    finished = proof(hive, move.folder / kind)
    report = json.loads(finished.stdout)
    assert finished.returncode == 0 and report["equal"]
    assert len(report["tables"]) == len(move.last) + 1
    assert "CREATE VIEW" in (move.folder / kind / "_views/cheap.sql").read_text()


@pytest.mark.parametrize("name", READERS)
def test_each_reader_has_the_rows_of_hive(move, kind, name, request):
    read = reader(name, request)
    for table, rows in move.last.items():
        assert bag(of_arrow(read(kind, move.folder / kind / table))) == rows, table
    assert read(kind, move.folder / kind / "unused").column_names == ["n", "yr"]


@pytest.mark.parametrize("name", READERS)
def test_each_reader_finds_the_rows_of_hive_by_a_condition(hive, move, kind, name, request):
    read = reader(name, request)
    for table, condition in [
        ("orders", Condition("region", "=", "a/b: 50%")),
        ("orders", Condition("tiny", "<", -100)),
        ("history", Condition("note", "=", None)),
        ("history", Condition("note", "=", "new")),
    ]:
        found = read(kind, move.folder / kind / table, condition)
        place = found.column_names.index(condition.column)
        assert bag(of_arrow(found)) == [row for row in move.last[table] if holds(condition, row[place])], (
            condition
        )


def holds(condition, cell):
    """For a cell as `plain` has it, where a number is a fraction."""
    if condition.sign == "<":
        return cell is not None and cell[0] < condition.value * cell[1]
    return cell == condition.value


def test_each_run_is_one_snapshot_and_the_first_is_still_there(move, spark):
    for table in CHANGED:
        iceberg, delta = (move.folder / kind / table for kind in KINDS)
        first, _ = iceberg_table(iceberg).snapshots()
        assert deltalake.DeltaTable(delta).version() == 1
        for kind, path, version in ("iceberg", iceberg, first.snapshot_id), ("delta", delta, 0):
            then = spark.read.format(kind).option("versionAsOf", version).load(str(path))
            assert bag(of_arrow(then.toArrow())) == move.first[table], (kind, table)
    assert len(iceberg_table(move.folder / "iceberg/packed").snapshots()) == 1
    assert deltalake.DeltaTable(move.folder / "delta/packed").version() == 0


def test_types_and_comments_carry_over(move, spark):
    for kind, narrow in ("iceberg", ["int", "int"]), ("delta", ["tinyint", "smallint"]):
        types = dict(spark.read.format(kind).load(str(move.folder / kind / "orders")).dtypes)
        assert [types[name] for name in ("tiny", "small", "seen", "dt")] == [*narrow, "timestamp_ntz", "date"]
        accounts = spark.read.format(kind).load(str(move.folder / kind / "accounts"))
        assert accounts.schema["id"].metadata["comment"] == "the key"
    assert iceberg_table(move.folder / "iceberg/accounts").properties["comment"] == "who has what"
    assert deltalake.DeltaTable(move.folder / "delta/accounts").metadata().description == "who has what"


def test_spark_can_append_to_a_table_of_every_type(hive, move, kind, spark, tmp_path):
    table = tmp_path / "history"
    seqtool("convert", f"{hive.url}/shop/history", "--to", kind, "--timezone=none", "-o", table)
    spark.read.format(kind).load(str(table)).write.format(kind).mode("append").save(str(table))
    twice = sorted(2 * move.last["history"], key=repr)
    assert bag(of_arrow(reader("seqtool", None)(kind, table))) == twice


def test_a_new_delete_reaches_the_old_files_of_a_large_partition(hive, tmp_path):
    hive("CREATE TRANSACTIONAL TABLE large (n int) STORED AS ORC;\nINSERT INTO large VALUES (1), (2)")
    table = f"{hive.url}/default/large"
    # Each file is more than the eight parts' worth that make a unit.
    for change in "INSERT INTO large VALUES (3)", "DELETE FROM large WHERE n = 1":
        hive(change)
        for kind in *KINDS, "parquet":
            seqtool("convert", table, "--to", kind, "--resume", "--max-file-size=1", "-o", tmp_path / kind)
            seqtool("diff", table, tmp_path / kind)


def test_a_failed_table_does_not_stop_the_others(hive, kind, tmp_path):
    hive(f"""
        CREATE DATABASE mixed_{kind};
        CREATE EXTERNAL TABLE mixed_{kind}.bad (n int);
        CREATE EXTERNAL TABLE mixed_{kind}.good (n int);
        CREATE EXTERNAL TABLE mixed_{kind}.other (n int);
    """)
    for table, text in ("bad", "one\n"), ("good", "1\n"):
        (hive.folder / f"external/mixed_{kind}.db" / table / "0").write_text(text)
    tables = ["--tables", f"mixed_{kind}.*d"]
    said = refusal("convert", hive.url, *tables, "--to", kind, "-o", tmp_path)
    assert f"1 of 2 tables were not converted: mixed_{kind}.bad" in said
    assert [path.name for path in (tmp_path / f"mixed_{kind}").iterdir()] == ["good"]
    assert seqtool("count", tmp_path / f"mixed_{kind}/good") == "1\n"
