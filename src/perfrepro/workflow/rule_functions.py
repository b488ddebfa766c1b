"""The functions that the rules name: inputs, params and resources. None of them writes."""

import math
import os
import time
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

from perfrepro import stored
from perfrepro.engine import layout
from perfrepro.engine.host.gpu import find_gpus
from perfrepro.engine.host.machine import default_threads, usable_cores
from perfrepro.errors import InputError, nearest
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Spec
from perfrepro.steps.explain import STEPS, Step
from perfrepro.workflow import claimed_files
from perfrepro.workflow.lifecycle import without_traceback
from perfrepro.workflow.plan import Plan
from perfrepro.workflow.staleness import Work, code_digest, record_at

_SPARE_MINUTES = 15
_VERDICTS_OF_A_STEP = 6  # that use up their budget; a longer search goes on in its next attempt
_SUMMARY = (layout.REPORT_TEXT, layout.VERDICTS, layout.SAMPLES, layout.MATRIX)


def _showable(paths: list[Path]) -> list[str]:
    """As inputs. Snakemake takes braces for wildcards, and a date in the future for clock skew."""
    files = (path for path in paths if path.is_file() and path.stat().st_mtime <= time.time())
    names = (os.path.relpath(p) if p.is_relative_to(Path.cwd()) else str(p) for p in files)
    return [name for name in names if "{" not in name and "}" not in name]


def cores_of_a_block(workflow: Any, conditions: Conditions, elsewhere: bool) -> int:
    """All, unless several GPUs can each have the threads that a block needs."""
    cores: int = workflow.resource_settings.cores or 1
    if conditions.device != "cuda" or elsewhere or not (gpus := find_gpus()):
        return cores
    fitting = len(usable_cores()) // (conditions.threads or default_threads(gpus[0]))
    return max(cores // max(min(len(gpus), fitting), 1), 1)


class Answers:
    def __init__(self, workflow: Any, plan: Plan) -> None:
        self.workflow, self.plan = workflow, plan
        self.first_rank = 2 * len(plan.cases) + 1
        self.later_steps = [
            name for name, step in STEPS.items() if step.needs and not step.is_optional
        ]
        self._cases = {case.slug: case for case in self.plan.cases}
        self._blocks = {b.name: b for case in self.plan.cases for b in case.blocks}

    @cached_property
    def work(self) -> Work:
        return Work(self.plan)

    def _known(self, name: str, among: dict[str, Any], kind: str) -> Any:
        with without_traceback():
            if name not in among:
                raise InputError(f'this run has no {kind} "{name}"; {nearest(name, among)}')
        return among[name]

    def spec(self, wildcards: Any) -> Spec:
        spec: Spec = self._known(wildcards.environment, self.plan.specs, "environment")
        return spec

    def case(self, wildcards: Any) -> Case:
        case: Case = self._known(wildcards.case, self._cases, "case")
        return case

    def block(self, wildcards: Any) -> Block:
        block: Block = self._known(f"{wildcards.case}/{wildcards.block}", self._blocks, "block")
        return block

    def main_part(self, wildcards: Any) -> Block:
        block: Block = self._known(wildcards.case, self.plan.mains, "main claim of the case")
        return block

    def builds(self, block: Block) -> dict[str, str]:
        keys = self.plan.uses[block.name.partition("/")[0]]
        names = (name for name in block.environments if name in keys)
        return {name: layout.BUILD.format(environment=keys[name]) for name in names}

    def step(self, wildcards: Any) -> Step:
        """The first has a rule of its own, without that wildcard."""
        return STEPS[wildcards.get("step", "real")]

    def case_builds(self, case: Case) -> dict[str, str]:
        block = case.main_block  # all claims that share a cell with the main one
        return self.builds(block) if block else {}

    def _redo_unless(self, stands: bool, output: str) -> None:
        """For what Snakemake cannot see. Without its notes on a file, it sees no change either."""
        dag, notes = self.workflow.dag, self.workflow.persistence
        if os.path.lexists(output) and not (stands and notes.metadata(IOFile(output))):
            dag.forcefiles.add(output)

    # Inputs

    def sources(self, wildcards: Any) -> list[str]:
        spec = self.spec(wildcards)
        locks = [Path(one.lock_file) for one in (spec, spec.stand_in) if one and one.lock_file]
        specs = [lock.with_name("spec.yaml") for lock in locks]
        return _showable([Path(spec.file)] if spec.file else [*specs, *locks])

    def environments(self, wildcards: Any) -> list[str]:
        return list(self.builds(self.block(wildcards)).values())

    def main_environments(self, wildcards: Any) -> list[str]:
        return list(self.builds(self.main_part(wildcards)).values())

    def main(self, wildcards: Any) -> list[str]:
        """For the block that goes on from its samples."""
        part = self.plan.mains.get(wildcards.case)
        is_own = part and part.name == self.block(wildcards).name
        return [layout.MAIN.format(case=wildcards.case)] if is_own else []

    def workloads(self, wildcards: Any) -> list[str]:
        block = self.block(wildcards)
        names = sorted({cell.workload for cell in block.cells.values()})
        return _showable([Path(block.folder, name) for name in names])

    def blocks(self, wildcards: Any) -> list[str]:
        """Of one case, or of all for a rule without that wildcard."""
        cases = [self.case(wildcards)] if wildcards else self.plan.cases
        return [layout.record_of(block.name) for case in cases for block in case.blocks]

    def case_environments(self, wildcards: Any) -> list[str]:
        return list(self.case_builds(self.case(wildcards)).values())

    def needed_answers(self, wildcards: Any) -> list[str]:
        needs = self.step(wildcards).needs
        return [layout.ANSWER.format(case=wildcards.case, step=name) for name in needs]

    def answers(self, wildcards: Any) -> list[str]:
        names = ["real", *self.later_steps] if self.plan.explain else ()
        return [layout.ANSWER.format(case=wildcards.case, step=name) for name in names]

    def comments(self, wildcards: Any) -> list[str]:
        return [layout.COMMENT.format(case=slug) for slug in self._cases]

    # Params: Snakemake runs a job again when its digest changes.

    def build_digest(self, wildcards: Any) -> str:
        record = layout.BUILD.format(**wildcards)
        with without_traceback():
            self._redo_unless(self.work.build_stands(record), record)
            return self.work.of_build(self.spec(wildcards))

    def _measuring_digest(self, block: Block, record: str) -> str:
        if not self.workflow.is_main_process:
            return ""
        with without_traceback():
            self._redo_unless(self.work.block_stands(record), record)
            return self.work.of_block(block)

    def block_digest(self, wildcards: Any) -> str:
        return self._measuring_digest(self.block(wildcards), layout.BLOCK.format(**wildcards))

    def main_digest(self, wildcards: Any) -> str:
        return self._measuring_digest(self.main_part(wildcards), layout.MAIN.format(**wildcards))

    def step_digest(self, wildcards: Any) -> str:
        """With the day, for the steps that ask the index what there is."""
        if not self.workflow.is_main_process:
            return ""
        step = self.step(wildcards)
        record = layout.ANSWER.format(case=wildcards.case, step=step.name)
        answer = record_at(step.kind, record)
        self._redo_unless(answer is not None and not answer.is_open, record)
        day = date.today().isoformat() if step.name == "newest" else None
        return stored.digest(self.case(wildcards), day, code_digest("steps/**/*"))

    def cells(self, wildcards: Any) -> str:
        return " ".join(self.block(wildcards).cells)

    def case_digest(self, wildcards: Any) -> str:
        case, comment = self.case(wildcards), layout.COMMENT.format(**wildcards)
        self._redo_unless(
            claimed_files.stand([comment], f"{case.slug}/", f"plots/{case.slug}."), comment
        )
        return stored.digest(case, self.plan.command, code_digest("report/**/*"))

    def report_digest(self, wildcards: Any) -> str:
        self._redo_unless(claimed_files.stand(_SUMMARY), layout.REPORT_TEXT)
        self._redo_unless(True, layout.PASSED)
        return stored.digest(self.plan.command, code_digest("report/**/*"))

    # Resources

    @cached_property
    def cores(self) -> int:
        return cores_of_a_block(self.workflow, self.plan.conditions, self.plan.elsewhere)

    def gpus(self, wildcards: Any) -> int:
        return int(self.plan.conditions.device == "cuda")

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """The first look may overrun the budget, so each new attempt gets longer."""
        return (math.ceil(self.block(wildcards).budget / 60) * 2 + _SPARE_MINUTES) * attempt

    def step_minutes(self, wildcards: Any, attempt: int) -> int:
        block = self.case(wildcards).main_block
        verdict = math.ceil(block.budget / 60) if block else 0
        return (verdict * _VERDICTS_OF_A_STEP + _SPARE_MINUTES) * attempt

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {slug: len(self._cases) - number for number, slug in enumerate(self._cases)}

    @cached_property
    def _main_builds(self) -> set[str]:
        return {path for part in self.plan.mains.values() for path in self.builds(part).values()}

    def rank(self, wildcards: Any) -> int:
        """One case after another, so that each one's report comes early."""
        return self._ranks[wildcards.case]

    def main_rank(self, wildcards: Any) -> int:
        return len(self._cases) + self.rank(wildcards)

    def build_rank(self, wildcards: Any) -> int:
        """What a main claim waits for comes before the other claims."""
        return len(self._cases) + 1 if layout.BUILD.format(**wildcards) in self._main_builds else 0
