"""What is raced."""

from dataclasses import dataclass
from typing import Literal

NONE = "logs-none.seq"
ZLIB = "logs-block-default.seq"
SNAPPY = "logs-block-snappy.seq"
LZ4 = "logs-block-lz4.seq"
RECORD_ZLIB = "logs-record-default.seq"
TEXT = "logs.tsv"
TINY = "tiny.seq"
REGEX = r"user\d*77\d"


@dataclass(frozen=True)
class Job:
    """One task, as seqtool and the peers are given it."""

    name: str
    command: Literal["verify", "cat", "filter", "convert", "sort", "merge", "join", "repair"]
    inputs: list[str]
    # The steps of benches/floor that add up to the least time possible, each with its workload.
    floor: list[tuple[str, str]]
    # How many times Hadoop's speed we aim for on one thread.
    target: float | None = None
    flags: tuple[str, ...] = ()
    # What the peers are told in place of the flags.
    settings: tuple[str, ...] = ()

    @property
    def writes_file(self) -> bool:
        """Whether the result is a SequenceFile, not printed text."""
        return self.command in ("convert", "sort", "merge", "repair")


def _convert(name: str, layout: str, step: str, target: float) -> Job:
    compression, _, codec = layout.partition("-")
    flags = ("--compression", compression, *(["--codec", codec] if codec else []))
    return Job(f"convert kv text to {name}", "convert", [TEXT], [(step, TEXT)], target, flags, (layout,))


JOBS = [
    Job("verify logs, none", "verify", [NONE], [("read", NONE)], 8),
    Job("verify tiny, none", "verify", [TINY], [("read", TINY)], 18),
    Job("verify logs, block zlib", "verify", [ZLIB], [("inflate-libdeflate", ZLIB)], 10),
    Job("verify logs, block snappy", "verify", [SNAPPY], [("unsnappy", SNAPPY)], 5),
    Job("verify logs, block lz4", "verify", [LZ4], [("unlz4", LZ4)], 6),
    Job("verify logs, record zlib", "verify", [RECORD_ZLIB], [("inflate-zlib-rs", RECORD_ZLIB)], 3),
    Job("cat logs, none", "cat", [NONE], [("read", NONE)], 7),
    Job("cat tiny, none", "cat", [TINY], [("read", TINY)], 10),
    Job("cat logs, block snappy", "cat", [SNAPPY], [("unsnappy", SNAPPY)], 5),
    Job(
        "filter logs, block snappy",
        "filter",
        [SNAPPY],
        [("unsnappy", SNAPPY)],
        6,
        ("--regex", REGEX),
        (REGEX,),
    ),
    _convert("none", "none", "read", 4),
    _convert("block snappy", "block-snappy", "snappy", 2),
    _convert("block zlib", "block-default", "deflate", 3.2),
    Job(
        "sort logs, block snappy",
        "sort",
        [SNAPPY],
        [("unsnappy", SNAPPY), ("snappy", TEXT)],
        6,
        ("--memory", "1G"),
        (str(2**31 - 1),),
    ),
    Job(
        "join left, right",
        "join",
        ["left.seq", "right.seq"],
        [("unsnappy", "left.seq"), ("unsnappy", "right.seq")],
        7,
    ),
    # Other commands and shapes of data. They have no target, and stay out of the mean.
    Job("verify 100 KB values", "verify", ["blobs.seq"], [("read", "blobs.seq")]),
    Job("verify 10,000 parts", "verify", ["parts"], []),
    Job("sort logs in 16 MiB", "sort", [SNAPPY], [], None, ("--memory", "16M"), (str(16 << 20),)),
    Job("merge left, right", "merge", ["left.seq", "right.seq"], []),
    Job("repair logs, block snappy", "repair", [SNAPPY], []),
]
