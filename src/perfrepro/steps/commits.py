"""The commits of a repository as a history, each in a worktree that the script runs in."""

import contextlib
import functools
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.cases.command import Command
from perfrepro.engine.host.turns import heavy_work
from perfrepro.errors import BuildError, InputError
from perfrepro.files import write_whole
from perfrepro.model.case import Cell
from perfrepro.model.commits import SHORT
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.names import SIDES
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.steps import CommitNotBuilt, CommitNotCheckedOut, LoadedFromCheckout
from perfrepro.model.sample import Sample
from perfrepro.model.secrets import concealed, secrets_of
from perfrepro.report.wording import sentence
from perfrepro.spawn.start import run
from perfrepro.steps.history import Unusable
from perfrepro.steps.repository import Repository, outside_git
from perfrepro.steps.session import Session
from perfrepro.steps.untracked import Untracked

WORKING_TREE = "."
_SHORTEST = 3  # characters; a shorter value is no secret, and is in every text
_WHERE_FROM = """
import importlib.util, json, sys
del sys.path[0]
specs = [importlib.util.find_spec(name) for name in sys.argv[1:] if name not in sys.modules]
print(json.dumps([sys.path, {spec.name: spec.origin for spec in specs if spec and spec.origin}]))
"""


class Commits:
    def __init__(
        self,
        repository: Repository,
        environment: Environment,
        trees: Path,
        untracked: Untracked,
        build: str | None,
        cell: Cell,
        say: Say,
    ) -> None:
        self._repository, self._environment, self._trees = repository, environment, trees
        self._root, self._build, self._say = repository.root, build, say
        self._failures: dict[str, Reason | None] = {}
        self._untracked = untracked
        self._script = None if cell.module else Path(cell.workload).name

    def _within(self, path: Path | str) -> Path | None:
        """Its place in the checkout."""
        real = Path(path).resolve()
        is_inside = real.is_relative_to(self._root) and not real.is_relative_to(self._trees)
        return real.relative_to(self._root) if is_inside else None

    def _importable(self) -> dict[str, Path]:
        """The names that the repository may offer, each with the folder that holds it."""
        tracked, found = self._repository.tracked, {}
        for file in sorted(tracked, key=lambda file: -len(file.parts)):
            is_package = file.name == "__init__.py"
            module = file.parent if is_package else file.with_suffix("")
            is_top = module.parent / "__init__.py" not in tracked and module.name.isidentifier()
            if file.suffix == ".py" and is_top and (is_package or len(file.parts) <= 2):
                found[module.name] = module.parent
        return found

    @functools.cached_property
    def _roots(self) -> list[Path]:
        """The folders of the checkout that the interpreter imports from, or has a copy of."""
        names = self._importable()
        command = [self._environment.interpreter, "-c", _WHERE_FROM, *names]
        done = run(command, variables=os.environ)
        if done.returncode:
            raise BuildError(f"the interpreter cannot say what it imports: {done.stderr[-500:]}")
        path, origins = json.loads(done.stdout.splitlines()[-1])
        folders = {folder for file in self._repository.tracked for folder in file.parents}
        roots = [place for entry in path if (place := self._within(entry)) in folders]
        for name, origin in origins.items():
            is_copy = "-packages/" in origin and str(names[name]) in (".", "src")
            if is_copy or self._within(origin) in self._repository.tracked:
                roots.append(names[name])
        # Older commits may have another of the usual layouts.
        return list(dict.fromkeys([*filter(None, roots), *[Path(), Path("src")] * bool(roots)]))

    def _run_build(self, tree: Path, command: str) -> Reason | None:
        variables = outside_git()
        variables["PATH"] = f"{Path(self._environment.interpreter).parent}:{variables.get('PATH')}"
        log = tree.with_suffix(".log")
        with log.open("wb") as output:
            words = ["/bin/sh", "-c", command]
            done = run(words, variables=variables, folder=tree, stdout=output, stderr=output)
        if done.returncode == 0:
            return None
        last = " ".join(log.read_text(errors="replace").strip().splitlines()[-3:])
        secrets = [one for one in secrets_of(variables, command.split()) if len(one) > _SHORTEST]
        return CommitNotBuilt(tree.name, done.returncode, scrub(concealed(last, secrets))[-300:])

    def _make(self, commit: str, tree: Path) -> Reason | None:
        """Untracked files come after the build, which would take old products for its own."""
        self._say(f"{tree.name}: {'building' if self._build else 'checking out'}{ONGOING}")
        try:
            self._repository.check_out(commit, tree)
        except BuildError as error:
            return CommitNotCheckedOut(tree.name, scrub(str(error)))
        self._untracked.cut_links(tree)
        if self._build and (failure := self._run_build(tree, self._build)):
            return failure
        self._untracked.fill(tree)
        tree.with_suffix(".ready").touch()
        return None

    def _tree(self, commit: str) -> Path:
        if commit == WORKING_TREE:
            return self._root
        tree = self._trees / commit[:SHORT]
        with heavy_work():
            if commit not in self._failures and not tree.with_suffix(".ready").exists():
                self._failures[commit] = self._make(commit, tree)
            if failure := self._failures.get(commit):
                raise Unusable(failure)
            self._untracked.unshare_written(tree)
        return tree

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        """The script is today's at every commit, so that only what it imports differs."""
        tree, script = self._tree(point), Path(cell.workload)

        def moved(path: Path) -> Path:
            place = self._within(path)
            return path if place is None else tree / place

        copy, directory = moved(script.parent) / script.name, moved(Path.cwd())
        directory.mkdir(parents=True, exist_ok=True)
        if not cell.module and tree != self._root and copy.parent.resolve().is_relative_to(tree):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy2(script, copy)
        given = cell.variables.get("PYTHONPATH") or os.environ.get("PYTHONPATH") or ""
        path = [moved(Path(entry).absolute()) for entry in given.split(":") if entry]
        path += [tree / root for root in self._roots]
        variables = cell.variables | {"PYTHONPATH": ":".join(map(str, dict.fromkeys(path)))}
        placed = replace(cell, variant=tree.name, workload=str(copy), directory=str(directory))
        placed = replace(placed, variables=variables if path else cell.variables)
        return replace(placed, environment=self._environment.name), self._environment

    def against(self, newer: str, older: str) -> str:
        return f"at {newer[:SHORT]} than at {older[:SHORT]}"

    def require_checked_out(self, measured: Measured, commits: Sequence[str]) -> None:
        """Of a comparison whose cells are named as its sides are."""
        own = [side for side, one in zip(SIDES, commits, strict=True) if one != WORKING_TREE]
        samples = [one for one in measured.samples if re.split("[@.]", one.cell)[0] in own]
        try:
            self.check(replace(measured, samples=tuple(samples)))
        except Unusable as error:
            raise InputError(sentence(error.reason)) from None

    def check(self, measured: Measured) -> None:
        tracked = self._repository.tracked
        for sample in measured.samples:
            code = [name for name in sample.code or () if not name.endswith("/")]
            for place in filter(None, map(self._within, code)):
                if (place.suffix == ".py" and place in tracked) or place / "__init__.py" in tracked:
                    raise Unusable(LoadedFromCheckout(sample.cell.partition("@")[0], str(place)))
        self._require_own_code(measured.samples)

    def _require_own_code(self, samples: Sequence[Sample]) -> None:
        """Without that, the two ends are equal whatever the commits did."""
        files = (Path(n) for sample in samples for n in sample.code or () if not n.endswith("/"))
        own = {file.name for file in files if file.resolve().is_relative_to(self._trees)}
        if samples and all(one.status == "ok" for one in samples) and not own - {self._script}:
            raise InputError(
                "the script loads nothing from this repository, and is itself the same at every "
                'commit; to run each commit\'s own script, give it as "-m MODULE"'
            )


class Revisions:
    """Some of the repository that the user is in."""

    def __init__(self, command: Command, names: Sequence[str], options: Sequence[str] = ()) -> None:
        self.commits: list[str] = []
        if names:
            self.repository = Repository(Path.cwd(), command.script.absolute().parent)
            self.commits = [
                name
                if name == WORKING_TREE and not options
                else self.repository.commit(name, option)
                for name, option in zip(names, options or ["--git"] * len(names), strict=True)
            ]

    @contextlib.contextmanager
    def history(
        self,
        session: Session,
        environment: Environment,
        cell: Cell,
        journals: Path,
        build: str | None = None,
    ) -> Iterator[Commits]:
        ours = (session.results_folder, session.report_folder)
        for folder in (folder for folder in ours if not (folder / ".gitignore").exists()):
            write_whole(folder / ".gitignore", "*\n")
        trees = (journals / "trees").resolve()
        trees.mkdir(parents=True, exist_ok=True)
        untracked = Untracked(self.repository, trees / "untracked", ours, session.say)
        try:
            yield Commits(self.repository, environment, trees, untracked, build, cell, session.say)
        except Unusable as error:
            raise BuildError(sentence(error.reason)) from None
        shutil.rmtree(trees)
