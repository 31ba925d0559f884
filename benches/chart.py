"""Draws speed ratios as bars that start at 1, on a logarithmic scale."""

import math

ROW, LEFT, WIDTH, TOP = 20, 90, 480, 44
TITLE = "acclower's speed, as a multiple of the faster OpenMP build's"


def draw(ratios: dict[str, float]) -> str:
    """An SVG image."""
    ticks = range(-1, math.ceil(math.log2(max(*ratios.values(), 2))) + 1)
    bottom = TOP + ROW * len(ratios)

    def x(ratio: float) -> float:
        return round(LEFT + WIDTH * (math.log2(ratio) - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 50}" '
        f'height="{bottom + 10}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="16" font-weight="bold">{TITLE}</text>',
    ]
    for tick in (2.0**power for power in ticks):
        colour = "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x(tick)}" y="{TOP - 6}" text-anchor="middle">{tick:g}</text>')
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        y, colour = TOP + ROW * row + ROW // 2, "#2a7ab0" if ratio >= 1 else "#c8553d"
        parts.append(f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{name}</text>')
        parts.append(f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{colour}" stroke-width="14"/>')
        parts.append(f'<text x="{x(max(ratio, 1)) + 4}" y="{y + 4}">{ratio:.2f}</text>')
    return "\n".join([*parts, "</svg>", ""])
