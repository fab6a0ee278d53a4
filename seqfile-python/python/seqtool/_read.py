"""Reading: as Python values, in splits, or by key."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any, Unpack

from . import _native
from ._errors import UsageError
from ._options import LookupOptions, Path, ReadOptions, Split, as_paths

_MISSING = object()


def open(path: Path | Iterable[Path], **options: Unpack[ReadOptions]) -> _native.Reader:
    """Opens records for iterating, as `(key, value)`.

    A path is a file, a folder, a glob, a URL, or `-`; several are read one after another. `key_as` and
    `value_as` say what the bytes mean, `where` and `select` choose, and `split` reads one of those
    that `splits` gives. At damage, the whole records before it come first, and then a `DataError`.
    """
    return _native.open(as_paths(path), dict(options), only_keys=False)


def splits(path: Path | Iterable[Path], size: int, **options: Unpack[ReadOptions]) -> list[Split]:
    """Cuts files into ranges of about `size` bytes, as Hadoop does. Together they hold each record once."""
    if size < 1:
        raise UsageError("the size of a split must be at least 1")
    return [Split(*split[:3]) for split in _native.splits(as_paths(path), size, dict(options))]


class MapFile:
    """Looks keys up in a MapFile, or in a folder of partitioned MapFiles.

    Threads may share one, and it may be pickled or cross a fork.
    """

    def __init__(self, path: Path, **options: Unpack[LookupOptions]) -> None:
        self._path, self._options = path, options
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

    def keys(self) -> Iterator[Any]:
        """The key of each record, part by part."""
        with _native.open(as_paths(self._path), dict(self._options), only_keys=True) as records:
            yield from (key for key, _ in records)

    def __iter__(self) -> Iterator[Any]:
        return self.keys()

    def __len__(self) -> int:
        """The number of records. The first call reads them all."""
        return self._length

    def __bool__(self) -> bool:
        return any(True for _ in self)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self._path, **self._options), ()

    @cached_property
    def _length(self) -> int:
        return self._lookup.count()
