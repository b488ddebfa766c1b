"""Takes releases that PyPI has lost from conda-forge, with the companions of their time."""

import contextlib
import itertools
from collections.abc import Mapping
from datetime import datetime, timedelta

from packaging.version import InvalidVersion, Version

from perfrepro.environments import channel
from perfrepro.environments.releases import PYTHONS
from perfrepro.environments.solve import solve_conda
from perfrepro.errors import BuildError
from perfrepro.model.environment import PLATFORM, Lock, Spec

_NAMES = {"torch": "pytorch", "matplotlib": "matplotlib-base"}
# Their later releases break older frameworks, which declared no upper limit.
_COMPANIONS = ("numpy", "scipy", "jaxlib", "ml_dtypes", "protobuf", "setuptools", "mkl")
_GRACE_DAYS = (30, 365)  # conda-forge may build a companion much later


def _built(record: channel.Record, wished: str) -> datetime | None:
    with contextlib.suppress(InvalidVersion):
        if Version(str(record.version)) == Version(Version(wished).public):
            return record.timestamp
    return None


def from_conda_forge(
    needed: Mapping[str, str | None], python: str | None
) -> tuple[Spec, Lock] | None:
    """For a CPU. None unless conda-forge has all of these packages, at these versions."""
    wanted = {_NAMES.get(name, name): version for name, version in needed.items()}
    records = list(channel.records(wanted).values())
    days = []
    for name, version in wanted.items():
        own = [record for record in records if record.name.normalized == name]
        dated = [day for record in own if version and (day := _built(record, version))]
        if not own or (version and not dated):
            return None
        days += [min(dated)] if dated else []
    specs = [f"{n}=={Version(v).public}" if v else n for n, v in wanted.items()]
    specs += [f"jaxlib<={wanted['jax'] or '99'}"] if "jax" in wanted else []
    minor = ".".join((python or "").split(".")[:2])
    pythons = sorted(PYTHONS, key=lambda one: one != minor)
    for grace, choice in itertools.product(_GRACE_DAYS, pythons) if days else ():
        with contextlib.suppress(BuildError):
            solved = channel.solved([f"python={choice}", *specs], max(days) + timedelta(grace))
            pins = {r.name.normalized: r.version for r in solved}
            conda = tuple(f"{n}=={v}" for n, v in pins.items() if n in (*wanted, *_COMPANIONS))
            spec = Spec("", choice, None, conda, (), None, "")
            return spec, Lock(spec.digest, PLATFORM, solve_conda(choice, conda), ())
    return None
