"""Which stopwatches of one process can be set against each other, by their code and their ticks."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from perfrepro.judge.stopwatches.naming import Named

_NUMBER = re.compile(r"(?<![\w.])(?:(\d{1,3}) ?\*\* ?(\d{1,2})|\d[\d_]{0,18}(?:e\d\d?)?)(?![\w.])")
_VARIABLE = re.compile(r"(?<![\w.])[^\W\d]\w*")
_ONLY_TIMES = re.compile(r"print\(|_timeit\(|(?:\w+ = )?[\w.]+\(\)(?: - \w+)?$|[\w.]+$")
_LOOKUPS = 3
_LEAST_SIZE, _LEAST_SPAN = 8, 2  # of the largest number, and of that over the smallest
_LEAST_SWEEP = 4  # values


def holds(outer: Named, inner: Named) -> bool:
    """Whether one span lies within the other, as a part does within a total."""
    a, b = outer.stopwatch, inner.stopwatch
    return a is not b and a.begun <= b.begun and b.first_ended <= a.first_ended


def _feeds(one: Named, other: Named) -> bool:
    """Whether the second works on what the first has made, and makes something else."""
    made, remade = (set(re.findall(r"(?:^|; )(\w+) = ", x.stopwatch.code)) for x in (one, other))
    used = set(re.findall(r"(?<![\w.])\w+\b(?! = )", other.stopwatch.code))
    return one.stopwatch.ended <= other.stopwatch.begun and bool(made & used - remade)


_ASIDE: tuple[Callable[[Named, Sequence[Named]], bool], ...] = (
    lambda one, others: one.statistic == "first",
    lambda one, others: any(holds(one, other) for other in others),
    lambda one, others: one.is_first_call,
    lambda one, others: any(_feeds(one, other) for other in others),
)


def contenders(named: Sequence[Named]) -> list[Named]:
    """Without totals, first calls and set-up, as long as two are left."""
    left = list(named)
    for is_aside in _ASIDE:
        kept = [one for one in left if not is_aside(one, left)]
        left = kept if len(kept) > 1 else left
    return left


def _varies_alone(name: str, named: Sequence[Named]) -> bool:
    """A loop's number that varies by itself, and not only along with a label."""

    def is_number(text: str) -> bool:
        return bool(re.fullmatch(r"[\d\W]+", text))

    every = [one.stopwatch.values for one in named]
    labels = [tuple(text for text in values.values() if not is_number(text)) for values in every]
    pairs = {(label, values[name]) for label, values in zip(labels, every, strict=True)}
    return all(is_number(values[name]) for values in every) and len(pairs) > len(set(labels))


def against_fastest(named: Sequence[Named]) -> list[tuple[Named, Named]]:
    """Each against the fastest of those that it can be compared with, the largest gap first."""
    left = contenders(named)
    several = len({one.stopwatch.site for one in left}) > 1
    groups: dict[object, list[Named]] = {}
    for one in left:  # like is compared with like: the same size, or the same case of a sweep
        values = one.stopwatch.values.items()
        shared = [(n, v) for n, v in values if all(n in other.stopwatch.values for other in left)]
        sizes = [(name, value) for name, value in shared if _varies_alone(name, left)]
        groups.setdefault(tuple(shared if several else sizes), []).append(one)
    pairs = []
    for group in [group for group in groups.values() if len(group) > 1] or [left]:
        fastest = min(group, key=lambda one: one.seconds, default=None)
        pairs += [(one, fastest) for one in group if fastest and one is not fastest]
    pairs = [pair for pair in pairs if not holds(*pair)]
    return sorted(pairs, key=lambda pair: pair[1].seconds / pair[0].seconds)


class Script:
    """What the names in a stopwatch's code stood for when it ran."""

    def __init__(self, source: str) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            tree = ast.Module([], [])
        self._statements = [(one.lineno, ast.unparse(one)) for one in tree.body]
        self._assigned: dict[str, list[tuple[int, str]]] = {}
        for one in (one for one in tree.body if isinstance(one, ast.Assign)):
            for name in _VARIABLE.findall(" ".join(map(ast.unparse, one.targets))):
                self._assigned.setdefault(name, []).append((one.lineno, ast.unparse(one.value)))
        imports = (
            one for node in ast.walk(tree) if isinstance(node, ast.Import) for one in node.names
        )
        self.libraries = {one.asname: one.name.partition(".")[0] for one in imports if one.asname}

    def recipe(self, one: Named) -> str:
        """Its code, its loop values, and the last assignments that lead to it."""
        own = one.stopwatch
        is_timer = own.by not in ("clock", "CUDA events")
        texts = [own.code, *own.calls[: -1 if is_timer else None][:1]]
        seen: set[str] = set()
        for _ in range(_LOOKUPS):
            for name in sorted(set(_VARIABLE.findall(" ".join(texts))) - seen):
                seen.add(name)
                texts += [text for at, text in self._assigned.get(name, ()) if at < own.line][-1:]
        return " ".join([*(f"{name}={value}" for name, value in own.values.items()), *texts])

    def is_same_code(self, one: Named, other: Named) -> bool:
        """A statement between the two, such as a setting, makes them two sides."""
        first, last = sorted((one.stopwatch.line, other.stopwatch.line))
        between = (text for at, text in self._statements if first < at < last)
        return self.recipe(one) == self.recipe(other) and all(
            _ONLY_TIMES.match(text) and ("." not in text or _is_plain(text)) for text in between
        )


def _is_plain(text: str) -> bool:
    """`gc.disable()` has the form of a clock's reading, and nothing keeps its value."""
    return " = " in text or text.startswith(("print(", "_timeit("))


@dataclass(frozen=True)
class Size:
    """A stopwatch's place in a row of those that differ in numbers alone."""

    row: tuple[object, ...]
    value: int | None  # None in a sweep over numbers that are too small to be sizes
    every: frozenset[int]  # with the other sizes that vary


def _numbers(text: str) -> list[int]:
    return [
        int(found[1]) ** int(found[2]) if found[1] else int(float(found[0].replace("_", "")))
        for found in _NUMBER.finditer(text)
    ]


def is_size(column: Sequence[int]) -> bool:
    return min(column) > 0 and max(column) >= max(_LEAST_SIZE, _LEAST_SPAN * min(column))


def _row(shape: str, numbers: Sequence[list[int]]) -> list[Size | None]:
    columns = [column for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    sized = [column for column in columns if is_size(column)]
    swept = sized or [column for column in columns if len(set(column)) >= _LEAST_SWEEP]
    if not swept:
        return [None] * len(numbers)
    main = max(swept, key=lambda column: max(column) / max(min(column), 1))
    free = [c for c in columns if len(set(zip(main, c, strict=True))) > len(set(main))]
    return [
        Size(
            (shape, *(column[at] for column in free)),
            main[at] if sized else None,
            frozenset(column[at] for column in swept),
        )
        for at in range(len(numbers))
    ]


def sizes(named: Sequence[Named], script: Script) -> list[Size | None]:
    """A label counts too, since a loop may run over exponents and print the size."""
    recipes = [script.recipe(one) for one in named]
    groups: dict[str, list[int]] = {}
    for at, recipe in enumerate(recipes):
        groups.setdefault(_NUMBER.sub("#", recipe), []).append(at)
    found: dict[int, Size | None] = {}
    for shape, group in groups.items():
        is_varied = len({recipes[at] for at in group}) > 1
        labels = [named[at].label or "" if is_varied else "" for at in group]
        numbers = [
            _numbers(f"{recipes[at]} {label}") for at, label in zip(group, labels, strict=True)
        ]
        found |= zip(group, _row(shape, numbers), strict=True)
    return [found[at] for at in range(len(named))]
