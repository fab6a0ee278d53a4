"""Reading: as Python values, as Arrow, in splits, or by key."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from . import _native
from ._errors import UsageError
from ._options import LookupOptions, Path, ReadOptions

_MISSING = object()


def open(path: Path | Iterable[Path], **options: Unpack[ReadOptions]) -> _native.Reader:
    """Opens records for iterating, as `(key, value)`.

    A path is a file, a folder, a glob, a URL, or `-`; several are read one after another. `key_as` and
    `value_as` say what the bytes mean, `regex`, `percent` and `md5` filter, and `split=(start, length)` reads
    a byte range. At damage, the whole records before it come first, and then a `DataError`.
    """
    return _native.open(_paths(path), dict(options))


def read_arrow(path: Path | Iterable[Path], **options: Unpack[ReadOptions]) -> _native.ArrowStream:
    """Opens records as an Arrow stream, which pyarrow, pandas, Polars and DuckDB take without a copy.

    The paths and options are those of `open`. The columns are `key`, then `value` or a row's own fields,
    then any partition folders. A key that carries nothing is left out.
    """
    return _native.read_arrow(_paths(path), dict(options))


@dataclass(frozen=True)
class Split:
    """A byte range of a file. Read it with `open(split.path, split=(split.start, split.length))`."""

    path: str
    start: int
    length: int


def splits(path: Path | Iterable[Path], size: int, **options: Unpack[ReadOptions]) -> list[Split]:
    """Cuts files into ranges of about `size` bytes, as Hadoop does. Together they hold each record once."""
    if size < 1:
        raise UsageError("the size of a split must be at least 1")
    return [Split(*split) for split in _native.splits(_paths(path), size, dict(options))]


class MapFile:
    """Looks keys up in a MapFile, or in a folder of partitioned MapFiles. Threads may share one."""

    __iter__ = None  # Python would otherwise look up 0, 1, 2 and so on. `open` reads all records.

    def __init__(self, path: Path, **options: Unpack[LookupOptions]) -> None:
        self._lookup = _native.Lookup(path, dict(options))

    def get(self, key: object, default: object = None) -> Any:
        """The value of the first record with this key, or else `default`."""
        return self._lookup.get(key, default)

    def __getitem__(self, key: object) -> Any:
        value = self.get(key, _MISSING)
        if value is _MISSING:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return self.get(key, _MISSING) is not _MISSING


def _paths(path: Path | Iterable[Path]) -> list[str]:
    paths = [path] if isinstance(path, str | bytes | os.PathLike) else list(path)
    if not paths:
        raise UsageError("no path was given")
    return list(map(os.fsdecode, paths))
