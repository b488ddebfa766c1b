"""Turns a call's result into lists of numbers that can be compared across frameworks."""

from __future__ import annotations

import binascii
import hashlib
import importlib
import numbers
import sys
import zlib
from array import array as Array
from time import perf_counter
from typing import Any, Iterator

_MOST_VALUES = 2048
MOST_WHOLE = 131_072  # as in `model/outputs.py`, which the probe cannot import
_PICKS, _STRIDE = 512, 2_654_435_761  # a prime, so that they spread over rows and columns
_MOST_DENSE = 50_000_000
_MOST_LEAVES = 256
_EXACT_BELOW = 2**53
_FEW = 16  # a tuple up to this length holds separate results, each with a scale of its own
_MOST_LATER_VALUES = 20_000
_MOST_LATER_SECONDS = 1.0
_KNOWN = ("builtins", "numpy", "torch", "jax", "jaxlib", "tensorflow", "keras")


class Unreadable(Exception):
    """Holds a reason of `model/reasons/outputs.py`, in the form in which that is stored."""


def _obstacle(name: str) -> dict[str, str]:
    return {"class": "NotComparable", "obstacle": name}


def _fold(values: Any) -> list[float]:
    """Weighted sums in place of a long array: they show most differences, in few numbers."""
    if isinstance(values, list) and "numpy" not in sys.modules:
        sums = [0.0] * _MOST_VALUES
        for index, value in enumerate(values):
            sums[index % _MOST_VALUES] += value * ((index * 7919 % 1009) / 504 - 1.001)
        return sums
    numpy = importlib.import_module("numpy")
    index = numpy.arange(len(values))
    weighted = numpy.asarray(values) * ((index * 7919 % 1009) / 504 - 1.001)
    return list(numpy.bincount(index % _MOST_VALUES, weighted).tolist())


def _leaf(values: Any, precision: str, dtype: str = "") -> dict[str, Any]:
    kept = _fold(values) if len(values) > _MOST_VALUES else [float(value) for value in values]
    leaf = {"size": len(values), "values": kept, "precision": precision, "dtype": dtype}
    if len(values) > _MOST_VALUES:
        leaf["picks"] = [float(values[n * _STRIDE % len(values)]) for n in range(_PICKS)]
        data = Array("d", values).tobytes() if isinstance(values, list) else values.tobytes()
        leaf["digest"] = hashlib.sha256(data).hexdigest()[:32]
        leaf["packed"] = data if len(values) <= MOST_WHOLE else b""
    return leaf


def _packed(data: bytes, dtype: str) -> str:
    """In half the room, where that loses nothing."""
    code = "f" if dtype in ("float32", "float16", "bfloat16", "complex64") else "d"
    data = Array(code, memoryview(data).cast("d")).tobytes()
    return code + binascii.b2a_base64(zlib.compress(data, 1), newline=False).decode()


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):x}"


def _array(value: Any) -> dict[str, Any]:
    numpy = importlib.import_module("numpy")
    dtype = str(getattr(value.dtype, "name", value.dtype)).replace("torch.", "")
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value if value.is_complex() else value.double()  # NumPy has no bfloat16
    if hasattr(value, "toarray"):  # sparse
        if value.shape[0] * value.shape[-1] > _MOST_DENSE:
            raise Unreadable(_obstacle("large-sparse"))
        value = value.toarray()
    array = numpy.asarray(value)
    more: dict[str, Any] = {"shape": [length for length in array.shape if length != 1]}
    array = array.ravel()
    if hasattr(value, "iloc"):
        more["names"] = _checksum(repr(list(value.index)).encode())
    if (
        array.dtype.kind in "iu"
        and array.size
        and abs(array.astype("float64")).max() >= _EXACT_BELOW
    ):
        more["whole"] = _checksum(array.astype("int64").tobytes())
    if array.dtype.kind == "c":
        array = numpy.concatenate([array.real, array.imag])
    precision = "exact" if "int" in dtype or "bool" in dtype else dtype
    if precision not in ("exact", "float16", "bfloat16"):
        # NumPy widens a loss taken with .item(), so its float64 proves nothing.
        precision = "float64" if dtype == "float64" and _is_tensor(value) else "float32"
    array = array.astype("float64")
    holes = numpy.isinf(array) * numpy.sign(numpy.nan_to_num(array))
    if type(value).__name__ == "MaskedArray":
        holes += 2 * numpy.resize(numpy.ma.getmaskarray(value).ravel(), holes.size)
    if holes.any() and (array.size > _MOST_VALUES or (holes > 1).any()):
        more["holes"] = _checksum(holes.astype("int8").tobytes())
        array[holes != 0] = 0  # or they would swamp the sums
    return dict(_leaf(array, precision, dtype), **more)


def _is_tensor(value: Any) -> bool:
    return not type(value).__module__.startswith("numpy")


def _numbers(values: Any) -> dict[str, Any]:
    if all(isinstance(value, numbers.Integral) for value in values):
        # A float would drop the low digits of a checksum.
        kept = [v if abs(v) < _EXACT_BELOW else v % (_EXACT_BELOW - 111) for v in values]
        return _leaf([float(value) for value in kept], "exact")
    precision = "float32" if "numpy" in sys.modules else "float64"
    return _leaf([float(value) for value in values], precision)


def _is_series(items: Any) -> bool:
    if not (items and all(isinstance(item, (int, float)) for item in items)):
        return False
    return len(items) > _FEW or (isinstance(items, list) and len(set(map(type, items))) == 1)


def _is_tally(mapping: dict[Any, Any]) -> bool:
    """Of too many single numbers for each to be an array of its own."""
    kinds = (numbers.Integral, float)
    return len(mapping) > _MOST_LEAVES and all(isinstance(one, kinds) for one in mapping.values())


def _leaves(value: Any) -> Iterator[dict[str, Any]]:
    if value is None:
        return
    if isinstance(value, (str, bytes)):
        yield _leaf([zlib.crc32(value.encode() if isinstance(value, str) else value)], "exact")
    elif hasattr(value, "dtype") and hasattr(value, "shape"):
        yield _array(value)
    elif isinstance(value, numbers.Real):
        yield _numbers([value])
    elif isinstance(value, complex):
        yield _numbers([value.real, value.imag])
    elif isinstance(value, dict) and _is_tally(value):
        keys = sorted(value, key=str)
        names = _checksum(repr(list(map(str, keys))).encode())
        yield dict(_numbers([value[key] for key in keys]), names=names)
    elif isinstance(value, dict):
        for key in sorted(value, key=str):
            for leaf in _leaves(value[key]):
                yield dict(leaf, names=_checksum(f"{key} {leaf.get('names', '')}".encode()))
    elif not isinstance(value, (list, tuple)):
        raise Unreadable({"class": "ResultOfOtherType", "type_name": type(value).__name__})
    elif _is_series(value):
        yield _numbers(value)
    else:
        for item in value:
            yield from _leaves(item)


def capture(result: Any) -> dict[str, Any]:
    try:
        leaves = list(_leaves(result))
    except Unreadable as error:
        return {"unchecked": error.args[0]}
    except Exception as error:  # an odd result costs the comparison, not the timing
        return {"unchecked": str(error)[:200]}
    if len(leaves) > _MOST_LEAVES:
        return {"unchecked": _obstacle("many-arrays")}
    long = [leaf for leaf in leaves if "packed" in leaf]
    fits = sum(leaf["size"] for leaf in long) <= MOST_WHOLE
    for leaf in long:
        leaf["packed"] = _packed(leaf["packed"], leaf["dtype"]) if fits else ""
    return {"outputs": leaves} if leaves else {"unchecked": _obstacle("no-numbers")}


def _room(leaf: dict[str, Any]) -> int:
    """That it takes in a journal, counted in numbers of 20 characters."""
    return len(leaf["values"]) + len(leaf.get("packed", "")) // 20


def _parts(result: Any) -> list[Any]:
    if isinstance(result, dict):
        return list(result.values())[:_FEW]
    return list(result[:_FEW]) if isinstance(result, (list, tuple)) else [result]


class Results:
    """Captures calls 1, 2, 3, 4, 8, 16 and so on, and the last, as far as that is cheap."""

    def __init__(self, calls: int) -> None:
        self.due = 0  # the index of the next call to capture
        self._last = calls - 1
        self._values, self._seconds = 0, 0.0
        self._previous: list[Any] = []

    def capture(self, result: Any) -> dict[str, Any]:
        index, start = self.due, perf_counter()
        found: dict[str, Any] = dict(capture(result), call=index)
        seconds = perf_counter() - start
        parts = _parts(result)
        # Reading an array of another kind may be what computes it.
        if any(type(part).__module__.partition(".")[0] not in _KNOWN for part in parts):
            found["reading"] = seconds if "outputs" in found else 0.0
        if index == 2:
            found["reused"] = bool({*map(id, parts)} & {*map(id, self._previous)} - {id(None)})
        self._previous = parts if index == 1 else []
        self._values += sum(map(_room, found.get("outputs", ())))
        self._seconds += seconds
        cheap = self._values < _MOST_LATER_VALUES and self._seconds < _MOST_LATER_SECONDS
        following = index + 1 if index < 2 else (3 if index == 2 else 2 * index + 1)
        self.due = min(following, self._last) if cheap or index < 2 else self._last
        return found
