"""The data source, on two real executors."""

import os
import shutil
import sys
from decimal import Decimal

import pytest
import seqtool
import seqtool.spark
import servers.s3
from pyspark import TaskContext
from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with servers.s3.start(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def spark(tmp_path_factory, s3):
    """A session whose executors inherit the keys and the address of the S3 server."""
    os.environ.update(s3.environment())
    scratch = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_LOCAL_IP=LOOPBACK,
        SPARK_LOCAL_HOSTNAME=LOOPBACK,
        PYSPARK_PYTHON=sys.executable,
        SPARK_LOCAL_DIRS=str(scratch),
    )
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.task.maxFailures": "2",
    }
    with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
        seqtool.spark.register(session)
        yield session


def load(spark, path, **options):
    return spark.read.format("seqfile").options(**options).load(str(path))


def save(frame, path, mode="overwrite", **options):
    frame.write.format("seqfile").mode(mode).options(**options).save(str(path))


def rows(frame):
    return sorted(map(tuple, frame.collect()))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_each_record_arrives_once_over_many_splits(spark, numbers):
    path, records = numbers
    frame = load(spark, path, split_size="100K")

    assert frame.dtypes == [("key", "bigint"), ("value", "string")]
    assert frame.rdd.getNumPartitions() == len(seqtool.splits(path, 100 << 10)) > 8
    assert rows(frame) == records


def test_we_read_what_spark_writes_and_small_files_share_a_task(spark, tmp_path):
    pairs = [(f"wörd {number}", number / 4) for number in range(1000)]
    codec = "org.apache.hadoop.io.compress.SnappyCodec"
    spark.sparkContext.parallelize(pairs, 6).saveAsSequenceFile(str(tmp_path / "theirs"), codec)
    frame = load(spark, tmp_path / "theirs")

    assert frame.rdd.getNumPartitions() == 1
    assert rows(frame) == sorted(pairs)


def test_spark_reads_what_we_write(spark, tmp_path):
    frame = spark.range(1000, numPartitions=2).selectExpr("concat('é', id) as key", "id as value")
    for old in ("part-r-00000", ".part-r-00000.crc", "part-r-00007"):
        (tmp_path / old).write_text("old")
    save(frame, tmp_path, codec="lz4")
    assert names(tmp_path) == ["_SUCCESS", "part-r-00000", "part-r-00001"]

    save(frame, tmp_path, mode="append")
    expected = [(f"é{number}", number) for number in range(1000)] * 2
    assert sorted(spark.sparkContext.sequenceFile(str(tmp_path)).collect()) == sorted(expected)


def test_a_partitioned_hive_table_with_a_filter_and_back(spark, testdata, tmp_path):
    for day in ("1", "2"):
        (tmp_path / f"table/dt={day}").mkdir(parents=True)
        shutil.copy(testdata / "hive/text.seq", tmp_path / f"table/dt={day}/000000_0")
    spec = (testdata / "hive/table.spec").read_text().replace("moment timestamp", "moment string")
    frame = load(spark, tmp_path / "table", value_as=spec, recursive=True, percent=3)

    expected = [(day, Decimal("12.34"), {"a": 1, "b": 2}, ("Oslo", 150), [[1, 2], [3]]) for day in ("1", "2")]
    save(frame.select("dt", "price", "counts", "place", "grid"), tmp_path / "copy")
    assert rows(load(spark, tmp_path / "copy")) == expected


def test_nanoseconds_arrive_as_strings(spark, testdata):
    frame = load(spark, testdata / "sqoop.seq", value_as=f"@{testdata}/sqoop.spec", nanoseconds=True)

    assert frame.select("opens", "placed").first() == ("12:34:56.000000000", "2020-02-29 12:34:56.123456789")


def test_the_manuals_warehouse_becomes_parquet(spark, manual, tmp_path):
    spec = "hive(id int, total decimal(9,2))"
    for folder in ("specs", "warehouse/orders/dt=2020-01-01"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "specs/orders.spec").write_text(spec)
    with seqtool.create(
        "warehouse/orders/dt=2020-01-01/000000_0", "BytesWritable", "Text", value_as=spec
    ) as out:
        out.write(b"", {"id": 1, "total": Decimal("9.50")})

    exec(manual("A whole warehouse to Parquet").replace("hdfs://namenode", str(tmp_path)), {"spark": spark})
    assert rows(spark.read.parquet(f"{tmp_path}/parquet/orders/dt=2020-01-01")) == [(1, Decimal("9.50"))]


def breaking(spark, attempts):
    """Numbers whose second partition fails midway, in so many attempts, after its writer has taken rows."""

    def sabotage(batches):
        task = TaskContext.get()
        for number, batch in enumerate(batches):
            if task.partitionId() == 1 and task.attemptNumber() < attempts and number == 4:
                raise RuntimeError("on purpose")
            yield batch

    frame = spark.range(100_000, numPartitions=2).selectExpr("id as key", "id as value")
    return frame.mapInArrow(sabotage, frame.schema)


def test_a_retried_task_leaves_no_duplicate(spark, tmp_path):
    spark.sparkContext.setJobGroup("retried", "")
    save(breaking(spark, attempts=1), tmp_path)

    status = spark.sparkContext.statusTracker()
    stages = [
        stage for job in status.getJobIdsForGroup("retried") for stage in status.getJobInfo(job).stageIds
    ]
    assert sum(status.getStageInfo(stage).numFailedTasks for stage in stages) == 1
    assert names(tmp_path) == ["_SUCCESS", "part-r-00000", "part-r-00001"]
    assert [key for key, _ in seqtool.open(tmp_path)] == list(range(100_000))


def test_a_failed_job_leaves_the_old_output_as_it_was(spark, testdata, tmp_path):
    shutil.copy(testdata / "words.seq", tmp_path / "part-r-00000")
    with pytest.raises(Exception, match="on purpose"):
        save(breaking(spark, attempts=2), tmp_path)

    assert names(tmp_path) == ["part-r-00000"]
    assert (tmp_path / "part-r-00000").read_bytes() == (testdata / "words.seq").read_bytes()


def test_parts_go_to_s3_and_come_back(spark, s3):
    url = f"s3a://{servers.s3.BUCKET}/out"
    s3.client.put_object(Bucket=servers.s3.BUCKET, Key="out/part-r-00007", Body=b"old")
    frame = spark.range(1000, numPartitions=2).selectExpr("id", "timestamp_micros(id) as at")
    save(frame, url, endpoint=s3.endpoint, **{"metadata.by": "spark"})

    listing = s3.client.list_objects_v2(Bucket=servers.s3.BUCKET, Prefix="out/")["Contents"]
    assert [item["Key"] for item in listing] == ["out/_SUCCESS", "out/part-r-00000", "out/part-r-00001"]
    assert seqtool.open(url).header.metadata["by"] == "spark"
    assert rows(load(spark, url, endpoint=s3.endpoint)) == rows(frame)


def test_a_schema_may_leave_columns_out_but_not_change_them(spark, testdata):
    def read(schema):
        return rows(spark.read.format("seqfile").schema(schema).load(str(testdata / "words.seq")))

    assert read("value int") == sorted((value,) for _, value in seqtool.open(testdata / "words.seq"))
    with pytest.raises(Exception, match="no column value:string"):
        read("value string")


def test_a_file_of_other_classes_is_named(spark, testdata, numbers):
    frame = spark.read.format("seqfile").load([str(testdata / "words.seq"), str(numbers[0])])

    with pytest.raises(Exception, match=r"numbers\.seq: its columns are not those of the first file"):
        frame.collect()


def test_mistakes_are_refused_and_change_nothing(spark, testdata, tmp_path):
    with pytest.raises(Exception, match="no option 'valueas'"):
        load(spark, testdata / "words.seq", valueAs="utf8")
    with pytest.raises(Exception, match="percent must be a whole number"):
        load(spark, testdata / "words.seq", percent="1k")

    (tmp_path / "thesis.tex").write_text("the only copy")
    with pytest.raises(Exception, match="not job output"):
        save(spark.range(1), tmp_path)
    with pytest.raises(Exception, match="zippy"):
        save(spark.range(1), tmp_path, mode="append", codec="zippy")
    assert names(tmp_path) == ["thesis.tex"]
