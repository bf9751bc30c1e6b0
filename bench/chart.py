#!/usr/bin/env python3
"""chart.py RESULTS.json OUT.svg: draws the kernels' ratios from the yardstick's -j file."""

import json
import math
import sys
from pathlib import Path

LEFT, TOP, ROW, OCTAVE = 120, 44, 18, 90  # pixels
LEAST_POWER, MOST_POWER = -5, 1  # of two, on the axis


def x_of(ratio: float) -> int:
    power = min(max(math.log2(ratio), LEAST_POWER), MOST_POWER)
    return LEFT + round(OCTAVE * (power - LEAST_POWER))


def label(x: int, y: int, anchor: str, text: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'


def draw(ratios: dict[str, float]) -> str:
    width, height = x_of(2**MOST_POWER) + 50, TOP + ROW * len(ratios) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        '     font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(width // 2, 16, "middle", "Time as a share of the fastest peer's: left of 1, Halyard wins"),
    ]
    for power in range(LEAST_POWER, MOST_POWER + 1):
        x = x_of(2**power)
        parts.append(f'<path d="M{x} {TOP}V{height - 10}" stroke="#ddd"/>')
        parts.append(label(x, TOP - 6, "middle", f"1/{2**-power}" if power < 0 else str(2**power)))
    for row, name in enumerate(sorted(ratios, key=lambda name: ratios[name])):
        y, (start, end) = TOP + ROW * row, sorted((x_of(ratios[name]), x_of(1)))
        colour = "#2a7ab9" if ratios[name] <= 1 else "#d1495b"
        parts.append(label(LEFT - 8, y + 13, "end", name))
        parts.append(f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="{ROW - 6}" fill="{colour}"/>')
        parts.append(label(end + 6, y + 13, "start", f"{ratios[name]:.2f}"))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    kernels = json.loads(Path(sys.argv[1]).read_text())["kernels"]
    Path(sys.argv[2]).write_text(draw({name: row["ratio"] for name, row in kernels.items() if row["ratio"]}))


if __name__ == "__main__":
    main()
