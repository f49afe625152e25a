"""python bench/run.py [MEASURE...]: Tasuki beside Hermes Kanban 0.19.0, as a Markdown table.

After `commands`, it also draws docs/performance.svg.
"""

import sys
import tempfile
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from measures import ALL
from plot import draw
from support.network import loopback_only

print("| Measure | Tasuki | Hermes | Times better |\n|---|---|---|---|")
for name in sys.argv[1:] or ALL:
    with loopback_only(), tempfile.TemporaryDirectory() as scratch:
        figures, folders = {}, (Path(scratch, str(number)) for number in count())
        for what, ours, theirs in ALL[name](folders.__next__):
            figures[what] = ours, theirs
            beside = f"{theirs:.3g} | {theirs / ours:,.1f}" if theirs and ours else " | "
            print(f"| {what} | {ours:.3g} | {beside} |", flush=True)
    if name == "commands":
        draw(figures)
