"""Increments are applied once, and a failure says exactly which were."""

import os
import re
import signal
import struct
import subprocess
from pathlib import Path

from cells import Cell, newest, put, scan
from cli import refusal, seqtool

TESTDATA = Path(__file__).parents[3] / "testdata"
COUNTER = struct.Struct(">q")


def increment(url, table, path, *flags):
    return ["export", "hbase", url, "--table", table, "--increment", str(path), *flags]


def counters(hbase, table):
    return {row: COUNTER.unpack(value)[0] for (row, _), value in newest(hbase, table).items()}


def test_amounts_add_up(hbase, url, table, tmp_path):
    (tmp_path / "more.tsv").write_text("fig\t-20\nfig\t4294967296\n")
    seqtool(*increment(url, table, TESTDATA / "words.seq", "--family", "n", "--create"))
    seqtool(*increment(url, table, tmp_path / "more.tsv", "--family", "n"))

    found = counters(hbase, table)
    assert (len(found), found[b"apple"], found[b"fig"]) == (8, 12, 2**32 - 1)


def test_one_tables_counters_are_added_to_another(hbase, url, table, tmp_path):
    source = f"{table}_source"
    for name, amounts in [(source, [3, 5]), (table, [100])]:
        hbase("CreateTable", name, "n")
        put(hbase, name, [Cell(b"row", b"n", b"q", time, COUNTER.pack(n)) for time, n in enumerate(amounts)])

    seqtool("import", "hbase", url, "--table", source, "--versions", "all", "-o", tmp_path / "counters.seq")
    seqtool(*increment(url, table, tmp_path / "counters.seq"))

    assert counters(hbase, table) == {b"row": 105}


def test_a_refused_record_is_known_not_to_be_applied(hbase, url, table, tmp_path):
    hbase("CreateTable", table, "n")
    put(hbase, table, [Cell(b"text", b"n", b"value", 1, b"abc")])
    report = "applied: records 1 to 2; unknown: none; not applied: record 3 and all after it"

    for bad_line, cause in [("text\t1", "not a long"), ("c\tmany", "'many' is not a valid bigint")]:
        (tmp_path / "amounts.tsv").write_text(f"a\t1\nb\t1\n{bad_line}\nd\t1\n")
        message = refusal(*increment(url, table, tmp_path / "amounts.tsv", "--family", "n"))
        assert cause in message
        assert report in message

    values = {row: value for (row, _), value in newest(hbase, table).items()}
    assert values == {b"a": COUNTER.pack(2), b"b": COUNTER.pack(2), b"text": b"abc"}


def test_a_lost_gateway_leaves_one_record_in_doubt(hbase, mortal, table, tmp_path):
    hbase("CreateTable", table, "n")
    (tmp_path / "ones.tsv").write_text("".join(f"{number:07}\t1\n" for number in range(1, 1_000_000)))
    command = increment(f"thrift://127.0.0.1:{mortal.port}", table, tmp_path / "ones.tsv", "--family", "n")
    process = subprocess.Popen([os.environ["SEQTOOL"], *command], stderr=subprocess.PIPE, text=True)

    while process.poll() is None and len(scan(hbase, table)) < 20:
        pass
    mortal.kill()
    _, message = process.communicate(timeout=120)

    assert process.returncode == 1
    assert "trying again" not in message
    report = re.search(
        r"applied: records 1 to (\d+); unknown: record (\d+); not applied: record (\d+) and", message
    )
    applied, unknown, unapplied = map(int, report.groups())
    assert (unknown, unapplied) == (applied + 1, applied + 2)

    found = counters(hbase, table)
    assert found.pop(b"%07d" % unknown, 1) == 1
    assert found == {b"%07d" % number: 1 for number in range(1, applied + 1)}


def test_an_interrupted_run_says_where_to_go_on(hbase, url, table, tmp_path):
    hbase("CreateTable", table, "n")
    lines = [f"{number:07}\t1\n" for number in range(1, 1_000_000)]
    (tmp_path / "ones.tsv").write_text("".join(lines))
    command = increment(url, table, tmp_path / "ones.tsv", "--family", "n")
    process = subprocess.Popen([os.environ["SEQTOOL"], *command], stderr=subprocess.PIPE, text=True)

    while process.poll() is None and len(scan(hbase, table)) < 20:
        pass
    process.send_signal(signal.SIGINT)
    _, message = process.communicate(timeout=120)
    assert process.returncode == 130

    first_unapplied = int(re.search(r"not applied: record (\d+) and", message)[1])
    (tmp_path / "ones.tsv").write_text("".join(lines[: first_unapplied + 10]))
    seqtool(*command, "--skip", first_unapplied - 1)

    found = counters(hbase, table)
    if unknown := re.search(r"unknown: record (\d+)", message):
        found.setdefault(b"%07d" % int(unknown[1]), 1)
    assert found == {b"%07d" % number: 1 for number in range(1, first_unapplied + 11)}
