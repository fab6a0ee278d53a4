"""A value arrives as it left and no other row is harmed, or the export says otherwise."""

import json
import sqlite3

import pytest
from cli import attempt, refusal, seqtool
from routes import NATIVE, only
from servers.databases import PASSWORD, USER

BINARY = {"sqlite": "BLOB", "postgres": "BYTEA", "mysql": "BLOB"}
MOMENT = {"sqlite": "TIMESTAMPTZ", "postgres": "TIMESTAMPTZ", "mysql": "TIMESTAMP NULL"}


def warnings(db, *arguments):
    finished = attempt("export", "sql", db.url, *arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr.decode()


@only(*NATIVE, "odbc-postgres")
@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_table_comes_back_through_text(db, name, tmp_path):
    dialect = db.sql.dialect
    blob = r"'\xdeadbeef'" if dialect == "postgres" else "X'deadbeef'"
    flag = "BIT(1)" if dialect == "mysql" else "BOOLEAN"
    columns = f"id INT, b {BINARY[dialect]}, n BIGINT, d DECIMAL(9,2), f {flag}, x DOUBLE PRECISION, day DATE"
    db.sql(f"""CREATE TABLE a ({columns}); CREATE TABLE z ({columns});
               INSERT INTO a VALUES (1, {blob}, 9007199254740993, 1200.10, TRUE, 1e-9, '2020-02-29');
               INSERT INTO a (id) VALUES (2);""")

    seqtool("import", "sql", db.url, "--table", "a", "-o", tmp_path / name)
    members = "id int, b binary, n bigint, d decimal(9,2), f boolean, x double, day date"
    declared = ["--value-as", "hive(b binary)" if name == "t.csv" else f"hive({members})", "--values"]
    db.export(tmp_path / name, "--table", "z", *declared)
    assert db.sql("SELECT COUNT(*) FROM (SELECT * FROM a INTERSECT SELECT * FROM z) s") == ["2"]


@only(*NATIVE)
def test_jsonl_keeps_empty_values_moments_and_a_column_named_key(db, tmp_path):
    dialect = db.sql.dialect
    columns = f"{db.quoted('key')} VARCHAR(9), value {BINARY[dialect]}, t {MOMENT[dialect]}"
    db.sql(f"CREATE TABLE a ({columns}); CREATE TABLE z ({columns})")
    db.sql(
        "INSERT INTO a VALUES ('', '', '2020-01-01 10:00:00+00:00')".replace(
            "+00:00", "" if dialect == "mysql" else "+00:00"
        )
    )

    seqtool("import", "sql", db.url, "--table", "a", "-o", tmp_path / "a.jsonl")
    assert warnings(db, tmp_path / "a.jsonl", "--table", "z") == ""
    assert db.rows("--table", "z") == db.rows("--table", "a")


def test_objects_are_rows_only_where_their_members_are_columns(db, file):
    key = db.quoted("key")
    db.sql(f"""CREATE TABLE pairs ({key} TEXT, value TEXT); CREATE TABLE keyed ({key} TEXT, n INT);
               CREATE TABLE plain (n INT, extra INT DEFAULT 5);""")
    pairs = file("pairs.jsonl", '{"key":"a","value":{"n":7}}\n')

    assert warnings(db, pairs, "--table", "pairs") + warnings(db, pairs, "--table", "keyed") == ""
    assert db.sql("SELECT * FROM pairs") + db.sql("SELECT * FROM keyed") == ['a\t{"n":7}', "a\t7"]
    db.export(file("pairs.jsonl", '{"key":"b","value":{"value":7}}\n'), "--table", "pairs")
    assert db.sql("SELECT * FROM pairs")[1] == 'b\t{"value":7}'
    pairs = file("pairs.jsonl", '{"key":"a","value":{"n":7}}\n')
    assert "--values" in refusal("export", "sql", db.url, pairs, "--table", "plain")
    assert warnings(db, pairs, "--table", "plain", "--values") == ""

    message = refusal(
        "export", "sql", db.url, file("odd.jsonl", '{"n":1}\n{"n":2,"m":3}\n'), "--table", "plain"
    )
    assert "line 2" in message and "no member 'm'" in message
    assert db.sql("SELECT * FROM plain") == ["7\t5"]


@only(*NATIVE)
def test_text_for_a_binary_column_is_never_guessed_at(db, file):
    db.sql(f"CREATE TABLE t (k TEXT, b {BINARY[db.sql.dialect]})")
    for cell in "beef", "00ff10ab", "test", "QQ==", "no way":
        message = refusal("export", "sql", db.url, file("t.csv", f"k,b\na,\nz,{cell}\n"), "--table", "t")
        assert "column b" in message and cell in message and "--value-as 'hive(NAME binary)'" in message
    pairs = [file("t.tsv", "e\t\\x41\n"), "--table", "t", "--column-names", "k,b"]
    assert "CAST(NAME AS binary)" in refusal("export", "sql", db.url, *pairs)
    member = file("t.jsonl", '{"k":"a","b":"00ff10ab"}\n')
    assert "NAME binary" in refusal("export", "sql", db.url, member, "--table", "t")
    assert db.rows("--table", "t") == []

    word = [file("word.csv", "k,b\na,test\n"), "--table", "t"]
    assert "" == warnings(db, *word, "--value-as", "hive(b binary)")
    assert "" == warnings(db, *word, "--select", "k, CAST(b AS binary) AS b")
    assert "" == warnings(db, file("t.csv", 'k,b\nc,\nd,""\n'), "--table", "t")
    assert "" == warnings(db, *pairs, "--select", "key, CAST(value AS binary) AS value")
    assert [row["b"] for row in db.rows("--table", "t")] == ["test", "dGVzdA==", None, "", "XHg0MQ=="]


@only("postgres", "mysql")
def test_bytes_for_a_text_column_are_text_or_refused(db, tmp_path):
    db.sql("CREATE TABLE t (k TEXT, v TEXT)")
    command = [
        "export",
        "sql",
        db.url,
        tmp_path / "t.tsv",
        "--value-as",
        "bytes",
        "--table",
        "t",
        "--column-names",
        "k,v",
    ]
    (tmp_path / "t.tsv").write_bytes(b"a\t\xff\n")
    assert "line 1" in refusal(*command)

    (tmp_path / "t.tsv").write_text("a\té\n")
    seqtool(*command)
    assert db.sql("SELECT v FROM t") == ["é"]


@only("sqlite")
@pytest.mark.parametrize("how", ["direct", "script"])
def test_sqlite_decimals_are_numbers_where_that_is_exact(db, file, how):
    rows = "small,whole,wide\n9.50,999999999999999999,1234567890123456789.01\n9999999999999.99,2,9.50\n"
    types = "hive(small decimal(15,2), whole decimal(18,0), wide decimal(21,2))"
    script = ["--script", "-"] if how == "script" else []
    finished = attempt(
        "export", "sql", db.url, file("t.csv", rows), "--value-as", types, "--table", "t", "--create", *script
    )
    db.sql(finished.stdout)

    assert finished.stderr.count(b"warning") == 1 and b"the column wide is text" in finished.stderr
    assert db.sql("SELECT max(small), min(whole) FROM t WHERE small > 1") == ["9999999999999.99\t2"]
    assert seqtool("import", "sql", db.url, "--table", "t", "--format", "csv") == rows


@only("sqlite")
def test_sqlite_tables_of_decimal_text_still_read_and_fill(db, file):
    db.sql("CREATE TABLE t (d DECIMAL TEXT(9,2) NOT NULL, n TEXT, PRIMARY KEY (d))")
    db.sql("INSERT INTO t VALUES ('9.50', 'old')")
    db.export(file("t.csv", "d,n\n9.5,new\n"), "--table", "t", "--upsert", "d")
    assert seqtool("import", "sql", db.url, "--table", "t", "--format", "csv") == "d,n\n9.50,new\n"


@only("sqlite")
def test_json_numbers_stay_numbers_in_a_column_without_a_type(db, file):
    db.sql("CREATE TABLE t (x)")
    db.export(file("t.jsonl", '{"x":7}\n{"x":0.5}\n{"x":"7"}\n'), "--table", "t")
    assert sqlite3.connect(db.sql.path).execute("SELECT x FROM t").fetchall() == [(7,), (0.5,), ("7",)]


def refusals(db, *arguments):
    """What the export says, and what the database's client says of its script."""
    script = seqtool("export", "sql", db.url, *arguments, "--script", "-", "--dialect", db.sql.dialect)
    loaded = db.sql.attempt(script)
    assert loaded.returncode != 0
    return [refusal("export", "sql", db.url, *arguments), loaded.stderr.decode()]


@pytest.mark.parametrize("key", ["id", "email"])
def test_an_upsert_never_overwrites_a_row_with_another_key(db, file, key):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, email VARCHAR(9) UNIQUE, name TEXT);
              INSERT INTO t VALUES (1, 'a', 'Ann'), (2, 'b', 'Bob');""")
    clash = {"id": "3,a,Eve", "email": "1,c,Eve"}[key]
    upsert = ["--table", "t", "--upsert", key]

    for message in refusals(db, file("t.csv", f"id,email,name\n2,b,Bea\n{clash}\n"), *upsert):
        assert "unique" in message.lower()
    assert db.sql("SELECT name FROM t ORDER BY id") == ["Ann", "Bob"]

    db.export(file("t.csv", "id,email,name\n2,b,Bea\n3,c,Cy\n"), *upsert)
    assert db.sql("SELECT name FROM t ORDER BY id") == ["Ann", "Bea", "Cy"]


@only("sqlite", "odbc-sqlite")
@pytest.mark.parametrize("flags", [[], ["--upsert", "id"]], ids=["insert", "upsert"])
def test_on_conflict_replace_drops_no_row(db, file, flags):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, email TEXT UNIQUE on conflict\n replace)")
    db.sql("INSERT INTO t VALUES (1, 'a')")
    for message in refusals(db, file("t.csv", "id,email\n2,a\n"), "--table", "T", *flags):
        assert "UNIQUE constraint failed" in message
    assert db.sql("SELECT * FROM t") == ["1\ta"]


def test_generated_columns_must_come_out_as_the_records_have_them(db, file, tmp_path):
    columns = "twice INT GENERATED ALWAYS AS (n * 2) STORED, n INT PRIMARY KEY, m INT DEFAULT (1 + 1)"
    db.sql(f"CREATE TABLE a ({columns}); CREATE TABLE z ({columns}); INSERT INTO a (n, m) VALUES (21, 5)")
    seqtool("import", "sql", db.url, "--table", "a", "-o", tmp_path / "a.seq")

    schema = {"sqlite": "main", "postgres": "public", "mysql": "test"}[db.sql.dialect]
    for flags in ["z"], [f"{schema}.z", "--upsert", "n"]:
        assert warnings(db, tmp_path / "a.seq", "--table", *flags) == ""

    swapped = [file("t.csv", "twice,n\n4,1\n2,2\n"), "--table", "z"]
    message = refusal("export", "sql", db.url, *swapped)
    assert "column twice" in message and "generates another value" in message and "--select" in message
    assert db.sql("SELECT * FROM z") == ["42\t21\t5"]
    db.export(*swapped, "--select", "n")
    assert db.sql("SELECT twice FROM z ORDER BY n") == ["2", "4", "42"]


@only("odbc-postgres")
@pytest.mark.parametrize("driver", ["Unicode", "ANSI"])
def test_odbc_text_survives_a_driver_that_is_not_set_to_utf8(db, file, driver):
    db.sql("CREATE TABLE t (s TEXT); INSERT INTO t VALUES ('Ã© é')")
    url = db.url.replace("Unicode", driver) + ";ConnSettings=SET client_encoding TO 'LATIN1'"

    seqtool("export", "sql", url, file("t.csv", "s\nü 中\n"), "--table", "t")
    assert db.sql("SELECT s FROM t") == ["Ã© é", "ü 中"]
    assert seqtool("import", "sql", url, "--table", "t", "--format", "csv") == "s\nÃ© é\nü 中\n"


@only("odbc-postgres")
def test_odbc_refuses_a_character_set_that_it_cannot_change(db):
    """In the standard dialect, as in Oracle's, no statement sets it."""
    url = db.url.replace("Unicode", "ANSI") + ";ConnSettings=SET client_encoding TO 'LATIN1'"
    assert "not set to UTF-8" in refusal("import", "sql", url, "--query", "SELECT 1", "--dialect", "ansi")


@only("odbc-postgres")
def test_odbc_loses_no_digit_of_an_unbounded_number(db):
    """This driver calls it a decimal(28,6)."""
    number = "12345678901234567890123456789.123456789"
    db.sql(f"CREATE TABLE t (n NUMERIC); INSERT INTO t VALUES ({number})")
    assert "does not fit" in refusal("import", "sql", db.url, "--table", "t")
    assert db.rows("--query", "SELECT CAST(n AS TEXT) AS n FROM t") == [{"n": number}]


@only("sqlite")
def test_only_keys_that_hold_nothing_are_left_out(db, file, tmp_path):
    db.sql("CREATE TABLE a (id INT, day DATE); CREATE TABLE z (id INT, day DATE)")
    db.sql("INSERT INTO a VALUES (5, '2020-01-01'), (6, '2020-01-02')")
    for key in [], ["--key", "id"], ["--key", "day"], ["--key", "id,day"]:
        seqtool("import", "sql", db.url, "--table", "a", *key, "-o", tmp_path / "a.jsonl", "--force")
        db.export(tmp_path / "a.jsonl", "--table", "z")

    late = file("late.jsonl", '{"key":0,"value":{"id":5}}\n{"key":977,"value":{"id":6}}\n')
    message = refusal("export", "sql", db.url, late, "--table", "z")
    assert "line 2" in message and "977" in message
    assert db.sql("SELECT COUNT(*) FROM z") == ["8"]


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "t.seq"])
def test_an_empty_table_comes_back(db, name, tmp_path):
    db.sql("CREATE TABLE t (id INT, n INT)")
    seqtool("import", "sql", db.url, "--table", "t", "-o", tmp_path / name)
    db.export(tmp_path / name, "--table", "t")
    assert "--create" in refusal("export", "sql", db.url, tmp_path / name, "--table", "absent")


def test_an_upsert_refuses_a_null_in_its_key(db, file):
    db.sql("CREATE TABLE t (a INT, b INT, n INT, UNIQUE (a, b))")
    rows = [file("t.csv", "a,b,n\n1,1,1\n1,,2\n"), "--table", "t", "--upsert", "a,b"]
    script = ["--value-as", "hive(a int, b int, n int)", "--script", "-", "--dialect", db.sql.dialect]
    for flags in [], script:
        assert "line 3: column b: a null matches no row" in refusal("export", "sql", db.url, *rows, *flags)
    assert db.sql("SELECT * FROM t") == []


@only("sqlite", "odbc-sqlite")
@pytest.mark.parametrize(
    "spelling", ["{} 10:00:00", "{}T10:00:00", "{}T10:00:00.000Z", "{} 10:00:00.500000+00:00"]
)
def test_sqlite_matches_a_time_key_as_the_table_spells_it(db, file, spelling):
    old, new = spelling.format("2024-01-01"), spelling.format("2024-01-02")
    db.sql(f"CREATE TABLE t (at TIMESTAMP PRIMARY KEY, n INT); INSERT INTO t VALUES ('{old}', 1)")
    fraction = ".5" if ".5" in spelling else ""
    rows = file("t.csv", f"at,n\n2024-01-01 10:00:00{fraction},2\n2024-01-02T10:00:00{fraction},3\n")

    db.export(rows, "--table", "t", "--upsert", "at")
    assert db.sql("SELECT * FROM t ORDER BY at") == [f"{old}\t2", f"{new}\t3"]
    db.sql("INSERT INTO t VALUES ('2024-01-03 10:00', 4)")
    assert "spell them all alike" in refusal("export", "sql", db.url, rows, "--table", "t", "--upsert", "at")


@only("postgres", "odbc-postgres")
@pytest.mark.parametrize("how", ["text", "typed", "script"])
def test_a_time_without_a_zone_counts_as_utc(db, file, how):
    db.sql("CREATE TABLE t (at TIMESTAMPTZ)")
    flags = [file("t.csv", "at\n2020-01-01 10:00:00\n"), "--table", "t"]
    flags += [] if how == "text" else ["--value-as", "hive(at timestamp)"]
    script = ["--script", "-", "--dialect", "postgres"] if how == "script" else []
    db.sql(seqtool("export", "sql", db.url, *flags, *script))
    assert db.sql("SELECT at = '2020-01-01 10:00:00Z' FROM t") == ["t"]


@only("postgres", "odbc-postgres")
@pytest.mark.parametrize("how", ["direct", "script"])
@pytest.mark.parametrize(
    ("column", "following"),
    [
        ("SERIAL", "8"),
        ("INT GENERATED ALWAYS AS IDENTITY", "8"),
        ("INT GENERATED BY DEFAULT AS IDENTITY (START 100)", "100"),
        ("INT GENERATED ALWAYS AS IDENTITY (INCREMENT -1)", "-4"),
    ],
)
def test_a_sequence_goes_on_after_the_loaded_rows(db, file, how, column, following):
    db.sql(f"CREATE TABLE t (id {column} PRIMARY KEY, n INT)")
    script = ["--script", "-", "--dialect", "postgres"] if how == "script" else []
    db.sql(seqtool("export", "sql", db.url, file("t.csv", "id,n\n7,0\n-3,0\n"), "--table", "t", *script))
    assert db.sql("INSERT INTO t (n) VALUES (1) RETURNING id") == [following]


@only("postgres", "odbc-postgres")
def test_lists_go_into_arrays(db, file, tmp_path):
    db.sql("CREATE TABLE t (n INT[], s TEXT[], b BYTEA[], j JSONB[])")
    row = {"n": [[1, None], [2, 3]], "s": ['a "b", \\', "NULL", ""], "b": ["QQ=="], "j": [[1], "x"]}
    lists = [file("t.jsonl", json.dumps(row) + "\n"), "--table", "t"]
    assert "could be base64" in refusal("export", "sql", db.url, *lists)
    db.export(*lists, "--value-as", "hive(n json, s json, b array<binary>, j json)")
    stored = json.loads(db.sql("SELECT row_to_json(t) FROM t")[0])
    assert stored == row | {"b": ["\\x41"]}

    db.sql("DELETE FROM t")
    db.export(file("t.jsonl", '{"n":[4,5]}\n'), "--table", "t", "--value-as", "hive(n array<int>)")
    db.export(file("t.csv", 'n\n"[4,5]"\n"{4,5}"\n'), "--table", "t")
    assert db.sql("SELECT n FROM t") == ["{4,5}"] * 3


@only("postgres")
def test_a_sequence_that_may_not_be_moved_stops_the_export(db, file):
    db.sql(f"""CREATE TABLE t (id SERIAL, n INT); DROP USER IF EXISTS loader;
               CREATE USER loader PASSWORD '{PASSWORD}'; GRANT SELECT, INSERT ON t TO loader""")
    command = ["export", "sql", db.url.replace(USER, "loader"), file("t.csv", "id,n\n7,0\n"), "--table", "t"]

    assert "grant SELECT and UPDATE" in refusal(*command)
    db.sql("GRANT SELECT, UPDATE ON t_id_seq TO loader")
    seqtool(*command)
    assert db.sql("SELECT COUNT(*), nextval('t_id_seq') FROM t") == ["1\t8"]
