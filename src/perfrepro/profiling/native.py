"""A stopped thread's native frames, from where it is up to the interpreter's loop."""

import bisect
import contextlib
import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from perfrepro.engine.left_behind import open_plain
from perfrepro.profiling.elf import Elf
from perfrepro.profiling.tracing import Registers
from perfrepro.profiling.unwinding import Rule, rule_at
from perfrepro.spawn.procfs import system_file

_LOOP = "_PyEval_EvalFrameDefault"
_DEEPEST = 300
_UNREADABLE = (OSError, ValueError, LookupError, OverflowError, struct.error)


class NativeFrame(NamedTuple):
    file: str  # empty for code that lies in none
    symbol: str | None


class Memory:
    def __init__(self, pid: int) -> None:
        self._descriptor = os.open(f"/proc/{pid}/mem", os.O_RDONLY)

    def read(self, size: int, address: int) -> bytes:
        """Raises OSError for a wrong address, and once the process has become another program."""
        data = os.pread(self._descriptor, size, address) if 0 < address < 1 << 62 else b""
        if len(data) < size:
            raise OSError("unreadable")
        return data

    def word(self, address: int) -> int:
        return int.from_bytes(self.read(8, address), "little")

    def close(self) -> None:
        os.close(self._descriptor)


class Library:
    def __init__(self, path: str, elf: Elf | None) -> None:
        self.path, self.elf = path, elf
        self._known: dict[int, tuple[NativeFrame, Rule]] = {}

    def look_up(self, address: int) -> tuple[NativeFrame, Rule]:
        if address not in self._known:
            symbol, rule = None, Rule()
            with contextlib.suppress(*_UNREADABLE):
                symbol = self.elf.symbol(address) if self.elf else None
                rule = rule_at(self.elf, address) if self.elf else rule
            self._known[address] = NativeFrame(self.path, symbol), rule
        return self._known[address]


class Libraries:
    """Each is parsed once, for all processes."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], Library] = {}
        self._open: list[BinaryIO] = []

    def _reader(self, path: str, inode: int) -> Callable[[int, int], bytes]:
        """The process could read what it has mapped, but not what may have taken that place."""
        self._open.append(file := open_plain(path))
        if os.fstat(file.fileno()).st_ino != inode:
            raise ValueError("another file")
        return lambda size, offset: os.pread(file.fileno(), size, offset)

    def find(self, path: str, inode: int, content: Callable[[], bytes]) -> Library:
        """`content` is needed for the kernel's library, which has no file."""
        if (path, inode) not in self._known:
            elf = None
            with contextlib.suppress(*_UNREADABLE):
                if path == "[vdso]":
                    data = content()
                    elf = Elf(lambda size, offset: data[offset : offset + size])
                elif path.startswith("/"):
                    elf = Elf(self._reader(path, inode))
            self._known[path, inode] = Library(path if elf else "", elf)
        return self._known[path, inode]

    def close(self) -> None:
        for file in self._open:
            file.close()


@dataclass
class _Mapping:
    start: int
    end: int
    offset: int
    inode: int
    path: str
    placed: tuple[Library, int] | None = None  # and what is added to its own addresses


class NativeStacks:
    def __init__(self, pid: int, memory: Memory, libraries: Libraries) -> None:
        self._pid, self._memory, self._libraries = pid, memory, libraries
        self._mappings: list[_Mapping] = []
        self._starts: list[int] = []

    def _read_mappings(self) -> None:
        self._mappings = []
        for line in system_file(f"/proc/{self._pid}/maps").split("\n")[:-1]:
            addresses, rights, offset, _, inode, *path = line.split(maxsplit=5)
            if "x" in rights:
                start, end = (int(text, 16) for text in addresses.split("-"))
                mapping = _Mapping(start, end, int(offset, 16), int(inode), "".join(path))
                self._mappings.append(mapping)
        self._starts = [one.start for one in self._mappings]

    def _placed(self, one: _Mapping) -> tuple[Library, int]:
        if one.placed is None:
            library = self._libraries.find(
                one.path, one.inode, lambda: self._memory.read(one.end - one.start, one.start)
            )
            own = library.elf.address_of(one.offset) if library.elf else 0
            one.placed = library, one.start - own
        return one.placed

    def _library_at(self, address: int) -> tuple[Library, int]:
        for is_fresh in (False, True):
            if is_fresh:
                self._read_mappings()
            index = bisect.bisect(self._starts, address) - 1
            if index >= 0 and address < self._mappings[index].end:
                return self._placed(self._mappings[index])
        raise LookupError(address)

    def interpreter(self) -> tuple[str, int] | None:
        """Its file, and the address of its state."""
        self._read_mappings()
        for one in self._mappings:
            if os.path.basename(one.path).removeprefix("lib").startswith("python"):
                with contextlib.suppress(*_UNREADABLE):
                    library, shift = self._placed(one)
                    if library.elf and (address := library.elf.exported("_PyRuntime")):
                        return one.path, address + shift
        return None

    def frames(self, registers: Registers) -> Iterator[NativeFrame]:
        """The innermost first, for as far as they can be followed."""
        address, known = registers.counter, dict(enumerate(registers.general))
        with contextlib.suppress(*_UNREADABLE):
            for _ in range(_DEEPEST):
                library, shift = self._library_at(address)
                frame, rule = library.look_up(address - shift)
                if (frame.symbol or "").startswith(_LOOP):
                    return
                yield frame
                address = rule.caller(known, self._memory.word) - 1  # within the call
