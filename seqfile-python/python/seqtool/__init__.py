"""Read and write Hadoop SequenceFiles, without a JVM.

>>> with seqtool.open("part-00000") as records:
...     for key, value in records:
...         print(key, value)
>>> table = pyarrow.table(seqtool.read_arrow("logs/"))

Options have the names of the command line's flags: `--value-as` is `value_as`. Warnings go to the logger
`seqtool`. For Spark, see `seqtool.spark`.
"""

from ._arrow import ArrowStream, read_arrow
from ._errors import DataError, Error, ExistsError, NotFoundError, StorageError, UsageError
from ._native import Header, Reader, Writer, __version__, set_threads
from ._options import Split
from ._polars import scan_polars
from ._read import MapFile, open, splits
from ._write import create, write_arrow

__all__ = [
    "ArrowStream",
    "DataError",
    "Error",
    "ExistsError",
    "Header",
    "MapFile",
    "NotFoundError",
    "Reader",
    "Split",
    "StorageError",
    "UsageError",
    "Writer",
    "__version__",
    "create",
    "open",
    "read_arrow",
    "scan_polars",
    "set_threads",
    "splits",
    "write_arrow",
]
