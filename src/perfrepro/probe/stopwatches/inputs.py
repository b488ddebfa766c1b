"""The data that timed code can reach, saved so that it can be put back as it was."""

from __future__ import annotations

import array
import collections
import functools
import inspect
import io
import operator
import sys
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Iterable, Iterator

from ..origins import OWN, origin

_SCALARS = (int, float, complex, bool, str, bytes, type(None))
_COLLECTIONS = (list, set, collections.deque)
_CACHE = type(functools.lru_cache(maxsize=None)(abs))
_MOST_OBJECTS, _MOST_BYTES = 100_000, 200_000_000
_FEW = 100  # items; a longer collection that begins with a scalar is taken to hold only those


def _names_of(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_of(inner)


def variables_of(function: Any) -> dict[str, Any]:
    """Those outside it that a function of the user's refers to. Any other value has none."""
    if type(function) is not FunctionType or origin(function.__code__.co_filename) != OWN:
        return {}
    outer, code = function.__globals__, function.__code__
    found = {name: outer[name] for name in _names_of(code) if name in outer}
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    found.update(
        zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1])
    )
    return found


def _is_the_users(owner: Any) -> bool:
    """`owner` is a class or a module."""
    module = owner if isinstance(owner, ModuleType) else sys.modules.get(owner.__module__)
    path = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(path, str) and origin(path) == OWN


def _is_array(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ()))


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, (*_COLLECTIONS, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return () if len(items) > _FEW and type(next(iter(items))) in _SCALARS else items
    if isinstance(value, functools.partial):
        return (value.func, value.args, value.keywords)
    if isinstance(value, (MethodType, BuiltinMethodType)):
        return (value.__self__, getattr(value, "__func__", None))
    if isinstance(value, (type, ModuleType)):
        members = vars(value).items() if _is_the_users(value) else ()
        return [member for name, member in members if not name.startswith("__")]
    if type(value) is FunctionType:
        return vars(value).values()
    return (getattr(value, "__dict__", None), type(value)) if _is_the_users(type(value)) else ()


class _Saved:
    """One object's contents, without those of its parts. `size` is about its bytes."""

    size = 0

    def has_changed(self) -> bool:
        raise NotImplementedError

    def put_back(self) -> None:
        raise NotImplementedError


def _differ(items: list[Any], now: Any) -> bool:
    return len(items) != len(now) or any(map(operator.is_not, items, now))


class _Items(_Saved):
    def __init__(self, held: Any) -> None:
        self._held, self._items, self.size = held, list(held), 8 * len(held)

    def has_changed(self) -> bool:
        return _differ(self._items, self._held)

    def put_back(self) -> None:
        self._held.clear()
        (self._held.update if isinstance(self._held, set) else self._held.extend)(self._items)
        if isinstance(self._held, list):  # leaves room, or the next append would move the list
            self._held.append(None)
            self._held.pop()


class _Entries(_Saved):
    def __init__(self, held: Any) -> None:
        self._held, self._keys, self._values = held, list(held), list(held.values())
        self.size = 16 * len(held)

    def has_changed(self) -> bool:
        return _differ(self._keys, self._held) or _differ(self._values, self._held.values())

    def put_back(self) -> None:
        self._held.clear()
        for key, value in zip(self._keys, self._values):
            self._held[key] = value


class _Attributes(_Entries):
    """Of a library's object, such as a data frame. What it builds at first use is no change."""

    def has_changed(self) -> bool:
        pairs = zip(self._values, map(self._held.get, self._keys))
        return any(a is not b and type(a) is type(b) and type(a) not in _SCALARS for a, b in pairs)


class _Buffer(_Saved):
    def __init__(self, held: Any) -> None:
        self._held, self._copy = held, held.copy() if _is_array(held) else held[:]
        self.size = sys.getsizeof(self._copy)

    def has_changed(self) -> bool:
        if _is_array(self._held):
            return bool(self._held.tobytes() != self._copy.tobytes())
        return bytes(self._held) != bytes(self._copy)

    def put_back(self) -> None:
        self._held[... if _is_array(self._held) else slice(None)] = self._copy


class _Position(_Saved):
    def __init__(self, file: Any) -> None:
        self._file, self._at = file, file.tell()

    def has_changed(self) -> bool:
        return not self._file.closed and bool(self._file.tell() != self._at)

    def put_back(self) -> None:
        self._file.seek(self._at)


class _Cache(_Saved):
    """It can only be emptied. The next run fills it again."""

    def __init__(self, function: Any) -> None:
        self._function, self._info = function, function.cache_info()
        self._has_grown = False

    def has_changed(self) -> bool:
        self._has_grown |= bool(self._function.cache_info().currsize > self._info.currsize)
        return self._has_grown

    def put_back(self) -> None:
        self._function.cache_clear()


def _saved(value: Any, room: int) -> _Saved | None:
    if isinstance(value, (*_COLLECTIONS, dict)):
        kind = _Entries if isinstance(value, dict) else _Items
        return kind(value) if 16 * len(value) < room else None
    if _is_array(value):
        return _Buffer(value) if value.flags.writeable and value.nbytes < room else None
    if isinstance(value, (bytearray, array.array)):
        return _Buffer(value) if sys.getsizeof(value) < room else None
    if isinstance(value, io.IOBase):
        is_input = isinstance(value, (io.StringIO, io.BytesIO)) or not value.writable()
        return _Position(value) if is_input and value.seekable() else None
    if isinstance(value, _CACHE):
        return _Cache(value)
    is_data = not callable(value) and not isinstance(value, ModuleType)
    if is_data and hasattr(value, "__dict__") and not _is_the_users(type(value)):
        return _Attributes(vars(value))
    return None


def is_iterator(value: Any) -> bool:
    """Files and cursors, which can be closed, are more than that."""
    kind = type(value)
    return inspect.isgenerator(value) or (hasattr(kind, "__next__") and not hasattr(kind, "close"))


def is_used_up(iterator: Any, may_take: bool = False) -> bool:
    """Most iterators tell only when an item is asked for, which `may_take` allows."""
    if inspect.isgenerator(iterator):
        return iterator.gi_frame is None
    left = operator.length_hint(iterator, -1)
    if left < 0 and may_take and type(iterator).__module__ in ("builtins", "itertools", "_csv"):
        return next(iterator, _Saved) is _Saved
    return left == 0


class Inputs:
    """What some variables lead to. Each object goes by the nearest variable's name."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.iterators: dict[int, tuple[str, Any]] = {}
        self._saved: list[tuple[str, _Saved]] = []
        self._seen: set[int] = set()
        found, room = list(variables.items()), _MOST_BYTES
        for name, value in found:
            if type(value) in _SCALARS or id(value) in self._seen:
                continue
            self._seen.add(id(value))
            if is_iterator(value) and (variables.get(name) is value or not is_used_up(value)):
                self.iterators[id(value)] = name, value
            if saved := _saved(value, room):
                self._saved.append((name, saved))
                room -= saved.size
            if len(found) < _MOST_OBJECTS:
                found.extend(variables_of(value).items())
                found.extend((name, part) for part in _parts(value))

    def reaches(self, value: Any) -> bool:
        return id(value) in self._seen

    def changed(self) -> str | None:
        """The name of the first that is not as it was."""
        return next((name for name, saved in self._saved if saved.has_changed()), None)

    def put_back(self) -> None:
        for _, saved in self._saved:
            if saved.has_changed():
                saved.put_back()
