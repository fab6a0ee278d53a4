"""A table of a database as one side of `diff`."""

import json

from cli import attempt, refusal, seqtool
from routes import NATIVE, SERVERS, only
from servers.databases import PASSWORD

TYPES = "hive(id bigint, name string, price decimal(9,2), raw binary, paid boolean, day date)"
ROWS = """id,name,price,raw,paid,day
9007199254740993,é 中,-0.05,AP8=,true,1999-12-31
2,"",1200.10,QQ==,false,2020-02-29
2,"",1200.10,QQ==,false,2020-02-29
3,,,,,
"""


def load(db, file, table="t"):
    """Fills a new table, and gives a Parquet file with the same rows."""
    rows = file("rows.csv", ROWS)
    parquet = rows.with_suffix(".parquet")
    seqtool("convert", rows, "--value-as", TYPES, "-o", parquet, "--force")
    db.export(parquet, "--table", table, "--create")
    return parquet


def report(*arguments):
    finished = attempt("diff", *arguments, "--json")
    found = json.loads(finished.stdout)
    assert finished.returncode == (0 if found["equal"] else 1)
    return found


@only(*NATIVE, "odbc-postgres")
def test_a_table_equals_its_source_until_a_cell_or_a_row_changes(db, file):
    parquet = load(db, file)
    found = report(parquet, db.url, "--table", "t")
    assert found["equal"] and found["b"]["digest"] == report(parquet, parquet)["a"]["digest"]
    assert report(db.url, parquet.with_suffix(".csv"), "--table", "t")["equal"]

    sums = found["b"]["sums"]
    figures = [sums["id"]["sum"], sums["name"]["count"], sums["price"]["count"]]
    assert db.sql("SELECT SUM(id), COUNT(name), COUNT(price) FROM t") == ["\t".join(map(str, figures))]

    db.sql("UPDATE t SET name = '' WHERE id = 3")
    found = report(parquet, db.url, "--table", "t")
    assert (found["differing_columns"], found["b"]["examples"][0]["row"]["id"]) == (["name"], 3)
    assert report(parquet, db.url, "--table", "t", "--where", "id <> 3")["equal"]

    db.sql("DELETE FROM t WHERE id = 2")
    assert not report(parquet, db.url, "--table", "t", "--where", "id <> 3")["equal"]


@only("postgres")
def test_two_tables_and_partition_folders(db, file, tmp_path):
    parquet = load(db, file)
    load(db, file, "u")
    assert report(db.url, db.url, "--table", "t", "--table", "u")["equal"]
    db.sql("ALTER TABLE u ADD more INT")
    assert report(db.url, db.url, "--table", "t", "--table", "u")["b"]["own_columns"] == ["more"]

    seqtool("convert", parquet, "--to=parquet", "--partition-by=day", "-o", tmp_path / "lake")
    assert len(report(db.url, tmp_path / "lake", "--table", "t")["partitions"]) == 3


@only(*SERVERS)
def test_no_report_or_refusal_holds_the_password(db, file):
    parquet = load(db, file)
    assert "--table" in refusal("diff", parquet, db.url, status=2)

    cases = [
        (db.url, PASSWORD, "t", 0),
        (db.url, PASSWORD, "missing", 1),
        (db.url_for("hunter2"), "hunter2", "t", 1),
        ("postgres:me:hunter2@127.0.0.1/shop", "hunter2", "t", 2),
        ("jdbc:other://me:hunter2@127.0.0.1/shop", "hunter2", "t", 2),
    ]
    for url, password, table, status in cases:
        finished = attempt("diff", parquet, url, "--table", table, "--json")
        said = (finished.stdout + finished.stderr).decode()
        assert finished.returncode == status and password not in said and url not in said, said
