"""Draws the race as bars, in an SVG that reads on light and dark pages alike."""

import math
from html import escape

from .heat import ALL_THREADS, ONE_THREAD, Heat

WIDTH, LABELS, BARS, TOP, ROW, BAR = 760, 220, 490, 64, 32, 12
COLOURS = {ONE_THREAD: "#e9a06b", ALL_THREADS: "#b7410e"}


def draw(heats: list[Heat]) -> str:
    """A pair of bars for each job, on a linear scale."""
    unit = BARS / math.ceil(max(heat.speedup(name) for heat in heats for name in COLOURS))
    bottom = TOP + ROW * len(heats)
    shapes = [
        f'<rect width="{WIDTH}" height="{bottom + 28}" rx="6" fill="#fff"/>',
        _text(16, 26, "seqtool's speed, in multiples of a warm Hadoop's", 'font-size="15" font-weight="600"'),
    ]

    for place, (name, colour) in enumerate(COLOURS.items()):
        x = LABELS + 110 * place
        shapes += [_bar(x, 40, BAR, colour), _text(x + BAR + 6, 50, name)]

    for row, heat in enumerate(heats):
        top = TOP + ROW * row
        shapes.append(_text(LABELS - 10, top + BAR + 4, heat.job.name, 'text-anchor="end"'))
        for place, (name, colour) in enumerate(COLOURS.items()):
            y, length = top + BAR * place, heat.speedup(name) * unit
            label = _text(LABELS + length + 5, y + BAR - 2, f"{heat.speedup(name):.1f}×", 'font-size="11"')
            shapes += [_bar(LABELS, y, length, colour), label]

    shapes += [
        f'<path d="M{LABELS + unit:.1f} {TOP - 4}V{bottom}" stroke="#222" stroke-dasharray="3 3"/>',
        _text(LABELS + unit, bottom + 14, "Hadoop", 'text-anchor="middle"'),
    ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="12" fill="#222">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])


def _bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{BAR}" fill="{colour}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'
