"""Where things go in the graph and in the charts."""

import math
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

from rich.cells import cell_len, set_cell_size

from tasuki.domain.immutable import immutable
from tasuki.domain.text import one_line

WIDTH, HEIGHT, ACROSS, DOWN = 196, 52, 16, 40  # of a task's box, and between boxes
_CELLS = 24


@immutable
class Graph:
    boxes: list[dict[str, Any]]
    arrows: list[str]  # SVG paths
    width: float
    height: float


def graph(tasks: list[dict[str, Any]]) -> Graph:
    """Each task one row below the lowest that it comes after, and as nearly beneath them as there is room."""
    after = {task["id"]: task["after"] for task in tasks}
    level: dict[int, int] = {}
    for task in TopologicalSorter(after).static_order():
        level[task] = max((level[other] + 1 for other in after[task]), default=0)
    rows = [
        [task for task in sorted(after) if level[task] == row]
        for row in range(max(level.values()) + 1)
    ]
    width = max(map(len, rows)) * (WIDTH + ACROSS) - ACROSS
    left: dict[int, float] = {}
    for row in rows:
        row.sort(key=lambda task: fmean([left[other] for other in after[task]] or [0]))
        margin = (width + ACROSS - len(row) * (WIDTH + ACROSS)) / 2
        left |= {task: margin + place * (WIDTH + ACROSS) for place, task in enumerate(row)}
    top = {task: level[task] * (HEIGHT + DOWN) for task in after}

    def arrow(first: int, then: int) -> str:
        x1, y1, x2, y2 = (
            left[first] + WIDTH / 2,
            top[first] + HEIGHT,
            left[then] + WIDTH / 2,
            top[then] - 2,
        )
        return f"M{x1} {y1}C{x1} {y1 + DOWN / 2} {x2} {y2 - DOWN / 1.5} {x2} {y2}"

    def implied(first: int, then: int) -> bool:
        return any(first in after[other] for other in after[then])

    boxes = [
        task | {"x": left[task["id"]], "y": top[task["id"]], "short": _short(task["title"])}
        for task in tasks
    ]
    arrows = [
        arrow(first, then) for then in after for first in after[then] if not implied(first, then)
    ]
    return Graph(boxes, arrows, width, len(rows) * (HEIGHT + DOWN) - DOWN)


def ceiling(values: list[float]) -> float:
    """A round number for the top of a chart, whose half is round too."""
    highest = max(values, default=0) or 2
    power = 10.0 ** math.floor(math.log10(highest))
    return next(step * power for step in (2, 4, 6, 8, 10) if step * power >= highest)


def _short(title: str) -> str:
    line = one_line(title)
    return line if cell_len(line) <= _CELLS else set_cell_size(line, _CELLS - 1).rstrip() + "…"
