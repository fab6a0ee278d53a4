"""The keyword arguments. Each means what the command line's flag of that name means.

The extension takes them by the engine's declarations, and a test holds these types to those.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from ._errors import UsageError

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Split:
    """A byte range of a file. Read it with `open(path, split=split)`, where `path` is what `splits` got."""

    path: str
    start: int
    length: int


def as_paths(path: Path | Iterable[Path]) -> list[str]:
    paths = [path] if isinstance(path, str | bytes | os.PathLike) else list(path)
    if not paths:
        raise UsageError("no path was given")
    return list(map(os.fsdecode, paths))


class RemoteOptions(TypedDict, total=False):
    endpoint: str
    anonymous: bool
    instance_credentials: bool
    remote_timeout: int
    upload_part_size: int


class SpecOptions(TypedDict, total=False):
    key_as: str
    value_as: str
    jar: Path | Sequence[Path]
    field_delimiter: str | bytes
    collection_delimiter: str | bytes
    map_key_delimiter: str | bytes
    escape: str | bytes
    null: str | bytes


class LookupOptions(RemoteOptions, SpecOptions, total=False):
    recursive: bool
    ignore_crc: bool
    max_record_size: int
    max_header_size: int
    nanoseconds: bool
    strict: bool
    lenient: bool
    timezone: str


class ReadOptions(LookupOptions, total=False):
    format: str
    ddl: Path
    cells: str
    keep_going: bool
    bad_rows: Path
    split: Split | tuple[int, int]
    key_class: str
    value_class: str

    encoding: str
    delimiter: str | bytes
    separator: str | bytes
    key: str
    skip_lines: int
    no_header: bool
    no_quotes: bool
    keep_empty_rows: bool

    where: str
    select: str
    limit: int
    sample: int
    seed: int

    regex: str
    percent: int
    md5: int
    grep: str
    prefix: str | bytes
    start_key: str | bytes
    stop_key: str | bytes
    invert: bool


class OutputOptions(RemoteOptions, total=False):
    format: str
    force: bool
    append: bool
    keys: bool
    values: bool
    parts: int
    max_file_size: int
    separator: str | bytes
    output_null: str | bytes
    spreadsheet: bool
    bom: bool
    legacy_types: bool
    output_timezone: str
    nanoseconds: bool

    compression: Literal["none", "record", "block"]
    codec: str
    level: int
    block_size: int
    metadata: dict[str, str]
    sync: bytes
    crc: bool


class CreateOptions(OutputOptions, SpecOptions):
    pass


class TableOptions(OutputOptions, total=False):
    key: str
    key_class: str
    value_class: str
    rows: bool
    partition_by: str
    catalog: str
