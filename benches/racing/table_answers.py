"""Whether a runner's answer to a job on lineitem is the one that DuckDB gives on the text."""

import csv
from pathlib import Path

import duckdb

from . import measure
from .lineitem import COLUMNS, EVENT_COLUMNS, EVENTS, SEQUENCEFILE, SPECS, Lineitem
from .table_jobs import (
    COUNT,
    CSV,
    GROUPS,
    JSONL,
    KEY,
    PROFILE,
    PROOF,
    SORTED,
    SUMS,
    TableJob,
    digest_rows,
    question,
    rows_of,
)

# The results that are no table.
SUMMARIES = (COUNT, SUMS, GROUPS, PROOF, PROFILE)


def files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("[!._]*") if file.is_file()) if path.is_dir() else [path]


def is_right(job: TableJob, table: Lineitem, answer: Path) -> bool:
    rows = rows_of(job, table)
    if job.result == PROOF:
        return answer.read_text().startswith("equal")
    if job.result == PROFILE:
        return has_bounds(rows, answer)
    if job.result in SUMMARIES:
        lines = [",".join(map(str, row)) for row in duckdb.execute(question(job, rows)).fetchall()]
        return answer.read_text().splitlines()[job.result != COUNT :] == lines

    written = read_answer(job, answer)
    columns = EVENT_COLUMNS if job.source == EVENTS else COLUMNS
    if job.result == SORTED and not is_sorted(written):
        return False
    return digest_rows(written, columns) == digest_rows(rows, columns)


def read_answer(job: TableJob, answer: Path) -> str:
    if job.result == CSV:
        return f"read_csv('{answer}', header=true, auto_detect=false, columns={COLUMNS})"
    if job.result == JSONL:
        return f"read_ndjson('{answer}', columns={COLUMNS})"
    if job.result == SEQUENCEFILE:
        copy = answer.with_name("copy.parquet")
        measure.seqtool("convert", answer, "--value-as", SPECS[SEQUENCEFILE], "-o", copy)
        answer = copy
    return f"read_parquet({list(map(str, files_of(answer)))})"


def is_sorted(rows: str) -> bool:
    falls = f"SELECT 1 FROM {rows} QUALIFY {KEY} < lag({KEY}) OVER ()"
    return not duckdb.execute(falls).fetchall()


def has_bounds(rows: str, answer: Path) -> bool:
    """Estimates differ from one program to the next, so only each column's least and greatest value count."""
    bounds = ", ".join(f"min({name})::varchar, max({name})::varchar" for name in COLUMNS)
    with answer.open(newline="") as lines:
        cells = {cell for row in csv.reader(lines) for cell in row}
    return cells.issuperset(duckdb.execute(f"SELECT {bounds} FROM {rows}").fetchall()[0])
