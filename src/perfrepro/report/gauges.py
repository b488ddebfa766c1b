"""The words for a verdict by a metric that is no mean time."""

from perfrepro.model.gauges import DRIFT, IMPORT, LEAK, MEMORY, Course, Gauged, Part
from perfrepro.model.judgement import Judgement
from perfrepro.report import view
from perfrepro.report.wording.numbers import duration, size

_MOST_NAMED = 3


def what(metric: str, gauged: Gauged | None) -> str:
    memory = "the GPU's memory" if gauged and gauged.on_device else "memory"
    return {
        IMPORT: "by import and start-up time",
        MEMORY: f"by the peak of {memory}" + " above the imports" * (memory == "memory"),
        LEAK: f"by the growth of {memory}",
        DRIFT: "by drift, a late step's time over an early one's",
    }[metric]


def values(judged: Judgement) -> list[str]:
    """Of each side."""
    gauged = judged.gauged
    if gauged is None:
        return []
    if judged.metric == IMPORT:
        return [duration(judged.slow_seconds), duration(judged.fast_seconds)]
    if judged.metric == DRIFT:
        return [f"from {duration(one.early)} to {duration(one.late)}" for one in gauged.steps]
    sizes = [size(one or 0) for one in (judged.slow_bytes, judged.fast_bytes)]
    return sizes[: 1 if gauged.is_one_side else 2]


def _loop(course: Course) -> str:
    count = f"{'the first ' * course.is_cut}{course.turns[-1] + 1:,}"
    about = "" if course.turns[1] == 1 else "about "
    count = count if course.is_cut else about + count
    return f"{count} turns of the loop at {course.place}" if course.place else f"{count} calls"


def _figures(judged: Judgement, gauged: Gauged) -> str:
    slow, *fast = values(judged)
    other = f", against {fast[0]}" if fast else ""
    floor = f"; a gap below {(judged.floor_bytes or 0) / 1e6:g} MB counts as none"
    floor *= judged.verdict == "not-reproduced"
    if judged.metric == IMPORT:
        return f"That takes {slow}{other}"
    if judged.metric == MEMORY:
        return f"The peak is {slow}{other}{floor}"
    if judged.metric == LEAK:
        return f"It grows by {slow} in the second half of {_loop(gauged.courses[0])}{other}{floor}"
    return f"Over {_loop(gauged.courses[0])}, a step goes {slow}{other}"


def _module(part: Part) -> view.Text:
    new = ", which only the slow side imports" * part.is_new
    name = part.name[1:-1] if part.name.startswith("(") else view.code(part.name)
    return view.text(name, f" ({duration(part.amount)}{new})")


def _line(part: Part) -> view.Text:
    within = f", in {part.within}" if part.within else ""
    return view.text(view.code(part.name), f" ({size(part.amount)}{within})")


def _parts(judged: Judgement, gauged: Gauged) -> view.Text:
    parts = gauged.parts[:_MOST_NAMED]
    if judged.verdict != "reproduced":
        return ()
    if judged.metric == IMPORT and not parts:
        return view.text("The added time is spread over many modules.")
    if judged.metric == IMPORT:
        return view.text("The most is added by ", view.joined(map(_module, parts), ", "), ".")
    if parts:
        lines = view.joined(map(_line, parts), ", ")
        return view.text("Python objects that stay were allocated at ", lines, ".")
    return view.text(
        "No line of Python allocated much of it, so look in native code or a child process."
        * gauged.is_traced
    )


def account(judged: Judgement) -> list[view.Text]:
    """The sentences that follow the verdict."""
    if judged.gauged is None:
        return []
    said = view.text(_figures(judged, judged.gauged), "."), _parts(judged, judged.gauged)
    return list(filter(None, said))
