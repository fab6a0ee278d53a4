"""What we convert from and to other formats is what Hadoop's input formats see."""

import zipfile

import pytest
from cli import seqtool

AWKWARD_TEXT = "\ufefffirst\tone\r\n\nno separator\rlast\té\ttabs\tstay".encode()


@pytest.mark.parametrize(("ours", "theirs"), [("text", "TextInputFormat"), ("kv", "KeyValueTextInputFormat")])
def test_converted_text_holds_the_records_of_its_input_format(hadoop, tmp_path, ours, theirs):
    text, converted = tmp_path / "input", tmp_path / "ours.seq"
    text.write_bytes(AWKWARD_TEXT)
    seqtool("convert", text, "--from", ours, "-o", converted)

    expected = hadoop("ReadInput", theirs, text)
    assert expected.count("\n") == 4
    assert hadoop("FsText", converted) == expected


def test_hadoop_reads_a_converted_zip(hadoop, tmp_path):
    with zipfile.ZipFile(tmp_path / "files.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("folder")
        archive.writestr("folder/é.bin", b"\x00\xff")
        archive.writestr("empty", b"")
    seqtool("convert", tmp_path / "files.zip", "-o", tmp_path / "ours.seq")

    assert hadoop("FsText", tmp_path / "ours.seq") == "folder/é.bin\t00 ff\nempty\t\n"


@pytest.mark.parametrize("ending", ["gz", "bz2", "deflate", "snappy", "lz4", "zst"])
def test_hadoop_reads_our_compressed_text(hadoop, kv, tmp_path, ending):
    ours = tmp_path / f"ours.tsv.{ending}"
    seqtool("convert", kv, "-o", ours)

    assert ours.stat().st_size < kv.stat().st_size
    assert hadoop("ReadInput", "KeyValueTextInputFormat", ours).split("\n") == kv.read_text().split("\n")
