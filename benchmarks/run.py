"""Terrain Snap beside its peers, on the same input: python benchmarks/run.py [CASE...]"""

import argparse
import platform
from pathlib import Path

import bpy
import numpy as np

import inputs
from cases import CASES
from terrain_snap.core.numeric.chunks import core_count, thread_count


def draw_chart(results, path):
    from matplotlib import pyplot

    results = results[::-1]
    figure, axes = pyplot.subplots(figsize=(9, 0.3 * len(results) + 0.9), layout="constrained")
    labels = [f"{each.work} · {each.peer}" for each in results]
    ratios = np.array([each.ratio for each in results])
    bars = axes.barh(labels, ratios - 1, left=1, color=np.where(ratios < 1, "#c8553d", "#2d7d5a"))
    for bar, ratio in zip(bars, ratios, strict=True):
        axes.text(max(ratio, 1) * 1.08, bar.get_center()[1], f"{ratio:.1f}×", va="center", size=9)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="The peer's time divided by ours", ymargin=0.01)
    axes.set_xlim(min(ratios.min(), 1) / 1.5, ratios.max() * 2.5)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(axis="y", length=0, labelsize=9)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    names = [case.__name__ for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__, epilog="cases: " + " ".join(names))
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--chart", type=Path, help="also draw the ratios, to this picture")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"there is no case {unknown.pop()}; choose from {' '.join(names)}")
    print(
        f"Blender {bpy.app.version_string}, Python {platform.python_version()}, "
        f"numpy {np.__version__}; {core_count()} cores, of which we use {thread_count()}\n\n"
        "| Work | Peer | Ours, s | Peer, s | Ratio | Target |\n|---|---|--:|--:|--:|--:|"
    )
    results = []
    for case in CASES:
        if case.__name__ in (arguments.cases or names):
            inputs.clear()
            results += case()
    if arguments.chart:
        draw_chart(results, arguments.chart)


if __name__ == "__main__":
    main()
