"""What Spark asks of a data source. All of it runs beside the driver."""

import json
import os
import re

from pyspark.sql.datasource import DataSource, DataSourceArrowWriter, DataSourceReader
from pyspark.sql.types import StructType

from .. import UsageError
from ._options import read_options, write_options
from ._reader import SplitReader
from ._writer import PartWriter


class SequenceFileSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "seqfile"

    def schema(self) -> StructType:
        return self._reader().schema()

    def reader(self, schema: StructType) -> DataSourceReader:
        reader = self._reader()
        reader.select(schema)
        return reader

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceArrowWriter:
        [folder] = self._paths()
        return PartWriter(folder, schema, overwrite, write_options(self.options))

    def _reader(self) -> SplitReader:
        return SplitReader(self._paths(), read_options(self.options))

    def _paths(self) -> list[str]:
        paths = json.loads(self.options.get("paths", "[]")) or [self.options.get("path")]
        if not all(paths) or "-" in paths:
            raise UsageError("the format seqfile needs the path of a file or folder")
        return list(map(_for_any_machine, paths))


def _for_any_machine(path: str) -> str:
    """An executor has a working folder of its own, so a local path must be whole."""
    path = re.sub(r"^file:(//)?(?=/)", "", path)
    return path if "://" in path else os.path.abspath(path)
