"""The questions that the probe asks of a framework."""

from __future__ import annotations

import abc
import os
from time import perf_counter
from typing import Any, Callable

from ..hooks import wrap_once

Apart = Callable[[Callable[[], Any]], Any]  # runs work whose time counts against no call


class Framework(abc.ABC):
    def __init__(self, module: Any, device: str, apart: Apart) -> None:
        self.module = module
        self.on_cuda = device == "cuda"
        self.start_seconds = 0.0
        self.spread: str | None = None
        self.recordings = 0  # of CUDA graphs, which no compile cache spares
        self._apart = apart

    def _opening(self, work: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Opening the GPU takes as long for any code, like an import, and is counted as one."""
        start, before = perf_counter(), self.start_seconds
        try:
            return self._apart(lambda: work(*arguments, **keywords))
        finally:
            self.start_seconds = before + perf_counter() - start

    def _notice_spreading(self, owner: Any, attribute: str, name: str) -> None:
        def noted(original: Any, *arguments: Any, **keywords: Any) -> Any:
            self.spread = self.spread or name
            return original(*arguments, **keywords)

        wrap_once(owner, attribute, noted)

    def seed(self, number: int) -> None:  # noqa: B027
        """Of its global generator, if it has one."""

    @abc.abstractmethod
    def has_context(self) -> bool:
        """Whether it has opened the GPU."""

    @abc.abstractmethod
    def wait(self, result: Any) -> None:
        """Return once the device has finished."""

    def runs_ahead(self) -> bool:
        """Whether a call may return before its work is done."""
        return self.on_cuda

    def is_pending(self) -> bool | None:
        """Whether the device has work left, without waiting for it. None if it cannot tell."""
        return None

    def keep_in_step(self) -> None:  # noqa: B027
        """Makes calls finish their work before they return, where that cannot be waited for."""

    def drain(self) -> None:
        """Return once the device has finished, also with results that nothing holds any more."""
        self.wait(None)

    @abc.abstractmethod
    def activity(self) -> int:
        """A number that grows whenever something is compiled. Asked after each call."""

    @abc.abstractmethod
    def counters(self) -> dict[str, float]:
        """Counts by name. What this release cannot tell is left out."""

    @abc.abstractmethod
    def settings(self) -> dict[str, str]:
        """What changes speed or results. `tf32` is "on" if it may have computed in TF32."""

    @abc.abstractmethod
    def device_memory(self) -> int:
        """Peak bytes on the GPU, without starting a backend that the workload left alone."""


def switch(value: Any) -> str:
    return "on" if value else "off"


def tf32(used: Any) -> str:
    return switch(used and os.environ.get("NVIDIA_TF32_OVERRIDE") != "0")
