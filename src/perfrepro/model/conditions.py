"""What a run is told about how to measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sandbox:
    """What the user allows code from an issue, beyond its own folder."""

    allow_network: bool = False
    allow_read: tuple[str, ...] = ()  # absolute paths
    allow_partial: bool = False  # it may run although this host leaves something open
    off: bool = False

    def widened(self, other: "Sandbox") -> "Sandbox":
        return Sandbox(
            self.allow_network or other.allow_network,
            self.allow_read + other.allow_read,
            self.allow_partial or other.allow_partial,
            self.off or other.off,
        )

    def options(self, with_paths: bool) -> list[str]:
        """What one host needs is left to the next."""
        words = ["--allow-network"] if self.allow_network else []
        for path in self.allow_read:
            words += ["--allow-read", path if with_paths else "PATH"]
        return words


@dataclass(frozen=True)
class Conditions:
    device: str
    scale: str
    threads: int | None = None
    pass_variables: tuple[str, ...] = ()
    busy_limit: float = 0.25  # the share of the cores that others may take during a sample
    sandbox: Sandbox = Sandbox()

    def options(self, with_paths: bool = False) -> list[str]:
        """What a command needs to repeat these, apart from the scale. Paths are not for posting."""
        words = ["--device", self.device]
        if self.threads:
            words += ["--threads", str(self.threads)]
        if self.busy_limit != Conditions.busy_limit:
            words += ["--busy-limit", f"{self.busy_limit:g}"]
        for name in self.pass_variables:
            words += ["--pass-variable", name]
        return words + self.sandbox.options(with_paths)
