"""Readers skip files by our statistics and partitions, and lose no row by that."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from cli import seqtool
from readers import COMPARISONS, READERS, Condition, files_to_read, reader

LONG = "x" * 100
# The least and the greatest value of three files. A fourth has only nulls.
EDGES = {
    "tiny": (pyarrow.int8(), [-128, -1, 0, 1, 126, 127]),
    "big": (pyarrow.int64(), [-(2**63) + 1, -1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]),
    "score": (pyarrow.float64(), [-1e308, -0.1, 0.0, 5e-324, 0.1, float("inf")]),
    "ratio": (pyarrow.float32(), [-2.5, -0.125, 0.0, 0.10000000149011612, 0.5, 16777216.0]),
    "digit": (pyarrow.decimal128(1, 0), [*map(Decimal, [-9, -1, 0, 1, 8, 9])]),
    "price": (pyarrow.decimal128(7, 2), [*map(Decimal, "-1.29 -1.28 0.00 1.27 1.28 99999.99".split())]),
    "total": (
        pyarrow.decimal128(28, 2),
        [Decimal(f"{n}.01") for n in (-(10**25), 0, 1, 10**25, 10**25 + 1, 10**25 + 2)],
    ),
    "name": (pyarrow.string(), [" ", "a", LONG + "a", LONG + "b", "é" * 50, "\U0001f600" * 30]),
    "sold": (pyarrow.date32(), [date(year, 1, 1) for year in (1, 1500, 1969, 1970, 2020, 9999)]),
    "seen": (
        pyarrow.timestamp("us"),
        [datetime(year, 12, 31, 23, 59, 59, 999_001) for year in (1500, 1900, 1969, 1970, 2020, 9999)],
    ),
}


def convert(table, kind, folder, *flags):
    pyarrow.parquet.write_table(table, folder / "source.parquet")
    seqtool("convert", folder / "source.parquet", "--to", kind, "-o", folder / kind, *flags)
    return folder / kind


@pytest.fixture
def edges(kind, tmp_path):
    columns = {name: pyarrow.array([*values, None], data_type) for name, (data_type, values) in EDGES.items()}
    table = pyarrow.table({"id": range(7), **columns, "file": [n // 2 for n in range(7)]})
    return convert(table, kind, tmp_path, "--partition-by=file")


def conditions(places):
    """Each meets a file only at one of its bounds."""
    for column, (_, values) in EDGES.items():
        for place in places:
            yield Condition(column, ">=" if place % 2 else "<=", values[place])


def expected(condition, values):
    if condition.value is None:
        return [n for n, value in enumerate(values) if value is None]
    compare = COMPARISONS[condition.sign]
    return [n for n, value in enumerate(values) if value is not None and compare(value, condition.value)]


def ids(table):
    return sorted(table["id"].to_pylist())


@pytest.mark.parametrize("name", READERS)
def test_no_row_at_a_bound_is_lost(edges, kind, name, request):
    read = reader(name, request)
    places = [2, 3] if name == "spark" else range(6)
    for condition in [*conditions(places), Condition("name", "=", None)]:
        values = [*EDGES[condition.column][1], None]
        assert ids(read(kind, edges, condition)) == expected(condition, values), condition


def test_files_are_skipped(edges, kind, spark):
    for column in "tiny", "big", "ratio", "price", "name", "sold", "seen":
        condition = Condition(column, "<=", EDGES[column][1][1])
        # Rounded up to a millisecond, the last bound is beyond the year 9999, so Delta leaves it out.
        wanted = 2 if (kind, column) == ("delta", "seen") else 1
        assert files_to_read(kind, edges, condition) == wanted < files_to_read(kind, edges), condition

    # Spark would fail if it opened one of these.
    for file in edges.rglob("file=[123]/*.parquet"):
        file.unlink()
    table = spark.read.format(kind).load(str(edges))
    assert table.where("price < 0").toArrow().num_rows == table.where("file = 0").toArrow().num_rows == 2


def test_spark_finds_nan_above_all_numbers(kind, spark, tmp_path):
    table = pyarrow.table({"id": [0, 1, 2], "score": [1.0, float("nan"), -0.0], "file": [0, 0, 1]})
    table = spark.read.format(kind).load(str(convert(table, kind, tmp_path, "--partition-by=file")))
    assert ids(table.where("score > 5").toArrow()) == [1]
    assert ids(table.where("score < 5").toArrow()) == [0, 2]


@pytest.mark.parametrize("name", READERS)
def test_partitions_have_their_types(kind, name, request, tmp_path):
    names = ["tiny", "big", "price", "sold", "seen"]
    columns = {name: pyarrow.array([*EDGES[name][1][1:5], None], EDGES[name][0]) for name in names}
    columns["name"] = ["a b+c", "%20#?", "é/=", "null", None]
    columns["flag"] = [True, False, True, False, None]
    source = pyarrow.table({"id": range(5), **columns})
    table = convert(source, kind, tmp_path, "--partition-by", ",".join(columns))

    read = reader(name, request)
    assert sorted(read(kind, table).to_pylist(), key=lambda row: row["id"]) == source.to_pylist()
    for column in columns:
        values = source[column].to_pylist()
        condition = Condition(column, "=", values[1])
        assert ids(read(kind, table, condition)) == expected(condition, values), condition


@pytest.mark.parametrize("name", READERS)
def test_wall_clocks_can_become_instants(kind, name, request, tmp_path):
    noon = datetime(2020, 6, 1, 12)
    source = pyarrow.table({"seen": [noon], "hour": [noon]})
    table = convert(source, kind, tmp_path, "--partition-by=hour", "--output-timezone=Europe/Berlin")
    instant = datetime(2020, 6, 1, 10, tzinfo=UTC)
    assert reader(name, request)(kind, table).to_pylist() == [{"seen": instant, "hour": instant}]
