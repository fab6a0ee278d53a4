"""Each way that a gateway speaks works, and a mismatch names the way out."""

import pytest
from cells import scan
from cli import refusal, seqtool
from hbase_server import free_port

ADVICE = {
    (): "neither --framed nor --compact",
    ("--framed",): "--framed alone",
    ("--compact",): "--compact alone",
    ("--framed", "--compact"): "both --framed and --compact",
}


@pytest.mark.parametrize("flags", list(ADVICE)[1:], ids="".join)
def test_a_table_is_copied(hbase, dialects, mixed, table, tmp_path, flags):
    gateway, file = ["hbase", dialects[flags], *flags], tmp_path / "copy.seq"
    seqtool("import", *gateway, "--table", "mixed", "--versions", "all", "-o", file)
    seqtool("export", *gateway, file, "--table", table, "--create")

    assert scan(hbase, table) == mixed


@pytest.mark.parametrize(("spoken", "given"), [(a, b) for a in ADVICE for b in ADVICE if a != b], ids="".join)
def test_the_wrong_transport_is_named(dialects, spoken, given):
    assert ADVICE[spoken] in refusal(
        "import", "hbase", dialects[spoken], "--table", "t", "--timeout", 2, *given
    )


def test_a_thrift1_gateway_is_named(hbase):
    url = f"thrift://127.0.0.1:{hbase.start_gateway(kind='thrift1')}"

    assert "Thrift1" in refusal("import", "hbase", url, "--table", "t")


def test_no_gateway():
    assert "cannot connect" in refusal("import", "hbase", f"thrift://127.0.0.1:{free_port()}", "--table", "t")
