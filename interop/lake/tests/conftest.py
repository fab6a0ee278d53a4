import os
from typing import Any

import pytest
from servers.process import LOOPBACK
from warehouse.tests.conftest import hive, shop  # noqa: F401


@pytest.fixture(params=["iceberg", "delta"])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One session for all tests. Its catalog `here` has the Iceberg tables in the folder `spark.tables`."""
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, SPARK_LOCAL_HOSTNAME=LOOPBACK, SPARK_LOCAL_DIRS=str(folder))
    extensions = [
        "io.delta.sql.DeltaSparkSessionExtension",
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    ]
    settings = {
        "spark.driver.extraClassPath": os.environ["LAKE_JARS"],
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        " -XX:ReservedCodeCacheSize=200m",
        "spark.driver.memory": "2g",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.databricks.delta.checkpoint.partSize": "1",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.extensions": ",".join(extensions),
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    }
    # Spark reads a table by its path through the catalog default_iceberg.
    for name in "default_iceberg", "here":
        catalog = f"spark.sql.catalog.{name}"
        settings[catalog] = "org.apache.iceberg.spark.SparkCatalog"
        settings[f"{catalog}.type"] = "hadoop"
        settings[f"{catalog}.warehouse"] = str(folder)
        settings[f"{catalog}.cache-enabled"] = "false"
    builder: Any = SparkSession.builder
    with builder.master("local[2]").config(map=settings).getOrCreate() as session:
        session.sparkContext.setLogLevel("OFF")
        session.tables = folder
        yield session
