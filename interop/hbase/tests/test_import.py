"""`import hbase` reads what HBase's own client wrote, into files that HBase reads."""

import base64
import os
import subprocess
from itertools import groupby

import pytest
from cells import Cell, parse, put, scan
from cli import json_lines, refusal, seqtool

ALL_VERSIONS = ["--versions", "all"]


@pytest.fixture
def imported(hbase, url, tmp_path):
    def cells(table, *flags):
        seqtool("import", "hbase", url, "--table", table, "-o", tmp_path / "out.seq", "--force", *flags)
        return parse(hbase("ReadExport", tmp_path / "out.seq"))

    return cells


def latest(cells, versions):
    columns = groupby(cells, key=lambda cell: cell[:3])
    return [cell for _, column in columns for cell in list(column)[:versions]]


@pytest.mark.parametrize("flags", [[], ["--connections", 1], ["--caching", 1, "--cache-blocks"]])
def test_every_region_arrives_in_row_order(imported, mixed, flags):
    assert imported("mixed", *ALL_VERSIONS, *flags) == mixed


def test_the_file_holds_the_same_records_as_an_export(hbase, url, mixed, tmp_path):
    hbase("ScanTable", "mixed", tmp_path / "theirs.seq")
    ours = seqtool("import", "hbase", url, "--table", "mixed", *ALL_VERSIONS, "--format", "jsonl")

    assert ours.split("\n") == seqtool("cat", tmp_path / "theirs.seq", "--format", "jsonl").split("\n")


def test_hbases_import_job_loads_the_file(hbase, url, mixed, table, tmp_path):
    seqtool("import", "hbase", url, "--table", "mixed", *ALL_VERSIONS, "-o", tmp_path / "out.seq")
    hbase("CreateTable", table, "a,b")
    hbase("RunImport", table, tmp_path / "out.seq")

    assert scan(hbase, table) == mixed


def test_versions(imported, mixed):
    assert imported("mixed") == latest(mixed, 1)
    assert imported("mixed", "--versions", 2) == latest(mixed, 2)


@pytest.mark.parametrize(
    ("flags", "is_wanted"),
    [
        (["--start-row", r"a\x00", "--stop-row", "n"], lambda cell: b"a\0" <= cell.row < b"n"),
        (["--start-row", r"\xFF"], lambda cell: cell.row >= b"\xff"),
        (["--stop-row", r"a\x00"], lambda cell: cell.row < b"a\0"),
        (["--prefix", r"m\xff"], lambda cell: cell.row.startswith(b"m\xff")),
        (["--prefix", "a", "--start-row", "am"], lambda cell: b"am" <= cell.row < b"b"),
        (["--column", "b"], lambda cell: cell.family == b"b"),
        (["--column", "a", "--column", "a:x"], lambda cell: cell.family == b"a"),
        (["--column", r"a:\xfe:", "--column", "b:"], lambda cell: cell.qualifier in (b"\xfe:", b"")),
        (["--min-time", 15, "--max-time", 25], lambda cell: 15 <= cell.timestamp < 25),
    ],
)
def test_selection(imported, mixed, flags, is_wanted):
    wanted = list(filter(is_wanted, mixed))

    assert 0 < len(wanted) < len(mixed)
    assert imported("mixed", *ALL_VERSIONS, *flags) == wanted


def test_an_empty_range_gives_no_row(imported, mixed):
    assert imported("mixed", "--start-row", "m", "--stop-row", "m") == []


def test_rows_print_as_jsonl_and_go_to_parquet(url, mixed, tmp_path):
    arguments = ["import", "hbase", url, "--table", "mixed", "--limit", 2]
    records = json_lines(seqtool(*arguments, "--format", "jsonl"))
    assert [base64.b64decode(record["key"]) for record in records] == [b"\0", b"a"]

    seqtool(*arguments, "-o", tmp_path / "rows.parquet")
    assert seqtool("count", tmp_path / "rows.parquet") == "2\n"


def test_a_table_in_a_namespace(hbase, imported):
    cells = [Cell(b"row", b"a", b"q", 1, b"value")]
    hbase("CreateTable", "shop:orders", "a")
    assert imported("shop:orders") == []

    put(hbase, "shop:orders", cells)
    assert imported("shop:orders") == cells


def test_what_is_missing_is_named(hbase, url, mixed, table):
    hbase("CreateTable", table, "a")
    hbase("DisableTable", table)
    command = ["import", "hbase", url, "--table"]

    assert "no table 'absent'" in refusal(*command, "absent")
    assert "no family 'c', only 'a', 'b'" in refusal(*command, "mixed", "--column", "c:x")
    assert "is disabled" in refusal(*command, table)
    assert "not a table's name" in refusal(*command, "a b", status=2)
    assert "time range" in refusal(*command, "mixed", "--min-time", 2, "--max-time", 1, status=2)


@pytest.fixture(scope="module")
def large(hbase):
    """The cells of a table that is larger than all that seqtool reads ahead."""
    cells = [Cell(b"%05d" % number, b"a", b"q", 1, os.urandom(20_000)) for number in range(1200)]
    hbase("CreateTable", "large", "a", "00900")
    put(hbase, "large", cells)
    return cells


def stalled_scan(gateway, *flags):
    """A scan that has begun, and cannot go on until its output is read."""
    command = ["import", "hbase", f"thrift://127.0.0.1:{gateway.port}", "--table", "large", "--threads", "1"]
    output = ["-o", "-", "--to", "seq", "--compression", "none"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    process = subprocess.Popen([os.environ["SEQTOOL"], *command, *output, *flags], **pipes)

    start = b""
    while len(start) < 100_000:
        start += process.stdout.read(4096) or pytest.fail(process.stderr.read().decode())
    return process, start


def test_a_scan_outlives_a_restart_of_the_gateway(hbase, large, mortal, tmp_path):
    process, start = stalled_scan(mortal)
    mortal.kill()
    mortal.start()
    rest, warnings = process.communicate(timeout=120)

    assert process.returncode == 0
    assert b"trying again" in warnings
    (tmp_path / "out.seq").write_bytes(start + rest)
    assert parse(hbase("ReadExport", tmp_path / "out.seq")) == large


def test_retries_and_calls_are_bounded(large, mortal):
    process, _ = stalled_scan(mortal, "--retries", "1", "--timeout", "3")
    mortal.freeze()
    _, message = process.communicate(timeout=120)

    assert process.returncode == 1
    assert b"no answer within 3s; gave up on getScannerResults at try 2" in message
