"""What the other packages need to know about an environment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from perfrepro.stored import digest

PLATFORM = "linux-64"
# Raises if the GPU cannot run a CUDA version with these packages.
GpuCheck = Callable[[str | None, Mapping[str, str]], None]


@dataclass(frozen=True)
class Spec:
    """One point of the matrix."""

    name: str
    python: str
    cuda: str | None
    conda: tuple[str, ...]
    packages: tuple[str, ...]
    as_of: str | None
    lock_file: str
    stand_in: "Spec | None" = None
    undated: tuple[str, ...] = ()  # packages for which `as_of` does not hold
    from_source: bool = False

    @property
    def python_tag(self) -> str:
        return "py" + "".join(self.python.split(".")[:2])

    @property
    def point(self) -> str:
        return f"{self.python_tag}-{'cu' + self.cuda.replace('.', '') if self.cuda else 'cpu'}"

    @property
    def digest(self) -> str:
        axes = (self.python, self.cuda, sorted(self.conda), sorted(self.packages), self.as_of)
        return digest(*axes, *filter(None, (sorted(self.undated), self.from_source)))


@dataclass(frozen=True)
class Package:
    """A file, named without its host. `channel` is pypi, pytorch/BUILD or conda-forge/SUBDIR."""

    name: str
    version: str
    channel: str
    file: str
    sha256: str
    size: int


@dataclass(frozen=True)
class Lock:
    spec: str
    platform: str
    conda: tuple[Package, ...]
    pypi: tuple[Package, ...]

    @property
    def packages(self) -> tuple[Package, ...]:
        return self.conda + self.pypi

    @property
    def versions(self) -> dict[str, str]:
        return {package.name: package.version for package in self.pypi}

    @property
    def digest(self) -> str:
        return digest(sorted(package.sha256 for package in self.packages))


@dataclass(frozen=True)
class Environment:
    """An interpreter that is ready to run workloads, or the reason why there is none."""

    name: str
    interpreter: str = ""
    identity: str = ""  # the lock's digest, or that of an existing interpreter's packages
    locked: bool = True
    python: str = ""
    cuda: str | None = None
    packages: dict[str, str] = field(default_factory=dict)
    stand_in: str | None = None
    failure: str | None = None

    def version_of(self, framework: str) -> str | None:
        return version_of(self.packages, framework)


def version_of(packages: Mapping[str, str], framework: str) -> str | None:
    """Under any of the names by which it is published."""
    forms = (framework, f"{framework}-cpu", f"{framework.replace('tensorflow', 'tf')}-nightly")
    return next((packages[form] for form in forms if form in packages), None)
