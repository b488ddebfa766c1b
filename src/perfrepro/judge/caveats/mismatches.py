"""Sides that are not what the claim takes them for."""

import os
from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.figures import figure_of


def unlike_units(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric != "printed":
        return
    pairs = zip(grounds.rows[0].samples, grounds.claim.sides, strict=True)
    a, b = (getattr(figure_of(sample, cell.figure or ""), "unit", None) for sample, cell in pairs)
    if bool(a) != bool(b):
        text = "prints its figure without a unit, and the other side with one"
        yield Caveat(f"{grounds.name(bool(a))} {text}. Print both alike.", overturns=True)
    elif a and b and a.things and b.things and a.things != b.things:
        text = f'One figure is by the "{a.things}", and the other by the "{b.things}"'
        yield Caveat(f"{text}. Print both alike.", overturns=True)


def shadowed_packages(grounds: Grounds) -> Iterator[Caveat]:
    """A package on PYTHONPATH, or beside the script, wins against the one that was locked."""
    for side, cell in enumerate(grounds.claim.sides):
        environment = grounds.environments[cell.environment]
        prefix = os.path.dirname(os.path.dirname(environment.interpreter))
        for path in (grounds.samples(side)[0].code or ()) if environment.locked else ():
            name = os.path.basename(path.removesuffix("/__init__.py")).removesuffix(".py")
            beside = f"{os.path.dirname(path)}/__init__.py" in (grounds.samples(side)[0].code or ())
            inner = beside and not path.endswith("/__init__.py")
            if name in environment.packages and not inner and os.path.basename(prefix) not in path:
                yield Caveat(
                    f"{grounds.name(side)} loaded {name} from outside {environment.name}, so the "
                    "locked release was not measured. Take it off PYTHONPATH.",
                    overturns=True,
                )
