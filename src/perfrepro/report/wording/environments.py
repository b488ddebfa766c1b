"""Where a lock differs from what was wished for, and why."""

from collections.abc import Sequence

from perfrepro.model.reasons.environments import Difference, LockDiffers, NotAsWished, Obstacle
from perfrepro.report.wording import words

_OBSTACLES = {
    Obstacle.BUILD_OUT_OF_REACH: "another build, because PyTorch's own index "
    "cannot be reached or lacks it",
    Obstacle.BUILD_NOT_PUBLIC: "another build, because that one is on no public index",
    Obstacle.NIGHTLY: "that is a nightly or a source build, which the package index lacks",
    Obstacle.NO_CUDA_BUILD: "PyPI has no working CUDA build of that release",
    Obstacle.NO_WHEEL: "that release has no wheel for Linux and Python 3.8 or newer",
    Obstacle.CONFLICT: "that release cannot be installed with the rest",
    Obstacle.PYTHON_MISSING: "conda-forge lacks it",
    Obstacle.PYTHON_UNFIT: "the nearest that runs these packages",
    Obstacle.OTHER_CUDA: "these wheels are built for it",
    Obstacle.FOR_THE_CPU: "this lock is for the CPU",
    Obstacle.OTHER_SYSTEM: "it is only for Windows or macOS",
    Obstacle.NOT_NEEDED: "the code does not need it",
    Obstacle.NONE_OF_THAT_DATE: "no release of that date can be had",
    Obstacle.WHEELS_CAME_LATER: "these wheels came out later",
    Obstacle.NO_WHEEL_THEN: "it had no wheel on that date",
    Obstacle.ONLY_ON_CONDA_FORGE: "PyPI has no wheels for it, so it is conda-forge's build",
    Obstacle.INDEX_UNDATED: "the package index gives no upload times, so "
    "what has no version is today's",
}


@words.register
def _not_as_wished(reason: NotAsWished) -> str:
    return _OBSTACLES[reason.obstacle]


def difference(one: Difference) -> str:
    if one.wished and one.wished == one.locked:
        return f"{one.name} {one.wished}: {words(one.reason)}"
    got = f"became {one.locked}" if one.locked else "is left out"
    return " ".join(filter(None, (one.name, one.wished, got))) + f": {words(one.reason)}"


def differences(every: Sequence[Difference]) -> list[str]:
    """What the code does not need shares one line."""
    unneeded = [one.name for one in every if one.reason.obstacle is Obstacle.NOT_NEEDED]
    lines = [difference(one) for one in every if one.name not in unneeded]
    if unneeded:
        lines.append(f"left out, as the code does not need them: {', '.join(unneeded)}")
    return lines


@words.register
def _lock_differs(reason: LockDiffers) -> str:
    return f"{reason.environment}: {difference(reason.difference)}"
