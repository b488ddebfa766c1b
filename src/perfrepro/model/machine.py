"""The hardware that a sample ran on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    """Holds no host name: nodes of one kind may go on with each other's journals."""

    cpu: str
    threads: int
    memory_gb: int
    system: str
    gpu: str | None = None
    driver: str | None = None
