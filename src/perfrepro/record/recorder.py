"""Takes the samples of a round: everything between a cell and its `Sample`."""

import errno
import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.host import load, machine
from perfrepro.host.gpu import Gpu
from perfrepro.host.gpu_load import GpuWatch
from perfrepro.model.case import Block, Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.sample import Sample
from perfrepro.record.caches import Caches
from perfrepro.record.child import PROBE, Child, Launch
from perfrepro.record.driver import driver_folder
from perfrepro.record.events import Events, read_events
from perfrepro.record.schedule import Slot, run_group
from perfrepro.record.scratch import Scratch
from perfrepro.record.snapshots import Snapshot
from perfrepro.record.stamps import Stamps
from perfrepro.record.variables import Variables
from perfrepro.record.workspace import Workspace

_TAIL_LINES = 25
_FIRST_GUESS = 1e9  # bytes that a cell needs, until one of its samples tells
_MEMORY_RESERVE = 1.5
_FOR_JUDGING = ("figure", "rate", "unchecked", "compiled")  # a sample is the same without them


def probe_digest() -> str:
    """Of the code that takes part in timing."""
    paths = [path for path in PROBE.rglob("*.py") if path.parent.name != "observe"]
    return stored.digest([path.read_text("utf-8") for path in sorted(paths)])


def _stated(cell: Cell) -> dict[str, Any]:
    """Without the defaults, so that a new field leaves the keys of old journals as they are."""
    defaults = {field.name: field.default for field in fields(cell)}
    return {n: v for n, v in vars(cell).items() if v != defaults[n] and n not in _FOR_JUDGING}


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
        scratch: Scratch,
        turn: int,
    ) -> None:
        self.environments, self._conditions, self._gpu = environments, conditions, gpu
        self._scratch, self._turn = scratch.folder, turn
        self._workspace = Workspace(block, scratch.folder)
        self._caches = Caches(scratch.short, block.shared_cache)
        self._stamps = Stamps()
        # A frozen process keeps its GPU memory, and its queued kernels run on.
        self._interleaves = block.interleave and conditions.device == "cpu"
        self._memory: dict[str, float] = {}  # of each cell's last sample
        self.machine = machine.describe(conditions.threads, gpu)
        self.variables = Variables(conditions, whole_shell=not block.folder)
        self.cores = load.idlest_cores(self.machine.threads)
        self._driver = driver_folder(scratch.short) if gpu else None
        files = self._workspace.digests
        shared = (self.machine, conditions.device, probe_digest())
        self.keys = {
            name: stored.digest(
                _stated(cell),
                files.get(cell.workload),
                block.sources.get(cell.workload),
                environments[cell.environment].identity,
                self.variables.identity(environments[cell.environment].locked),
                shared,
                self._interleaves,
            )
            for name, cell in block.cells.items()
        }

    def can_reuse(self, sample: Sample) -> bool:
        return self.keys.get(sample.cell) == sample.key and self._stamps.hold_for(sample)

    def take(self, cells: Sequence[Cell], cold: Collection[str], round_id: str) -> Iterator[Sample]:
        """The cells named in `cold` start from an empty compile cache, unless they are primed."""
        order = [cell.name for cell in cells]
        for group in self._groups(cells):
            private = [cell for cell in group if cell.name in cold and not cell.primed]
            tasks = [self._task(cell, cell in private, group) for cell in group]
            samples = self._run(tasks, round_id)
            for task, sample in zip(tasks, samples, strict=True):
                self._memory[sample.cell] = sample.peak_memory
                if task.cell in private:
                    self._caches.hand_on(task.cell, task.cache)
            yield from (replace(one, position=order.index(one.cell)) for one in samples)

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
        presets = self.variables.presets(self.machine.threads).items()
        asked = {
            "workload": str(self._workspace.file(cell)),
            "device": cell.device or self._conditions.device,
            "params": cell.params,
            "calls": cell.calls,
            "wait": cell.wait,
            "script": cell.script,
            "arguments": cell.arguments,
            "module": cell.module,
            "watch": cell.watch and (not task.observe or cell.span) and asdict(cell.watch),
            "prelude": cell.prelude,
            "instead": cell.instead,
            "cores": self.cores,
            "presets": {name: value for name, value in presets if name not in cell.variables},
            "withheld": self.variables.withheld,
            "events": str(folder / "events"),
            "slices": sliced and str(folder),
            "observe": task.observe or (cell.switch and {"switch": cell.switch}),
        }
        request.write_text(json.dumps(asked))
        environment = self.environments[cell.environment]
        uuid = self._gpu.uuid if self._gpu and watch else None
        own = self.variables.for_sample(
            environment, self.machine.threads, uuid, task.cache, self._driver
        )
        return Launch(
            environment.interpreter,
            request,
            folder=self._workspace.folder(cell),
            variables=own | cell.variables,
            limit=cell.timeout,
            keep=[self._turn],
            look=watch.look if watch else None,
        )

    def _run(self, tasks: Sequence[_Task], round_id: str) -> list[Sample]:
        befores = [self._workspace.prepare(task.cell) for task in tasks]
        now = datetime.now(timezone.utc)
        watch = GpuWatch(self._gpu) if self._gpu and tasks[0].cell.device != "cpu" else None
        with ExitStack() as stack:
            folders, slots = [], []
            for task in tasks:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
                child = Child(self._launch(task, folder, len(tasks) > 1, watch))
                stack.callback(child.close)
                folders.append(folder)
                slots.append(Slot(child, task.cell.calls, task.crowded))
            run_group(slots, self.cores)
            shared = {
                "round": round_id,
                "started": now.isoformat(timespec="seconds"),
                "begun": now.timestamp(),
                **(watch.facts() if watch else {}),
            }
            return [
                stored.restore(Sample, self._facts(*parts, now.timestamp()) | shared)
                for parts in zip(tasks, slots, folders, befores, strict=True)
            ]

    def postable(self, text: str, cell: Cell) -> str:
        return self.variables.concealed(self._workspace.postable(text, cell))

    def _loaded(self, events: Events, touched: dict[str, dict[str, Any]]) -> list[str]:
        """The names to stamp. A case's own files are in its key."""
        written = {path for path, how in touched.items() if how["written"]}
        folders = [folder for folder in events.search_path if not self._workspace.is_copy(folder)]
        names = [*events.code, *touched, *folders * events.had_children]
        files = [
            name for name in names if name not in written and not self._workspace.is_copy(name)
        ]
        return files + [f"{folder}/" for folder in folders]

    def _facts(
        self, task: _Task, slot: Slot, folder: Path, before: Snapshot, begun: float
    ) -> dict[str, Any]:
        cell, ended = task.cell, slot.child.ended
        assert ended
        events = read_events(cell, folder / "events", ended)
        if not events.done and shutil.disk_usage(self._scratch).free < 1_000_000:
            raise OSError(errno.ENOSPC, "No space left on device", str(self._scratch))
        facts, touched = events.facts, self._workspace.touched(cell, before, events.files)
        if facts["status"] != "ok":
            lines = self.postable(ended.tail, cell).strip().splitlines()[-_TAIL_LINES:]
            facts["tail"] = "\n".join(line[:300] for line in lines)
            facts["error"] = self.postable(facts["error"], cell) + self.variables.hint(
                facts["error"]
            )
        return facts | {
            "key": self.keys[cell.name],
            "cell": cell.name,
            "cold": task.cold,
            "crowded": task.crowded,
            "busy": slot.busy,
            "code": self._stamps.take(self._loaded(events, touched), begun),
            "files": [
                how | {"path": self._workspace.shortened(path, cell)}
                for path, how in touched.items()
            ],
        }
