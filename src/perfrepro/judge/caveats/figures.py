"""Printed figures that are not what the claim takes them for."""

from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.figures import Figure, figures_of


def doubtful_figures(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric == "printed":
        yield from _other_figures(grounds)
        yield from _unlike_units(grounds)


def _figures(grounds: Grounds) -> list[list[Figure]]:
    """Those of each side in the first round."""
    pairs = zip(grounds.rows[0].samples, grounds.claim.sides, strict=True)
    return [figures_of(sample, cell.figure or "") for sample, cell in pairs]


def _other_figures(grounds: Grounds) -> Iterator[Caveat]:
    """A label such as `time` may fit `step time` and `compile time`."""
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


def _unlike_units(grounds: Grounds) -> Iterator[Caveat]:
    a, b = (found[0].unit for found in _figures(grounds))
    if bool(a) != bool(b):
        text = "prints its figure without a unit, and the other side with one"
        yield Caveat(f"{grounds.name(bool(a))} {text}. Print both alike.", overturns=True)
    elif a and b and a.things and b.things and a.things != b.things:
        text = f'One figure is by the "{a.things}", and the other by the "{b.things}"'
        yield Caveat(f"{text}. Print both alike.", overturns=True)
