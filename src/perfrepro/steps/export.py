"""Makes an export, and tries it where it was measured."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.cases.command import Command
from perfrepro.engine import casefiles, layout
from perfrepro.engine.opening import open_recorder
from perfrepro.environments.matrix import visible_matrix
from perfrepro.errors import BuildError, InputError
from perfrepro.exports import benchmark, tests
from perfrepro.exports.closures import distinct
from perfrepro.exports.script import script
from perfrepro.model import gauges
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.conditions import Conditions, Sandbox
from perfrepro.model.environment import Environment
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.subject import Program, Subject
from perfrepro.report.wording import sentence
from perfrepro.steps.commits import Commits, Revisions
from perfrepro.steps.releases import LocalSupplier, Recipe
from perfrepro.steps.session import Options, Session
from perfrepro.steps.subject import FILE
from perfrepro.steps.triage.folder import CASE, LOCKS

TRIES = 5  # fresh processes on each side, in all of which a test must give its answer
_TIMEOUT = 900  # seconds


@dataclass(frozen=True)
class Origin:
    subject: Subject
    folder: Path
    is_triage: bool  # so its code came from an issue


@dataclass(frozen=True)
class Export:
    code: str
    test: tests.Test | None = None
    seen: str = ""


def origin_of(given: Path) -> Origin:
    """A triage's folder, or the one that `compare` wrote to, or its report's."""
    real = given.resolve()
    is_report = real.name == "compare" and real.parent.name in ("reports", layout.RESULTS)
    folder = real.parent.parent if is_report else real
    for command in ("compare",) if is_report else ("triage", "compare"):
        if (file := folder / layout.RESULTS / command / FILE).exists():
            subject = stored.load(Subject, file)
            if not subject.sides:
                raise InputError(
                    f"{given}: has nothing to export; that takes scripts or statements that were "
                    "measured on one device"
                )
            return Origin(subject, folder, command == "triage")
    raise InputError(
        f"{given}: holds no result to export; run `perfrepro triage` or `perfrepro compare` with "
        f"--out {given} first"
    )


class _Bench:
    """Runs code as the sides ran: in their environments, and confined if they were."""

    def __init__(self, origin: Origin, session: Session, scratch: Path) -> None:
        self._origin, self._session, self._scratch = origin, session, scratch
        self.history: Commits | None = None

    def environment(self, side: Program) -> Environment:
        """That of a triage is built again from its lock, if it was pruned."""
        if not self._origin.is_triage:
            return side.environment
        specs = visible_matrix(self._origin.folder / CASE).specs
        if side.environment.name not in specs:
            raise InputError(f"the case no longer has the environment {side.environment.name}")
        return LocalSupplier(self._session.provider).built(specs[side.environment.name])

    def mended(self) -> Environment:
        subject = self._origin.subject
        recipe = Recipe(str(subject.package), locks=str(self._origin.folder / LOCKS))
        return LocalSupplier(self._session.provider).environment(recipe, str(subject.mended_in))

    def answer(self, code: str, side: Program, environment: Environment) -> Any:
        origin, file = self._origin, self._scratch / "exported.py"
        file.write_text(code, "utf-8")
        cell = Cell("export", environment.name, file.name, 1, _TIMEOUT, script=True)
        if not origin.is_triage:
            path = ":".join([side.folder, origin.subject.directory])
            cell = replace(cell, workload=str(file), directory=origin.subject.directory)
            cell = replace(cell, variables={"PYTHONPATH": path})
        if self.history and side.revision:
            cell = self.history.placed(cell, side.revision)[0]
        claim = Claim("export", "export", "cell", "", "total", cell)
        folder = str(self._scratch) if origin.is_triage else ""
        block = Block(
            "export", folder, (cell.workload,), (claim,), _TIMEOUT, untrusted=origin.is_triage
        )
        with open_recorder(
            block, {environment.name: environment}, self._session.options.conditions
        ) as recorder:
            if failure := recorder.environments[environment.name].failure:
                raise BuildError(f"{environment.name} cannot be had: {failure}")
            (sample,) = recorder.take([cell], (), "")
        if sample.status != "ok":
            why = sentence(sample.error) if sample.error else f"It took over {_TIMEOUT} s."
            raise InputError(f"its code does not run once it is cut into functions. {why}")
        printed = sample.stdout.head + sample.stdout.tail if sample.stdout else ""
        _, mark, rest = printed.rpartition(tests.MARK)
        return json.loads(rest.partition("\n")[0]) if mark else None


@contextmanager
def _bench(origin: Origin, sandbox: Sandbox, say: Say) -> Iterator[_Bench]:
    subject, slow = origin.subject, origin.subject.sides[0]
    conditions = Conditions(subject.device, "faithful", subject.threads, sandbox=sandbox)
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        scratch = Path(temporary, "code")
        if origin.is_triage:
            casefiles.copy_case(origin.folder / CASE, scratch)
        scratch.mkdir(exist_ok=True)
        session = Session("export", Options(conditions, Path(temporary), _TIMEOUT, _TIMEOUT), say)
        bench = _Bench(origin, session, scratch)
        if slow.revision:
            command = Command(Path(slow.folder, slow.file), (), ())
            revisions = Revisions(command, [str(side.revision) for side in subject.sides])
            cell = command.cell("export", slow.environment.name, _TIMEOUT)
            history = revisions.history(session, slow.environment, cell, session.results_folder)
            bench.history = stack.enter_context(history)
        yield bench


def _require_testable(subject: Subject) -> None:
    slow, fast = subject.sides[0], subject.sides[-1]
    if subject.metric in gauges.GAUGES:
        raise InputError(
            "it is not about time, so no ratio of times or count of calls would guard it"
        )
    if not subject.is_real:
        raise InputError("no slowdown was confirmed, so there is nothing for a test to fail on")
    if len(distinct(subject)) > 1 and slow.environment.identity != fast.environment.identity:
        raise InputError(
            "its sides differ in code and in packages, so one process cannot hold both"
        )
    if subject.is_growth and not subject.mended_in:
        raise InputError(
            "no release is known in which it grows as it should, for a test to pass on"
        )


def _test(subject: Subject, bench: _Bench, say: Say) -> Export:
    sides, slow, fast = distinct(subject), subject.sides[0], subject.sides[-1]
    bad = bench.environment(slow)
    is_swapped = len(sides) > 1 and not subject.mended_in
    if len(sides) == 1:
        good, where = bench.environment(fast), (f"on {slow.name}", f"on {fast.name}")
    elif is_swapped:
        good, where = bad, ("as it stands", "with the fast code in the place of the slow")
    else:
        releases = bad.version_of(str(subject.package)), subject.mended_in
        good, where = (
            bench.mended(),
            (f"with {subject.package} {releases[0]}", f"with {releases[1]}"),
        )
    seen = f"In {TRIES} of {TRIES} processes, this test failed {where[0]}, and passed {where[1]}."
    say(f"looking for a limit{ONGOING}")
    survey = tests.survey(subject, sides)
    found: tuple[Any, Any] = (
        bench.answer(survey, slow, bad),
        1 if is_swapped else bench.answer(survey, fast, good),
    )
    if None in found:
        raise InputError("its code ends the process, so no assertion would be reached")
    test = (tests.on_calls if len(sides) == 1 else tests.on_ratio)(subject, sides, *found, seen)
    for number in range(1, TRIES + 1):
        say(f"trying the test, {number} of {TRIES}{ONGOING}")
        if bench.answer(tests.trial(test), slow, bad) is not False:
            raise InputError(f"in try {number}, the test passed {where[0]}")
        if bench.answer(tests.trial(test, is_swapped), fast, good) is not True:
            raise InputError(f"in try {number}, the test failed {where[1]}")
    return Export(test.code, test, seen)


def export(origin: Origin, form: str, sandbox: Sandbox, say: Say) -> Export:
    """Raises InputError with the reason why there is no sound one."""
    subject = origin.subject
    if form == "script":
        return Export(script(subject))
    if form == "pytest":
        _require_testable(subject)
        with _bench(origin, sandbox, say) as bench:
            return _test(subject, bench, say)
    code, slow = benchmark.benchmark(subject), subject.sides[0]
    with _bench(origin, sandbox, say) as bench:
        bench.answer(benchmark.trial(code), slow, bench.environment(slow))
    return Export(code)
