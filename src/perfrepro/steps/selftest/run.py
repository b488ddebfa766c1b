"""Tries each assumption with each framework, within a fixed time."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.deadline import Deadline, OutOfTime, within
from perfrepro.engine.host import machine
from perfrepro.engine.host.gpu import find_gpu
from perfrepro.errors import BuildError
from perfrepro.model.check import Check
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.frameworks import BACKENDS
from perfrepro.model.privacy import scrub
from perfrepro.owned import OwnedFolder
from perfrepro.steps.selftest.assumptions import ASSUMPTIONS, Assumption
from perfrepro.steps.selftest.subject import PLAIN, Subject

SECONDS = 460  # with starting and cleaning up, under eight minutes
RESULTS = "reports/self-test/self-test.txt"


def _tried(assumption: Assumption, subject: Subject, deadline: Deadline) -> Check:
    if assumption.needs_gpu and subject.conditions.device != "cuda":
        return Check("", "not-run", "needs a GPU")
    if assumption.needs_framework and subject.framework == PLAIN:
        return Check("", "not-run", "needs a framework", "name a Python with one by --python PATH")
    try:
        with within(deadline):
            return assumption.trial(subject)
    except OutOfTime:
        remedy = "try again on an idle machine, or with one framework"
        return Check("", "blurs", "not tried, since the time ran out", remedy)
    except BuildError as error:
        remedy = "see that the framework works on this device by itself"
        return Check("", "stops", scrub(str(error)), remedy)


def _checks(subjects: Sequence[Subject], deadline: Deadline) -> Iterator[Check]:
    for assumption in ASSUMPTIONS:
        skipped = assumption.needs_gpu and subjects[0].conditions.device != "cuda"
        single = assumption.once or skipped
        for subject in subjects[:1] if single else subjects:
            name = assumption.name if single else f"{subject.framework}: {assumption.name}"
            yield replace(_tried(assumption, subject, deadline), name=name)


def _subjects(environments: Sequence[Environment], conditions: Conditions) -> list[Subject]:
    """Each framework, in the first environment that has it."""
    found = []
    for framework in BACKENDS:
        having = (one for one in environments if one.version_of(framework))
        if environment := next(having, None):
            found.append(Subject(framework, environment, conditions))
    return found or [Subject(PLAIN, environments[0], conditions)]


def _heading(subjects: Sequence[Subject], conditions: Conditions) -> str:
    host = machine.describe(conditions.threads, find_gpu() if conditions.device == "cuda" else None)
    parts = [f"{host.gpu} with driver {host.driver}"] * bool(host.gpu)
    parts.append(f"{host.threads} cores of {host.cpu}")
    parts += [
        f"{one.framework} {one.environment.version_of(one.framework) or one.environment.python}"
        for one in subjects
    ]
    return f"Self-test: {', '.join(parts)}"


def self_test(
    environments: Sequence[Environment],
    conditions: Conditions,
    out: Path,
    say: Callable[[str], None],
    seconds: float | None = None,
) -> list[Check]:
    """Says each result as it comes, and keeps them all in a file under `out`."""
    start, subjects = time.monotonic(), _subjects(environments, conditions)
    file = out / RESULTS
    folder, lines, found = OwnedFolder(file.parent), [], []

    def note(line: str) -> None:
        lines.append(line)
        folder.write(file.name, "\n".join(lines) + "\n")
        say(line)

    note(_heading(subjects, conditions))
    end = start + (SECONDS if seconds is None else seconds)
    for check in _checks(subjects, Deadline(end, time.monotonic)):
        found.append(check)
        remedy = f"\n{'':9}remedy: {check.remedy}" if check.remedy else ""
        note(f"{check.state:9}{check.name}: {check.found}{remedy}")
    note(f"{'Failed' if has_failed(found) else 'Passed'}, in {time.monotonic() - start:.0f} s.")
    return found


def has_failed(checks: Sequence[Check]) -> bool:
    return any(check.state == "stops" for check in checks)
