"""The report of a bisection."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from perfrepro.model.bisection import Bisection
from perfrepro.model.machine import Machine
from perfrepro.owned import OwnedFolder
from perfrepro.report import canvas, phrases
from perfrepro.report.markdown import render


def _answer(package: str, found: Bisection) -> str:
    if found.first_bad is None:
        differ = "could not be compared" if found.claim.ratio is None else "show no slowdown"
        differ = "could not be told apart" if found.claim.verdict == "inconclusive" else differ
        return f"The two ends {differ}, so no release is named."
    if found.between:
        among = phrases.listing([*found.between, found.first_bad])
        return f"It became slow after {package} {found.last_good}, within {among}."
    return f"{package} {found.last_good} is the last good release, {found.first_bad} the first bad."


def _lines(
    package: str,
    versions: Sequence[str],
    found: Bisection,
    differences: dict[str, list[str | None]],
) -> Iterator[str]:
    claim = found.claim
    yield _answer(package, found)
    yield f"{claim.verdict}: {claim.says}; {phrases.with_interval(claim) or claim.reason}."
    yield from (f"Caveat: {text}" for text in claim.caveats)
    if claim.outputs == "differ":
        yield f"The two print different results: {claim.outputs_reason}."
    if found.spread:
        yield f"The slowdown is spread over several releases; this is {found.share:.0%} of it."
    for release in versions:
        if judged := found.against_good.get(release):
            yield f"{release} against {versions[0]}: {phrases.with_interval(judged)}."
        elif release in found.skipped:
            yield f"{release} was skipped: {found.skipped[release][:200]}"
    if differences:
        changes = (
            f"{name} {old or 'absent'} to {new or 'absent'}"
            for name, (old, new) in differences.items()
        )
        yield f"The last two locks also differ in: {'; '.join(changes)}."


def _plot(package: str, versions: Sequence[str], found: Bisection) -> Figure:
    figure = canvas.page(f"Time against the release of {package}, with 99% intervals", 4)
    axes = figure.subplots()
    axes.set_yscale("log")
    axes.plot(0, 1, "o", color=canvas.BLUE)
    axes.axhline(1, color="black", linewidth=0.8)
    for place, release in enumerate(versions):
        if (judged := found.against_good.get(release)) and judged.ratio:
            limits = [judged.low or judged.ratio, judged.high or judged.ratio]
            axes.plot([place, place], limits, color=canvas.BLUE)
            axes.plot(place, judged.ratio, "o", color=canvas.BLUE)
    if found.last_good and found.first_bad:
        span = versions.index(found.last_good), versions.index(found.first_bad)
        axes.axvspan(*span, color="#eee", label="where it became slow")
        axes.legend(loc="upper left")
    labels = [release + " (skipped)" * (release in found.skipped) for release in versions]
    axes.set_xticks(range(len(versions)), labels, rotation=45, ha="right")
    canvas.plain_log(axes.yaxis, "×")
    axes.set_ylabel(f"time, relative to {versions[0]}")
    axes.grid(axis="y")
    return figure


def write_bisection(
    folder: Path,
    package: str,
    versions: Sequence[str],
    found: Bisection,
    differences: dict[str, list[str | None]],
    machine: Machine,
) -> list[str]:
    """Returns the report's sentences."""
    lines = list(_lines(package, versions, found, differences))
    ours = OwnedFolder(folder)
    ours.write("releases.png", canvas.as_png(_plot(package, versions, found)))
    text = render("bisection.md.j2", lines=lines, machine=phrases.machine(machine))
    ours.write("report.md", text)
    return lines
