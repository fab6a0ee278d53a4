"""Writes a DataFrame as a folder of parts.

Each attempt of each task writes a file of its own into a hidden folder. Spark names one attempt for each
partition, and only those files are moved into place.
"""

import os
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from .. import write_arrow
from .._native import Folder
from .._options import RemoteOptions
from ._task import enter_task

SUCCESS = "_SUCCESS"


@dataclass
class StagedPart(WriterCommitMessage):
    path: str
    partition: int


class PartWriter(DataSourceArrowWriter):
    def __init__(self, path: str, schema: StructType, overwrite: bool, options: dict[str, Any]) -> None:
        self._path = path.rstrip("/")
        self._schema = to_arrow_schema(schema, timezone="UTC")
        self._overwrite = overwrite
        self._options = options
        self._job = uuid.uuid4().hex[:12]
        self._staging = f"_temporary-{self._job}"

        # Remote stores make folders as they go.
        if "://" not in path:
            os.makedirs(os.path.join(path, self._staging))
        try:
            self._check()
        except Exception:
            self.abort([])
            raise

    def write(self, iterator: Iterator[pa.RecordBatch]) -> StagedPart:
        task = enter_task()
        return StagedPart(self._stage(f"attempt-{task.taskAttemptId()}", iterator), task.partitionId())

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        folder = self._folder()
        folder.remove(SUCCESS)
        stale = set(folder.names() if self._overwrite else [self._staging])

        for part in messages:
            assert isinstance(part, StagedPart), "every task has succeeded"
            # Parts that are added must not take the names of those that are there.
            name = f"part-r-{part.partition:05}" + ("" if self._overwrite else f"-{self._job}")
            folder.rename(part.path, name)
            stale -= {name, f".{name}.crc"}

        for name in stale:
            folder.remove(name)
        folder.touch(SUCCESS)

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        self._folder().remove(self._staging)

    def _check(self) -> None:
        """Refuses a bad folder, option or column before any task is run."""
        if self._overwrite:
            self._folder().check_replaceable()
        self._stage("trial", [])

    def _stage(self, name: str, batches: Iterable[pa.RecordBatch]) -> str:
        path = f"{self._staging}/{name}"
        table = pa.RecordBatchReader.from_batches(
            self._schema, (batch.cast(self._schema) for batch in batches)
        )
        write_arrow(table, f"{self._path}/{path}", format="seq", **self._options)
        return path

    def _folder(self) -> Folder:
        names = self._options.keys() & RemoteOptions.__optional_keys__
        return Folder(self._path, {name: self._options[name] for name in names})
