"""Takes the samples of a round: everything between a cell and its `Sample`."""

import errno
import functools
import json
import marshal
import math
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timezone
from pathlib import Path
from types import MappingProxyType
from typing import Any

from perfrepro import stored
from perfrepro.engine.caches import Caches
from perfrepro.engine.child import PROBE, Child, Ended, Launch, channels
from perfrepro.engine.driver import driver_folder
from perfrepro.engine.host import load, machine
from perfrepro.engine.host.gpu_load import GpuWatch
from perfrepro.engine.host.turns import Turn
from perfrepro.engine.sample_facts import read_events
from perfrepro.engine.sample_files import Before, SampleFiles
from perfrepro.engine.sandbox import Confinement
from perfrepro.engine.schedule import Slot, run_calls, run_scripts
from perfrepro.engine.scratch import Scratch
from perfrepro.engine.tree_memory import TreeMemory
from perfrepro.engine.variables import Variables
from perfrepro.engine.workspace import Workspace
from perfrepro.model import gauges
from perfrepro.model.case import Block, Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.facts import Missed
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.model.reasons.endings import LackedSecret
from perfrepro.model.sample import Sample
from perfrepro.model.secrets import concealed, secrets_of, without
from perfrepro.spawn.policy import Policy

_TAIL_LINES = 25
_MEMORY_RESERVE = 1.5
_LONG_ENOUGH = 0.1  # seconds, of a script's imports and of its work, for the imports to be crowded
# A sample is the same without them, or as true a bound.
_FOR_JUDGING = ("figure", "rate", "unchecked", "compiled", "limit")

Beside = Callable[[Child], AbstractContextManager[object]]  # is entered for as long as a child runs
_QUOTED = {"stdout", "stderr", "warnings", "printed_lines", "stopwatches", "unchecked", "settings"}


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
    seconds: float = 1.0  # that a script usually takes
    wall: float = math.inf  # and its whole process
    seed: int = 0
    beside: Beside | None = None
    tree: TreeMemory | None = None


def _with_tree(task: _Task) -> _Task:
    if task.cell.gauge not in gauges.FLOORS:
        return task
    tree = TreeMemory()
    return replace(task, tree=tree, beside=tree.beside)


def _in_slices(task: _Task, earlier: Sample) -> _Task:
    if not task.cell.script:
        return task
    seconds = earlier.calls[0]
    crowded = min(earlier.imports, seconds) > _LONG_ENOUGH
    return replace(task, seconds=seconds, wall=earlier.wall, crowded=crowded)


def _groups(cells: Sequence[Cell], sliced: Mapping[str, Sample]) -> list[list[Cell]]:
    """Those that are in memory together: as many scripts, or workloads, as fit; or one cell."""
    room = load.free_memory() / _MEMORY_RESERVE if sliced else 0
    groups: list[list[Cell]] = []
    filling: dict[bool, list[Cell]] = {}
    for cell in cells:
        group = filling.get(cell.script) if cell.name in sliced else None
        if group and sum(sliced[one.name].peak_memory for one in (*group, cell)) < room:
            group.append(cell)
            continue
        groups.append([cell])
        if cell.name in sliced:
            filling[cell.script] = groups[-1]
    return groups


class Recorder:
    """Works in `scratch`, and only while the turn is held."""

    def __init__(
        self,
        block: Block,
        environments: dict[str, Environment],
        conditions: Conditions,
        scratch: Scratch,
        turn: Turn,
    ) -> None:
        self.environments, self._conditions, self._gpu = environments, conditions, turn.gpu
        self._scratch, self.turn = scratch.folder, turn
        self._temporary = (f"{scratch.folder}/", f"{scratch.short}/")
        self._workspace = Workspace(block, scratch.folder)
        self._caches = Caches(scratch.short, block.shared_cache)
        self.machine = machine.describe(conditions.threads, turn.gpu)
        self.variables = Variables(conditions, whole_shell=not block.folder)
        self._files = SampleFiles(block, self._workspace, self.variables.identity(locked=True))
        self.cores = turn.cores
        self._driver = driver_folder(scratch.short) if turn.gpu else None
        self._confinement = None
        if block.untrusted and not conditions.sandbox.off:
            self._confinement = Confinement(conditions.sandbox, scratch.folder, bool(turn.gpu))
        given = (secrets_of(cell.variables, cell.arguments) for cell in block.cells.values())
        self._secrets = self.variables.secrets.union(*given)
        files = self._workspace.digests
        # What a script does when it is denied something is no sample of what it does when not.
        allowed = self._confinement and replace(conditions.sandbox, allow_partial=False)
        shared = (self.machine, conditions.device, probe_digest(), allowed)
        self.keys = {
            name: stored.digest(
                _stated(cell),
                files.get(cell.workload),
                block.sources.get(cell.workload),
                environments[cell.environment].identity,
                self.variables.identity(environments[cell.environment].locked),
                shared,
                (block.interleave, block.whole) if conditions.device == "cpu" else None,
            )
            for name, cell in block.cells.items()
        }

    def can_reuse(self, sample: Sample) -> bool:
        return self.keys.get(sample.cell) == sample.key and self._files.are_unchanged(sample)

    def take(
        self,
        cells: Sequence[Cell],
        cold: Collection[str],
        round_id: str,
        sliced: Mapping[str, Sample] = MappingProxyType({}),
        seed: int = 0,
    ) -> Iterator[Sample]:
        """The cells named in `cold` start from an empty compile cache, unless they are primed.

        Those in `sliced` may run in slices. An earlier sample of each tells its time and memory.
        """
        order = [cell.name for cell in cells]
        for group in _groups(cells, sliced):
            private = [cell for cell in group if cell.name in cold and not cell.primed]
            tasks = [self._task(cell, cell in private, group) for cell in group]
            if len(group) > 1:
                tasks = [_in_slices(task, sliced[task.cell.name]) for task in tasks]
            samples = self._run([_with_tree(replace(task, seed=seed)) for task in tasks], round_id)
            for task in (task for task in tasks if task.cell in private):
                self._caches.hand_on(task.cell, task.cache)
            yield from (replace(one, position=order.index(one.cell)) for one in samples)

    def observe(self, cell: Cell, options: dict[str, Any], beside: Beside | None = None) -> Sample:
        """Runs a cell under the probe's observer, which distorts its times."""
        task = self._task(cell, not (cell.primed and "timed" in options), [cell])
        return self._run([replace(task, observe=options, beside=beside)], "")[0]

    def folders(self, cell: Cell) -> tuple[str, tuple[str, ...]]:
        """That below which a sample cannot have written, and those where its compilers write."""
        prefix = self.environments[cell.environment].prefix.resolve()
        return f"{prefix}/" if self._confinement else "/", self._temporary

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
        return _Task(cell, cache, cold, crowded=len(group) > 1)

    def _launch(self, task: _Task, folder: Path, sliced: bool, watch: GpuWatch | None) -> Launch:
        cell, request = task.cell, folder / "request.json"
        presets = self.variables.presets(self.machine.threads).items()
        asked = {
            "workload": str(self._workspace.file(cell)),
            "device": cell.device or self._conditions.device,
            "params": cell.params,
            "calls": cell.calls,
            "seed": task.seed,
            "racing_clocks": cell.racing_clocks,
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
        is_bare = cell.gauge == gauges.IMPORT
        asked |= {"gauge": cell.gauge, "allowed": cell.allowed}
        # Every Python reads marshal's second format.
        request.write_bytes(marshal.dumps(asked, 2) if is_bare else json.dumps(asked).encode())
        environment = self.environments[cell.environment]
        uuid = self._gpu.uuid if self._gpu and watch else None
        own = self.variables.for_sample(
            environment, self.machine.threads, uuid, task.cache, self._driver
        )
        policy = None
        if self._confinement:
            own |= self._confinement.variables(environment)
            policy = self._policy(task, request, own, gpu=bool(uuid))
        return Launch(
            environment.interpreter,
            request,
            folder=self._workspace.folder(cell),
            variables=own | cell.variables | ({"PERFREPRO_AT": ""} if is_bare else {}),
            entry="startup.py" if is_bare else "__main__.py",
            limit=cell.allowed,
            keep=self.turn.locks,
            look=watch.look if watch else None,
            policy=policy,
        )

    def _policy(self, task: _Task, request: Path, variables: dict[str, str], gpu: bool) -> Policy:
        """What the run reads afterwards is made here, so that no link can take its place."""
        assert self._confinement
        cell, observed = task.cell, (task.observe or {}).get("out")
        written = [request.with_name("events"), *([Path(observed)] if observed else [])]
        for file in written:
            file.touch()
        folder, copy = self._workspace.folder(cell), self._workspace.file(cell).parent
        return self._confinement.policy(
            self.environments[cell.environment],
            variables,
            folders=(task.cache, folder, *([] if copy.is_relative_to(folder) else [copy])),
            read=[PROBE, request, *filter(None, [self._driver])],
            written=[*written, *channels(request)],
            gpu=gpu,
        )

    def _run(self, tasks: Sequence[_Task], round_id: str) -> list[Sample]:
        befores = [self._files.prepare(task.cell) for task in tasks]
        now = datetime.now(timezone.utc)
        watch = GpuWatch(self._gpu) if self._gpu and tasks[0].cell.device != "cpu" else None
        with ExitStack() as stack:
            folders, slots = [], []
            for task in tasks:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
                child = Child(self._launch(task, folder, len(tasks) > 1, watch))
                if task.beside:
                    stack.enter_context(task.beside(child))
                stack.callback(child.close)
                folders.append(folder)
                length = task.seconds if task.cell.script else task.cell.calls
                slots.append(Slot(child, length, task.crowded, task.wall))
            beside, is_group = self.turn.has_company(), len(tasks) > 1
            (run_scripts if is_group and tasks[0].cell.script else run_calls)(slots, self.cores)
            shared = {
                "round": round_id,
                "started": now.isoformat(timespec="seconds"),
                "begun": now.timestamp(),
                "beside": beside or self.turn.has_company(),
                **(watch.facts() if watch else {}),
            }
            return [
                stored.restore(
                    Sample,
                    self._facts(task, slot, *rest, now.timestamp())
                    | {"slices": slot.child.slices * is_group, **shared},
                )
                for task, slot, rest in zip(
                    tasks, slots, zip(folders, befores, strict=True), strict=True
                )
            ]

    def postable(self, text: str, cell: Cell) -> str:
        text = self._workspace.postable(concealed(text, self._secrets), cell)
        return self.variables.concealed(text)

    def _error(self, error: Reason, cell: Cell, ended: Ended, missed: Sequence[Missed]) -> Reason:
        """With what perfrepro itself may have done to cause it."""
        message = error.text if isinstance(error, Verbatim) else ""
        if variable := self.variables.held_back_in(message):
            error = LackedSecret(error, variable)
        if self._confinement:
            error = self._confinement.explained(error, ended.met, missed, ended.tail)
        return stored.with_text(error, functools.partial(self.postable, cell=cell))

    def _facts(
        self, task: _Task, slot: Slot, folder: Path, before: Before, begun: float
    ) -> dict[str, Any]:
        cell, ended = task.cell, slot.child.ended
        assert ended
        events = read_events(cell, folder / "events", ended)
        if not events.done and shutil.disk_usage(self._scratch).free < 1_000_000:
            raise OSError(errno.ENOSPC, "No space left on device", str(self._scratch))
        facts = events.facts | self._files.facts(cell, before, events, begun)
        if task.tree and facts.get("gauge"):
            task.tree.add_to(facts["gauge"])
        missed: list[Missed] = []
        if self._confinement:
            tried = stored.restore(tuple[Missed, ...], facts.get("missed", ()))
            missed += dict.fromkeys(
                self._confinement.missed(tried, self.environments[cell.environment])
            )
        facts["missed"] = list(map(vars, missed))
        if facts["status"] != "ok":
            lines = self.postable(ended.tail, cell).strip().splitlines()[-_TAIL_LINES:]
            facts["tail"] = "\n".join(line[:300] for line in lines)
            facts["error"] = self._error(facts["error"], cell, ended, missed)
        if self._secrets:  # a label or a result that a report quotes may repeat one
            hide = functools.partial(without, secrets=self._secrets)
            for stream in (facts["stdout"], facts["stderr"]):
                stream["early"] = len(hide(stream["head"][: stream["early"]]))
            facts |= {name: stored.with_text(facts[name], hide) for name in facts.keys() & _QUOTED}
        return facts | {
            "key": self.keys[cell.name],
            "cell": cell.name,
            "cold": task.cold,
            "random_seed": task.seed,
            "crowded": task.crowded,
            "busy": slot.busy,
        }
