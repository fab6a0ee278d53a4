"""A table of a million rows, out of a database and back in, with the servers on this machine."""

from collections.abc import Callable
from pathlib import Path

from servers.databases import Database, Mariadb, Postgres, Sqlite

from . import measure
from .markdown import print_table, seconds
from .measure import Measure

ROWS = 1_000_000
ORDERS = f"""
    CREATE TABLE orders AS SELECT
        n::bigint AS id,
        'customer ' || n % 50000 AS customer,
        (n % 100000 / 100.0)::numeric(12, 2) AS amount,
        sin(n) AS score,
        timestamptz '2020-01-01 00:00:00Z' + n * interval '17 seconds' AS placed,
        n % 3 = 0 AS paid,
        CASE WHEN n % 10 > 0 THEN md5(n::text) END AS note
    FROM generate_series(1, {ROWS}) n;
    VACUUM ANALYZE orders;
"""
LAYOUTS = {
    "uncompressed": ["--compression", "none"],
    "snappy": ["--codec", "snappy"],
    "zlib, the default": [],
}


def best(once: Callable[[], Measure]) -> Measure:
    """The best of up to five runs."""
    return measure.best(once, budget=6, most=5)


def unload(database: Database, file: Path, flags: list[str]) -> Measure:
    """Times `import sql`."""
    command = ["import", "sql", database.url, "--table", "orders", "-o", file, "--force", *flags]
    return best(lambda: measure.seqtool(*command))


def load(database: Database, fill: Callable[[], Measure]) -> Measure:
    """Times a way to fill the emptied table."""

    def once() -> Measure:
        database("DELETE FROM orders" if isinstance(database, Sqlite) else "TRUNCATE orders")
        run = fill()
        if database("SELECT COUNT(*) FROM orders") != [str(ROWS)]:
            raise AssertionError("rows were lost or added")
        return run

    return best(once)


def export(database: Database, file: Path) -> Measure:
    """Times `export sql`."""
    return load(database, lambda: measure.seqtool("export", "sql", database.url, file, "--table", "orders"))


def race_psql(folder: Path, file: Path) -> list[list[str]]:
    """The rows of the first table. It leaves the orders in `file`."""
    with Postgres() as postgres:
        postgres(ORDERS)

        def copy(direction: str) -> Measure:
            return measure.run([*postgres.client(), "-c", rf"\copy orders {direction} '{folder}/orders.txt'"])

        out = best(lambda: copy("to"))
        runs = [(f"import, {name}", unload(postgres, file, flags), out) for name, flags in LAYOUTS.items()]
        runs.append(("export, from zlib", export(postgres, file), load(postgres, lambda: copy("from"))))

    return [
        [
            name,
            seconds(psql.seconds),
            seconds(ours.seconds),
            f"{ours.seconds / psql.seconds:.2f}",
            f"{ours.peak_mib:.0f}",
        ]
        for name, ours, psql in runs
    ]


def time_alone(kind: type[Database], folder: Path, file: Path) -> list[str]:
    """A row of the second table."""
    with kind() as database:
        measure.seqtool("export", "sql", database.url, file, "--table", "orders", "--create")
        runs = unload(database, folder / "copy.seq", LAYOUTS["uncompressed"]), export(database, file)
    return [
        kind.__name__,
        *(seconds(run.seconds) for run in runs),
        f"{max(run.peak_mib for run in runs):.0f}",
    ]


def main() -> None:
    """Prints both tables."""
    with measure.ram_disk() as folder:
        file = folder / "orders.seq"
        header = ["job", r"\copy, s", "seqtool, s", "times as long", "seqtool, MiB"]
        print_table("PostgreSQL", header, race_psql(folder, file))

        header = ["database", "import, uncompressed, s", "export, s", "MiB"]
        print_table("Other databases", header, [time_alone(kind, folder, file) for kind in (Mariadb, Sqlite)])


if __name__ == "__main__":
    main()
