"""The keyword arguments. Each means what the command line's flag of that name means."""

import os
from typing import Literal, TypedDict

Path = str | os.PathLike[str]


class RemoteOptions(TypedDict, total=False):
    endpoint: str
    anonymous: bool
    instance_credentials: bool
    remote_timeout: int


class SpecOptions(TypedDict, total=False):
    key_as: str
    value_as: str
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
    timezone: str


class ReadOptions(LookupOptions, total=False):
    format: str
    split: tuple[int, int]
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
    parts: int
    max_file_size: int
    separator: str | bytes
    output_null: str | bytes
    spreadsheet: bool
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
