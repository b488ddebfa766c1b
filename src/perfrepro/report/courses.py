"""Time or memory against the turn of a loop."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from perfrepro.judge.gauges.amounts import turn_times
from perfrepro.model.gauges import DRIFT
from perfrepro.model.judgement import Judgement
from perfrepro.report import canvas

PLOT, TITLE = "course.png", "Over the turns of the loop, in one typical process of each side"
_STYLES = ((canvas.RED, "-", "slow side"), (canvas.BLUE, "--", "fast side"))


def plot(every: Sequence[Judgement | None]) -> Figure | None:
    shown = [(one, one.gauged) for one in every if one and one.gauged and one.gauged.courses]
    if not shown:
        return None
    figure = canvas.page(TITLE, 0.6 + 3 * len(shown))
    grid = figure.subplots(len(shown), squeeze=False)
    for axes, (judged, gauged) in zip(grid.flat, shown, strict=True):
        for course, (colour, style, label) in zip(gauged.courses, _STYLES, strict=False):
            if judged.metric == DRIFT:
                turns, values = course.turns[1:], [one * 1e3 for one in turn_times(course)]
                axes.set_ylabel("milliseconds for a turn")
            else:
                levels = course.device if gauged.on_device else course.host
                turns, values = course.turns, [one / 1e6 for one in levels]
                axes.set_ylabel("MB on the GPU" if gauged.on_device else "MB above the imports")
            axes.plot(turns, values, style, color=colour, label=label)
        if gauged.steps:  # a first turn that compiles would flatten the rest
            axes.set_ylim(top=2e3 * max(max(one.early, one.late) for one in gauged.steps))
        axes.set_ylim(bottom=0)
        axes.set(title=canvas.short(judged.says, 110), xlabel="turn")
        axes.grid(axis="y")
        if not gauged.is_one_side:
            axes.legend()
    return figure
