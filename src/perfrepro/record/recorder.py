"""Takes the samples of a round: everything between a cell and its `Sample`."""

import errno
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.host import load, machine
from perfrepro.host.gpu import Gpu, GpuWatch
from perfrepro.model.case import Block, Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.sample import Sample
from perfrepro.record import variables
from perfrepro.record.caches import Caches
from perfrepro.record.child import PROBE, Child, Launch
from perfrepro.record.events import read_outcome
from perfrepro.record.schedule import Slot, run_group
from perfrepro.record.workspace import Workspace

_TAIL_LINES = 25
_FIRST_GUESS = 1e9  # bytes that a cell needs, until one of its samples tells
_MEMORY_RESERVE = 1.5


def probe_digest() -> str:
    """Of the code that takes part in timing."""
    paths = [*PROBE.glob("*.py"), *PROBE.glob("frameworks/*.py")]
    return stored.digest([path.read_text() for path in sorted(paths)])


def _stated(cell: Cell) -> dict[str, Any]:
    """Without the defaults, so that a new field leaves the keys of old journals as they are."""
    defaults = {field.name: field.default for field in fields(cell)}
    return {name: value for name, value in vars(cell).items() if value != defaults[name]}


@dataclass(frozen=True)
class _Task:
    cell: Cell
    cache: Path
    cold: bool
    crowded: bool = False
    observe: dict[str, Any] | None = None


class Recorder:
    """Works in `scratch`, and only while the node's turn is held."""

    def __init__(
        self,
        block: Block,
        environments: dict[str, Environment],
        conditions: Conditions,
        gpu: Gpu | None,
        scratch: Path,
        turn: int,
    ) -> None:
        self.environments, self._conditions, self._gpu = environments, conditions, gpu
        self._scratch, self._turn = scratch, turn
        self._workspace = Workspace(block, scratch)
        self._caches = Caches(scratch, block.shared_cache)
        # A frozen process keeps its GPU memory, and its queued kernels run on.
        self._interleaves = block.interleave and conditions.device == "cpu"
        self._memory: dict[str, float] = {}  # of each cell's last sample
        self.machine = machine.describe(conditions.threads, gpu)
        self.variables = variables.inherited(conditions.pass_variables)
        self._cores = machine.usable_cores()[: self.machine.threads]
        files = self._workspace.digests
        shared = (self.machine, self.variables, conditions.device, probe_digest())
        self.keys = {
            name: stored.digest(
                _stated(cell),
                files[cell.workload],
                environments[cell.environment].identity,
                shared,
                self._interleaves,
            )
            for name, cell in block.cells.items()
        }

    def take(self, cells: Sequence[Cell], cold: Collection[str], round_id: str) -> Iterator[Sample]:
        """The cells named in `cold` start from an empty compile cache, unless they are primed."""
        for group in self._groups(cells):
            private = [cell for cell in group if cell.name in cold and not cell.primed]
            tasks = [self._task(cell, cell in private, group) for cell in group]
            samples = self._run(tasks, round_id)
            for task, sample in zip(tasks, samples, strict=True):
                self._memory[sample.cell] = sample.peak_memory
                if task.cell in private:
                    self._caches.hand_on(task.cell, task.cache)
            yield from samples

    def observe(self, cell: Cell, options: dict[str, Any]) -> Sample:
        """Runs a cell under the probe's observer, which distorts its times."""
        return self._run([_Task(cell, self._caches.empty(), cold=True, observe=options)], "")[0]

    def _groups(self, cells: Sequence[Cell]) -> Iterator[list[Cell]]:
        """Those that are in memory together: one cell, or as many as fit."""
        room = load.free_memory() / _MEMORY_RESERVE if self._interleaves else 0
        group: list[Cell] = []
        for cell in cells:
            needed = sum(self._memory.get(one.name, _FIRST_GUESS) for one in (*group, cell))
            if group and needed >= room:
                yield group
                group = []
            group.append(cell)
        yield group

    def _task(self, cell: Cell, private: bool, group: Sequence[Cell]) -> _Task:
        if private:
            return _Task(cell, self._caches.empty(), cold=True)
        first = not self._caches.has_warm(cell)
        cache = self._caches.warm(cell)
        if cell.primed:
            if first:
                self._run([_Task(cell, cache, cold=True)], "")
            return _Task(cell, cache, cold=True)
        # A cache that others fill while this sample is paused is not empty for it.
        cold = first and not self._caches.is_shared(cell, group)
        return _Task(cell, cache, cold, crowded=len(group) > 1 and cell.name in self._memory)

    def _launch(self, task: _Task, folder: Path, sliced: bool, watch: GpuWatch | None) -> Launch:
        cell, request = task.cell, folder / "request.json"
        asked = {
            "workload": str(self._workspace.file(cell)),
            "device": self._conditions.device,
            "params": cell.params,
            "calls": cell.calls,
            "wait": cell.wait,
            "script": cell.script,
            "arguments": cell.arguments,
            "cores": self._cores,
            "events": str(folder / "events"),
            "slices": sliced and str(folder),
            "observe": task.observe or (cell.switch and {"switch": cell.switch}),
        }
        request.write_text(json.dumps(asked))
        environment = self.environments[cell.environment]
        uuid = self._gpu.uuid if self._gpu else None
        own = variables.for_sample(environment, self.machine.threads, uuid, task.cache)
        return Launch(
            environment.interpreter,
            request,
            folder=self._workspace.folder(cell),
            variables={**self.variables, **own, **cell.variables},
            limit=cell.timeout,
            keep=[self._turn],
            look=watch.look if watch else None,
        )

    def _run(self, tasks: Sequence[_Task], round_id: str) -> list[Sample]:
        started = datetime.now(timezone.utc).isoformat(timespec="seconds")
        watch = GpuWatch(self._gpu) if self._gpu else None
        with ExitStack() as stack:
            folders, slots = [], []
            for task in tasks:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
                child = Child(self._launch(task, folder, len(tasks) > 1, watch))
                stack.callback(child.close)
                folders.append(folder)
                slots.append(Slot(child, task.cell.calls, task.crowded))
            run_group(slots, self._cores)
            shared = {"round": round_id, "started": started, "gpu": watch and vars(watch.state)}
            return [
                stored.restore(Sample, self._facts(*parts, watch) | shared)
                for parts in zip(tasks, slots, folders, strict=True)
            ]

    def _facts(
        self, task: _Task, slot: Slot, folder: Path, watch: GpuWatch | None
    ) -> dict[str, Any]:
        cell, ended = task.cell, slot.child.ended
        assert ended
        facts = read_outcome(cell, folder / "events", ended, on_gpu=bool(watch))
        if "done" not in facts and shutil.disk_usage(self._scratch).free < 1_000_000:
            raise OSError(errno.ENOSPC, "No space left on device", str(self._scratch))
        if facts["status"] != "ok":
            lines = self._workspace.postable(ended.tail, cell).strip().splitlines()[-_TAIL_LINES:]
            facts["tail"] = "\n".join(line[:300] for line in lines)
            facts["error"] = self._workspace.postable(facts["error"], cell)
        if watch and watch.shared:
            facts["disturbance"] = "another process used the GPU"
        elif slot.busy > self._conditions.busy_limit:
            facts["disturbance"] = f"other processes took {slot.busy:.0%} of the cores"
        key = self.keys[cell.name]
        return facts | {"key": key, "cell": cell.name, "cold": task.cold, "crowded": task.crowded}
