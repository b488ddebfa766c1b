"""What `doctor` found about one thing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "blurs", "limits", "stops", "not-run"]
    found: str
    remedy: str | None = None
