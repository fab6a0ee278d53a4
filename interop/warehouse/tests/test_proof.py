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
          tags array<string>, code char(4), seen timestamp) PARTITIONED BY (yr int);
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
            [big, "-0.05", "é中", "AP8=", "true", "0.1", "1999-12-31", "a\x02b", "é", "1969-07-20 20:17:40"],
            [big, "12345678901234567890.10", "", "", "false", "NaN", "2020-02-29", "", "abcd", r"\N"],
        ],
        "audit.db/sales/yr=2021": [
            [r"\N"] * 10,
            [-7, "3", "bob", "QQ==", "true", "1", "2001-01-01", "c", "x", "2021-01-01 00:00:01"],
        ],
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


@pytest.fixture(scope="module")
def converted(audit, tmp_path_factory):
    out = tmp_path_factory.mktemp("proof") / "audit"
    out.mkdir()
    for table in TABLES:
        seqtool("convert", f"{audit}/{table}", "--to=parquet", "--resume", *FLAGS, "-o", out / table)
    return out


@pytest.fixture
def lake(converted, tmp_path):
    """A copy of the database that a test may change."""
    return shutil.copytree(converted, tmp_path / "audit")


def proof(a, b, *flags):
    """The proof, with its tables by name. Its verdict must be that of the exit status."""
    finished = attempt("diff", a, b, "--json", "--timezone=none", *flags)
    found = json.loads(finished.stdout)
    assert finished.returncode == (0 if found["equal"] else 1)
    return found | {"tables": {table["table"]: table for table in found["tables"]}}


def unequal(found):
    return [name for name, table in found["tables"].items() if not table["equal"]]


def test_a_whole_copy_is_proved_with_the_digests_of_its_tables(audit, lake):
    found = proof(audit, lake)
    assert found["equal"] and proof(lake, audit)["equal"] and proof(audit, audit)["equal"]
    assert [table["b"]["rows"] for table in found["tables"].values()] == [2, 0, 1, 4]

    digest = found["tables"]["sales"]["a"]["digest"]
    for flags in [], ["-r"]:
        assert f"B: 4 rows, digest {digest}" in seqtool("diff", f"{audit}/sales", lake / "sales", *flags)
    assert f"sales: equal, 4 rows, digest {digest}" in seqtool("diff", audit, lake, "--timezone=none")


def test_hive_and_duckdb_come_to_the_same_sums(hive, audit, lake):
    sales = proof(audit, lake)["tables"]["sales"]
    sums = sales["a"]["sums"]
    assert sums == sales["b"]["sums"]
    assert sums["id"] == {"count": 3, "sum": str(2 * (2**63 - 1) - 7)}
    assert sum(map(len, sums.values())) == 22

    def query(table):
        spellings = {"sum": "sum(CAST({} AS decimal(38,2)))", "count": "count({})"}
        spellings |= {"min": "min({})", "max": "max({})", "octets": "sum(octet_length({}))"}
        figures = (spellings[name].format(column) for column, figures in sums.items() for name in figures)
        return f"SELECT {', '.join(figures)} FROM {table}"

    def plain(figures):
        texts = (str(figure).replace("T", " ") for figure in figures)
        return [text if text.count("-") == 2 else Decimal(text) for text in texts]

    ours = plain(figure for figures in sums.values() for figure in figures.values())
    # Hive leaves out the padding of a char, and its octet_length miscounts binary.
    for_hive = query("audit.sales").replace("length(code)", "length(rpad(code, 4, ' '))")
    assert plain(hive(for_hive.replace("octet_length(raw)", "length(raw)"))[0]) == ours

    files = f"(SELECT * REPLACE (encode(name) AS name, encode(code) AS code) FROM '{lake}/sales/*/*.parquet')"
    assert plain(duckdb.sql(query(files)).fetchall()[0]) == ours


def test_a_lost_value_partition_or_file_fails_just_its_table(audit, lake):
    (part,) = (lake / "sales/yr=2020").glob("*.parquet")
    table = pyarrow.parquet.ParquetFile(part).read()
    pyarrow.parquet.write_table(table.set_column(2, "name", pyarrow.array(["é中", None])), part)
    found = proof(audit, lake)
    assert (unequal(found), found["tables"]["sales"]["differing_columns"]) == (["sales"], ["name"])

    shutil.rmtree(lake / "sales/yr=2020")
    next((lake / "_odd").glob("*.parquet")).unlink()
    found = proof(audit, lake)
    assert [found["tables"][name]["b"]["rows"] for name in unequal(found)] == [0, 2]


@pytest.mark.parametrize("table", ["empty", "_odd"])
def test_a_table_on_one_side_only_fails_the_proof(audit, lake, table):
    (lake / table).rename(lake / "stray")
    found = proof(audit, lake)
    assert (found["equal"], found["a"]["own_tables"], found["b"]["own_tables"]) == (False, [table], ["stray"])

    chosen = proof(audit, lake, "--tables", "sales")
    assert chosen["equal"] and table in chosen["a"]["not_chosen"] and "stray" in chosen["b"]["not_chosen"]


def test_a_table_that_cannot_be_read_fails_the_proof_and_stops_no_other(audit, lake):
    next((lake / "moments").glob("*.parquet")).write_bytes(b"PAR1")
    (lake / "_odd/_SUCCESS").unlink()
    for flags in [], ["--keep-going"]:
        assert unequal(proof(audit, lake, *flags)) == ["_odd", "moments"]


def test_a_loss_fails_the_proof_unless_it_is_accepted_and_listed(hive, audit, tmp_path):
    trouble = f"{hive.url}/trouble"
    seqtool(
        "convert", f"{trouble}/sloppy", "--to=parquet", "--resume", "--lenient", "-o", tmp_path / "sloppy"
    )
    assert "'one'" in proof(trouble, tmp_path, "--tables=sloppy")["tables"]["sloppy"]["error"]

    found = proof(trouble, tmp_path, "--tables=sloppy", "--lenient")
    assert found["tables"]["sloppy"]["a"]["losses"] == [{"kind": "unparsable", "column": "n", "count": 1}]
    assert "not compared in A: 1" in seqtool("diff", trouble, tmp_path, "--tables=sloppy", "--lenient")


def test_a_tables_own_folder_is_no_copy_of_it(hive, lake):
    hive(f"""CREATE DATABASE moved;
        CREATE EXTERNAL TABLE moved.`_odd` (n int) STORED AS PARQUET LOCATION '{lake}/_odd'""")
    found = proof(f"{hive.url}/moved", lake, "--tables=_odd")
    assert "neither is a copy" in found["tables"]["_odd"]["error"]


def test_a_whole_metastore_has_a_folder_for_each_database(hive, lake):
    found = proof(hive.url, lake.parent, "--tables=audit.*", "--tables=trouble.sound")
    assert (list(found["tables"]), unequal(found)) == ([f"audit.{table}" for table in TABLES], [])
    assert found["a"]["own_tables"] == ["trouble.sound"]
