"""Our sorted parts, tuples and MapFiles work with Hadoop's."""

import random

import pytest
from cli import seqtool

PARTS = 3


@pytest.fixture(scope="module")
def sides(hadoop, tmp_path_factory):
    """Two datasets with repeated and non-ASCII keys, each sorted into parts by us and by Hadoop."""
    folder = tmp_path_factory.mktemp("sides")
    for side in ("left", "right"):
        chance, text = random.Random(side), folder / f"{side}.tsv"
        keys = (f"{chance.choice('aé中😀')}{chance.randrange(300)}" for _ in range(1000))
        text.write_text("".join(f"{key}\t{side}{number}\n" for number, key in enumerate(keys)))

        seqtool("sort", text, "-o", folder / f"our-{side}", "--parts", PARTS)
        hadoop("WriteParts", text, folder / f"their-{side}", PARTS)
    return folder


@pytest.mark.parametrize("operation", ["inner", "outer", "override"])
def test_our_parts_join_with_hadoops(hadoop, sides, operation):
    expected = hadoop("Join", operation, sides / "their-left", sides / "their-right")
    assert expected.count("\n") > 500

    assert hadoop("Join", operation, sides / "our-left", sides / "their-right") == expected
    assert seqtool("join", operation, sides / "their-left", sides / "our-right") == expected


@pytest.mark.parametrize("operation", ["inner", "outer"])
def test_hadoop_reads_our_tuples(hadoop, sides, tmp_path, operation):
    sources = sides / "their-left", sides / "their-right"
    seqtool("join", operation, *sources, "-o", tmp_path / "joined.seq")

    assert hadoop("FsText", tmp_path / "joined.seq") == hadoop("Join", operation, *sources)


@pytest.mark.parametrize("compression", ["none", "record", "block"])
@pytest.mark.parametrize("shape", ["single", "parts"])
def test_hadoop_finds_keys_in_our_mapfiles(hadoop, tmp_path, shape, compression):
    text, mapfile = tmp_path / "even.tsv", tmp_path / "map"
    text.write_text("".join(f"key{n:05}\tvalue {n}\n" for n in range(2, 20_000, 2)))
    layout = ["--compression", compression, *(["--block-size", "4K"] if compression == "block" else [])]
    parts = ["--parts", PARTS] if shape == "parts" else []
    seqtool("convert", text, "--to", "mapfile", "-o", mapfile, *layout, *parts)

    wanted = [0, 2, 19_998, 20_000, *random.Random(1).sample(range(20_000), 400)]
    found = hadoop("MapFileGet", shape, mapfile, *(f"key{n:05}" for n in wanted))

    assert found == "".join(f"key{n:05}\tvalue {n}\n" for n in wanted if n % 2 == 0 and 0 < n < 20_000)
