"""How to get from a native frame to its caller, by DWARF's call frame information for x86-64."""

import io
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from perfrepro.profiling.elf import Elf

STACK_POINTER, _RETURN = 7, 16
_REGISTER_PLUS, _DEREFERENCE = range(0x70, 0x80), b"\x06"
_LONGEST_ENTRY = 1 << 20


@dataclass(frozen=True)
class Rule:
    """The frame's base is a register plus an offset, or the word there."""

    register: int | None = None
    offset: int = 0
    is_indirect: bool = False
    # Where the caller's registers are: at an offset from the base, or from a register.
    saved: dict[int, tuple[int | None, int]] = field(default_factory=dict)

    def caller(self, known: dict[int, int], word: Callable[[int], int]) -> int:
        """Makes `known` the caller's registers, and gives where it goes on, or raises KeyError."""
        if self.register is None or _RETURN not in self.saved:
            raise KeyError(_RETURN)
        base = known[self.register] + self.offset
        base = word(base) if self.is_indirect else base
        known |= {
            number: word((base if register is None else known[register]) + offset)
            for number, (register, offset) in self.saved.items()
        }
        known[STACK_POINTER] = base
        return known[_RETURN]


class _Stream(io.BytesIO):
    def fixed(self, size: int) -> int:
        return int.from_bytes(self.read(size), "little")

    def number(self, is_signed: bool = False) -> int:
        """LEB128."""
        value = shift = 0
        while shift < 70:
            byte = self.fixed(1)
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                break
        return value - (1 << shift) if is_signed and value >> (shift - 1) else value

    def expression(self) -> tuple[int | None, int, bytes]:
        """Compilers need only a register plus an offset, to align a stack. With what follows."""
        inner = _Stream(self.read(min(self.number(), _LONGEST_ENTRY)))
        if (operation := inner.fixed(1)) not in _REGISTER_PLUS:
            return None, 0, b""
        return operation - _REGISTER_PLUS.start, inner.number(True), inner.read()


def _record(file: Elf, address: int) -> _Stream:
    (length,) = struct.unpack("<I", file.at(address, 4))
    return _Stream(file.at(address + 4, min(length, _LONGEST_ENTRY)))


def _rules(code: _Stream, first: Rule, factor: int) -> Iterator[tuple[int, Rule]]:
    """Each rule, with the bytes of machine code for which it holds."""
    rule, remembered = first, []

    def saving(number: int, place: tuple[int | None, int] | None) -> Rule:
        others = {n: own for n, own in rule.saved.items() if n != number}
        return replace(rule, saved=others | {number: place} if place else others)

    while byte := code.read(1):
        match divmod(byte[0], 0x40):
            case 1, length:
                yield length, rule
            case 0, (2 | 3 | 4) as size:
                yield code.fixed(1 << (size - 2)), rule
            case 2, number:
                rule = saving(number, (None, code.number() * factor))
            case 0, (0x05 | 0x11) as form:
                rule = saving(code.number(), (None, code.number(form == 0x11) * factor))
            case 3, number:
                rule = saving(number, first.saved.get(number))
            case 0, (0x06 | 0x07 | 0x08):
                rule = saving(code.number(), None)
            case 0, 0x0A:
                remembered.append(rule)
            case 0, 0x0B:
                rule = remembered.pop()
            case 0, 0x0C:
                rule = Rule(code.number(), code.number(), False, rule.saved)
            case 0, 0x0D:
                rule = replace(rule, register=code.number(), is_indirect=False)
            case 0, 0x0E:
                rule = replace(rule, offset=code.number())
            case 0, 0x0F:
                register, offset, rest = code.expression()
                rule = Rule(register if rest == _DEREFERENCE else None, offset, True, rule.saved)
            case 0, 0x10:
                number, (register, offset, rest) = code.number(), code.expression()
                rule = saving(number, None if rest or register is None else (register, offset))
            case 0, 0x2E:
                code.number()
            case 0, 0:
                pass
            case _:
                rule = Rule()
                break
    yield _LONGEST_ENTRY << 20, rule


def _pointer_size(encoding: int) -> int:
    return 4 if encoding & 7 == 3 else 8


def rule_at(file: Elf, address: int) -> Rule:
    """An empty one where the file has none, as for hand-written kernels."""
    if not (found := file.entry(address)):
        return Rule()
    start, place = found
    entry = _record(file, place)
    common = _record(file, place + 4 - entry.fixed(4))
    letters = common.getvalue()[5:].partition(b"\0")[0]
    common.seek(5 + len(letters) + 1)
    _, factor, _, length = common.number(), common.number(True), common.fixed(1), common.number()
    if not letters.startswith(b"z") or not letters.endswith(b"R"):
        return Rule()
    size = _pointer_size(common.read(min(length, 99))[-1])
    entry.read(size)
    if address >= start + entry.fixed(size):
        return Rule()
    entry.read(min(entry.number(), 99))
    *_, (_, first) = _rules(common, Rule(), factor)
    for length, rule in _rules(entry, first, factor):
        if address < (start := start + length):
            return rule
    return Rule()
