"""Writing: from Python values, or from Arrow."""

from typing import Protocol, Unpack

from . import _native
from ._options import CreateOptions, Path, TableOptions


class ArrowTable(Protocol):
    """Anything that offers a stream by Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


def create(path: Path, key_class: str, value_class: str, **options: Unpack[CreateOptions]) -> _native.Writer:
    """Starts a file of these classes, such as `"Text"` and `"LongWritable"`. It appears when it is closed.

    `key_as` and `value_as` give the layout of rows or of a class of your own, whose values are then dicts.
    """
    return _native.create(path, key_class, value_class, dict(options))


def write_arrow(table: ArrowTable, path: Path, **options: Unpack[TableOptions]) -> int:
    """Writes a table of pyarrow, pandas, Polars or DuckDB, and returns its number of rows.

    The two columns `key` and `value` become plain Writables, unless `rows=True`. Any other table becomes Hive
    rows with their types in the header, under a row number or the column that `key` names.
    """
    return _native.write_arrow(table, path, dict(options))
