"""What an environment file asks for, whatever its kind."""

from dataclasses import dataclass, field

from perfrepro.environments.sources import file_name

LIMIT_MB = 20


@dataclass(frozen=True)
class Pinned:
    """One file that a lock names."""

    name: str
    version: str
    url: str
    sha256: str | None
    others: dict[str, str] = field(default_factory=dict, hash=False)  # hashes, by hashlib's names

    @property
    def file(self) -> str:
        return file_name(self.url)


@dataclass(frozen=True)
class Wanted:
    """Each layer is either locked, or still to be solved."""

    pythons: tuple[str, ...] = ()  # those that may do, best first, if no conda layer says
    conda_files: tuple[Pinned, ...] = ()
    conda_specs: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    pypi_files: tuple[Pinned, ...] = ()
    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    hashes: tuple[str, ...] = ()  # with these, the requirements are a lock
    index_options: tuple[tuple[str, str], ...] = ()  # by uv's names
