"""The race's tables."""

from statistics import geometric_mean

from .heat import ALL_THREADS, BASELINE, HADOOP, ONE_THREAD, Heat
from .markdown import print_table, seconds, times
from .measure import serial_share


def mean_speedup(heats: list[Heat], name: str) -> float:
    """The geometric mean of a runner's speed over Hadoop's."""
    return geometric_mean(heat.speedup(name) for heat in heats)


def print_speed(heats: list[Heat]) -> None:
    """seqtool against Hadoop, the floor and the targets."""
    header = [
        "job",
        "Hadoop, s",
        "floor, s",
        "1 thread, s",
        "speed",
        "target",
        "all cores, s",
        "speed",
        "serial share",
        "peak MiB",
    ]
    rows = [
        [
            heat.job.name,
            seconds(heat.measures[HADOOP].seconds),
            seconds(heat.floor) if heat.floor else "",
            seconds(heat.measures[ONE_THREAD].seconds),
            times(heat.speedup(ONE_THREAD)),
            _target(heat),
            seconds(heat.measures[ALL_THREADS].seconds),
            times(heat.speedup(ALL_THREADS)),
            serial_share(heat.measures[ALL_THREADS]),
            f"{heat.measures[ALL_THREADS].peak_mib:.0f}",
        ]
        for heat in heats
    ]
    if counted := [heat for heat in heats if heat.job.target]:
        one, every = (f"**{times(mean_speedup(counted, name))}**" for name in (ONE_THREAD, ALL_THREADS))
        rows.insert(
            len(counted), [f"**geometric mean of {len(counted)}**", "", "", "", one, "", "", every, "", ""]
        )
    print_table("Against Hadoop", header, rows)


def print_baseline(heats: list[Heat]) -> None:
    """seqtool against another binary of it."""
    rows = [
        [heat.job.name, seconds(theirs), seconds(ours), f"{theirs / ours:.2f}×"]
        for heat in heats
        if BASELINE in heat.measures
        for theirs, ours in [(heat.measures[BASELINE].seconds, heat.measures[ALL_THREADS].seconds)]
    ]
    if rows:
        print_table("Against the baseline, all cores", ["job", "baseline, s", "seqtool, s", "speed"], rows)


def print_peers(heats: list[Heat], peers: list[str]) -> None:
    """seqtool on one thread against the other readers."""
    rows = [
        [heat.job.name, seconds(heat.measures[ONE_THREAD].seconds), *cells]
        for heat in heats
        if any(cells := [_peer(heat, peer) for peer in peers])
    ]
    if rows:
        print_table("Against other readers", ["job", "1 thread, s", *(f"{peer}, s" for peer in peers)], rows)


def print_sizes(heats: list[Heat]) -> None:
    """The files that we write against Hadoop's."""
    rows = [
        [heat.job.name, f"{theirs / 1e6:.1f}", f"{ours / 1e6:.1f}", f"{ours / theirs - 1:+.1%}"]
        for heat in heats
        if heat.output_sizes
        for theirs, ours in [(heat.output_sizes[HADOOP], heat.output_sizes[ALL_THREADS])]
    ]
    if rows:
        print_table("Size of the output", ["job", "Hadoop, MB", "seqtool, MB", "difference"], rows)


def _target(heat: Heat) -> str:
    if not heat.job.target:
        return ""
    return times(heat.job.target) + ("" if heat.speedup(ONE_THREAD) >= heat.job.target else " (missed)")


def _peer(heat: Heat, peer: str) -> str:
    if peer in heat.measures:
        return seconds(heat.measures[peer].seconds)
    return "fails" if peer in heat.failed else ""
