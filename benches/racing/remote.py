"""`verify` over HDFS and S3, with the servers on this machine."""

import os
from pathlib import Path

from cli import seqtool
from jvm import Jvm
from servers import hdfs, s3

from . import jobs, measure
from .markdown import print_table, seconds
from .measure import Measure
from .workloads import Workloads, start_hadoop

FILES = [jobs.NONE, jobs.SNAPPY, jobs.ZLIB]


def row(file: Path, ours: Measure, theirs: Measure, ratio: float) -> list[str]:
    """The cells that both tables have."""
    name = f"{file.name}, {file.stat().st_size / 1e6:.0f} MB"
    return [name, seconds(theirs.seconds), seconds(ours.seconds), f"{ratio:.2f}", f"{ours.peak_mib:.0f}"]


def verify(url: str) -> Measure:
    """The best of several runs."""
    return measure.best(lambda: measure.seqtool("verify", url), budget=4)


def race_hadoop(hadoop: Jvm, file: Path, cluster: hdfs.Hdfs) -> list[str]:
    """Both read the same file from the same NameNode and DataNode."""
    url = f"{cluster.active_url}/{file.name}"
    cluster("fs", "-put", file, url)
    if hadoop("VerifyUrl", url) != seqtool("count", url):
        raise AssertionError(f"Hadoop and seqtool count {url} differently")

    theirs = measure.best(lambda: Measure(hadoop.call("VerifyUrl", url).seconds), budget=4)
    ours = verify(url)
    return row(file, ours, theirs, theirs.seconds / ours.seconds)


def race_download(file: Path, server: s3.S3) -> list[str]:
    """curl fetches the object in one request, and throws it away."""
    server.client.upload_file(str(file), s3.PUBLIC_BUCKET, file.name)
    url = f"s3://{s3.PUBLIC_BUCKET}/{file.name}"
    if seqtool("count", url) != seqtool("count", file):
        raise AssertionError(f"{url} is not the file that was uploaded")

    curl = ["curl", "--silent", "--fail", "--noproxy", "*", url.replace("s3:/", server.endpoint)]
    theirs = measure.best(lambda: measure.run(curl))
    ours = verify(url)
    return row(file, ours, theirs, ours.seconds / theirs.seconds)


def main() -> None:
    """Prints a table for each store."""
    with start_hadoop() as hadoop:
        workloads = Workloads(hadoop, 1)
        files = [workloads[name] for name in FILES]

        with measure.ram_disk() as folder, hdfs.start(folder, 128 << 20, "-Xmx1g") as cluster:
            header = ["file", "Hadoop, s", "seqtool, s", "times as fast", "seqtool, MiB"]
            print_table("verify over HDFS", header, [race_hadoop(hadoop, file, cluster) for file in files])

    with measure.ram_disk() as folder, s3.start(folder) as server:
        os.environ.update(server.environment())
        header = ["file", "download, s", "seqtool, s", "times as long", "seqtool, MiB"]
        print_table("verify over S3", header, [race_download(file, server) for file in files])


if __name__ == "__main__":
    main()
