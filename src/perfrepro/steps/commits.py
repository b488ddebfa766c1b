"""The commits of a repository as a history, each in a worktree that the script runs in."""

import functools
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from perfrepro.engine.host.turns import heavy_work
from perfrepro.errors import BuildError, InputError
from perfrepro.lifetime import die_with_parent
from perfrepro.model.case import Cell
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.sample import Sample
from perfrepro.steps.history import Unusable
from perfrepro.steps.repository import Repository, outside_git

SHORT = 10  # digits of a hash
_BUILT = (".so", ".pyc", ".o", ".a")  # these are made from the checkout's code, not the commit's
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
        build: str | None,
        cell: Cell,
        say: Say,
    ) -> None:
        self._repository, self._environment, self._trees = repository, environment, trees
        self._root, self._build, self._say = repository.root, build, say
        self._failures: dict[str, str] = {}
        # Were these links, a path relative to them would lead back into the checkout.
        self._entered = (Path(cell.workload).parent.resolve(), Path.cwd().resolve(), trees)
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
        done = subprocess.run(command, capture_output=True, text=True)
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

    def _run_build(self, tree: Path, command: str) -> None:
        variables = outside_git()
        variables["PATH"] = f"{Path(self._environment.interpreter).parent}:{variables.get('PATH')}"
        log = tree.with_suffix(".log")
        with (
            log.open("wb") as output,
            subprocess.Popen(
                command,
                shell=True,
                cwd=tree,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=functools.partial(die_with_parent, os.getpid()),
            ) as process,
        ):
            try:
                process.wait()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            last = " ".join(log.read_text(errors="replace").strip().splitlines()[-3:])
            raise BuildError(f"its build ended with status {process.returncode}: {last[-300:]}")

    def _link(self, tree: Path, name: Path) -> None:
        """Data and helpers that no commit has. After the build, which must not write to them."""
        link, real = tree / name, self._root / name
        if name.suffix in _BUILT or name.name == "__pycache__" or real == self._trees:
            return
        if any(folder.is_relative_to(real) for folder in self._entered):
            for entry in real.iterdir():
                self._link(tree, name / entry.name)
        elif not os.path.lexists(link) and link.parent.resolve().is_relative_to(tree):
            with suppress(FileExistsError, NotADirectoryError):  # this commit has a file there
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(real)

    def _tree(self, commit: str) -> Path:
        tree = self._trees / commit[:SHORT]
        ready = tree.with_suffix(".ready")
        if commit not in self._failures and not ready.exists():
            self._say(f"{tree.name}: {'building' if self._build else 'checking out'}{ONGOING}")
            try:
                with heavy_work():
                    self._repository.check_out(commit, tree)
                    if self._build:
                        self._run_build(tree, self._build)
                for name in self._repository.untracked:
                    self._link(tree, name)
                ready.touch()
            except BuildError as error:
                self._failures[commit] = scrub(f"{tree.name}: {error}")
        if commit in self._failures:
            raise Unusable(self._failures[commit])
        return tree

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        """The script is today's at every commit, so that only what it imports differs."""
        tree, script = self._tree(point), Path(cell.workload)

        def moved(path: Path) -> Path:
            place = self._within(path)
            return path if place is None else tree / place

        copy, directory = moved(script.parent) / script.name, moved(Path.cwd())
        directory.mkdir(parents=True, exist_ok=True)
        if not cell.module and copy.parent.resolve().is_relative_to(tree):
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

    def check(self, measured: Measured) -> None:
        tracked = self._repository.tracked
        for sample in measured.samples:
            code = [name for name in sample.code or () if not name.endswith("/")]
            for place in filter(None, map(self._within, code)):
                if (place.suffix == ".py" and place in tracked) or place / "__init__.py" in tracked:
                    raise Unusable(
                        f"at {sample.cell.partition('@')[0]}, {place} was loaded from the checkout "
                        "and not from that commit. Either the commit lacks it, or an absolute path "
                        "or an import hook leads there"
                    )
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
