"""The exceptions, which the extension raises by name."""


class Error(Exception):
    """A failure, with as much as is known of where it happened."""

    path: str | None = None
    """The path or URL of the file."""
    offset: int | None = None
    """The byte offset in the file: of the record, or of the block that holds it."""
    line: int | None = None
    """The line of a text file, from 1."""
    record: int | None = None
    """The number of the record in its file or split, from 1."""


class DataError(Error, ValueError):
    """The input is damaged or unsupported, or a value cannot be stored unchanged."""


class UsageError(Error, ValueError):
    """An option, pattern or SPEC is wrong."""


class StorageError(Error, OSError):
    """A file, pipe or server failed."""


class NotFoundError(StorageError, FileNotFoundError):
    """An input does not exist."""


class ExistsError(StorageError, FileExistsError):
    """The output exists, and `force` was not given."""
