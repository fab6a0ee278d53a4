"""Iceberg and Delta tables in each store, and two writers that want the same commit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from cli import attempt, refusal, seqtool
from servers import proxy
from servers.s3 import BUCKET

KINDS = ["iceberg", "delta"]


def table(folder, partitions):
    """A text table with these rows in these partitions, as the arguments that read it."""
    folder.mkdir(exist_ok=True)
    (folder / "t.sql").write_text("CREATE TABLE t (n int) PARTITIONED BY (p string)")
    for name, rows in partitions.items():
        (folder / f"t/p={name}").mkdir(parents=True, exist_ok=True)
        (folder / f"t/p={name}/0").write_text(rows)
    return [folder / "t", "--ddl", folder / "t.sql"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_is_written_caught_up_and_read(store, kind, tmp_path):
    out = f"{store.url}/t"
    for partitions in {"a%2Fb é": "1\n", "c": "2\n"}, {"c": "3\n4\n", "d": "5\n"}:
        source = table(tmp_path, partitions)
        seqtool("convert", *source, "--to", kind, "--resume", "-o", out)
        seqtool("diff", *source, out)
    assert seqtool("count", out) == "4\n"
    assert sum(name.endswith(".parquet") for name in store.names()) == 4


@pytest.mark.parametrize("kind", KINDS)
def test_each_job_that_succeeds_has_a_commit_of_its_own(store, kind, tmp_path):
    def convert(n):
        return attempt(
            "convert", *table(tmp_path / f"{n}", {n: f"{n}\n"}), "--to", kind, "--force", "-o", out
        )

    out = f"{store.url}/t"
    assert convert(0).returncode == 0
    with ThreadPoolExecutor() as pool:
        failed = [job.stderr for job in pool.map(convert, range(1, 5)) if job.returncode]
    assert all(b"another writer" in said for said in failed) and len(failed) < 4
    assert sum(name.endswith(".json") for name in store.names()) == 5 - len(failed)
    assert seqtool("count", out) == "1\n"


@pytest.mark.parametrize("kind", KINDS)
def test_a_commit_that_comes_between_the_last_look_and_ours_stays(s3, kind, tmp_path):
    def cut_in(exchange):
        if exchange.command == "PUT" and exchange.path.endswith(".json"):
            key = exchange.path.removeprefix(f"/{BUCKET}/")
            s3.server.client.put_object(Bucket=BUCKET, Key=key, Body=b"theirs")
        exchange.forward()

    with proxy.start(s3.server.port, cut_in) as endpoint:
        source = table(tmp_path, {"a": "1\n"})
        said = refusal("convert", *source, "--to", kind, "-o", f"{s3.url}/t", "--endpoint", endpoint)
    assert "another writer" in said
    assert [s3.get(name) for name in s3.names() if name.endswith(".json")] == [b"theirs"]
