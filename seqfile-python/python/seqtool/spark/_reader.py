"""Reads files as a DataFrame, with one task for each split."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import ArrayType, MapType, StringType, StructField, StructType

from .. import DataError, Split, UsageError, read_arrow, splits
from ._task import enter_task

DEFAULT_SPLIT_SIZE = 128 << 20

# A task opens no more files than this, however small they are.
MOST_FILES = 256


class SplitReader(DataSourceReader):
    def __init__(self, paths: list[str], options: dict[str, Any]) -> None:
        self._paths = paths
        self._split_size = options.pop("split_size", DEFAULT_SPLIT_SIZE)
        self._options = options
        self._columns = pa.schema(read_arrow(paths, **options))
        self._selected = self._columns

    def schema(self) -> StructType:
        schema = from_arrow_schema(self._columns)
        return _with_times_as_strings(schema) if self._options.get("nanoseconds") else schema

    def select(self, schema: StructType) -> None:
        """Narrows the result to `schema`. The user's own may leave columns out, but not change any."""
        found = {field.name: field.dataType.simpleString() for field in self.schema()}
        for field in schema:
            if found.get(field.name) != field.dataType.simpleString():
                raise UsageError(f"there is no column {field.simpleString()}, only {found}; use value_as")
        self._selected = to_arrow_schema(schema, timezone="UTC")

    def partitions(self) -> list[InputPartition]:
        planned = splits(self._paths, self._split_size, **self._options)
        return [InputPartition(task) for task in _pack(planned, self._split_size)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        enter_task()
        for split in partition.value:
            stream = read_arrow(split.path, split=(split.start, split.length), **self._options)
            if pa.schema(stream) != self._columns:
                raise DataError(f"{split.path}: its columns are not those of the first file: {stream}")

            for batch in pa.RecordBatchReader.from_stream(stream):
                yield batch.select(self._selected.names).cast(self._selected)


def _with_times_as_strings(kind: Any) -> Any:
    """Spark's own times end at microseconds."""
    match kind:
        case StructType():
            return StructType(
                [StructField(field.name, _with_times_as_strings(field.dataType)) for field in kind]
            )
        case ArrayType():
            return ArrayType(_with_times_as_strings(kind.elementType))
        case MapType():
            return MapType(_with_times_as_strings(kind.keyType), _with_times_as_strings(kind.valueType))
    return StringType() if kind.typeName().startswith("time") else kind


def _pack(planned: Iterable[Split], size: int) -> Iterator[list[Split]]:
    """Lets neighbouring splits share a task while they fit in `size` bytes. There is always one task."""
    task: list[Split] = []
    room = size
    for split in planned:
        if task and (split.length > room or len(task) == MOST_FILES):
            yield task
            task, room = [], size
        task.append(split)
        room -= split.length
    yield task
