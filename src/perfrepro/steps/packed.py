"""Measures a pack on its host, and keeps the one file of results up to date."""

import functools
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro import stored
from perfrepro.deadline import Deadline
from perfrepro.engine import layout
from perfrepro.engine.host.gpu import choose_device
from perfrepro.environments import existing
from perfrepro.errors import InputError, nearest
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions, Sandbox
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.report.wording import sentence
from perfrepro.steps import blocks
from perfrepro.steps.pack import RESULTS, Results, read_pack
from perfrepro.steps.selftest.run import SECONDS, has_failed, self_test

_FOR_SELF_TEST = 0.4  # of the time, where cases follow


def _say(block: str, line: str | Reason) -> None:
    print(f"[{block}]", line if isinstance(line, str) else sentence(line), file=sys.stderr)


class Host:
    def __init__(
        self, folder: Path, scale: str | None, file: Path | None, deadline: Deadline | None
    ) -> None:
        self._folder, self._deadline = folder, deadline
        self._pack, self.file = read_pack(folder).at(scale), file or folder / RESULTS
        self._results = Results(self._pack.identity, self._pack.conditions.scale)
        if self.file.exists():
            earlier = stored.load(Results, self.file)
            if (earlier.pack, earlier.scale) == (self._results.pack, self._results.scale):
                self._results = earlier
            elif file:  # the pack's own is made again from its journals
                raise InputError(f"{file}: holds results of another pack or scale; name a new file")
        stored.save(self.file, self._results)
        self._own = existing.describe(sys.executable)

    def cases(self, names: Sequence[str]) -> list[Case]:
        packed = {case.name: case for case in self._pack.cases}
        if unknown := next((name for name in names if name not in packed), None):
            raise InputError(f"{unknown} is not packed; {nearest(unknown, packed)}")
        return [packed[name] for name in dict.fromkeys(names or packed)]

    def _keep(self, block: Block, measured: Measured) -> None:
        """An unfinished record never replaces a fuller one, such as that of an earlier visit."""
        earlier = self._results.records.get(block.name)
        is_fuller = earlier and len(earlier.samples) > len(measured.samples)
        if not (is_fuller and (measured.again or block.main_only)):
            self._results.records[block.name] = measured
            stored.save(self.file, self._results)

    def _measure(self, every: Sequence[Block], conditions: Conditions) -> bool:
        trouble = False
        for number, block in enumerate(every, start=1):
            measured = blocks.measure_within(
                self._deadline,
                blocks.share_of(block, every[number:]),
                replace(block, folder=str(self._folder / block.folder)),
                {self._own.name: self._own},
                conditions,
                self._folder / layout.JOURNAL.format(block=block.name),
                functools.partial(_say, block.name),
                functools.partial(self._keep, block),
            )
            trouble |= bool(measured and measured.trouble)
        return trouble

    def measure(self, cases: Sequence[Case], allowed: Sandbox) -> bool:
        """Whether something failed. `allowed` is on top of what was allowed as it was packed."""
        conditions = self._pack.conditions
        conditions = replace(conditions, sandbox=conditions.sandbox.widened(allowed))
        mains = [part for case in cases if (part := blocks.main_part(case, len(cases)))]
        every = [block for case in cases for block in case.blocks]
        if every[1:] or self._deadline:
            self._measure(mains, conditions)
        return self._measure(every, conditions)

    def self_test(self, is_all: bool) -> bool:
        """Whether it failed."""

        def show(line: str) -> None:
            print(line, flush=True)
            self._results = replace(self._results, self_test=(*self._results.self_test, line))
            stored.save(self.file, self._results)

        self._results = replace(self._results, self_test=())
        wanted = self._pack.conditions.device
        conditions = Conditions(choose_device("cpu" if wanted == "cpu" else None), "standard")
        share = 1 if is_all else _FOR_SELF_TEST
        seconds = min(SECONDS, self._deadline.left * share) if self._deadline else None
        return has_failed(self_test([self._own], conditions, self._folder, show, seconds))
