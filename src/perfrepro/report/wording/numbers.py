"""Numbers, times and lists in words."""

from collections.abc import Iterable

_UNITS = ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns"))


def number(value: float) -> str:
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.9995 else f"{value:#.2g}"


def duration(seconds: float | None) -> str:
    if not seconds:
        return "" if seconds is None else "0"
    scale, unit = next((one for one in _UNITS if seconds * one[0] >= 0.9995), _UNITS[-1])
    return f"{number(seconds * scale)} {unit}"


def factor(value: float) -> str:
    """To two digits, or three where it is near 1."""
    if value < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 1.5 else f"{value:.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listing(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def size(count: float) -> str:
    """Of memory."""
    if count < 1e6:
        return "under 1 MB"
    return f"{number(count / 1e9)} GB" if count >= 1e9 else f"{number(count / 1e6)} MB"
