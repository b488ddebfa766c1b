"""The hardware that a sample ran on."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Machine:
    """Holds no host name: nodes of one kind may go on with each other's journals."""

    cpu: str
    threads: int
    memory_gb: int
    system: str
    gpu: str | None = None
    driver: str | None = None
    # What a virtual machine's name for its processor hides.
    cpu_model: str | None = None
    vectors: tuple[str, ...] = ()
    caches_kb: dict[str, int] = field(default_factory=dict)  # by level, as one core sees them
    shared_cores: bool | None = None  # there are more threads than physical cores
