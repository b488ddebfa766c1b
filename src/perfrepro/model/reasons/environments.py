"""Where a lock differs from what was wished for, and why."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.reason import Reason


class Obstacle(str, Enum):
    BUILD_OUT_OF_REACH = "build-out-of-reach"  # on PyTorch's own index
    BUILD_NOT_PUBLIC = "build-not-public"
    NIGHTLY = "nightly"
    NO_WHEEL = "no-wheel"
    NO_CUDA_BUILD = "no-cuda-build"
    CONFLICT = "conflict"
    PYTHON_MISSING = "python-missing"
    PYTHON_UNFIT = "python-unfit"
    OTHER_CUDA = "other-cuda"
    FOR_THE_CPU = "for-the-cpu"
    OTHER_SYSTEM = "other-system"
    NOT_NEEDED = "not-needed"
    NONE_OF_THAT_DATE = "none-of-that-date"
    WHEELS_CAME_LATER = "wheels-came-later"
    NO_WHEEL_THEN = "no-wheel-then"
    ONLY_ON_CONDA_FORGE = "only-on-conda-forge"
    INDEX_UNDATED = "index-undated"


@dataclass(frozen=True)
class NotAsWished(Reason):
    obstacle: Obstacle


@dataclass(frozen=True)
class Difference:
    name: str
    wished: str | None
    locked: str | None
    reason: NotAsWished


@dataclass(frozen=True)
class LockDiffers(Reason):
    environment: str
    difference: Difference
