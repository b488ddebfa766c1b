"""The jobs of one issue. They run in the sweep's folder, and record a failure as data."""

import contextlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro.deadline import Deadline, OutOfTime, within
from perfrepro.engine.host.turns import working_time
from perfrepro.engine.resume import latest
from perfrepro.environments.locks import find_lock
from perfrepro.environments.requested import Provider
from perfrepro.errors import BuildError, InputError
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import Say
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.model.reasons.steps import StepRanOutOfTime
from perfrepro.model.sweep import Listed, Sweep
from perfrepro.model.triage import Triage
from perfrepro.reading import locking
from perfrepro.reading.chat import Server
from perfrepro.steps import explain
from perfrepro.steps.read import Readers, ReadFolder
from perfrepro.steps.releases import LocalSupplier, Supplier
from perfrepro.steps.session import Options
from perfrepro.steps.sweep import due
from perfrepro.steps.sweep import ledger as ledgers
from perfrepro.steps.sweep.ledger import Ledger
from perfrepro.steps.triage import folder as folders
from perfrepro.steps.triage import setbacks
from perfrepro.steps.triage.attempt import Attempt, Own
from perfrepro.steps.triage.setbacks import Mend, Mended, Shown

_LONGEST_READING = 1800  # seconds


@dataclass(frozen=True)
class IssueJobs:
    """The caller holds the lock of the issue's folder."""

    issue: Listed
    sweep: Sweep
    say: Say
    server: Server = field(default_factory=Server)

    @property
    def folder(self) -> Path:
        return Path(self.issue.folder)

    def is_due(self, step: str) -> bool:
        if step == due.READ:
            return True
        ledger = ledgers.load(self.folder)
        steps = due.due_steps(ledger, ledgers.answers_of(self.folder, ledger))
        return due.REAL in steps and due.needs_build(ledger) if step == due.BUILD else step in steps

    def _opened(self) -> tuple[folders.Origin, ReadFolder]:
        sweep = self.sweep
        readers = Readers(None, sweep.model, self.server)
        options = locking.Options(sweep.conditions.device, sweep.as_of)
        return folders.reopened(self.folder, readers, options, self.say)

    def _attempt(self, prepared: folders.Prepared) -> Attempt:
        options = Options(self.sweep.conditions, self.folder, 0, self.sweep.budget)
        return Attempt(prepared, options, Own(self.sweep.repository), latest, self.say)

    def _standing(self, ledger: Ledger) -> Attempt:
        prepared = folders.as_it_stands(*self._opened())
        return self._attempt(replace(prepared, repositories=ledger.repositories))

    def _prepared(self, origin: folders.Origin, read: ReadFolder, ledger: Ledger) -> Ledger:
        prepared = folders.prepare(origin, read)
        if not (prepared.draft or self.sweep.repository):
            prepared = folders.with_repositories(prepared)
        attempt = self._attempt(prepared)
        if self.sweep.repository and attempt.folder:
            explain.ask_again_for_commits(attempt.folder)
        attempt.report()
        return replace(
            ledger,
            triage=replace(attempt.begun, url=attempt.begun.url or read.issue.url),
            failure=None,
            answers=str(attempt.folder.relative_to(self.folder)) if attempt.folder else None,
            packages=prepared.packages,
            repositories=prepared.repositories,
            locks=tuple(lock.digest for lock in map(find_lock, attempt.specs) if lock),
            edits=ledgers.edits_in(self.folder),
        )

    def _without_case(self, ledger: Ledger, failure: Reason) -> Ledger:
        edits = ledgers.edits_in(self.folder)
        return replace(ledger, failure=failure, answers=None, locks=(), edits=edits)

    def _as_read(self, ledger: Ledger) -> Ledger:
        settings = ledgers.settings_of(self.sweep)
        return replace(ledger, version=self.issue.version, settings=settings)

    def read(self) -> None:
        issue, device = self.issue, self.sweep.conditions.device
        before = ledger = ledgers.load(self.folder)
        try:
            with within(Deadline(working_time() + _LONGEST_READING, working_time)):
                address = issue.source if issue.is_remote else None
                folders.replace_issue(self.folder, Path(str(issue.file)), address)
                origin, read = self._opened()
                if not read.issue.text.strip():
                    raise InputError("the issue is empty")
                ledger = replace(ledger, triage=Triage(read.issue.title, device, "", url=address))
                if before.version != issue.version or before.failure:
                    read.read_again()
                if read.state.lock_failures or (before.triage and before.triage.device != device):
                    read.lock_again()
                ledger = self._prepared(origin, read, ledger)
        except OutOfTime:
            ledger = self._without_case(ledger, StepRanOutOfTime())
        except (InputError, BuildError, OSError) as error:
            ledger = self._without_case(ledger, Verbatim(" ".join(scrub(str(error)).split())))
        if not ledger.answers or ledger.answers != before.answers:
            ledger = ledger.with_budget(self.sweep.budget)
        ledgers.save(self.folder, self._as_read(ledger))

    def mend(self, shown: Shown) -> bool:
        """On the host that has the network, and the model's key."""
        origin, read = self._opened()
        if is_mended := setbacks.mend(read, shown):
            ledgers.save(self.folder, self._prepared(origin, read, ledgers.load(self.folder)))
        return is_mended

    def _deadline(self, ledger: Ledger, share: float) -> Deadline:
        return Deadline(working_time() + (ledger.budget - ledger.spent) * share, working_time)

    def _note_try(self, step: str, seconds: float) -> None:
        """Without time, the steps that are left say so at once."""
        ledger = ledgers.load(self.folder)
        tries = ledger.tries | {step: ledger.tries.get(step, 0) + 1}
        ledger = replace(ledger, tries=tries, spent=ledger.spent + seconds)
        for name, one in explain.STEPS.items() if ledger.spent >= ledger.budget else ():
            if name in due.due_steps(ledger, ledgers.answers_of(self.folder, ledger)):
                explain.give_up(one, self.folder / str(ledger.answers), StepRanOutOfTime())
                ledger = replace(ledger, tries=ledger.tries | {name: 1})
        ledgers.save(self.folder, ledger)

    def build(self) -> None:
        """Ahead of the first step, which builds for itself whatever is missing then."""
        ledger, start = ledgers.load(self.folder), working_time()
        supplier = LocalSupplier(Provider(self.sweep.conditions.device, self.say))
        with contextlib.suppress(OutOfTime), within(self._deadline(ledger, 1)):
            for spec in self._standing(ledger).specs:
                supplier.built(spec)
        self._note_try(due.BUILD, working_time() - start)

    def take(self, name: str, supplier: Supplier | None, mend: Mend | None) -> None:
        """Without the two, this host has the network."""
        ledger, start, step = ledgers.load(self.folder), working_time(), explain.STEPS[name]
        deadline = self._deadline(ledger, 1 if name in ledger.tries else step.share)
        while (attempt := self._standing(ledgers.load(self.folder))).folder:
            if self.folder / str(ledgers.load(self.folder).answers) != attempt.folder:
                raise InputError("the case was edited while the sweep ran")
            inquiry = attempt.inquiry(mend or self.mend, supplier)
            with contextlib.suppress(Mended):
                explain.take(step, inquiry, attempt.folder, deadline, attempt.report)
                break
        self._note_try(name, working_time() - start)
        if ledgers.load(self.folder).spent >= ledger.budget:
            attempt.report()

    def give_up(self, step: str, reason: Reason) -> None:
        """For a job that has crashed."""
        ledger = ledgers.load(self.folder)
        if step == due.READ:
            ledger = self._without_case(ledger, reason).with_budget(self.sweep.budget)
            ledgers.save(self.folder, self._as_read(ledger))
            return
        if step != due.BUILD and ledger.answers:
            explain.give_up(explain.STEPS[step], self.folder / ledger.answers, reason)
        self._note_try(step, 0)
