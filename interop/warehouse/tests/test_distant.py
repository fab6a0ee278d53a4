"""A database's small tables go to a distant store side by side."""

import threading

import pytest
import servers.s3
from cli import attempt, seqtool
from servers import proxy


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with servers.s3.start(tmp_path_factory.mktemp("s3")) as running, pytest.MonkeyPatch.context() as patch:
        for name, value in running.environment().items():
            patch.setenv(name, value)
        yield running


def test_tables_overlap_and_are_reported_in_order(hive, shop, s3):
    out = f"s3://{servers.s3.BUCKET}/shop"
    waiting, has_met = [], threading.Event()

    def hold_until_two_tables_meet(exchange):
        if exchange.command == "PUT":
            table = exchange.path.split("/")[3]
            waiting.append(table)
            if len(set(waiting)) > 1:
                has_met.set()
            has_met.wait(0.5)
            waiting.remove(table)
        exchange.forward()

    source = [f"{hive.url}/shop", "--timezone=none"]
    with proxy.start(s3.port, hold_until_two_tables_meet) as endpoint:
        done = attempt("convert", *source, "--to=parquet", "--resume", "-o", out, "--endpoint", endpoint)

    log = done.stderr.decode()
    assert done.returncode == 0 and has_met.is_set(), log
    places = [log.index(f"{table} ({number} of") for number, table in enumerate(sorted(shop), 1)]
    assert places == sorted(places)
    seqtool("diff", *source, out)
