"""How long the commands take as a board grows."""

import re

from support.paths import ROOT


def draw(figures):
    from matplotlib import rcParams, ticker
    from matplotlib.figure import Figure

    rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "tasuki"}
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    for axes, command in zip(
        figure.subplots(1, 3, sharey=True), ("add", "show", "list"), strict=True
    ):
        sizes = {
            int(found[1].replace(",", "")): times
            for name, times in figures.items()
            if (found := re.match(rf"{command}, ([\d,]+)", name))
        }
        for side, (label, colour) in enumerate(
            [("Tasuki", "#4a52c4"), ("Hermes Kanban 0.19.0", "#8a8d98")]
        ):
            points = [(size, times[side]) for size, times in sizes.items() if times[side]]
            axes.loglog(*zip(*points, strict=True), "o-", label=label, color=colour)
        axes.set(title=command, xlabel="tasks on the board", ylabel="seconds" * (command == "add"))
        axes.yaxis.set_major_formatter(ticker.ScalarFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e2e2e8")
    figure.axes[0].legend(frameon=False, loc="upper left")
    figure.savefig(ROOT / "docs/performance.svg", metadata={"Date": None, "Creator": None})
