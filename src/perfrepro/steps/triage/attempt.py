"""A triage's case as it stands, ready for its steps."""

import contextlib
import functools
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro.cases.expand import Setting, expand
from perfrepro.cases.read import read_case
from perfrepro.environments.matrix import Matrix, visible_matrix
from perfrepro.errors import InputError
from perfrepro.exports.script import script
from perfrepro.model.case import Case
from perfrepro.model.environment import Spec
from perfrepro.model.progress import Say
from perfrepro.model.subject import Program, Subject
from perfrepro.model.triage import Triage
from perfrepro.steps import explain
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.releases import LocalSupplier, Supplier
from perfrepro.steps.session import Options, Session
from perfrepro.steps.subject import keep, programs
from perfrepro.steps.triage.folder import CASE, LOCKS, Prepared
from perfrepro.steps.triage.setbacks import Mend, raise_if_mended
from perfrepro.steps.triage.state import key_of, split_state
from perfrepro.stored import digest

_VERDICTS = 10  # one verdict is given up after this part of the budget


@dataclass(frozen=True)
class Own:
    """What the user brings besides the issue."""

    repository: str | None = None  # in place of the package's own
    against: str | None = None


def _repeat(prepared: Prepared, options: Options, own: Own) -> str:
    words = ["perfrepro", "triage", prepared.origin.postable, "--out", "."]
    words += ["--budget", f"{options.budget / 60:g}"]
    for option, path in (("--repository", own.repository), ("--against", own.against)):
        words += [option, path] if path else []
    return shlex.join(words + options.conditions.options(with_paths=True))


def _confined_case(options: Options, matrix: Matrix) -> Case:
    """Its code came from an issue, whatever case.yaml says by now."""
    folder, scale, device = options.out / CASE, options.conditions.scale, options.conditions.device
    setting = Setting(scale, device, lambda text: matrix.find(text, device, folder))
    case = expand(read_case(folder, scale), setting)
    return replace(case, blocks=tuple(replace(block, untrusted=True) for block in case.blocks))


class Attempt:
    """A draft has no `folder` for answers, and takes no step."""

    def __init__(
        self,
        prepared: Prepared,
        options: Options,
        own: Own,
        numbered: Callable[[Path], Path],
        say: Say,
    ) -> None:
        """`numbered` chooses among the folders of the same case's triages."""
        self._prepared, self._out, self._own = prepared, options.out, own
        device, command = options.conditions.device, _repeat(prepared, options, own)
        self.begun = Triage(prepared.title, device, command, draft=prepared.draft)
        self.folder: Path | None = None
        self.specs: list[Spec] = []  # that its main claim is sure to need
        if prepared.draft:
            return
        self._matrix = matrix = visible_matrix(self._out / CASE)
        self._case = case = _confined_case(options, matrix)
        self.begun = replace(
            self.begun,
            url=case.source.url,
            notes=case.notes,
            remarks=case.remarks,
            reader=case.reader,
        )
        each = replace(options, budget=options.budget / _VERDICTS)
        self._session = Session("triage", each, say, case.main_block)
        locks = [matrix.specs[c.environment].digest for one in case.claims for c in one.cells]
        key = key_of(case.claims, prepared.code, locks, options.conditions)
        self.folder = numbered(self._session.results_folder / digest(key))
        split_state(self.folder)
        main = case.main_claim
        named = replace(main, among=tuple(one for one in main.among if not one.is_added))
        names = () if main.not_run else dict.fromkeys(cell.environment for cell in named.cells)
        self.specs = [matrix.specs[name] for name in names]

    def inquiry(self, mend: Mend, supplier: Supplier | None = None) -> Inquiry:
        """Without a supplier, environments are built on this host."""
        assert self.folder
        own, declared = self._own, self._prepared.repositories
        supplying = supplier or LocalSupplier(self._session.provider)
        return Inquiry(
            self._case,
            self._session,
            self.folder,
            functools.cache(lambda name: supplying.built(self._matrix.specs[name])),
            supplying,
            str((self._out / LOCKS).absolute()),
            repository=lambda package: own.repository or declared.get(package),
            against=own.against,
            on_firsts=functools.partial(raise_if_mended, mend),
        )

    def _subject(self, found: Triage) -> Subject:
        from perfrepro.report.triage import finding

        known, conditions = found.explanation, self._session.options.conditions
        real, claim = known.real, known.real.claim
        sides: tuple[Program, ...] = ()
        if claim and real.environments and not real.trouble:
            cells = claim.sizes[::-1] or claim.sides
            names = self._case.variants
            sides = programs(cells, names, self._out / CASE, real.environments, real.stopwatches)
        return Subject(
            found.title,
            finding(found),
            claim.metric if claim else "",
            sides,
            conditions.device,
            conditions.threads,
            found.url,
            is_real=real.is_real,
            is_growth=bool(claim and claim.sizes),
            loaded=real.loaded,
            package=real.package,
            mended_in=known.fixed.fixed_in,
        )

    def found(self) -> Triage:
        if self.folder is None:
            return self.begun
        return replace(self.begun, explanation=explain.read_answers(self.folder))

    def report(self) -> None:
        from perfrepro.report.triage import (
            write_triage,  # a job that has nothing to do is spared it
        )

        found = self.found()
        if self.folder:
            subject = keep(self._subject(found), self._session.results_folder)
            if subject.sides and not any(side.modules for side in subject.sides):
                with contextlib.suppress(InputError):
                    found = replace(found, script=script(subject))
        write_triage(self._out, found)
