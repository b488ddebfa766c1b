"""Of the good and bad versions that an issue names, the nearest two that can be had."""

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from perfrepro.environments.releases import regular, releases
from perfrepro.reading.regression import Regression

_MOST_PAIRS = 4


@dataclass(frozen=True)
class Pair:
    good: str
    bad: str
    said_good: str | None = None  # what the issue names, if that is another
    said_bad: str | None = None


def pairs(found: Regression, from_source: bool) -> Iterator[Pair]:
    """Those that the issue names, nearest first; then the releases next to them."""
    every = [one.version for one in releases(found.package, from_source)]
    usual = [one.version for one in regular(found.package, from_source)]
    goods, bads = ([Version(text) for text in side] for side in (found.good, found.bad))
    series = [version for version in usual if version < bads[0]]
    goods = goods or series[-1:]

    def distance(pair: tuple[Version, Version]) -> tuple[object, ...]:
        low, high = sorted(pair)
        gone = sum(version not in every for version in pair)
        return (
            any(v.is_devrelease for v in pair),
            pair[0] > pair[1],
            gone,
            sum(low < v < high for v in usual),
        )

    named = sorted(((good, bad) for good in goods for bad in bads if good != bad), key=distance)
    for good, bad in named[:_MOST_PAIRS]:
        if not (good.is_devrelease or bad.is_devrelease):
            yield Pair(str(good), str(bad))
    for good, bad in named[:1]:
        low, high = sorted((good, bad))
        # Each stays on its own side of the change.
        below = [version for version in usual if version <= low][-1:] or [
            v for v in usual if low < v < high
        ][:1]
        above = [version for version in usual if version >= high][:1]
        if below and above:
            new_good, new_bad = (below[0], above[0]) if good < bad else (above[0], below[0])
            said = (
                str(old) if old != new else None for old, new in ((good, new_good), (bad, new_bad))
            )
            yield Pair(str(new_good), str(new_bad), *said)
