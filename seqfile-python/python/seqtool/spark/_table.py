"""What the driver finds out once about the input. Each task gets a copy, so it needs no jar or DDL file."""

import os
import pathlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from .. import DataError, UsageError, _native
from .._options import RemoteOptions

DEFAULT_SPLIT_SIZE = 128 << 20

# A file, a start, a length, and the condition that finds the file's partition in its Hive table.
PlannedSplit = tuple[str, int, int, str | None]


class Table:
    def __init__(self, paths: list[str], options: dict[str, Any]) -> None:
        self.split_size = options.pop("split_size", DEFAULT_SPLIT_SIZE)
        if self.split_size < 1:
            raise UsageError("the size of a split must be at least 1")
        in_metastore = any(path.startswith("hive://") for path in paths)
        if in_metastore and len(paths) > 1:
            raise UsageError("load one table of a metastore at a time, and join them with union")

        dataset = _native.Dataset(paths, options)
        # Such a table's files cannot be read by their paths alone.
        self._needs_listing = in_metastore or dataset.is_in_lake()
        self.schema = pa.table(dataset.empty()).schema
        self.has_nanoseconds = options.get("nanoseconds", False)

        self._paths, self._options = paths, options
        self._ddl = pathlib.Path(options.pop("ddl")).read_bytes() if "ddl" in options else None
        self._classes: dict[str, str] = {}
        if "jar" in options:
            self._derive()

    def splits(self) -> list[PlannedSplit]:
        """The splits of the files that may have rows for the option `where`."""
        with self._with_ddl() as options:
            return _native.splits(self._paths, self.split_size, options)

    def open(self, split: PlannedSplit) -> _native.Dataset:
        path, start, length, _ = split
        if self._needs_listing:
            return _native.Dataset(self._paths, self._options, split)
        for side, name in self._classes.items():
            if (found := self._class_of([path], side)) != name:
                raise DataError(
                    f"{path}: it holds a {found}, but the jar was read for the {name} of the first file"
                )
        with self._with_ddl() as options:
            return _native.Dataset([path], options | {"split": (start, length)})

    def _derive(self) -> None:
        specs = _native.derive_specs(self._paths, self._options)
        del self._options["jar"]
        self._classes = {option: self._class_of(self._paths, option) for option in specs}
        self._options |= specs

    def _class_of(self, paths: list[str], option: str) -> str:
        """The class in the first file's header that `key_as` or `value_as` describes."""
        names = self._options.keys() & {
            "recursive",
            "format",
            "max_header_size",
            *RemoteOptions.__optional_keys__,
        }
        with _native.open(paths, {name: self._options[name] for name in names}, only_keys=True) as records:
            return str(getattr(records.header, option.replace("_as", "_class"), None))

    @contextmanager
    def _with_ddl(self) -> Iterator[dict[str, Any]]:
        """The options, with the driver's DDL in a file of this machine."""
        if self._ddl is None:
            yield dict(self._options)
            return
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "table.sql")
            pathlib.Path(path).write_bytes(self._ddl)
            yield self._options | {"ddl": path}
