"""What a case's first processes show to be wrong with its reading, and can be mended."""

from collections.abc import Callable
from dataclasses import dataclass

from perfrepro.deadline import within
from perfrepro.model.measured import Measured
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.report.wording import sentence
from perfrepro.steps.read import ReadFolder

_MOST_OUTPUT = 2000  # characters


class Mended(Exception):
    """The reading has changed, so its case is to be built and tried again."""


@dataclass(frozen=True)
class Shown:
    """Nothing of how long a side took, so that no reading is tuned to a result."""

    stopwatches: tuple[str, ...]
    installed: tuple[str, ...]
    missing: tuple[str, ...]  # modules
    setback: str | None


Mend = Callable[[Shown], bool]


def _setback(firsts: Measured) -> str | None:
    main = firsts.claims[0]
    failed = [one for one in firsts.samples if one.status == "failed"]
    if main.not_run is None or (isinstance(main.not_run, OneSide) and not failed):
        return None
    crashes = {f"{sentence(one.error)}\n{one.tail[-_MOST_OUTPUT:]}" for one in failed}
    return "\n".join(f"a side failed: {one}" for one in sorted(crashes)) or sentence(main.not_run)


def mend(read: ReadFolder, shown: Shown) -> bool:
    """Whether the reading has changed."""
    read.note(shown.stopwatches)
    is_added = any(read.add(module, shown.installed) for module in shown.missing)
    return is_added or bool(shown.setback and read.tell(shown.setback))


def raise_if_mended(mending: Mend, firsts: Measured) -> None:
    shown = Shown(
        tuple(dict.fromkeys(name for own in firsts.stopwatches.values() for name in own)),
        tuple({name for one in firsts.environments.values() for name in one.packages}),
        tuple(one.missing for one in firsts.timings if one.missing),
        _setback(firsts),
    )
    with within(None):
        if mending(shown):
            raise Mended
