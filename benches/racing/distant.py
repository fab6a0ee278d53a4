"""A table of many small files in a store that is far away: seqtool against Polars."""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars
from cli import seqtool
from servers import hdfs, relay, s3
from servers.process import LOOPBACK

from . import measure
from .markdown import print_table, seconds
from .measure import Measure

DELAY = 0.03
PARTITIONS, FILES_EACH, ROWS_EACH = 100, 10, 500
DDL = "CREATE TABLE t (id bigint, name string, total int) PARTITIONED BY (day int) STORED AS SEQUENCEFILE"
CONDITION = "total < 10"
ROWS = PARTITIONS * FILES_EACH * ROWS_EACH
MATCHES = ROWS // 10


def make_files(folder: Path) -> None:
    """The table as SequenceFiles in `table`, and the same tree as Parquet in `parquet`."""
    for number in range(PARTITIONS * FILES_EACH):
        ids = range(number * ROWS_EACH, (number + 1) * ROWS_EACH)
        path = folder / "text" / f"day={number // FILES_EACH}" / f"00000{number % FILES_EACH}_0"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{id_}\x01user {id_ * 7919 % 100003}\x01{id_ % 100}\n" for id_ in ids))
    as_hive_writes = ["--from", "text", "--key-class", "NullWritable", "--codec", "snappy"]
    seqtool("convert", folder / "text", "-r", "--mirror", *as_hive_writes, "-o", folder / "table")
    (folder / "t.sql").write_text(DDL)
    as_parquet = ["--ddl", folder / "t.sql", "--to", "parquet"]
    seqtool("convert", folder / "table", "--mirror", *as_parquet, "-o", folder / "parquet")


def upload(server: s3.S3, folder: Path) -> None:
    def put(file: Path) -> None:
        server.client.put_object(Bucket=s3.BUCKET, Key=str(file.relative_to(folder)), Body=file.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, [*folder.glob("table/*/*"), *folder.glob("parquet/*/*")]))


def count_with_polars(endpoint: str) -> Measure:
    settings = {
        "aws_access_key_id": s3.KEY_ID,
        "aws_secret_access_key": s3.SECRET,
        "aws_endpoint_url": endpoint,
        "aws_region": "us-east-1",
        "aws_allow_http": "true",
    }
    started = time.perf_counter()
    rows = polars.scan_parquet(
        f"s3://{s3.BUCKET}/parquet/",
        hive_partitioning=True,
        storage_options=settings,
        credential_provider=None,
    )
    count = rows.filter(polars.sql_expr(CONDITION)).select(polars.len()).collect().item()
    if count != MATCHES:
        raise AssertionError(f"Polars counts {count} rows")
    return Measure(time.perf_counter() - started)


def tally(requests: list[bytes]) -> str:
    """Such as `2 LIST, 1,000 GET`."""
    methods = Counter(
        "LIST" if b"list-type=" in line else line.split()[0].decode()
        for line in requests
        if line.endswith(b" HTTP/1.1")
    )
    return ", ".join(f"{count:,} {method}" for method, count in sorted(methods.items()))


def checked(scratch: Path, answer: str, *arguments: object) -> Measure:
    """A run whose output starts with `answer`."""
    run = measure.seqtool(*arguments, stdout=scratch / "answer")
    if not (scratch / "answer").read_text().startswith(answer):
        raise AssertionError(f"a wrong answer to {arguments}")
    return run


def race_on_s3(folder: Path, runs: int) -> None:
    table = [f"s3://{s3.BUCKET}/table", "--ddl", folder / "t.sql"]
    to_parquet = ["convert", *table, "--to", "parquet", "--resume", "-o"]
    # Each job with its target, as a multiple of Polars' time. `diff` checks what `convert` wrote.
    jobs: dict[str, tuple[float, Callable[[str], Measure]]] = {
        "`count --where`": (
            0.5,
            lambda _: checked(folder, f"{MATCHES}\n", "count", *table, "--where", CONDITION),
        ),
        "`convert --resume` to Parquet": (1, lambda copy: measure.seqtool(*to_parquet, copy)),
        "the same again, with nothing new": (0.5, lambda copy: measure.seqtool(*to_parquet, copy)),
        "`diff` with the copy": (0.5, lambda copy: checked(folder, "equal", "diff", *table, copy)),
    }
    with measure.ram_disk() as home, s3.start(home) as server, relay.start(server.port) as line:
        upload(server, folder)
        line.delay, endpoint = DELAY, f"http://{LOOPBACK}:{line.port}"
        os.environ.update(server.environment() | {"AWS_ENDPOINT_URL": endpoint})

        theirs, ours, requests = [], {name: list[Measure]() for name in jobs}, {}
        for round_ in range(runs):
            line.requests.clear()
            theirs.append(count_with_polars(endpoint))
            requests["Polars"] = tally(line.requests)
            for name, (_, job) in jobs.items():
                line.requests.clear()
                ours[name].append(job(f"s3://{s3.BUCKET}/copy-{round_}"))
                requests[name] = tally(line.requests)

    peer = measure.best_of(theirs).seconds
    rows = [["Polars counts", seconds(peer), "", "", requests["Polars"], ""]]
    for name, (target, _) in jobs.items():
        best = measure.best_of(ours[name])
        verdict = f"{target:g}" + ("" if best.seconds / peer <= target else " (missed)")
        ratio, peak = f"{best.seconds / peer:.2f}", f"{best.peak_mib:.0f}"
        rows.append([name, seconds(best.seconds), ratio, verdict, requests[name], peak])
    print_table("S3", ["job", "s", "times as long as Polars", "target", "requests", "peak MiB"], rows)


def race_on_hdfs(folder: Path, runs: int) -> None:
    """Only the NameNode is far away, since it tells clients the DataNode's own address."""
    with measure.ram_disk() as home, hdfs.start(home, 128 << 20, "-Xmx1g") as cluster:
        cluster("fs", "-put", "-d", "-t", 8, folder / "table", f"{cluster.active_url}/table")
        rows = []
        for delay in 0, DELAY:
            with relay.start(int(cluster.active_url.rpartition(":")[2])) as line:
                line.delay = delay
                table = [f"hdfs://{LOOPBACK}:{line.port}/table", "--ddl", folder / "t.sql"]
                count = ["count", *table, "--where", CONDITION]
                best = measure.best_of([checked(folder, f"{MATCHES}\n", *count) for _ in range(runs)])
            rows.append([f"{delay * 1000:.0f} ms", seconds(best.seconds)])
    print_table("HDFS", ["delay", "`count --where`, s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser("benches/distant", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how often each job runs (default: 3)")
    parser.add_argument("--no-hdfs", action="store_true", help="leave out HDFS, which needs Java")
    options = parser.parse_args()

    print(f"{measure.describe_machine()}; best of {options.runs}")
    with measure.ram_disk() as folder:
        make_files(folder)
        race_on_s3(folder, options.runs)
        if not options.no_hdfs:
            race_on_hdfs(folder, options.runs)


if __name__ == "__main__":
    main()
