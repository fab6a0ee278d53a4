"""What holds for writing to any store."""

import os
import signal
import subprocess

import pytest
from cli import refusal, seqtool
from servers.process import wait_until

SYNC = ("--sync", "0123456789abcdef" * 2)


def parts(folder, count):
    return [f"{folder}/_SUCCESS", *(f"{folder}/part-r-{number:05}" for number in range(count))]


@pytest.mark.parametrize("size", ["small", "big"])
def test_a_file_has_the_same_bytes_as_a_local_one(store, size, request, tmp_path):
    for place in store.url, tmp_path:
        seqtool("convert", request.getfixturevalue(size), "-o", f"{place}/out.seq", *SYNC)
    assert store.get("out.seq") == (tmp_path / "out.seq").read_bytes()
    assert store.names() == ["out.seq"]


def test_folders_and_map_files(store, small):
    seqtool("convert", small, "-o", f"{store.url}/job", "--parts", 3)
    seqtool("sort", f"{store.url}/job", "-o", f"{store.url}/map", "--to", "mapfile")

    assert store.names() == [*parts("job", 3), "map/data", "map/index"]
    assert seqtool("cat", f"{store.url}/map") == seqtool("cat", small)
    assert seqtool("get", f"{store.url}/map", "key000000") == seqtool("cat", small, "--limit", 1)


def test_a_tree_of_many_files_is_whole_when_it_appears(store, small):
    seqtool("cat", small, "--limit", 50, "-o", f"{store.url}/tree", "--to", "dir")
    assert len(store.names()) == 50
    assert seqtool("cat", f"{store.url}/tree", "--from", "dir", "--format", "raw") == seqtool(
        "cat", small, "--limit", 50
    )


def test_parquet_goes_there_and_back(store, small):
    seqtool("convert", small, "-o", f"{store.url}/out.parquet")
    assert seqtool("cat", f"{store.url}/out.parquet", "-o", "-", "--to", "csv") == seqtool(
        "cat", small, "-o", "-", "--to", "csv"
    )


def test_only_force_replaces_and_it_leaves_nothing_stale(store, small):
    for name, before, after in ("file", [], []), ("job", ["--parts", 3], ["--parts", 2]):
        out = f"{store.url}/{name}"
        seqtool("convert", small, "-o", out, *before)
        assert "--force" in refusal("convert", small, "-o", out)
        seqtool("convert", small, "-o", out, "--force", "--limit", 7, *after)
        assert seqtool("count", out) == "7\n"
    assert store.names() == ["file", *parts("job", 2)]


def test_a_file_and_a_folder_replace_each_other(hdfs, small):
    """SeaweedFS, unlike Amazon's S3, cannot hold both under one name for a moment."""
    for flags, names in ([], ["out"]), (["--parts", 2], parts("out", 2)), ([], ["out"]):
        seqtool("convert", small, "-o", f"{hdfs.url}/out", "--force", *flags)
        assert hdfs.names() == names


def test_force_spares_a_folder_that_is_not_job_output(store, small, tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    assert "thesis.txt" in refusal("convert", small, "-o", store.put(tmp_path, "mine"), "--force")
    assert store.names() == ["mine/thesis.txt"]


@pytest.mark.parametrize("flags", [[], ["--parts", 2]], ids=["file", "folder"])
def test_a_failed_write_leaves_the_old_output_and_nothing_else(store, big, small, tmp_path, flags):
    (tmp_path / "cut.seq").write_bytes(big.read_bytes()[:-10])
    out = store.put(small, "out")

    assert "cut.seq" in refusal("convert", tmp_path / "cut.seq", "-o", out, "--force", *flags)
    assert store.names() == ["out"]
    assert store.get("out") == small.read_bytes()


def test_output_streams_unseen_and_an_interrupt_takes_it_back(store, big):
    command = [os.environ["SEQTOOL"], "convert", "-", "-o", f"{store.url}/out.seq"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(big.read_bytes()[:-10])
        process.stdin.flush()
        wait_until(store.names, "the upload to begin")
        assert all(name.startswith(".") for name in store.names())

        process.send_signal(signal.SIGTERM)
        assert process.wait(60) != 0
    assert store.names() == []


def test_what_only_a_local_file_can_do_is_refused(store, small):
    assert "local" in refusal("convert", small, "-o", f"{store.url}/new.seq", "--crc", status=2)
    assert "local" in refusal("convert", small, "-o", store.put(small, "old.seq"), "--append", status=2)
    assert store.names() == ["old.seq"]
