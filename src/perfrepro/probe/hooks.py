"""Steps between a function and its callers."""

from __future__ import annotations

from typing import Any, Callable


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> bool:
    """Calls `around(original, ...)` in place of an attribute. False if this release lacks it."""
    original = getattr(owner, name, None)
    if original is None:
        return False

    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        return around(original, *arguments, **keywords)

    vars(wrapper).update(getattr(original, "__dict__", {}), __wrapped__=original)
    wrapper.__name__ = name
    setattr(owner, name, wrapper)
    return True


def wrap_once(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """Only the first call is stepped into, so later ones cost nothing."""

    def first(original: Any, *arguments: Any, **keywords: Any) -> Any:
        setattr(owner, name, original)
        return around(original, *arguments, **keywords)

    wrap(owner, name, first)
