"""An export stops at a value that its column would store as something else, and keeps no row."""

import csv

import pytest
from cli import refusal, seqtool
from routes import only

# A column's type; a cell that fits, and what the database's client then shows; a cell that would be changed;
# and the type to read both as, if they are not to stay text.
SERVERS = [
    ("DECIMAL(9,2)", "1.230", "1.23", "1.239", None),
    ("DECIMAL(9,2)", "1.23", "1.23", "1.239", "decimal(9,4)"),
    ("DECIMAL(9,2)", "0.1", "0.10", "0.30000000000000004", "double"),
    ("DECIMAL(60,1)", "1" * 50 + ".5", "1" * 50 + ".5", "1" * 50 + ".55", None),
    ("INT", "12.0", "12", "1.5", None),
    ("INT", "3", "3", "1.5", "double"),
    ("FLOAT4", "0.1", "0.1", "0.123456789", None),
    ("FLOAT4", "0.1", "0.1", "0.123456789", "double"),
    ("FLOAT8", "7", "7", "9007199254740993", "bigint"),
    ("VARCHAR(3)", "éé ", "éé ", "abc  ", None),
    ("CHAR(3)", "abc", "abc", "a ", None),
    ("TIME(1)", "10:00:00.50", "10:00:00.5", "10:00:00.55", None),
    ("TIME(0)", "10:00:00", "10:00:00", "2020-01-01 10:00:00", None),
]
POSTGRES = [
    ("DATE", "2020-01-02 00:00:00", "02/01/2020", "2020-01-02 10:00:00", None),
    ("DATE", "2020-01-02 00:00:00", "02/01/2020", "2020-01-02 10:00:00", "timestamp"),
    ("DATE", "Jan 2 2020", "02/01/2020", "Jan 2 2020 10:00", None),
    ("TIMESTAMP", "2020-01-02T10:00:00Z", "02/01/2020 10:00:00", "2020-01-02 10:00:00+02:00", None),
    ("TIMESTAMP", "Jan 2 2020 10:00 PM", "02/01/2020 22:00:00", "2020-01-02 10:00:00 EST", None),
    ("TIMESTAMP(0)", "infinity", "infinity", "2020-01-02 10:00:00.5", None),
    ("INTERVAL(0)", "10:00:00", "10:00:00", "10:00:00.5", None),
    ("NUMERIC(5,-2)", "1200", "1200", "1234", "int"),
    ("MONEY", "1.5", "$1.50", "$1,000.555", None),
    ("NUMERIC(5,1)[]", "{1.5,NULL}", "{1.5,NULL}", "{1.55}", None),
    ("NUMERIC(5,1)[]", "[1.5]", "{1.5}", "[1.55]", None),
    ("information_schema.time_stamp", "infinity", "infinity", "2020-01-02 10:00:00.555Z", None),
]
MYSQL = [
    ("ENUM('5','4','3','2','1')", "1", "1", "6", "int"),
    ("ENUM('it''s','b')", "it's", "it's", "2", None),
    ("ENUM('a','b')", "a", "a", "A", None),
    ("SET('a','b')", "a,b", "a,b", "1", None),
    ("YEAR", "1999", "1999", "99", "int"),
    ("DATE", "0000-00-00", "0000-00-00", "2020-01-02 10:00:00", None),
    ("DATETIME", "2020-01-02 10:00:00", "2020-01-02 10:00:00", "2020-01-02 10:00:00.5", "timestamp"),
    ("DATETIME", "2020-01-02T10:00:00Z", "2020-01-02 10:00:00", "2020-01-02 10:00:00+02:00", None),
    ("TIME", "-100:00:00", "-100:00:00", "100:00:00.5", None),
    ("DOUBLE(5,2)", "1.25", "1.25", "1.255", "double"),
    ("BINARY(2)", "QUI=", "AB", "QQ==", "binary"),
    ("TINYTEXT", "a", "a", "a" + " " * 300, None),
    ("INT AUTO_INCREMENT PRIMARY KEY", "0", "0", "", None),
]
SQLITE = [
    ("DECIMAL(30,2)", "12345678901234567.00", "12345678901234567", "1234567890123456789.01", None),
    ("DECIMAL(30,2)", "19.99", "19.99", "1234567890123456789.01", "decimal(30,2)"),
    ("INTEGER", "7", "7", "99999999999999999999", None),
    ("INTEGER", "7", "7", "none", None),
    ("REAL", "7", "7.0", "9007199254740993", "bigint"),
    ("STRING", "7", "7", "007", None),
    ("INTEGER PRIMARY KEY", "0", "0", "", None),
]
CASES = {
    "postgres": SERVERS + POSTGRES,
    "odbc-postgres": SERVERS[:2] + POSTGRES[:4],
    "mysql": SERVERS + MYSQL,
    "sqlite": SQLITE,
    "odbc-sqlite": SQLITE[2:],
}


@pytest.mark.parametrize(
    ("db", "case"),
    [pytest.param(db, case, id=f"{db}-{case[0]}") for db, cases in CASES.items() for case in cases],
    indirect=["db"],
)
def test_a_value_that_would_change_is_refused(db, case, tmp_path):
    column, fitting, shown, changed, read_as = case
    db.sql(f"CREATE TABLE t (n INT, x {column})")

    def command(*cells):
        with (tmp_path / "t.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("n", "x"), *enumerate(cells)])
        types = ["--value-as", f"hive(n int, x {read_as})"] if read_as else []
        return ["export", "sql", db.url, tmp_path / "t.csv", "--table", "t", *types]

    message = refusal(*command(fitting, changed))
    assert "line 3" in message and ("column x" in message or "column 'x'" in message)
    seqtool(*command(fitting))
    assert db.sql("SELECT x FROM t") == [shown]


@only("postgres", "mysql")
def test_the_ways_out_work(db, file):
    moment = "DATETIME" if db.name == "mysql" else "TIMESTAMP(0)"
    db.sql(f"CREATE TABLE t (d DECIMAL(9,2), f FLOAT4, at {moment}, utc {moment})")
    rows = file("t.csv", "d,f,at,utc\n1.239,0.5000000001,2020-01-02 10:00:00.7,2020-01-02 12:00:00+02:00\n")
    select = "CAST(d AS decimal(9,2)) AS d, CAST(f AS float) AS f, substr(at, 1, 19) AS at, utc"

    db.export(rows, "--table", "t", "--select", select, "--value-as", "hive(utc timestamptz)")
    assert db.rows("--table", "t") == [
        {"d": 1.24, "f": 0.5, "at": "2020-01-02T10:00:00", "utc": "2020-01-02T10:00:00"}
    ]


@only("sqlite", "mysql")
def test_a_double_keeps_its_digits_in_a_text_column(db, file):
    db.sql("CREATE TABLE t (x VARCHAR(30))")
    db.export(file("t.csv", "x\n0.30000000000000004\n"), "--table", "t", "--value-as", "hive(x double)")
    assert db.sql("SELECT x FROM t") == ["0.30000000000000004"]


def test_an_empty_string_is_refused_for_oracle(pairs):
    message = refusal("export", "sql", "oracle:db", pairs([("a", "")]), "--table", "t", "--script", "-")
    assert "column value" in message and "as NULL" in message
