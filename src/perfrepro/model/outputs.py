"""What a sample returned and printed."""

from dataclasses import dataclass

MOST_WHOLE = 131_072  # numbers of one result that are kept one by one; the probe has it too


@dataclass(frozen=True)
class Leaf:
    """One array of a result. A long one is folded into fewer values than its size."""

    size: int
    values: tuple[float, ...]
    precision: str  # that of the computation, as far as it can be told
    dtype: str = ""
    shape: tuple[int, ...] = ()  # without axes of length one
    picks: tuple[float, ...] = ()  # single elements of a folded array, which keep their own scale
    names: str = ""  # a checksum of its key, and of a series' index
    holes: str = ""  # of where it is infinite or masked
    whole: str = ""  # of its integers, which a float cannot all hold
    digest: str = ""  # of all elements of a folded array
    packed: str = ""  # those elements: the type code of `array`, then base64 of their zlib

    @property
    def is_folded(self) -> bool:
        return self.size != len(self.values)


@dataclass(frozen=True)
class Result:
    """What a later call returned."""

    call: int
    outputs: tuple[Leaf, ...] = ()
    unchanged: bool = False  # the same as the one before, and so not stored again


@dataclass(frozen=True)
class Stream:
    """Standard output or error of a sample and its children: all, or its two ends."""

    head: str = ""
    tail: str = ""
    left_out: int = 0  # bytes between the two
    checksum: int = 0  # of all of it
    early: int = 0  # characters written while half of a script's work still lay ahead
