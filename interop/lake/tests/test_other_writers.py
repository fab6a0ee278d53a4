"""Tables that Spark or deltalake wrote or changed: we read what they read, or refuse by name."""

from datetime import UTC, datetime

import deltalake
import pyarrow
import pytest
from cli import attempt, refusal, seqtool
from readers import by_own_library, by_seqtool, by_spark
from rows import bag


def run(spark, script, table):
    for statement in filter(str.strip, script.split(";")):
        spark.sql(statement.replace("$t", table))


def name_in_spark(spark, kind, name):
    """A table's name, and its folder."""
    folder = spark.tables / kind / name
    folder.parent.mkdir(exist_ok=True)
    return (f"here.iceberg.{name}" if kind == "iceberg" else f"delta.`{folder}`"), folder


def assert_same(ours, theirs):
    assert bag(ours.to_pylist(maps_as_pydicts="strict")) == bag(theirs.to_pylist(maps_as_pydicts="strict"))


HISTORIES = {
    "evolved": (
        "iceberg",
        """CREATE TABLE $t (a int, b string, f float, d decimal(5,2), gone int,
             s struct<x:int,y:string>, l array<struct<x:int>>, m map<string,struct<x:float>>) USING iceberg;
           INSERT INTO $t VALUES (1, 'one', 0.1, 1.25, 7, (1, 'y'),
             array(struct(2), NULL), map('k', struct(0.1)));
           ALTER TABLE $t RENAME COLUMN a TO was_a; ALTER TABLE $t RENAME COLUMN b TO a;
           ALTER TABLE $t DROP COLUMNS gone, s.y;
           ALTER TABLE $t ADD COLUMNS gone int, s.y string, l.element.z date;
           ALTER TABLE $t RENAME COLUMN s.x TO w; ALTER TABLE $t ALTER COLUMN s.y FIRST;
           ALTER TABLE $t ALTER COLUMN was_a TYPE bigint; ALTER TABLE $t ALTER COLUMN f TYPE double;
           ALTER TABLE $t ALTER COLUMN d TYPE decimal(20,2);
           ALTER TABLE $t ALTER COLUMN m.value.x TYPE double;
           INSERT INTO $t (was_a, gone) VALUES (5000000000, 8)""",
    ),
    "repartitioned": (
        "iceberg",
        """CREATE TABLE $t (city string, id int, seen timestamp) USING iceberg
             PARTITIONED BY (city, bucket(2, id), days(seen))
             TBLPROPERTIES ('write.metadata.compression-codec' = 'gzip');
           INSERT INTO $t VALUES ('a/b', 1, TIMESTAMP '1500-01-01 01:00:00'), (NULL, 2, NULL),
             ('', 3, NULL), ('', 5, NULL);
           ALTER TABLE $t ADD PARTITION FIELD id;
           INSERT INTO $t VALUES ('x', 4, TIMESTAMP '2020-01-01 01:00:00');
           DELETE FROM $t WHERE id = 3""",
    ),
    "first_version": (
        "iceberg",
        """CREATE TABLE $t (id int, p date) USING iceberg PARTITIONED BY (p)
             TBLPROPERTIES ('format-version' = '1');
           INSERT INTO $t VALUES (1, DATE '2020-01-01'), (2, NULL)""",
    ),
    "updated": (
        "delta",
        """CREATE TABLE $t (p timestamp, id int, seen timestamp, s struct<x:int>) USING delta
             PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '2');
           INSERT INTO $t VALUES
             (TIMESTAMP '2020-01-01 01:00:00', 1, TIMESTAMP '1999-01-01 01:00:00', struct(1)),
             (NULL, 2, NULL, NULL), (NULL, 3, NULL, struct(3));
           ALTER TABLE $t ADD COLUMNS (note string, s.y string);
           UPDATE $t SET note = 'new' WHERE id = 2""",
    ),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_we_read_what_spark_reads(spark, name):
    kind, script = HISTORIES[name]
    table, folder = name_in_spark(spark, kind, name)
    run(spark, script, table)
    theirs = by_spark(spark)(kind, folder)
    # Only the checkpoint then knows the first files.
    for commit in folder.glob("_delta_log/*0[01].json"):
        assert len(list(commit.parent.glob("*2.checkpoint.*.parquet"))) > 1
        commit.unlink()
    assert_same(by_seqtool(kind, folder), theirs)


def test_files_that_iceberg_took_in_are_read_by_its_name_mapping(spark, tmp_path):
    table, folder = name_in_spark(spark, "iceberg", "adopted")
    spark.sql("SELECT 1 AS id, named_struct('x', 2) AS s, 7 AS p").write.partitionBy("p").parquet(
        f"{tmp_path}/old"
    )
    script = f"""CREATE TABLE $t (id int, s struct<x:int>, p int) USING iceberg PARTITIONED BY (p);
        CALL here.system.add_files('iceberg.adopted', '`parquet`.`{tmp_path}/old`');
        ALTER TABLE $t RENAME COLUMN id TO n"""
    run(spark, script, table)
    assert by_seqtool("iceberg", folder).to_pylist() == [{"n": 1, "s": {"x": 2}, "p": 7}]

    run(spark, "ALTER TABLE $t DROP PARTITION FIELD p", table)
    assert "only in the partition values" in refusal("cat", folder)


@pytest.mark.parametrize(
    ("kind", "setting", "cause"),
    [
        ("iceberg", "'write.delete.mode' = 'merge-on-read'", "delete files"),
        ("iceberg", "'write.format.default' = 'orc'", "data in ORC"),
        ("iceberg", "'format-version' = '3'", "format version 3"),
        ("delta", "'delta.enableDeletionVectors' = 'true'", "deletion vectors"),
        ("delta", "'delta.columnMapping.mode' = 'name'", "column mapping"),
        ("delta", "'delta.checkpointPolicy' = 'v2'", "v2Checkpoint"),
    ],
)
def test_what_we_cannot_read_exactly_is_refused_by_name(spark, kind, setting, cause):
    table, folder = name_in_spark(spark, kind, cause.replace(" ", "_"))
    rows = "SELECT /*+ COALESCE(1) */ * FROM range(3)"
    run(spark, f"CREATE TABLE $t USING {kind} TBLPROPERTIES ({setting}) AS {rows}", table)
    if cause.startswith("delet"):
        assert seqtool("count", folder) == "3\n"
        run(spark, "DELETE FROM $t WHERE id = 1", table)
    assert cause in refusal("count", folder, "--lenient")


def test_a_table_of_deltalake_with_a_checkpoint(tmp_path):
    table = tmp_path / "t"
    for n, p in enumerate(["a b:%", None, "é"]):
        rows = pyarrow.table({"p": pyarrow.array([p, p], pyarrow.string()), "n": [n, -n], "l": [[n], None]})
        deltalake.write_deltalake(table, rows, mode="append", partition_by="p")
    deltalake.DeltaTable(table).delete("n = 2")
    deltalake.DeltaTable(table).create_checkpoint()
    deltalake.DeltaTable(table).delete("n = -1")
    assert_same(by_seqtool("delta", table), by_own_library("delta", table))


def test_a_partition_that_is_a_wall_clock_needs_its_zone(tmp_path):
    rows = pyarrow.table({"n": [1], "hour": [datetime(2020, 1, 1, 5, tzinfo=UTC)]})
    deltalake.write_deltalake(tmp_path, rows, partition_by="hour")
    expected = "n,hour\n1,2020-01-01T05:00:00Z\n"
    assert seqtool("cat", tmp_path, "--format=csv") == expected

    # The specification's other spelling, which Spark 3 uses.
    [commit] = tmp_path.glob("_delta_log/*.json")
    commit.write_text(commit.read_text().replace('"2020-01-01T05:00:00.000000Z"', '"2020-01-01 06:00:00"'))
    assert "--timezone" in refusal("cat", tmp_path)
    assert seqtool("cat", tmp_path, "--timezone=Europe/Berlin", "--format=csv") == expected


@pytest.fixture
def source(tmp_path):
    """A text table with one row in each of two partitions, and the start of the command that converts it."""
    (tmp_path / "t.sql").write_text("CREATE TABLE t (n int) PARTITIONED BY (p int)")

    def put(p, n):
        (tmp_path / f"t/p={p}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"t/p={p}/0").write_text(f"{n}\n")

    put(1, 10)
    put(2, 20)
    return put, ["convert", tmp_path / "t", "--ddl", tmp_path / "t.sql", "--resume"]


def test_catching_up_keeps_what_spark_did(spark, kind, source):
    put, convert = source
    table, folder = name_in_spark(spark, kind, "shared")
    convert = [*convert, "--to", kind, "-o", folder]

    def numbers():
        theirs = by_spark(spark)(kind, folder)
        assert_same(by_seqtool(kind, folder), theirs)
        return sorted(theirs["n"].to_pylist())

    seqtool(*convert)
    run(spark, "INSERT INTO $t VALUES (11, 1), (21, 2)", table)
    if kind == "iceberg":  # Our files are then in a manifest of Spark's.
        run(spark, "CALL here.system.rewrite_manifests('iceberg.shared')", table)
    put(1, 100)
    seqtool(*convert)
    assert numbers() == [11, 20, 21, 100]

    compact = "CALL here.system.rewrite_data_files('iceberg.shared', options => map('rewrite-all', 'true'))"
    run(spark, compact if kind == "iceberg" else "OPTIMIZE $t", table)
    put(3, 30)
    assert "another program has rewritten" in attempt(*convert).stderr.decode()
    assert numbers() == [11, 20, 21, 30, 100]

    put(2, 200)
    assert "another program has rewritten" in refusal(*convert)
    seqtool(*convert, "--force")
    if kind == "iceberg":
        run(
            spark,
            "CALL here.system.expire_snapshots('iceberg.shared', TIMESTAMP '9999-01-01 00:00:00')",
            table,
        )
        assert len(list(folder.rglob("*.parquet"))) == 3
    assert numbers() == [30, 100, 200]


def test_a_run_that_was_rolled_back_is_done_again(spark, kind, source):
    put, convert = source
    table, folder = name_in_spark(spark, kind, "undone")
    convert = [*convert, "--to", kind, "-o", folder]
    seqtool(*convert)
    put(3, 30)
    seqtool(*convert)
    if kind == "iceberg":
        [[first]] = spark.sql(f"SELECT snapshot_id FROM {table}.snapshots WHERE parent_id IS NULL").collect()
        run(spark, f"CALL here.system.rollback_to_snapshot('iceberg.undone', {first})", table)
    else:
        deltalake.DeltaTable(folder).restore(0)
    assert seqtool("count", folder) == "2\n"
    seqtool(*convert)
    assert seqtool("count", folder) == "3\n"
