"""Keeps a folder's reading and the case that is built from it. No edited file is replaced."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.cases import settled
from perfrepro.environments.releases import releases
from perfrepro.errors import InputError
from perfrepro.inputs.scripts import package_of
from perfrepro.inputs.text import read_text
from perfrepro.model.case import Reader
from perfrepro.model.progress import Say
from perfrepro.owned import OwnedFolder, keep_aside
from perfrepro.reading.chat import Chat, Server
from perfrepro.reading.folder import Written, write_case
from perfrepro.reading.issue import Issue
from perfrepro.reading.locking import Options
from perfrepro.reading.readers import GaveUp, by_model, completed, foreign_lines
from perfrepro.reading.rules import by_rules
from perfrepro.reading.schema import Reading, parse_reading
from perfrepro.reading.text import FILE, as_text
from perfrepro.report.wording.environments import difference

STATE = ".perfrepro-reading.json"
_LIMIT_MB, _MOST_ADDED = 1, 4


@dataclass(frozen=True)
class Readers:
    """Who is asked to read, in place of the rules."""

    file: Path | None = None
    model: str | None = None
    server: Server = field(default_factory=Server)

    def read(self, issue: Issue, say: Say, setbacks: Sequence[str] = ()) -> Reading:
        if self.file:
            found = parse_reading(read_text(self.file, _LIMIT_MB), str(self.file))
        elif self.model:
            found = by_model(issue, Chat(self.server, self.model, say), setbacks)
        else:
            found = by_rules(issue)
        return completed(found, issue)


@dataclass(frozen=True)
class State:
    issue: str = ""  # a digest of its text
    given: str | None = None  # a digest of the file that was the reading
    model: str | None = None
    setbacks: tuple[str, ...] = ()  # that the model was told of
    added: tuple[str, ...] = ()  # packages that a run has missed
    built_from: str | None = None  # a digest of the reading; None until the case is whole
    files: tuple[str, ...] = ()  # of the case
    lock_failures: tuple[str, ...] = ()


class ReadFolder:
    def __init__(
        self, out: Path, case: Path, issue: Issue, readers: Readers, options: Options, say: Say
    ) -> None:
        """`case` is `out`, or a folder in it."""
        self.out, self.case, self.file = out, case, out / FILE
        self.issue, self._options, self._say = issue, options, say
        is_own = readers.file and readers.file.resolve() == self.file.resolve()
        self._readers = replace(readers, file=None) if is_own else readers
        has_state = (out / STATE).exists()
        self.state = stored.load(State, out / STATE) if has_state else State()
        self._is_older = not has_state and (case / "case.yaml").exists()

    def _save(self, state: State) -> None:
        self.state = replace(state, issue=stored.digest(self.issue.text))
        stored.save(self.out / STATE, self.state)

    @property
    def is_of_issue(self) -> bool:
        return self.state.issue == stored.digest(self.issue.text)

    @property
    def _is_case_edited(self) -> bool:
        """A case without a state may have been."""
        ours = OwnedFolder(self.out)
        present = (name for name in self.state.files if (self.out / name).exists())
        return self._is_older or not all(map(ours.is_ours, present))

    def _require_unedited(self) -> None:
        if self._is_case_edited:
            was = "was not made from a reading" if self._is_older else "was edited too"
            raise InputError(
                f"the reading has changed, and the case in {self.case} {was}; nothing was "
                f"replaced. Undo one of the changes, or delete {self.case / 'case.yaml'} to have "
                "the case built from the reading"
            )

    def _write(self, reading: Reading, state: State) -> None:
        if (self.case / "case.yaml").exists():
            self._require_unedited()
        OwnedFolder(self.out).write(FILE, as_text(reading))
        self._save(state)

    def _read(self) -> None:
        """Without an option, the folder keeps the reader that it has."""
        readers, state = self._readers, self.state
        given = stored.digest(read_text(readers.file, _LIMIT_MB)) if readers.file else None
        is_other = (given or readers.model) and (given, readers.model) != (state.given, state.model)
        if is_other or not (self.file.exists() or (self.case / "case.yaml").exists()):
            state = replace(state, given=given, model=readers.model, setbacks=(), added=())
            self._write(readers.read(self.issue, self._say), state)

    def read_again(self) -> None:
        """The issue was edited. What the user has corrected stays."""
        if OwnedFolder(self.out).is_ours(FILE) and not self._is_case_edited:
            state = replace(self.state, model=self._readers.model, setbacks=())
            self._write(self._readers.read(self.issue, self._say), state)

    def lock_again(self) -> None:
        """The next `settle` builds the case anew, unless the user has edited it."""
        if self.state.built_from and not self._is_case_edited:
            self._save(replace(self.state, built_from=None))

    def _reading(self) -> Reading:
        reading = parse_reading(read_text(self.file, _LIMIT_MB), str(self.file))
        added = [name for name in self.state.added if name not in reading.packages]
        notes = (f"{name} was installed too, as the code failed without it." for name in added)
        return reading.changed(
            title=reading.title or self.issue.title,
            packages=reading.packages | dict.fromkeys(added),
            notes=[*reading.notes, *notes],
        )

    def _build(self, reading: Reading, mark: str) -> Written:
        state, ours = self.state, OwnedFolder(self.out)
        is_read = state.given or state.model or not ours.is_ours(FILE)
        reader = Reader(state.model, foreign_lines(reading, self.issue)) if is_read else None
        with tempfile.TemporaryDirectory() as name:
            written = write_case(reading, reader, Path(name), self._options, self._say, difference)
            inner, paths = self.case.relative_to(self.out), sorted(Path(name).rglob("*"))
            files = {str(inner / p.relative_to(name)): p.read_bytes() for p in paths if p.is_file()}
        self._save(replace(state, built_from=None, files=tuple({*state.files, *files})))
        if (self.case / settled.FILE).exists():
            keep_aside(self.case / settled.FILE)
        ours.remove(name for name in state.files if name not in files)
        ours.write_all(files)
        self._is_older = False
        self._save(
            replace(state, built_from=mark, files=tuple(files), lock_failures=written.lock_failures)
        )
        return written

    def settle(self) -> Written | None:
        """Builds the case, unless it is that of the reading. Nothing is executed."""
        self._read()
        has_case = (self.case / "case.yaml").exists()
        if not self.file.exists():
            return None
        reading = self._reading()
        mark = stored.digest(reading.model_dump(exclude_defaults=True))
        if has_case and mark == self.state.built_from:
            return None
        if has_case:
            self._require_unedited()
        written = self._build(reading, mark)
        failed = "; ".join(written.lock_failures)
        return self.settle() or written if failed and self.tell(f"no lock: {failed}") else written

    def add(self, module: str, installed: Collection[str]) -> bool:
        """Whether that is a further package that the index has."""
        name, state = package_of(module.partition(".")[0]), self.state
        is_new = (
            "." not in module
            and name not in (*state.added, *installed)
            and len(state.added) < _MOST_ADDED
        )
        if not (is_new and self.file.exists() and not self._is_case_edited and releases(name)):
            return False
        self._say(f"the code misses {name}, which is added")
        self._save(replace(state, added=(*state.added, name)))
        return True

    def tell(self, setback: str) -> bool:
        """Whether a model has heard of it, and given another reading."""
        state = replace(self.state, setbacks=(*self.state.setbacks, setback))
        if (
            not self._readers.model
            or self._is_case_edited
            or not OwnedFolder(self.out).is_ours(FILE)
        ):
            return False
        try:
            self._write(self._readers.read(self.issue, self._say, state.setbacks), state)
        except GaveUp:
            return False
        return True

    def note(self, stopwatches: Sequence[str]) -> None:
        ours = OwnedFolder(self.out)
        if stopwatches and ours.is_ours(FILE):
            reading = parse_reading(read_text(self.file, _LIMIT_MB), str(self.file))
            ours.write(FILE, as_text(reading, stopwatches))
