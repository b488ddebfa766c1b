"""The files that a sample opens and the folders that it lists, outside libraries and TMPDIR.

An audit hook would see more, but slows `id` and so `deepcopy` by a third.
"""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import stat
import sys
import traceback
import weakref
from types import CodeType
from typing import Any, Callable

from ..events import Events
from ..hooks import wrap
from ..imports import ImportClock
from ..origins import OURS, OWN, STANDARD, asking, library_root, origin
from .stored_work import would_make

_MOST_OPENINGS = 2000  # then the real functions are put back, which bounds the cost to milliseconds
_MOST_MISSED = 50
_MOST_READERS = 20  # lines that are examined for a cache
_TEMPORARY = os.path.join(os.environ.get("TMPDIR", "/proc"), "")
_NO_DATA = ("/proc/", "/sys/", "/etc/", _TEMPORARY)


class _Opener:
    """Not a function, which a class that holds it would turn into a method."""

    def __init__(self, real: Any, opened: Callable[..., None], failed: Callable[..., None]) -> None:
        self.__wrapped__, self._opened, self._failed = real, opened, failed
        vars(self).update(__name__=real.__name__, __module__=real.__module__, __doc__=real.__doc__)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        name = arguments[0] if arguments else None
        mode = keywords.get("flags", arguments[1] if arguments[1:] else keywords.get("mode", "r"))
        try:
            result = self.__wrapped__(*arguments, **keywords)
        except OSError as error:
            self._failed(name, mode)
            error.__traceback__ = None  # so that a traceback ends at the user's line
            raise
        self._opened(name, mode, result)
        return result

    def __eq__(self, other: Any) -> bool:
        """shutil asks whether `os.open` is in `os.supports_dir_fd`."""
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> Any:
        module = "os" if self.__wrapped__.__module__ == "posix" else "io"
        return eval, (f"__import__('{module}').{self.__wrapped__.__name__}",)


def _access(mode: Any) -> tuple[bool, bool]:
    """Whether what the file held may be read, and whether it may be written."""
    if isinstance(mode, str):
        return "r" in mode or ("a" in mode and "+" in mode), "r" not in mode or "+" in mode
    access = mode & os.O_ACCMODE
    return access != os.O_WRONLY and not mode & (os.O_TRUNC | os.O_EXCL), access != os.O_RDONLY


class Files:
    def __init__(self, events: Events, imports: ImportClock) -> None:
        self._events, self._imports = events, imports
        self._seen: set[Any] = set()
        self._left = _MOST_OPENINGS
        self._readers: dict[tuple[CodeType, int], str] = {}  # the user's lines, with a file of each
        self._writers: set[tuple[str, int]] = set()
        self._writing: weakref.WeakSet[Any] = weakref.WeakSet()
        self._hooks: tuple[tuple[Any, str], ...]
        self._hooks = ((builtins, "open"), (io, "open"), (io, "open_code"), (os, "open"))
        for module, name in self._hooks:
            setattr(module, name, _Opener(getattr(module, name), self._opened, self._not_opened))
        vars(builtins)["open"] = io.open
        for name in ("listdir", "scandir"):
            setattr(os, name, _Opener(getattr(os, name), self._listed, self._not_listed))
        self._hooks += ((os, "listdir"), (os, "scandir"))

    def _connect(self, connect: Any, database: Any, *arguments: Any, **keywords: Any) -> Any:
        self._opened(database, "r", None)
        try:
            return connect(database, *arguments, **keywords)
        except Exception:  # whose message does not name the file
            is_there = isinstance(database, (str, os.PathLike)) and os.path.exists(database)
            self._not_opened(database, "r" if is_there else "w")
            raise

    def attach(self, name: str, module: Any) -> None:
        if name == "sqlite3":
            wrap(module, "connect", self._connect)

    def stop(self) -> None:
        self._left = 0
        for module, name in self._hooks:
            if isinstance(getattr(module, name), _Opener):
                setattr(module, name, getattr(module, name).__wrapped__)

    def _looks_at(self, name: Any) -> bool:
        if self._imports.inside or self._left <= 0 or not isinstance(name, (str, os.PathLike)):
            return False
        self._left -= 1
        if self._left <= 0:
            self.stop()
        return True

    def _missed(self, name: Any, **facts: bool) -> None:
        """`glob` and `os.walk` say nothing of a folder that a sandbox denies them."""
        if self._looks_at(name) and self._events.noted["missed"] < _MOST_MISSED:
            with contextlib.suppress(OSError):
                path, own = os.fsdecode(os.path.abspath(name)), bool(asking(sys._getframe(3)))
                if not path.startswith(_NO_DATA):
                    self._events.note("missed", path=path, own=own, **facts)

    def _not_opened(self, name: Any, mode: Any) -> None:
        self._missed(name, written=_access(mode)[1])

    def _not_listed(self, name: Any, _: Any) -> None:
        self._missed(name, listed=True)

    def _listed(self, name: Any, *_: Any) -> None:
        if self._looks_at(name) and str(name) not in self._seen:
            self._seen.add(str(name))
            with contextlib.suppress(OSError):
                folder = os.fsdecode(os.path.abspath(name))
                if not (f"{folder}/".startswith(_NO_DATA) or _is_installed(f"{folder}/file")):
                    self._events.note("listed", path=folder)

    def _opened(self, name: Any, mode: Any, result: Any) -> None:
        if not self._looks_at(name):
            return
        read, written = _access(mode)
        if written and not isinstance(result, int):
            self._writing.add(result)
        if (str(name), mode) in self._seen:
            return
        self._seen.add((str(name), mode))
        with contextlib.suppress(OSError):
            path = os.fsdecode(os.path.abspath(name))
            if written and path.startswith(_TEMPORARY) and asking(sys._getframe(2)):
                self._events.note("uses", name=f'the temporary file "{path[len(_TEMPORARY) :]}"')
            if path.startswith(_NO_DATA):
                return
            found = os.stat(path)
            if stat.S_ISREG(found.st_mode) and not _is_installed(path):
                facts = {"read": read, "written": written, "modified": found.st_mtime}
                appends = "a" in mode if isinstance(mode, str) else bool(mode & os.O_APPEND)
                self._events.note("file", path=path, appended=appends and not read, **facts)
                for frame, line in traceback.walk_stack(sys._getframe()):
                    if origin(frame.f_code.co_filename) == OWN and written:
                        self._writers.add((frame.f_code.co_filename, line))
                    elif origin(frame.f_code.co_filename) == OWN:
                        self._readers.setdefault((frame.f_code, line), path)

    def note_caches(self) -> None:
        for (code, line), path in list(self._readers.items())[:_MOST_READERS]:
            wrote_at = [at for file, at in self._writers if file == code.co_filename]
            if would_make(code, line, wrote_at):
                facts = {"read": True, "written": False, "appended": False, "would_make": True}
                self._events.note("file", path=path, **facts)

    def flush(self) -> None:
        for file in list(self._writing):
            with contextlib.suppress(OSError, ValueError):
                file.flush()


def _is_installed(path: str) -> bool:
    return bool(library_root(path)) or origin(path) in (STANDARD, OURS)
