"""Iceberg's own REST catalog, with pyiceberg and Spark as its other clients."""

import uuid

import pyarrow
import pytest
from cli import attempt, refusal, seqtool
from jvm import Jvm
from pyiceberg.catalog.rest import RestCatalog
from readers import by_duckdb, by_seqtool
from rows import bag, of_arrow
from servers import proxy
from servers.process import LOOPBACK, free_port

TOKEN = "the-right-token"
SECRET = "the right:secret&"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with Jvm("lake/catalog") as jvm:
        port = free_port()
        jvm("StartCatalog", tmp_path_factory.mktemp("catalog"), port, TOKEN, SECRET)
        yield port


@pytest.fixture
def url(port, monkeypatch):
    monkeypatch.setenv("SEQTOOL_CATALOG_TOKEN", TOKEN)
    return f"http://{LOOPBACK}:{port}"


@pytest.fixture
def catalog(url):
    return RestCatalog("lake", uri=url, token=TOKEN)


class Job:
    """A text table of one row in each partition, and its conversion to a table of a new namespace."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / f"n{uuid.uuid4().hex}" / "t"
        self.name = (self.out.parent.name, "t")
        self.out.parent.mkdir()
        self.declare("n int")
        self.put(1, "10")

    def declare(self, columns):
        (self.folder / "t.sql").write_text(f"CREATE TABLE t ({columns}) PARTITIONED BY (p int)")

    def put(self, p, row):
        (self.folder / f"t/p={p}").mkdir(parents=True, exist_ok=True)
        (self.folder / f"t/p={p}/0").write_text(f"{row}\n")

    def command(self, *flags):
        source = [self.folder / "t", "--ddl", self.folder / "t.sql"]
        return ["convert", *source, "--to=iceberg", "--resume", "-o", self.out, *flags]


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def numbers(table):
    return sorted(table["n"].to_pylist())


def append(catalog, job, n):
    row = pyarrow.table({name: pyarrow.array([n], pyarrow.int32()) for name in "np"})
    catalog.load_table(job.name).append(row)


def test_a_table_of_hive_goes_through_the_catalog(hive, shop, url, spark, tmp_path):
    seqtool(
        "convert",
        f"{hive.url}/shop",
        "--tables=packed",
        "--to=iceberg",
        "--timezone=none",
        "--catalog",
        url,
        "-o",
        tmp_path / "shop",
    )
    spark.conf.set("spark.sql.catalog.rest", "org.apache.iceberg.spark.SparkCatalog")
    for name, value in {
        "type": "rest",
        "uri": url,
        "token": TOKEN,
        "io-impl": "org.apache.iceberg.hadoop.HadoopFileIO",
    }.items():
        spark.conf.set(f"spark.sql.catalog.rest.{name}", value)
    assert bag(of_arrow(spark.table("rest.shop.packed").toArrow())) == shop["packed"]

    spark.sql("INSERT INTO rest.shop.packed (id) VALUES (-1)")
    assert seqtool("count", tmp_path / "shop/packed") == f"{len(shop['packed']) + 1}\n"


def test_later_runs_commit_through_the_catalog(url, catalog, job):
    seqtool(*job.command("--catalog", url))
    append(catalog, job, 99)
    assert numbers(by_seqtool("iceberg", job.out)) == [10, 99]

    job.declare("n int, note string")
    job.put(1, "11\x01new")
    job.put(2, "20")
    assert "--catalog" in refusal(*job.command())
    for _ in range(2):
        seqtool(*job.command("--catalog", url))
        table = catalog.load_table(job.name)
        assert len(table.snapshots()) == 3 and table.schema().column_names == ["n", "note", "p"]
        for rows in table.scan().to_arrow(), by_seqtool("iceberg", job.out), by_duckdb("iceberg", job.out):
            assert numbers(rows) == [11, 20, 99]


def test_a_table_can_be_registered_later_but_not_in_place_of_another(url, catalog, job):
    seqtool(*job.command())
    seqtool(*job.command("--catalog", url, "--dry-run"))
    assert not catalog.namespace_exists(job.name[0])
    seqtool(*job.command("--catalog", url))
    assert numbers(catalog.load_table(job.name).scan().to_arrow()) == [10]

    job.out = job.folder / "elsewhere" / job.name[0] / "t"
    assert "another table of this name" in refusal(*job.command("--catalog", url, "--force"))


def test_another_writers_commit_is_never_overwritten(port, url, catalog, job):
    def cut_in(exchange):
        if exchange.command == "POST":
            append(catalog, job, 99)
        exchange.forward()

    seqtool(*job.command("--catalog", url))
    job.put(2, "20")
    with proxy.start(port, cut_in) as slow:
        assert "another writer" in refusal(*job.command("--catalog", slow))
    assert numbers(by_seqtool("iceberg", job.out)) == [10, 99]
    seqtool(*job.command("--catalog", url))
    assert numbers(catalog.load_table(job.name).scan().to_arrow()) == [10, 20, 99]


def test_a_table_that_pyiceberg_made(catalog, tmp_path):
    catalog.create_namespace("own")
    rows = pyarrow.table({"n": [1, 2], "id": pyarrow.array([uuid.UUID(int=7).bytes, None], pyarrow.uuid())})
    table = catalog.create_table("own.t", rows.schema, location=f"file://{tmp_path}/t")
    table.append(rows)
    first = table.metadata_location
    table.delete("n = 2")
    with table.update_schema() as update:
        update.rename_column("n", "number")
    assert by_seqtool("iceberg", tmp_path / "t").to_pylist() == [{"number": 1, "id": str(uuid.UUID(int=7))}]
    assert seqtool("count", first) == "2\n"

    catalog.drop_table("own.t")
    catalog.create_table("own.t", rows.schema, location=f"file://{tmp_path}/t")
    assert "only its catalog knows" in refusal("count", tmp_path / "t")


@pytest.mark.parametrize(
    ("variable", "right"), [("SEQTOOL_CATALOG_TOKEN", TOKEN), ("SEQTOOL_CATALOG_CREDENTIAL", f"me:{SECRET}")]
)
def test_secrets_open_the_catalog_and_show_nowhere(url, job, monkeypatch, variable, right):
    monkeypatch.delenv("SEQTOOL_CATALOG_TOKEN")
    assert "SEQTOOL_CATALOG_TOKEN" in refusal(*job.command("--catalog", url))
    monkeypatch.setenv(variable, "me:hunter2")
    said = refusal(*job.command("--catalog", url))
    assert variable in said and "hunter2" not in said and not job.out.exists()

    monkeypatch.setenv(variable, right)
    for row in "20", "21":
        job.put(2, row)
        finished = attempt(*job.command("--catalog", url))
        assert (finished.returncode, finished.stdout, finished.stderr) == (0, b"", b"")
    stored = b"".join(file.read_bytes() for file in job.out.rglob("*") if file.is_file())
    assert b"the-right" not in stored and b"the right" not in stored
