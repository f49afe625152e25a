"""Lays out the graph of a task's dependencies, and scales the charts of spend."""

import math
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

from rich.cells import cell_len, set_cell_size

from tasuki.domain.immutable import immutable
from tasuki.domain.text import one_line

# These are in pixels. task_graph.html draws the boxes in the same size.
_BOX_WIDTH = 196
_BOX_HEIGHT = 52
_COLUMN_GAP = 16
_ROW_GAP = 40
_ARROW_GAP = 2

_TITLE_CELLS = 24

Dependencies = dict[int, list[int]]  # It maps each task's id to the ids that it comes after.
Point = tuple[float, int]


@immutable
class Graph:
    """A graph that is ready to be drawn."""

    boxes: list[dict[str, Any]]  # Each is a task with its `x`, `y` and `short_title`.
    arrows: list[str]  # Each is an SVG path.
    width: float
    height: float


def lay_out_graph(tasks: list[dict[str, Any]]) -> Graph:
    """Put each task one row below the lowest of its dependencies, and near them if possible."""
    dependencies = {task["id"]: task["after"] for task in tasks}
    rows = _rows(dependencies)
    width = max(_row_width(row) for row in rows)
    height = len(rows) * (_BOX_HEIGHT + _ROW_GAP) - _ROW_GAP
    corners = _place_boxes(rows, dependencies, width)

    boxes = []
    for task in tasks:
        x, y = corners[task["id"]]
        boxes.append(task | {"x": x, "y": y, "short_title": _shorten(task["title"])})

    arrows = []
    for task_id, earlier_ids in dependencies.items():
        for earlier_id in earlier_ids:
            is_implied = any(earlier_id in dependencies[other_id] for other_id in earlier_ids)
            if not is_implied:
                arrows.append(_arrow(corners[earlier_id], corners[task_id]))
    return Graph(boxes, arrows, width, height)


def axis_maximum(values: list[float]) -> float:
    """Return a round number for the top of a chart, whose half is round too."""
    highest = max(values, default=0) or 2
    power_of_ten = 10.0 ** math.floor(math.log10(highest))
    for factor in (2, 4, 6, 8):
        if factor * power_of_ten >= highest:
            return factor * power_of_ten
    return 10 * power_of_ten


def _rows(dependencies: Dependencies) -> list[list[int]]:
    row_of: dict[int, int] = {}
    for task_id in TopologicalSorter(dependencies).static_order():
        row_of[task_id] = max((row_of[other] + 1 for other in dependencies[task_id]), default=0)

    rows: list[list[int]] = [[] for _ in range(max(row_of.values()) + 1)]
    for task_id in sorted(dependencies):
        rows[row_of[task_id]].append(task_id)
    return rows


def _row_width(row: list[int]) -> int:
    return len(row) * (_BOX_WIDTH + _COLUMN_GAP) - _COLUMN_GAP


def _place_boxes(rows: list[list[int]], dependencies: Dependencies, width: int) -> dict[int, Point]:
    """Centre each row, and return the top left corner of every box."""
    corners: dict[int, Point] = {}

    def mean_x_of_dependencies(task_id: int) -> float:
        if not dependencies[task_id]:
            return 0
        return fmean(corners[other_id][0] for other_id in dependencies[task_id])

    for row_number, row in enumerate(rows):
        margin = (width - _row_width(row)) / 2
        y = row_number * (_BOX_HEIGHT + _ROW_GAP)
        for column, task_id in enumerate(sorted(row, key=mean_x_of_dependencies)):
            corners[task_id] = (margin + column * (_BOX_WIDTH + _COLUMN_GAP), y)
    return corners


def _arrow(upper: Point, lower: Point) -> str:
    """Return a curve from the bottom of one box to the top of another."""
    x1 = upper[0] + _BOX_WIDTH / 2
    y1 = upper[1] + _BOX_HEIGHT
    x2 = lower[0] + _BOX_WIDTH / 2
    y2 = lower[1] - _ARROW_GAP
    return f"M{x1} {y1}C{x1} {y1 + _ROW_GAP / 2} {x2} {y2 - _ROW_GAP / 1.5} {x2} {y2}"


def _shorten(title: str) -> str:
    line = one_line(title)
    if cell_len(line) <= _TITLE_CELLS:
        return line
    return set_cell_size(line, _TITLE_CELLS - 1).rstrip() + "…"
