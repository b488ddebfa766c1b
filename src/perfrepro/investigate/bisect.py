"""Finds the release of a package at which a script became slow."""

from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from perfrepro.diagnose import bisection
from perfrepro.environments.pastes import normal_name
from perfrepro.environments.releases import PYTHONS, existing_first, regular, releases
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError, InputError
from perfrepro.host.privacy import scrub
from perfrepro.host.turns import between_turns
from perfrepro.intake.command import Command
from perfrepro.investigate.session import Criterion, Options, Session
from perfrepro.measure import Say
from perfrepro.model.bisection import Bisection
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine


@dataclass(frozen=True)
class Question:
    command: Command
    package: str
    good: str
    bad: str
    criterion: Criterion
    also: tuple[str, ...] = ()  # more requirements
    every: bool = False  # measure all releases, in place of halving


@dataclass(frozen=True)
class Answer:
    found: Bisection
    differences: dict[str, list[str | None]]  # between the last two locks
    sentences: list[str]
    report_folder: Path


def _range(package: str, good: str, bad: str) -> tuple[list[str], str | None]:
    """The releases from the good to the bad one, and a Python that both of these have."""
    known = {release.version: release for release in releases(package)}
    if not known:
        raise InputError(f'the package index has no "{package}" with a wheel for Linux')
    ends = []
    for option, text in (("--good", good), ("--bad", bad)):
        try:
            ends.append(known[Version(text)])
        except (InvalidVersion, KeyError):
            some = ", ".join(str(release.version) for release in regular(package)[-25:])
            raise InputError(
                f"{option}: {package} has no release {text} with a wheel for Linux; it has {some}"
            ) from None
    first, last = ends
    if first.version >= last.version:
        raise InputError("--good must be an earlier release than --bad")
    inner = [one for one in regular(package) if first.version < one.version < last.version]
    shared = [python for python in PYTHONS if python in first.dates and python in last.dates]
    shared = existing_first(shared, next(iter(first.dates.values())))
    return [str(one.version) for one in (first, *inner, last)], shared[0] if shared else None


class _Steps:
    def __init__(self, session: Session, question: Question, python: str | None) -> None:
        self.session, self.question, self.python = session, question, python
        self.command, self.package = question.command, question.package
        self.environments: dict[str, Environment] = {}
        self.journals = Path()
        self.machine: Machine | None = None

    def _environment(self, release: str) -> Environment:
        name = f"{self.package}-{release}"
        if name not in self.environments:
            provider = self.session.provider
            wanted = [f"{self.package}=={release}", *self.question.also]
            try:
                spec = provider.pinned(wanted, self.command.needed, self.python)
                with between_turns():
                    self.environments[name] = provider.built(replace(spec, name=name))
            except Unreachable:
                raise
            except BuildError as error:
                self.environments[name] = Environment(
                    name, failure=scrub(" ".join(str(error).split()))
                )
        return self.environments[name]

    def compare(self, newer: str, older: str, factor: float | None) -> Judgement:
        cells = [
            self.session.cell(self.command, "script", self._environment(r).name)
            for r in (newer, older)
        ]
        says = f"{self.command.shown} is slower with {self.package} {newer} than with {older}"
        claim = self.question.criterion.claim(self.session.name, says, *cells)
        if factor:
            claim = replace(claim, id="halfway", kind="at-least", threshold=factor)
        self.session.say(f"{self.package} {newer} against {older}")
        measured = self.session.measure(claim, self.environments, self.journals)[1]
        self.session.say_failures(measured)
        self.machine = measured.machine
        return measured.judgements[claim.name]

    def differences(self, older: str | None, newer: str | None) -> dict[str, list[str | None]]:
        if not (older and newer):
            return {}
        old, new = (
            {"python": e.python, **e.packages} for e in map(self._environment, (older, newer))
        )
        names = sorted((old.keys() | new.keys()) - {self.package})
        return {n: [old.get(n), new.get(n)] for n in names if old.get(n) != new.get(n)}


def bisect(question: Question, options: Options, say: Say) -> Answer:
    package = normal_name(question.package)
    if not package.replace("-", "").isalnum():
        raise InputError(f'--package: "{question.package}" is not the name of a package')
    versions, python = _range(package, question.good, question.bad)
    session = Session("bisect", options, say)
    steps = _Steps(session, replace(question, package=package), python)
    cell = session.cell(question.command, "script", package)
    with session.journals(cell, question.criterion.figure, versions) as steps.journals:
        found = bisection.bisect(versions, steps.compare, question.every)
    differences = steps.differences(found.last_good, found.first_bad)

    from perfrepro.report.releases import write_bisection

    assert steps.machine  # the two ends are always compared
    folder = session.report_folder
    sentences = write_bisection(folder, package, versions, found, differences, steps.machine)
    return Answer(found, differences, sentences, folder)
