"""The matrix as a picture."""

import math
import textwrap
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from perfrepro.report import canvas, matrix, phrases
from perfrepro.report.results import CaseResult

_LEAST_RANGE = 4  # or noise between equal cells would span all colours
_LETTERS = 84  # across all columns


def _label(row: Any, case: CaseResult) -> tuple[str, str]:
    time, more = matrix.parts(row)
    return time, more + matrix.elsewhere(row, case) * bool(time)


def heat_map(case: CaseResult, smoke: bool) -> Figure | None:
    cells = matrix.frame(case, smoke)
    if cells.seconds.isna().all():
        return None
    relative = cells.seconds / cells.groupby("metric").seconds.transform("min")
    shades = matrix.pivoted(cells, list(relative)).astype(float)
    texts = matrix.pivoted(cells, [_label(row, case) for row in cells.itertuples()])
    metrics = phrases.listing(cells.metric.unique())
    kind = "smoke scale" if smoke else "with 99% intervals"
    figure = canvas.page(f"{case.case.name}: {metrics}, {kind}", 1.3 + 0.6 * len(shades))
    axes = figure.subplots()
    norm = LogNorm(1, max(relative.max(), _LEAST_RANGE))
    colours = colormaps["YlOrBr"].with_extremes(bad="#eee")
    mesh = axes.pcolormesh(shades, cmap=colours, norm=norm, edgecolors="white", linewidth=2)
    width = max(_LETTERS // len(shades.columns), 8)
    for y, (values, labels) in enumerate(zip(shades.values, texts.values, strict=True)):
        for x, (value, label) in enumerate(zip(values, labels, strict=True)):
            time, more = label if isinstance(label, tuple) else ("", matrix.UNUSED)
            dark = not math.isnan(value) and norm(value) > 0.6
            text = "\n".join(
                [time] * bool(time) + textwrap.wrap(more, width, max_lines=3 - bool(time))
            )
            colour = "white" if dark else "black"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, fontsize=8)
    names = [textwrap.fill(phrases.environment(name, case), width) for name in shades.columns]
    axes.set_xticks([x + 0.5 for x in range(len(names))], names)
    axes.set_yticks(
        [y + 0.5 for y in range(len(shades))], [canvas.short(v, 30) for v in shades.index]
    )
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, label="against the fastest cell")
    canvas.plain_log(bar.ax.yaxis, "×")
    return figure
