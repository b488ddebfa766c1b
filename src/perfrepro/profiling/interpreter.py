"""A stopped thread's Python frames, read from its memory by the offsets that the probe found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from perfrepro.profiling.native import Memory

_NEXT_THREAD = 8
_TAG_BITS = 3
_DEEPEST, _MOST_THREADS, _LONGEST_TEXT = 2000, 5000, 1000
_ENCODINGS = {1: "latin-1", 2: "utf-16-le", 4: "utf-32-le"}


@dataclass(frozen=True)
class Layout:
    """As `probe/observe/layout.py` writes it."""

    threads: tuple[int, ...]  # from the interpreter's state to the first thread's
    ident: int
    running: tuple[int, ...]  # from a thread's state to its frame
    caller: int
    code: int
    type: int
    code_type: int  # its distance from the interpreter's state
    file: int
    name: int
    line: int
    length: int
    mask: int
    forms: tuple[tuple[int, ...], ...]


class PythonFrame(NamedTuple):
    file: str
    name: str
    line: int  # where its code begins


class PythonStacks:
    """What cannot be read raises OSError."""

    def __init__(self, memory: Memory, layout: Layout, runtime: int) -> None:
        self._memory, self._layout, self._runtime = memory, layout, runtime
        self._known: dict[tuple[int, ...], PythonFrame] = {}
        self._size = min(max(layout.file, layout.name, layout.line) + 8, 1000)

    def _followed(self, address: int, offsets: tuple[int, ...]) -> int:
        for offset in offsets:
            address = address and self._memory.word(address + offset)
        return address

    def _text(self, address: int) -> str:
        layout, word = self._layout, self._memory.word
        length = min(word(address + layout.length), _LONGEST_TEXT)
        flags = word(address + layout.length + 16) & layout.mask
        for own, start, width in layout.forms:
            if own == flags:
                data = self._memory.read(length * width, address + start)
                return data.decode(_ENCODINGS[width], errors="replace")
        raise OSError("no string")

    def _frame(self, code: int) -> PythonFrame | None:
        layout, word = self._layout, self._memory.word
        if not code or word(code + layout.type) != self._runtime + layout.code_type:
            return None  # where C enters the interpreter
        data = self._memory.read(self._size, code)
        file, name, line = (
            int.from_bytes(data[offset : offset + size], "little")
            for offset, size in ((layout.file, 8), (layout.name, 8), (layout.line, 4))
        )
        if (key := (code, file, name, line)) not in self._known:
            self._known[key] = PythonFrame(self._text(file), self._text(name), line)
        return self._known[key]

    def frames(self, ident: int) -> Iterator[PythonFrame]:
        """The innermost first. A thread that Python does not know has none."""
        layout, word = self._layout, self._memory.word
        thread = self._followed(self._runtime, layout.threads)
        for _ in range(_MOST_THREADS):
            if not thread or word(thread + layout.ident) == ident:
                break
            thread = word(thread + _NEXT_THREAD)
        frame = self._followed(thread, layout.running)
        for _ in range(_DEEPEST):
            if not frame:
                return
            if found := self._frame(word(frame + layout.code) & ~_TAG_BITS):
                yield found
            frame = word(frame + layout.caller)
