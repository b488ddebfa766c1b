"""What a run is told about how to measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conditions:
    device: str
    scale: str
    threads: int | None = None
    pass_variables: tuple[str, ...] = ()
    busy_limit: float = 0.25  # the share of the cores that others may take during a sample

    def options(self) -> list[str]:
        """What a command needs in order to repeat these, apart from the scale."""
        words = ["--device", self.device]
        words += ["--threads", str(self.threads)] * bool(self.threads)
        if self.busy_limit != Conditions.busy_limit:
            words += ["--busy-limit", f"{self.busy_limit:g}"]
        return words + [word for name in self.pass_variables for word in ("--pass-variable", name)]
