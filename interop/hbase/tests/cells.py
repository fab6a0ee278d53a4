"""Cells, to and from the lines of Cells.java."""

from typing import NamedTuple


class Cell(NamedTuple):
    row: bytes
    family: bytes
    qualifier: bytes
    timestamp: int
    value: bytes

    def line(self):
        return " ".join(str(part) if isinstance(part, int) else part.hex() for part in self)


def parse(lines):
    words = (line.split(" ") for line in lines.splitlines())
    return [Cell(*map(bytes.fromhex, w[:3]), int(w[3]), bytes.fromhex(w[4])) for w in words]


def in_order(cells):
    return sorted(cells, key=lambda cell: (cell.row, cell.family, cell.qualifier, -cell.timestamp))


def put(hbase, table, cells):
    hbase("PutCells", table, "\n".join(cell.line() for cell in cells))


def scan(hbase, table):
    """What HBase's own client finds in a table."""
    return parse(hbase("ScanTable", table))


def newest(hbase, table):
    """The newest value of each column, by row and `family:qualifier`."""
    return {(c.row, c.family + b":" + c.qualifier): c.value for c in reversed(scan(hbase, table))}
