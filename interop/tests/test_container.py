"""Hadoop and seqtool read each other's SequenceFiles."""

import json
from pathlib import Path

import pytest
from cli import seqtool
from jvm import JavaError

TESTDATA = Path(__file__).parents[2] / "testdata"
CODECS = ["default", "deflate", "gzip", "bzip2", "snappy", "lz4", "zstd", "lzo"]
LAYOUTS = ["none"] + [f"{unit}-{codec}" for unit in ("record", "block") for codec in CODECS]


def flags(layout):
    compression, _, codec = layout.partition("-")
    return ["--compression", compression, *(["--codec", codec] if codec else [])]


def lines(text):
    """Lets a failure name the first record that differs, where a diff of megabytes would take minutes."""
    return text.split("\n")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hadoop_reads_our_files(hadoop, kv, tmp_path, layout):
    seqtool("convert", kv, "-o", tmp_path / "ours.seq", *flags(layout))

    assert lines(hadoop("FsText", tmp_path / "ours.seq")) == lines(kv.read_text())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_we_read_hadoops_files(hadoop, kv, tmp_path, layout):
    hadoop("WriteKv", kv, tmp_path / "theirs.seq", layout)

    assert lines(seqtool("cat", tmp_path / "theirs.seq")) == lines(kv.read_text())


@pytest.mark.parametrize("layout", ["none", "record-snappy", "block-default"])
def test_hadoops_splits_of_our_files_give_each_record_once(hadoop, kv, tmp_path, layout):
    ours = tmp_path / "ours.seq"
    small_blocks = ["--block-size", "20K"] if layout.startswith("block") else []
    seqtool("convert", kv, "-o", ours, *small_blocks, *flags(layout))

    small_splits = "mapreduce.input.fileinputformat.split.maxsize=1"
    assert lines(hadoop("ReadInput", "SequenceFileInputFormat", ours, small_splits)) == lines(kv.read_text())


@pytest.mark.parametrize("threads", [1, 3])
def test_uncompressed_output_is_byte_identical(hadoop, kv, tmp_path, threads):
    ours, theirs = tmp_path / "ours.seq", tmp_path / "theirs.seq"
    hadoop("WriteKv", kv, theirs, "none")
    sync = json.loads(seqtool("info", "--json", theirs))["sync"]

    seqtool("convert", kv, "-o", ours, "--compression", "none", "--sync", sync, "--threads", threads)
    assert ours.read_bytes() == theirs.read_bytes()

    hadoop("WriteKv", kv, theirs, "none")
    seqtool("convert", kv, "-o", ours, "--append", "--compression", "none", "--threads", threads)
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("layout", ["none", "record-default", "block-snappy"])
def test_we_and_hadoop_append_to_one_file(hadoop, kv, tmp_path, layout):
    shared, nothing = tmp_path / "shared.seq", tmp_path / "nothing.tsv"
    nothing.touch()

    seqtool("convert", kv, "-o", shared, *flags(layout))
    hadoop("WriteKv", kv, shared, layout)
    # Two markers in a row would end Hadoop's reading early.
    seqtool("convert", nothing, "-o", shared, "--append", *flags(layout))
    seqtool("convert", kv, "-o", shared, "--append", *flags(layout))

    assert lines(hadoop("FsText", shared)) == lines(kv.read_text() * 3)


def test_hadoop_checks_our_sidecar(hadoop, kv, tmp_path):
    ours = tmp_path / "ours.seq"
    seqtool("convert", kv, "-o", ours, "--compression", "none", "--crc")
    assert lines(hadoop("FsText", ours)) == lines(kv.read_text())

    ours.write_bytes(ours.read_bytes().replace(b"abab", b"abba", 1))
    with pytest.raises(JavaError, match="ChecksumException"):
        hadoop("ReadInput", "SequenceFileInputFormat", ours)


@pytest.mark.parametrize(("how", "copies"), [("--force", 1), ("--append", 2)])
def test_changing_a_file_leaves_no_stale_sidecar(hadoop, kv, tmp_path, how, copies):
    ours = tmp_path / "ours.seq"
    seqtool("convert", kv, "-o", ours, "--crc")
    seqtool("convert", kv, "-o", ours, how)

    assert lines(hadoop("FsText", ours)) == lines(kv.read_text() * copies)


def test_hadoop_reads_our_metadata(hadoop, tmp_path):
    ours = tmp_path / "ours.seq"
    seqtool("convert", TESTDATA / "words.seq", "-o", ours, "--meta", "é=a=b", "--meta", "empty=")

    assert hadoop("PrintMetadata", ours) == "empty\t\né\ta=b\n"


@pytest.mark.parametrize("name", ["null", "boolean", "vint", "vlong", "text", "utf8", "bytes", "md5hash"])
def test_hadoop_reads_writables_that_we_encoded(hadoop, tmp_path, name):
    original, typed, ours = (
        TESTDATA / f"writables/{name}.seq",
        tmp_path / "typed.jsonl",
        tmp_path / "ours.seq",
    )
    value_class = json.loads(seqtool("info", "--json", original))["value_class"]
    seqtool("convert", original, "-o", typed)
    seqtool("convert", typed, "-o", ours, "--key-class", "IntWritable", "--value-class", value_class)

    assert hadoop("FsText", ours) == original.with_suffix(".txt").read_text()
