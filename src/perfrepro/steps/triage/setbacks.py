"""What a case's first processes show to be wrong with its reading, and can be mended."""

from perfrepro.deadline import within
from perfrepro.model.measured import Measured
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.report.wording import sentence
from perfrepro.steps.read import ReadFolder

_MOST_OUTPUT = 2000  # characters


class Mended(Exception):
    """The reading has changed, so its case is to be built and tried again."""


def _setback(firsts: Measured) -> str | None:
    """Nothing of how long a side took, so that no reading is tuned to a result."""
    main = firsts.claims[0]
    failed = [one for one in firsts.samples if one.status == "failed"]
    if main.not_run is None or (isinstance(main.not_run, OneSide) and not failed):
        return None
    crashes = {f"{sentence(one.error)}\n{one.tail[-_MOST_OUTPUT:]}" for one in failed}
    return "\n".join(f"a side failed: {one}" for one in sorted(crashes)) or sentence(main.not_run)


def mend(read: ReadFolder, firsts: Measured) -> None:
    read.note(list(dict.fromkeys(name for own in firsts.stopwatches.values() for name in own)))
    installed = {name for one in firsts.environments.values() for name in one.packages}
    missing = (one.missing for one in firsts.timings if one.missing)
    with within(None):
        is_added = any(read.add(module, installed) for module in missing)
        if is_added or ((setback := _setback(firsts)) and read.tell(setback)):
            raise Mended
