"""What the other packages need to know about an environment."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from perfrepro.model.frameworks import version_of
from perfrepro.stored import digest

PLATFORM = "linux-64"
CUDA_PACKAGES = re.compile(r"pytorch-cuda|cudatoolkit|cuda-version|nvidia-cuda-runtime(-cu\d+)?")
_PYPI_NAMES = {"pytorch": "torch", "matplotlib-base": "matplotlib"}
Differences = dict[str, list[str | None]]  # of two locks: each package's older and newer release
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
    # A conda-lock.yml or its kin, with a digest of what it says. It takes the place of the axes.
    file: str | None = None
    content: str | None = None
    asked: tuple[str, ...] = ()  # the words that name it to `perfrepro env shell`

    @property
    def python_tag(self) -> str:
        return "py" + "".join(self.python.split(".")[:2])

    @property
    def point(self) -> str:
        return f"{self.python_tag}-{'cu' + self.cuda.replace('.', '') if self.cuda else 'cpu'}"

    @property
    def digest(self) -> str:
        axes = (self.python, self.cuda, sorted(self.conda), sorted(self.packages), self.as_of)
        return digest(*axes, *filter(None, (sorted(self.undated), self.from_source, self.content)))


@dataclass(frozen=True)
class Package:
    """A file, named without its host. `channel` is pypi, pytorch/BUILD or conda-forge/SUBDIR.

    Only a file that a user's lock takes from elsewhere has a `url`, and that stays in the cache.
    """

    name: str
    version: str
    channel: str
    file: str
    sha256: str
    size: int
    url: str | None = None

    @property
    def build(self) -> str:
        """Of a conda package."""
        return self.file.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]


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
        """Of the Python packages of both layers, by PyPI's names."""
        conda = (package for package in self.conda if re.search(r"py(h|3|_)", package.build))
        return {
            _PYPI_NAMES.get(p.name, p.name.replace("_", "-")): p.version
            for p in (*conda, *self.pypi)
        }

    @property
    def python(self) -> str:
        return next(package.version for package in self.conda if package.name == "python")

    @property
    def cuda(self) -> str | None:
        """What its packages are built for."""
        for package in self.pypi:
            if own := re.search(r"\+cu(\d+)(\d)$", package.version):
                return f"{own[1]}.{own[2]}"
        runtimes = (p for p in (*self.pypi, *self.conda) if CUDA_PACKAGES.fullmatch(p.name))
        return next((".".join(package.version.split(".")[:2]) for package in runtimes), None)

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
    asked: tuple[str, ...] = ()  # as in its spec
    borrowed: tuple[str, ...] = ()  # of an overlay: the folders into which its links lead

    @property
    def minor(self) -> str:
        """Its Python, such as 3.12."""
        return ".".join(self.python.split(".")[:2])

    @property
    def prefix(self) -> Path:
        return Path(self.interpreter).parent.parent

    def version_of(self, framework: str) -> str | None:
        return version_of(self.packages, framework)


def differences(older: Environment, newer: Environment) -> Differences:
    old, new = ({"python": one.python, **one.packages} for one in (older, newer))
    names = sorted(old.keys() | new.keys())
    return {n: [old.get(n), new.get(n)] for n in names if old.get(n) != new.get(n)}


def is_file_name(text: str) -> bool:
    """Whether what names an environment is a file, such as conda-lock.yml or requirements.txt."""
    return text.strip().lower().endswith((".yml", ".yaml", ".txt", ".in", ".toml", ".lock"))
