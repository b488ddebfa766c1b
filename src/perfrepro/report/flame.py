"""An account as a flame graph, and its profiles in the format of speedscope."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from perfrepro.judge.hot import cancelled, times_of
from perfrepro.model.profile import Account, Function, Profile
from perfrepro.report import canvas
from perfrepro.report.functions import label
from perfrepro.report.wording.numbers import duration

PLOT, PROFILES = "flame.png", "profiles.speedscope.json"
_NARROWEST, _MOST_ROWS, _LETTERS = 0.004, 45, 135  # the last of a box as wide as the plot
_COLOURS = LinearSegmentedColormap.from_list("added", ["#e4e4e4", "#f3a56b"])


@dataclass
class _Box:
    seconds: float = 0.0
    added: float = 0.0
    inner: dict[Function, "_Box"] = field(default_factory=lambda: defaultdict(_Box))


def _tree(account: Account) -> _Box:
    slow, root = times_of(account.slow), _Box()
    added = cancelled(slow, times_of(account.fast))[0] if account.fast else {}
    for place, seconds in slow.items():
        box = root
        for function in place.stack:
            box = box.inner[function]
            box.seconds += seconds
            box.added += added.get(place, 0)
    return root


def _placed(
    box: _Box, left: float, row: int, least: float
) -> Iterator[tuple[Function, _Box, float, int]]:
    for function, inner in sorted(box.inner.items(), key=lambda one: -one[1].seconds):
        if inner.seconds >= least and row < _MOST_ROWS:
            yield function, inner, left, row
            yield from _placed(inner, left, row + 1, least)
        left += inner.seconds


def title(account: Account) -> str:
    if account.fast is None:
        return "Where the time goes"
    return "The slow side's time; orange is what the fast side does not spend"


def plot(account: Account) -> Figure:
    whole, holder = account.slow.seconds, account.holder and account.holder.function
    boxes = list(_placed(_tree(account), 0, 0, _NARROWEST * whole))
    rows = max((row for *_, row in boxes), default=0) + 1
    figure = canvas.page(title(account), 1 + 0.21 * rows)
    axes = figure.subplots()
    for function, box, left, row in boxes:
        width, is_holder = box.seconds / whole, function == holder
        axes.barh(
            row,
            width,
            height=0.92,
            left=left / whole,
            color=_COLOURS(box.added / box.seconds),
            edgecolor="black" if is_holder else "white",
            linewidth=1.2 if is_holder else 0.5,
        )
        if (room := int(width * _LETTERS) - 1) >= 4:
            style = "italic" if function.is_native else "normal"
            text = canvas.short(label(function), room)
            axes.text(left / whole + 0.003, row, text, va="center", size=7.5, style=style)
    axes.set(xlim=(-0.002, 1.002), ylim=(rows - 0.4, -0.6), yticks=[])
    axes.set_xticks([0, 0.5, 1], [duration(whole * part) for part in (0, 0.5, 1)])
    axes.set_xlabel("Callers stand above what they call. Native code is in italics.")
    axes.spines["left"].set_visible(False)
    return figure


def _sampled(name: str, profile: Profile, first: int) -> dict[str, object]:
    return {
        "type": "sampled",
        "name": name,
        "unit": "seconds",
        "startValue": 0,
        "endValue": profile.seconds,
        "samples": [[first + index for index in one.functions] for one in profile.stacks],
        "weights": [one.share * profile.seconds for one in profile.stacks],
    }


def speedscope(account: Account) -> str:
    slow, fast = account.slow, account.fast
    profiles = [_sampled("slow side" if fast else "the timed code", slow, 0)]
    profiles += [_sampled("fast side", fast, len(slow.functions))] if fast else []
    functions = (*slow.functions, *(fast.functions if fast else ()))
    return json.dumps(
        {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": label(one), "file": one.file} for one in functions]},
            "profiles": profiles,
        }
    )


@functools.lru_cache(maxsize=1)  # a triage writes its page again after each answer
def files(account: Account) -> dict[str, str | bytes]:
    return {PLOT: canvas.as_png(plot(account)), PROFILES: speedscope(account)}
