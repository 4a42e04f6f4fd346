"""Plots accuracy against throughput."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

PAPER_BEST_ACCURACY = 88.6


def save_plot(runtimes: list[dict[str, Any]], reference_name: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    for prefix, title, color in (("", "This ESIM", "#0b6e99"), ("reference_", Path(reference_name).name, "#b3541e")):
        points = [(runtime[f"{prefix}rate"], 100 * runtime[f"{prefix}accuracy"]) for runtime in runtimes]
        axes.plot(*zip(*points, strict=True), "o-", color=color, label=title)
        style: dict[str, Any] = {"color": color, "size": 9, "va": "center", "bbox": {"color": "white", "pad": 1}}
        for runtime, point in zip(runtimes, points, strict=True):
            alignment, offset = ("right", -7) if point == min(points) else ("left", 7)
            axes.annotate(runtime["name"], point, (offset, 0), textcoords="offset points", ha=alignment, **style)
    axes.axhline(PAPER_BEST_ACCURACY, color="grey", linestyle=":", label="The ESIM paper's best, as published")
    axes.set(xscale="log", xlim=(10, 30_000), ymargin=0.25)
    axes.set(xlabel="Pairs a second on two CPU cores", ylabel="SNLI test accuracy, %")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False, fontsize=9)
    figure.savefig(path)
