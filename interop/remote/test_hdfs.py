"""What is particular to HDFS. Every hdfs://cluster URL leads past a NameNode on standby."""

import os
import subprocess

import pytest
from cli import refusal, seqtool
from jvm import Jvm
from servers.process import LOOPBACK, free_port, wait_until
from stores import BLOCK_SIZE, cat_around


@pytest.fixture(scope="module")
def hadoop():
    with Jvm("hadoop") as jvm:
        yield jvm


def direct(hdfs, name):
    return f"{hdfs.url}/{name}".replace("hdfs://cluster", hdfs.server.active_url)


@pytest.mark.parametrize("flags", [["--compression", "none"], ["--codec", "snappy"]], ids=["none", "snappy"])
def test_hadoop_reads_what_we_wrote_across_blocks(hdfs, hadoop, text, flags):
    seqtool("convert", text, "-o", f"{hdfs.url}/ours.seq", *flags)
    size, block_size = map(int, hdfs.server("fs", "-stat", "%b %o", f"{hdfs.url}/ours.seq").split())

    assert block_size == BLOCK_SIZE and size > 10 * BLOCK_SIZE
    assert hadoop("FsText", direct(hdfs, "ours.seq")) == text.read_text()


@pytest.mark.parametrize("layout", ["none", "block-snappy"])
def test_we_read_what_hadoop_wrote_across_blocks(hdfs, hadoop, text, layout, tmp_path):
    hadoop("WriteKv", text, tmp_path / "theirs.seq", layout)
    hdfs.put(tmp_path / "theirs.seq", "theirs.seq")
    size, block_size = map(int, hdfs.server("fs", "-stat", "%b %o", f"{hdfs.url}/theirs.seq").split())

    assert size > 10 * block_size
    assert seqtool("cat", f"{hdfs.url}/theirs.seq") == text.read_text()


def test_hadoop_looks_keys_up_in_our_map_files(hdfs, hadoop, small):
    seqtool("sort", small, "-o", f"{hdfs.url}/maps", "--to", "mapfile", "--parts", 2)
    hdfs.server("fs", "-rm", f"{hdfs.url}/maps/_SUCCESS")
    keys = ["key000000", "key000001"]
    assert hadoop("MapFileGet", "parts", direct(hdfs, "maps"), *keys) == seqtool("cat", small, "--limit", 2)


def test_a_nameservice_gets_past_its_standby(hdfs, small):
    url = hdfs.put(small, "small.seq")
    for name in "hdfs://cluster", "hdfs://", hdfs.server.active_url:
        assert seqtool("count", url.replace("hdfs://cluster", name)) == "300\n"

    standby = url.replace("hdfs://cluster", hdfs.server.standby_url)
    assert "no active NameNode" in refusal("count", standby, "--remote-timeout", 2)


def test_a_read_outlasts_a_restart_of_the_datanode(hdfs, big, text):
    finished = cat_around(hdfs.put(big, "big.seq"), lambda: hdfs.server("restart-datanode"))
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout == text.read_bytes()


def test_a_write_outlasts_a_failover(hdfs, big, text):
    content = big.read_bytes()
    command = [os.environ["SEQTOOL"], "convert", "-", "-o", f"{hdfs.url}/out.seq"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(content[: len(content) // 2])
        wait_until(hdfs.names, "the write to begin")
        hdfs.server("activate", 0)
        try:
            process.communicate(content[len(content) // 2 :], timeout=120)
        finally:
            hdfs.server("activate", 1)

    assert process.returncode == 0
    assert seqtool("cat", f"{hdfs.url}/out.seq") == text.read_text()


def test_a_refusal_names_the_user(hdfs, small, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "stranger")
    message = refusal("convert", small, "-o", f"{hdfs.url}/out.seq")
    assert "Permission denied: user=stranger" in message and message.count("\n") == 1


def test_an_unreachable_namenode_is_reported_soon():
    url = f"hdfs://{LOOPBACK}:{free_port()}/x.seq"
    message = refusal("cat", url, "--remote-timeout", 1)
    assert url in message and message.count("\n") == 1
