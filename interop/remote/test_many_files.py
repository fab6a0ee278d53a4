"""A table of many small files: few requests, many of them at once, and the rows of a local reading."""

import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from cli import attempt, seqtool
from servers import proxy
from servers.s3 import BUCKET

PARTITIONS, FILES_EACH = 12, 4


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Its folder, and the flags that read it."""
    folder = tmp_path_factory.mktemp("many") / "t"
    for day in range(PARTITIONS):
        (folder / f"day={day}").mkdir(parents=True)
        for number in range(FILES_EACH):
            rows = "".join(f"{day * 1000 + number * 100 + row}\n" for row in range(50))
            (folder / f"day={day}" / f"00000{number}_0").write_text(rows)
    folder.with_suffix(".sql").write_text("CREATE TABLE t (id int) PARTITIONED BY (day int)")
    return folder, ["--ddl", folder.with_suffix(".sql")]


@contextmanager
def counting(s3, before=lambda _exchange: None):
    """The flags that lead through a proxy, and its count of each kind of request."""
    counts = Counter()

    def policy(exchange):
        counts["LIST" if "list-type" in exchange.path else exchange.command] += 1
        before(exchange)
        exchange.forward()

    with proxy.start(s3.server.port, policy) as endpoint:
        yield ["--endpoint", endpoint], counts


def meeting(is_held, count):
    """Holds such requests until so many wait at once, and an event that says whether they did."""
    waiting, has_met = [], threading.Event()

    def hold(exchange):
        if is_held(exchange):
            waiting.append(exchange)
            if len(waiting) >= count:
                has_met.set()
            has_met.wait(2)
            waiting.remove(exchange)

    return hold, has_met


def test_rows_keep_their_order_and_a_copy_is_equal(store, table):
    folder, ddl = table
    url = store.put(folder, "t")
    assert seqtool("cat", url, *ddl, "--format", "csv") == seqtool("cat", folder, *ddl, "--format", "csv")
    for name, flags in {"whole": [], "resumed": ["--resume"], "mirrored": ["--mirror", "--resume"]}.items():
        seqtool("convert", url, *ddl, "--to", "parquet", *flags, "-o", f"{store.url}/{name}")
        assert seqtool("diff", folder, f"{store.url}/{name}", *ddl).startswith("equal")


def test_each_file_costs_one_request_and_they_overlap(s3, table):
    folder, ddl = table
    url = s3.put(folder, "t")
    hold, has_met = meeting(
        lambda exchange: exchange.command == "GET" and "day=5" in exchange.path.replace("%3D", "="), 4
    )
    with counting(s3, hold) as (flags, counts):
        assert (
            seqtool("count", url, *ddl, "--where", "id % 2 = 0", *flags)
            == f"{PARTITIONS * FILES_EACH * 25}\n"
        )
    assert has_met.is_set()
    assert counts["GET"] == PARTITIONS * FILES_EACH and counts["LIST"] <= 3 and counts["HEAD"] <= 1


def test_a_limit_and_a_condition_fetch_only_what_they_need(s3, table):
    folder, ddl = table
    url = s3.put(folder, "t")
    for query, most in (["--limit", 1], 1), (["--where", "day = 7"], FILES_EACH):
        with counting(s3) as (flags, counts):
            seqtool("cat", url, *ddl, *query, *flags)
        assert counts["GET"] <= most


def test_partitions_are_written_side_by_side(s3, table):
    folder, ddl = table
    hold, has_met = meeting(lambda exchange: exchange.command == "PUT" and ".parquet" in exchange.path, 6)
    with counting(s3, hold) as (flags, _):
        seqtool("convert", folder, *ddl, "--to", "parquet", "--resume", "-o", f"{s3.url}/copy", *flags)
    assert has_met.is_set()


def test_a_file_that_changes_after_the_listing_is_an_error_in_its_turn(s3, table):
    folder, ddl = table
    url = s3.put(folder, "t")
    key = url.removeprefix(f"s3://{BUCKET}/") + "/day=2/000000_0"

    def change(exchange):
        if exchange.command == "GET" and exchange.path.replace("%3D", "=").endswith(key):
            s3.server.client.put_object(Bucket=BUCKET, Key=key, Body=b"7777\n" * 50)

    with counting(s3, change) as (flags, _):
        outcome = attempt("cat", url, *ddl, "--format", "csv", *flags)
    printed, message = outcome.stdout.decode(), outcome.stderr.decode()
    assert outcome.returncode == 1 and "day=2/000000_0" in message and "replaced" in message
    earlier = seqtool("cat", folder, *ddl, "--format", "csv", "--where", "day IN (0, 1, 10, 11)")
    assert printed.startswith(earlier) and "7777" not in printed


def test_markers_and_empty_files_are_told_apart(s3, table):
    folder, ddl = table
    url = s3.put(folder, "t")
    for name in "day=20/", "day=1/", "day=1_$folder$", "day=3/000009_0":
        s3.server.client.put_object(
            Bucket=BUCKET, Key=url.removeprefix(f"s3://{BUCKET}/") + f"/{name}", Body=b""
        )
    assert seqtool("diff", folder, url, *ddl).startswith("equal")


def test_new_parts_stay_if_the_old_ones_cannot_be_deleted(s3, table):
    folder, ddl = table
    convert = ["convert", folder, *ddl, "--to", "parquet", "--force", "-o", f"{s3.url}/copy"]
    seqtool(*convert, "--where", "day = 1")
    deletions = []

    def refuse_second_deletion(exchange):
        deletions.extend(["delete"] if "?delete" in exchange.path else [])
        if "?delete" in exchange.path and len(deletions) == 2:
            exchange.refuse(403, "AccessDenied")
        else:
            exchange.forward()

    with proxy.start(s3.server.port, refuse_second_deletion) as endpoint:
        assert attempt(*convert, "--where", "day = 2", "--endpoint", endpoint).returncode == 1
    assert "copy/day=2/part-r-00000.parquet" in s3.names() and "copy/_SUCCESS" not in s3.names()
