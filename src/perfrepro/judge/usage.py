"""What a sample did with its time: work on one thread or several, wait for a core, or idle."""

from perfrepro.model.case import window
from perfrepro.model.facts import Usage
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC

_LITTLE = 0.1  # of its time
_MOST_LOST = 0.99


def of(sample: Sample, metric: str) -> Usage | None:
    """Over the phases that the metric reads from."""
    calls = window(metric)
    is_later = metric == "steady" or bool(calls and calls.start)
    parts = sample.usage[int(is_later) : 1 if calls and calls.stop == 1 else 2]
    if not (wall := sum(one.wall for one in parts)) > 0:
        return None
    waits = [one.queued for one in parts if one.queued is not None]
    main, cpu = sum(one.main for one in parts), sum(one.cpu for one in parts)
    # A script also waits for a core in order to be frozen, which is within its pause.
    return Usage(wall, main, cpu, min(sum(waits), max(wall - main, 0)) if waits else None)


def idle(used: Usage) -> float:
    """The least share of its time in which it neither worked nor wanted to."""
    return max(1 - (used.cpu + (used.queued or 0)) / used.wall, 0)


def lost(sample: Sample, metric: str) -> float | None:
    """The share of its time that waiting for a core cost it. None where that cannot be told.

    A thread that waits holds up others by an unknown time. What seems idle may be a child's work.
    And a script's own timing may cover the part that works, or the part that idles.
    """
    used = of(sample, metric)
    if used is None or used.queued is None or used.cpu - used.main > _LITTLE * used.wall:
        return None
    if sample.had_children and idle(used) > _LITTLE:
        return None
    if metric in (METRIC, "printed") and idle(used) > _LITTLE and used.queued > used.wall / 100:
        return None
    return min(used.queued / used.wall, _MOST_LOST)
