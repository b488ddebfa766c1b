"""Sides that are not what the claim takes them for."""

import os
from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.figures import Figure, figures_of


def _figures(grounds: Grounds) -> list[list[Figure]]:
    """Those of each side in the first round."""
    pairs = zip(grounds.rows[0].samples, grounds.claim.sides, strict=True)
    return [figures_of(sample, cell.figure or "") for sample, cell in pairs]


def other_figures(grounds: Grounds) -> Iterator[Caveat]:
    """A label such as `time` may fit `step time` and `compile time`."""
    if grounds.claim.metric != "printed":
        return
    ours, theirs = _figures(grounds)
    for one in ours[1:]:
        other = next((other for other in theirs if other.name == one.name), None)
        values = [1 / f.value if grounds.claim.slow.rate else f.value for f in (one, other) if f]
        if other and grounds.changes_at(values):
            yield Caveat(
                f'The label "{grounds.claim.slow.figure}" fits the figures named "{ours[0].name}" '
                f'and "{one.name}", which give different verdicts. Give the whole label.',
                overturns=True,
            )
            return


def unlike_units(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric != "printed":
        return
    a, b = (found[0].unit for found in _figures(grounds))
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
            is_main = os.path.basename(path) == os.path.basename(cell.workload)
            if (
                name in environment.packages
                and not (inner or is_main)
                and os.path.basename(prefix) not in path
            ):
                yield Caveat(
                    f"{grounds.name(side)} loaded {name} from outside {environment.name}, so the "
                    "locked release was not measured. Take it off PYTHONPATH.",
                    overturns=True,
                )


def withheld_variables(grounds: Grounds) -> Iterator[Caveat]:
    for side in range(len(grounds.claim.sides)):
        for name, is_sure in grounds.samples(side)[0].withheld.items():
            yield Caveat(
                f"{grounds.name(side)} asked for {name}, which was held back as a secret. If it "
                f"changes the work, add --pass-variable {name}.",
                overturns=not is_sure,
            )
