"""Values and names survive. Neither seqtool nor a server is in UTC."""

import csv
import json
import random
import struct
from decimal import Decimal

import pytest
from cli import refusal, seqtool, values
from routes import NATIVE, only

TEXT = "😀 中文 'q' \"d\" \\N \\ \t\x01\r\n; --"

# A column's type, a literal, and the JSON that it must become.
POSTGRES = [
    ("boolean", "true", True),
    ("smallint", "-32768", -32768),
    ("bigint", "-9223372036854775808", -(2**63)),
    (
        "numeric(38,10)",
        "-1234567890123456789012345678.0123456789",
        Decimal("-1234567890123456789012345678.0123456789"),
    ),
    ("numeric(6,5)", "0.00001", Decimal("0.00001")),
    ("numeric(12,0)", "100000000", 100000000),
    ("numeric", "1e50 + 0.5", "1" + "0" * 50 + ".5"),
    ("real", "1.1", Decimal("1.1")),
    ("double precision", "0.30000000000000004", Decimal("0.30000000000000004")),
    ("double precision", "'NaN'", "NaN"),
    ("double precision", "'-Infinity'", "-Infinity"),
    ("text", "''", ""),
    ("text", "'\\N'", "\\N"),
    ("text", "E'😀 中文 ''q'' \"d\" \\\\N \\\\ \\t\\x01\\r\\n; --'", TEXT),
    ("bytea", "'\\x00ff5c0a'", "AP9cCg=="),
    ("bytea", "''", ""),
    ("date", "'0001-01-01'", "0001-01-01"),
    ("time", "'23:59:59.999999'", "23:59:59.999999"),
    ("timestamp", "'2021-03-14 02:30:00.000001'", "2021-03-14T02:30:00.000001"),
    ("timestamptz", "'1969-12-31 23:00:00-02'", "1970-01-01T01:00:00Z"),
    ("uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("jsonb", "'{\"a\": [1]}'", '{"a": [1]}'),
    ("int[]", "'{1,NULL}'", "{1,NULL}"),
    ("interval", "'1 day 2 hours'", "1 day 02:00:00"),
]
MYSQL = [
    ("bit(1)", "1", True),
    ("bit(16)", "258", "AQI="),
    ("tinyint unsigned", "255", 255),
    ("int unsigned", "4294967295", 2**32 - 1),
    ("bigint", "-9223372036854775808", -(2**63)),
    ("bigint unsigned", "18446744073709551615", 2**64 - 1),
    (
        "decimal(38,10)",
        "-1234567890123456789012345678.0123456789",
        Decimal("-1234567890123456789012345678.0123456789"),
    ),
    ("decimal(4,2) unsigned", "99.99", Decimal("99.99")),
    ("decimal(65,1)", "1" + "0" * 50 + ".5", "1" + "0" * 50 + ".5"),
    ("float", "1.2345678", Decimal("1.2345678")),
    ("double", "0.30000000000000004e0", Decimal("0.30000000000000004")),
    ("text", "''", ""),
    ("text", f"X'{(TEXT + chr(0)).encode().hex()}'", TEXT + "\0"),
    ("varchar(9) character set latin1", "'é'", "é"),
    ("varchar(9) collate utf8mb4_bin", "'é'", "é"),
    ("blob", "X'00ff5c0a'", "AP9cCg=="),
    ("enum('a', 'b')", "'b'", "b"),
    ("year", "2155", 2155),
    ("date", "'1000-01-01'", "1000-01-01"),
    ("time(6)", "'23:59:59.999999'", "23:59:59.999999"),
    ("datetime(6)", "'2021-03-14 02:30:00.000001'", "2021-03-14T02:30:00.000001"),
    ("timestamp null", "'2020-01-01 05:30:00'", "2020-01-01T00:00:00Z"),
]
SQLITE = [
    ("BOOLEAN", "1", True),
    ("INTEGER", "-9223372036854775808", -(2**63)),
    ("DECIMAL(10,2)", "19.99", Decimal("19.99")),
    ("REAL", "0.1 + 0.2", Decimal("0.30000000000000004")),
    ("REAL", "9e999", "Infinity"),
    ("TEXT", "''", ""),
    ("TEXT", f"CAST(X'{(TEXT + chr(0)).encode().hex()}' AS TEXT)", TEXT + "\0"),
    ("BLOB", "X'00ff5c0a'", "AP9cCg=="),
    ("BLOB", "X''", ""),
    ("DATE", "'2020-02-29'", "2020-02-29"),
    ("DATETIME", "'2021-03-14 02:30:00'", "2021-03-14T02:30:00"),
    ("", "42", 42),
]
COLUMNS = {"postgres": POSTGRES, "mysql": MYSQL, "sqlite": SQLITE}


def make_table(sql, columns):
    """Makes t with a row of values and one of nulls, and returns the rows to expect."""
    definitions = ", ".join(f"c{place} {column[0]}" for place, column in enumerate(columns))
    literals = ", ".join(column[1] for column in columns)
    sql(f"CREATE TABLE t ({definitions}); INSERT INTO t VALUES ({literals})")
    sql("INSERT INTO t (c0) VALUES (NULL)")
    row = {f"c{place}": column[2] for place, column in enumerate(columns)}
    return [row, dict.fromkeys(row)]


def exact(*command):
    lines = seqtool(*command, "--format", "jsonl").split("\n")[:-1]
    return [json.loads(line, parse_float=Decimal)["value"] for line in lines]


def load(db, how, *arguments):
    if how == "direct":
        db.export(*arguments)
    else:
        db.sql(seqtool("export", "sql", db.url, *arguments, "--script", "-"))


@only(*NATIVE)
@pytest.mark.parametrize("how", ["direct", "script"])
def test_a_databases_own_types_go_out_and_back(db, how, tmp_path):
    expected = make_table(db.sql, COLUMNS[db.name])
    seqtool("import", "sql", db.url, "--table", "t", "-o", tmp_path / "t.seq")
    assert exact("cat", tmp_path / "t.seq") == expected

    # Into a table of the same types, as the database's own client sees it.
    db.sql(
        "CREATE TABLE same AS SELECT * FROM t WHERE 1 = 0"
        if db.name != "mysql"
        else "CREATE TABLE same LIKE t"
    )
    load(db, how, tmp_path / "t.seq", "--table", "same")
    assert db.sql("SELECT COUNT(*) FROM (SELECT * FROM t INTERSECT SELECT * FROM same) s") == ["2"]

    load(db, how, tmp_path / "t.seq", "--table", "made", "--create")
    assert exact("import", "sql", db.url, "--table", "made") == expected


@only("sqlite", "mysql", "odbc-postgres")
def test_postgres_rows_survive_in_other_databases(db, databases, tmp_path):
    postgres = databases["postgres"]
    postgres("DROP TABLE IF EXISTS t")
    expected = make_table(postgres, [column for column in POSTGRES if column[2] not in ("NaN", "-Infinity")])
    seqtool("import", "sql", postgres.url, "--table", "t", "-o", tmp_path / "t.seq")
    db.export(tmp_path / "t.seq", "--table", "made", "--create")

    if db.name == "sqlite":
        expected[0]["c7"] = Decimal("1.100000023841858")  # It has only doubles.
    if db.is_odbc:
        expected[0]["c17"] = "1970-01-01T01:00:00"  # ODBC has no type with a zone, so it comes in UTC.
    assert exact("import", "sql", db.url, "--table", "made") == expected


@only(*NATIVE, "odbc-postgres")
@pytest.mark.parametrize("how", ["direct", "script"])
def test_doubles_keep_every_bit(db, how, tmp_path):
    chance = random.Random(1)
    doubles = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(2000)]
    doubles = [x for x in doubles if 1e-200 < abs(x) < 1e200] + [
        round(chance.random(), 6) for _ in range(5000)
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"key": 0, "value": x}) + "\n" for x in doubles))
    classes = ["--key-class", "IntWritable", "--value-class", "DoubleWritable"]
    seqtool("convert", tmp_path / "in.jsonl", "-o", tmp_path / "in.seq", *classes)

    dialect = ["--dialect", db.sql.dialect]
    load(db, how, tmp_path / "in.seq", "--table", "t", "--create", *dialect)
    assert [row["value"] for row in db.rows("--table", "t")] == doubles


@pytest.mark.parametrize("how", ["direct", "script"])
def test_hostile_names_and_text_stay_text(db, how, tmp_path):
    table, column = "t\"`'; DROP TABLE safe; --", "a \"b\" `c` 'd' \\ ? :e $1 %s"
    if db.name == "odbc-sqlite":
        # That driver miscounts its parameters after a quote or a ? in a name, and refuses the statement.
        table, column = "t` --", "a `b` \\"
    texts = [
        "'); DROP TABLE safe; --",
        "\\'); DROP TABLE safe; --",
        "a\n\\.\n\\q\n.quit\n/\ngo\n",
        "x" * 70_000,
        TEXT,
    ]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["n", column], *enumerate(texts)])
    db.sql("CREATE TABLE safe (x INT)")

    load(db, how, tmp_path / "in.csv", "--table", table, "--create", "--dialect", db.sql.dialect)
    assert db.rows("--table", table) == [{"n": str(n), column: text} for n, text in enumerate(texts)]
    assert sorted(db.tables()) == ["safe", table]


@only(*NATIVE)
def test_nested_values_become_json(db):
    db.export("testdata/writables/map.seq", "--table", "t", "--create")
    stored = [json.loads(row["value"]) for row in db.rows("--table", "t")]
    assert stored == values("testdata/writables/map.seq")


@pytest.mark.parametrize(
    ("db", "column_type", "literal"),
    [
        ("postgres", "timestamp", "'infinity'"),
        ("postgres", "numeric(5,2)", "'NaN'"),
        ("mysql", "date", "'0000-00-00'"),
        ("mysql", "time", "'-838:00:00'"),
        ("sqlite", "INTEGER", "'many'"),
        ("sqlite", "DECIMAL(5,2)", "1.005"),
    ],
    indirect=["db"],
)
def test_a_value_that_we_cannot_carry_names_its_column(db, column_type, literal):
    db.sql(f"CREATE TABLE t (odd {column_type}); INSERT INTO t VALUES (NULL), ({literal})")
    message = refusal("import", "sql", db.url, "--table", "t")
    assert "record 2" in message and "column odd" in message and "CAST" in message


@pytest.mark.parametrize(
    ("db", "value_class", "value"),
    [
        ("postgres", "Text", "a\0b"),
        ("odbc-sqlite", "Text", "a\0b"),
        ("mysql", "DoubleWritable", "NaN"),
        ("sqlite", "DoubleWritable", "NaN"),
    ],
    indirect=["db"],
)
def test_a_value_that_the_database_cannot_hold_names_its_column(db, value_class, value, tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"key": "k", "value": value}) + "\n")
    seqtool(
        "convert",
        tmp_path / "in.jsonl",
        "-o",
        tmp_path / "in.seq",
        "--key-class",
        "Text",
        "--value-class",
        value_class,
    )
    message = refusal("export", "sql", db.url, tmp_path / "in.seq", "--table", "t", "--create")
    assert "record 1" in message and "column value" in message
    assert db.tables() == []


@only("sqlite")
def test_sqlite_times_may_end_in_z(db):
    db.sql("CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ('2020-01-01T10:00:00Z')")
    assert db.rows("--table", "t") == [{"at": "2020-01-01T10:00:00"}]
