"""Markdown tables."""

from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a titled table whose first column holds words, and the others figures."""
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    print(f"\n### {title}\n")
    print("\n".join(f"| {' | '.join(cells)} |" for cells in lines), flush=True)


def seconds(value: float) -> str:
    """A time, to about three digits."""
    return f"{value:.3f}" if value < 1 else f"{value:.2f}" if value < 10 else f"{value:.1f}"


def times(ratio: float) -> str:
    """A ratio of speeds."""
    return f"{ratio:.1f}×"
