import datetime
import math
import os
import pickle
import shutil
import signal
import threading
import time
from decimal import Decimal

import pyarrow as pa
import pytest
import seqtool


def read(path, **options):
    with seqtool.open(path, **options) as records:
        return list(records)


def values(path, **options):
    return [value for _, value in read(path, **options)]


def test_every_layout_gives_what_hadoop_prints(testdata):
    printed = (testdata / "layouts/records.txt").read_text()
    layouts = sorted(testdata.glob("layouts/*.seq"))

    assert len(layouts) == 17
    for path in layouts:
        assert "".join(f"{key}\t{value}\n" for key, value in read(path)) == printed


def test_the_header(testdata):
    header = seqtool.open(testdata / "words.seq").header

    assert (header.version, header.compression, header.metadata) == (6, "block", {})
    assert (header.key_class, header.value_class) == (
        "org.apache.hadoop.io.Text",
        "org.apache.hadoop.io.IntWritable",
    )
    assert header.codec == "org.apache.hadoop.io.compress.DefaultCodec"
    assert header.sync in (testdata / "words.seq").read_bytes()


def test_writables_become_natural_values(testdata):
    writables = testdata / "writables"

    assert values(writables / "null.seq") == [None, None]
    assert [value is True for value in values(writables / "boolean.seq")] == [True, False]
    assert values(writables / "vlong.seq")[-2:] == [2**63 - 1, -(2**63)]
    assert values(writables / "bytes.seq") == [b"", b"\0", b"\0\x7f\x80\xff"]
    assert values(writables / "map.seq")[2] == {1: 0.5, 2: {"count": 3, "nothing": None}}
    assert values(writables / "array.seq", value_as="array(Text)") == [[], ["a", "b"]]
    assert math.isnan(values(writables / "double.seq")[-3])


def test_rows_become_dicts(testdata):
    row = values(testdata / "hive/text.seq", value_as=f"@{testdata}/hive/table.spec", percent=3)[0]

    assert row["price"] == Decimal("12.34")
    assert row["day"] == datetime.date(2020, 2, 29)
    assert row["moment"] == datetime.datetime(2020, 2, 29, 12, 34, 56, 789_000)
    assert (row["counts"], row["place"], row["grid"]) == (
        {"a": 1, "b": 2},
        {"city": "Oslo", "zip": 150},
        [[1, 2], [3]],
    )

    [datum] = values(testdata / "nutch/crawl-datum.seq")
    assert datum["fetch_time"] == datetime.datetime(2020, 2, 29, 12, 34, 56, 789_000, datetime.UTC)


def test_nanoseconds_are_never_dropped(testdata):
    path, spec = testdata / "hive/text.seq", f"@{testdata}/hive/table.spec"
    with pytest.raises(seqtool.DataError, match="record 2.*nanoseconds=True"):
        read(path, value_as=spec)

    assert values(path, value_as=spec, nanoseconds=True)[1]["moment"] == "1969-12-31T23:59:59.000000001"


def test_a_warning_goes_to_the_log(testdata, tmp_path, caplog):
    shutil.copy(testdata / "words.seq", tmp_path / "part-1")
    (tmp_path / "part-0").touch()

    assert len(read(tmp_path)) == 8
    assert [(record.name, "part-0" in record.message) for record in caplog.records] == [("seqtool", True)]


def test_text_that_is_not_utf8_is_never_altered(testdata):
    path = testdata / "writables/text-invalid.seq"
    with pytest.raises(seqtool.DataError, match="UTF-8"):
        read(path)

    assert values(path, value_as="bytes")[0] == b"\xff"


def test_paths_are_those_of_the_command_line(testdata, tmp_path):
    words = read(str(testdata / "words.seq"))
    (tmp_path / "day=1").mkdir()
    for name in ("day=1/part-0", "day=1/part-1", "day=1/_hidden"):
        shutil.copy(testdata / "words.seq", tmp_path / name)
    (tmp_path / "pairs.tsv").write_text("a\tb\n")

    with pytest.raises(seqtool.UsageError, match="none of these paths"):
        read(tmp_path / "pairs.tsv", anonymous=True)
    assert read(tmp_path / "day=1") == read(tmp_path / "*/part-?") == words * 2
    assert read([testdata / "words.seq"] * 3) == words * 3
    assert read(tmp_path / "pairs.tsv") == [("a", "b")]
    assert seqtool.open(tmp_path / "pairs.tsv").header is None


def test_splits_give_each_record_once(numbers):
    path, records = numbers
    splits = seqtool.splits(path, 200_000)

    assert len(splits) > 3
    parts = [read(split.path, split=(split.start, split.length)) for split in splits]
    assert [record for part in parts for record in part] == records
    assert [read(path, split=split) for split in splits] == parts


def test_a_split_of_a_table_keeps_its_partition(sales):
    splits = seqtool.splits(sales.folder, 20_000, ddl=sales.ddl)

    assert len(splits) > 1
    parts = [read(sales.folder, ddl=sales.ddl, split=split) for split in splits]
    assert [record for part in parts for record in part] == read(sales.folder, ddl=sales.ddl)

    tables = [pa.table(seqtool.read_arrow(sales.folder, ddl=sales.ddl, split=split)) for split in splits]
    assert pa.concat_tables(tables) == pa.table(seqtool.read_arrow(sales.folder, ddl=sales.ddl))


def test_a_split_of_another_file_is_refused(numbers, testdata):
    split = seqtool.splits(numbers[0], 200_000)[0]

    with pytest.raises(seqtool.UsageError, match="numbers.seq, which is not among these files"):
        read(testdata / "words.seq", split=split)


def test_the_training_loop_of_the_manual_sees_each_image_once_an_epoch(manual, tmp_path):
    images = [bytes([number]) * (1000 + number) for number in range(200)]
    (tmp_path / "photos").mkdir()
    for number, image in enumerate(images):
        (tmp_path / f"photos/{number:03}.jpg").write_bytes(image)
    seen = []

    exec(manual("Shuffle images for training"), {"train": seen.extend})

    epochs = [seen[:200], seen[200:400], seen[400:]]
    assert [sorted(epoch) for epoch in epochs] == [images] * 3
    assert images != epochs[0] != epochs[1]


def test_filters(testdata):
    def keys(**options):
        return [key for key, _ in read(testdata / "words.seq", **options)]

    assert keys(regex=".*berry") == ["elderberry", "huckleberry"]
    assert keys(regex=".*berry", percent=7) == ["huckleberry"]
    assert keys(percent=3) == ["apple", "damson", "grape"]
    assert 0 < len(keys(md5=2)) < 8


def test_damage_comes_after_the_sound_records_and_says_where(testdata, tmp_path):
    cut = tmp_path / "cut.seq"
    cut.write_bytes((testdata / "layouts/none.seq").read_bytes()[:-3])

    sound = []
    with pytest.raises(seqtool.DataError) as caught:
        sound.extend(seqtool.open(cut))

    error = pickle.loads(pickle.dumps(caught.value))
    assert len(sound) == 199
    assert error.path == str(cut)
    assert error.offset == cut.read_bytes().rindex((199).to_bytes(8)) - 8


def test_mistakes_raise_the_usual_exceptions(testdata, tmp_path):
    words = testdata / "words.seq"

    with pytest.raises(FileNotFoundError, match="absent"):
        seqtool.open(tmp_path / "absent")
    with pytest.raises(seqtool.UsageError):
        seqtool.open(words, regex="(")
    with pytest.raises(TypeError, match="valueas"):
        seqtool.open(words, valueas="utf8")
    with pytest.raises(TypeError, match="percent"):
        seqtool.open(words, percent="3")

    with seqtool.open(words) as reader:
        pass
    with pytest.raises(ValueError, match="closed"):
        next(reader)


def test_mapfile_look_up(testdata):
    table = seqtool.MapFile(testdata / "mapfile")

    assert [table[f"key{number:04}"] for number in (998, 0, 256)] == [998, 0, 256]
    assert ("key0002" in table, "key0003" in table) == (True, False)
    assert table.get("key0003", "none") == "none"
    with pytest.raises(KeyError):
        table["zzz"]


@pytest.mark.parametrize(
    "consume",
    [lambda path: read(path, regex="none"), lambda path: pa.table(seqtool.read_arrow(path, regex="none"))],
    ids=["open", "read_arrow"],
)
def test_other_threads_run_and_ctrl_c_stops_an_endless_read(tmp_path, consume):
    """The input is a pipe that a Python thread feeds, so a read that held the GIL would never end."""
    # A shell's background job starts with SIGINT ignored, and Python leaves it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pipe = tmp_path / "endless.tsv"
    os.mkfifo(pipe)

    def feed():
        with open(pipe, "wb", buffering=0) as out:
            for megabyte in range(200):
                if megabyte == 8:
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                try:
                    out.write((b"key\t" + b"v" * 1019 + b"\n") * 1024)
                except BrokenPipeError:
                    return stopped.set()

    stopped = threading.Event()
    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        try:
            consume(pipe)
        except pa.ArrowException:
            # Arrow's own error comes first, but catching it does not swallow the interrupt.
            for _ in range(100):
                time.sleep(0.01)

    assert stopped.wait(60)


def test_invert_alone_is_refused(testdata):
    with pytest.raises(seqtool.UsageError, match="needs a filter"):
        seqtool.open(testdata / "words.seq", regex=None, invert=True)


def test_the_header_is_the_stored_one_whatever_the_options(testdata):
    assert seqtool.open(testdata / "words.seq", key_class="BytesWritable").header.key_class.endswith(".Text")


def test_a_mapfile_has_a_length_and_keys(testdata):
    table, records = seqtool.MapFile(testdata / "mapfile"), read(testdata / "mapfile")

    assert table and len(table) == len(records)
    assert list(table) == [key for key, _ in records]
    assert dict(table) == dict(records)


def test_rows_and_columns_are_chosen_as_on_the_command_line(numbers):
    path, records = numbers
    chosen = read(path, where="key % 1000 = 7", select="key * 2 AS twice", limit=2)
    sample = read(path, sample=5, seed=1)

    assert [row for _, row in chosen] == [{"twice": 14}, {"twice": 2014}]
    assert len(sample) == 5 and sample == sorted(sample) and set(sample) < set(records)
    assert sample != read(path, sample=5, seed=2)


def test_a_jar_gives_the_layout_for_reading_and_writing(testdata, tmp_path):
    jar = testdata / "jars/idioms.jar"
    trips = read(testdata / "jars/trips.seq", jar=jar)
    assert trips[1] == ("back", {"from": {"lat": 48.9, "lon": 2.4}, "to": None})

    with seqtool.create(tmp_path / "copy.seq", "Text", "idioms.Trip", jar=[jar]) as writer:
        for trip in trips:
            writer.write(*trip)
    assert read(tmp_path / "copy.seq") == read(testdata / "jars/trips.seq")


def test_keep_going_tells_which_files_were_damaged(testdata, tmp_path):
    (tmp_path / "cut.seq").write_bytes(b"SEQ\x06")
    paths = [tmp_path / "cut.seq", testdata / "words.seq"]
    records, stream = seqtool.open(paths, keep_going=True), seqtool.read_arrow(paths, keep_going=True)

    assert list(records) == stream.to_polars().rows() == read(paths[1])
    assert records.damaged_files == stream.damaged_files == [str(paths[0])]


def test_messages_spell_options_as_keywords(testdata):
    with pytest.raises(seqtool.DataError, match="use recursive=True to read it"):
        seqtool.open(testdata)
    with pytest.raises(seqtool.UsageError, match="^no_header=True does not apply.*`format`"):
        seqtool.open(testdata / "words.seq", no_header=True)
