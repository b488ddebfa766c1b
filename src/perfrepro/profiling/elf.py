"""A compiled file's symbols and its table for unwinding. Its content is a stranger's input."""

import functools
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_LOAD, _UNWINDING = 1, 0x6474E550
_ALL_SYMBOLS, _EXPORTED = 2, 11
_FUNCTION = 2
_SYMBOL = np.dtype(
    [("name", "u4"), ("info", "u1"), ("", "u1"), ("section", "u2"), ("at", "u8"), ("size", "u8")]
)
_SORTED_TABLE = b"\x01\x1b\x03\x3b"  # the one form that linkers write
_MOST_BYTES, _LONGEST_NAME = 200_000_000, 8000
Read = Callable[[int, int], bytes]  # so many bytes, at an offset


class _Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int


class _Section(NamedTuple):
    kind: int
    offset: int
    size: int
    names: int  # the section that holds them


class Elf:
    """Addresses are the file's own. What cannot be parsed raises ValueError or struct.error."""

    def __init__(self, read: Read) -> None:
        self._read = read
        magic, segments, sections, many, more = struct.unpack("<5s27xQQ8xH2xH2x", read(64, 0))
        if magic != b"\x7fELF\x02":
            raise ValueError("no ELF file")
        rows = struct.iter_unpack("<I4xQQ8xQ16x", read(56 * many, segments))
        self._segments = list(map(_Segment._make, rows))
        rows = struct.iter_unpack("<4xI16xQQI20x", read(64 * more, sections))
        self._sections = list(map(_Section._make, rows))

    def address_of(self, offset: int) -> int:
        """Of the start of an executable mapping, which may lie a little before its segment."""
        after = (s for s in self._segments if s.kind == _LOAD and offset < s.offset + s.size)
        segment = min(after, key=lambda one: abs(one.offset - offset))
        return segment.address + offset - segment.offset

    def at(self, address: int, size: int) -> bytes:
        for one in self._segments:
            if one.kind == _LOAD and one.address <= address < one.address + one.size:
                return self._read(min(size, _MOST_BYTES), one.offset + address - one.address)
        raise ValueError("not in the file")

    def _symbols(self, *kinds: int) -> tuple[np.ndarray, int]:
        """The first of these tables that it has, and where their names begin."""
        for section in (one for kind in kinds for one in self._sections if one.kind == kind):
            data = self._read(min(section.size, _MOST_BYTES), section.offset)
            table = np.frombuffer(data, _SYMBOL, len(data) // _SYMBOL.itemsize)
            return table[table["section"] != 0], self._sections[section.names].offset
        return np.zeros(0, _SYMBOL), 0

    def _name(self, offset: int) -> str:
        return self._read(_LONGEST_NAME, offset).partition(b"\0")[0].decode(errors="replace")

    @functools.cached_property
    def _functions(self) -> tuple[np.ndarray, np.ndarray, int]:
        table, names = self._symbols(_ALL_SYMBOLS, _EXPORTED)
        table = table[(table["info"] & 0xF == _FUNCTION) & (table["size"] > 0)]
        table = table[np.argsort(table["at"], kind="stable")]
        return table["at"].astype("i8"), table, names

    def symbol(self, address: int) -> str | None:
        """In a stripped file the nearest symbol is another function's, which its size shows."""
        starts, table, names = self._functions
        index = int(np.searchsorted(starts, address, "right")) - 1
        if index < 0 or address >= int(starts[index]) + int(table[index]["size"]):
            return None
        return self._name(names + int(table[index]["name"]))

    def exported(self, name: str) -> int | None:
        table, names = self._symbols(_EXPORTED)
        found = (one for one in table if self._name(names + int(one["name"])) == name)
        return next((int(one["at"]) for one in found), None)

    @functools.cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        for one in (one for one in self._segments if one.kind == _UNWINDING):
            data = self.at(one.address, one.size)
            if data.startswith(_SORTED_TABLE):
                table = np.frombuffer(data, "i4", offset=12).astype("i8") + one.address
                return table[0::2].copy(), table[1::2]
        return np.zeros(0), np.zeros(0)

    def entry(self, address: int) -> tuple[int, int] | None:
        """Where the last function before an address begins, and where its entry in .eh_frame is."""
        starts, entries = self._entries
        index = int(np.searchsorted(starts, address, "right")) - 1
        return (int(starts[index]), int(entries[index])) if index >= 0 else None
