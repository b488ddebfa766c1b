"""Numbers that remember the reading or the span that they come from, and act as plain ones."""

from __future__ import annotations

import datetime
import operator
from typing import Any, Callable

_UNITS = (1e3, 1e6, 1e9)


def _plain(number: Any) -> Any:
    if isinstance(number, _Tagged):
        return (int if isinstance(number, int) else float).__add__(number, 0)  # type: ignore
    return number


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float))


class _Tagged:
    """An instant has a `mark`, which is negated in `total -= clock()`. A duration has a `span`."""

    mark: Any = None
    negated = False
    span: Any = None
    per = 1.0  # what the script has divided it by
    unit = 1.0  # how many of it make a second

    def __reduce__(self) -> Any:
        return type(_plain(self)), (_plain(self),)

    def _like(self, value: Any, **changes: Any) -> Any:
        return tagged(value, **{**vars(self), **changes})

    def _joined(self, other: Any, value: Any, subtracting: bool) -> Any:
        if self.mark and getattr(other, "mark", None):
            if (self.negated != other.negated) != subtracting:
                span = self.mark.until(other.mark)
                if span and not subtracting:
                    span.summed = True
                return tagged(value, span=span, unit=self.unit) if span else value
        elif self.span and getattr(other, "span", None):
            return self._like(value) if not subtracting and self.span.add(other.span) else value
        elif self.span and not isinstance(other, _Tagged):
            return self._like(value)
        return value

    def __add__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        return self._joined(other, _plain(self) + _plain(other), False)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        return self._joined(other, _plain(self) - _plain(other), True)

    def __rsub__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        value = other - _plain(self)
        return self._like(value, negated=not self.negated) if self.mark else value

    def __neg__(self) -> Any:
        return self._like(-_plain(self), negated=not self.negated)

    def __mul__(self, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        value = _plain(self) * _plain(other)
        return value if isinstance(other, _Tagged) else self._like(value, unit=self.unit * other)

    __rmul__ = __mul__

    def _divided(self, other: Any, divide: Callable[[Any, Any], Any]) -> Any:
        value = divide(_plain(self), _plain(other))
        if isinstance(other, _Tagged) or not hasattr(other, "__float__") or not _is_number(value):
            return value
        if self.mark or other < 1 or other % 1 or (other in _UNITS and other <= self.unit):
            return self._like(value, unit=self.unit / other)
        self.span.divisor = self.per * float(other)
        return self._like(value, per=self.span.divisor)

    def __truediv__(self, other: Any) -> Any:
        return self._divided(other, operator.truediv)

    def __floordiv__(self, other: Any) -> Any:
        return self._divided(other, operator.floordiv)

    def __rtruediv__(self, other: Any) -> Any:
        value = _plain(other) / _plain(self)
        if self.span and _is_number(value):
            self.span.note(value)
            if not isinstance(other, _Tagged) and other > 1 and not other % 1:  # a rate
                self.span.divisor = self.span.divisor or self.per * float(other)
        return value

    def __round__(self, digits: Any = None) -> Any:
        return self._like(round(_plain(self), digits))


_Float: Any = type("float", (_Tagged, float), {"__module__": "builtins"})
_Int: Any = type("int", (_Tagged, int), {"__module__": "builtins"})


def tagged(value: Any, **tags: Any) -> Any:
    if type(value) not in (int, float):
        return value
    made = (_Int if type(value) is int else _Float)(value)
    made.__dict__ = tags
    if made.span:
        made.span.note(value)
    return made


class timedelta(datetime.timedelta):  # named so for its `repr`
    __module__ = "datetime"
    span: Any = None
    per = 1.0

    def __repr__(self) -> str:
        return repr(self + datetime.timedelta())

    def __reduce__(self) -> Any:
        return datetime.timedelta, (self.days, self.seconds, self.microseconds)

    def total_seconds(self) -> Any:
        return tagged(super().total_seconds(), span=self.span, per=self.per)

    def __truediv__(self, other: Any) -> Any:
        value = super().__truediv__(other)
        if not (self.span and type(other) is int):
            return value
        self.span.divisor = self.per * other
        return _lasting(value, self.span, self.span.divisor)


def _lasting(value: datetime.timedelta, span: Any, per: float = 1.0) -> timedelta:
    made = timedelta(value.days, value.seconds, value.microseconds)
    made.span, made.per = span, per
    made.total_seconds()
    return made


class Moment(datetime.datetime):
    mark: Any = None

    def _as_plain(self) -> datetime.datetime:
        return datetime.datetime.combine(self.date(), self.timetz())

    def __repr__(self) -> str:
        return repr(self._as_plain())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._as_plain().__reduce_ex__(protocol)

    def timestamp(self) -> Any:
        return tagged(super().timestamp(), mark=self.mark)

    def __sub__(self, other: Any) -> Any:
        value = super().__sub__(other)
        span = self.mark and getattr(other, "mark", None) and self.mark.until(other.mark)
        return _lasting(value, span) if span else value
