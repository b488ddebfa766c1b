"""How a claim's measuring went, and why it ended."""

from dataclasses import dataclass

from perfrepro.model.reason import Reason, Why


@dataclass(frozen=True)
class ClaimEnded(Reason):
    claim: str
    verdict: str
    remarks: tuple[Why, ...]
