"""Has the real conda-lock solve the conda layer of an `environment.yml`."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from perfrepro.environments import cache, channel, sources
from perfrepro.environments.foreign.conda import read_conda
from perfrepro.environments.foreign.wanted import Pinned, Wanted
from perfrepro.environments.install import Say, install
from perfrepro.errors import BuildError, InputError
from perfrepro.model.environment import PLATFORM, Lock
from perfrepro.spawn.start import run

_DEFAULTS = "defaults"
_NEWEST_CUDA = "99"  # whether this host's driver will do is checked apart


def micromamba(say: Say) -> Path:
    """conda-lock needs a conda program, and the user may have none."""
    lock = Lock("", PLATFORM, tuple(map(channel.package_of, channel.solved(["micromamba"]))), ())
    cache.hold(lock.digest)
    return install(lock, lambda text: say(f"micromamba, for conda-lock: {text}")) / "bin/micromamba"


def _cause(said: str) -> str:
    """conda-lock quotes micromamba's JSON. Without that, its own last line says most."""
    quoted = re.findall(r'"level": "(?:error|critical)",[^{}]*?"message": (".*")', said)
    words = json.loads(quoted[0]) if quoted else said.strip().rpartition("\n")[2]
    return " ".join(words.split())[:1000]


def _locked(specs: Sequence[str], channels: Sequence[str], conda: Path) -> tuple[Pinned, ...]:
    addresses = [one if one == _DEFAULTS else sources.conda_channel_url(one) for one in channels]
    system = {**channel.SYSTEM, "__archspec": "1 x86_64", "__cuda": _NEWEST_CUDA}
    files = {
        "environment.yml": {"channels": addresses, "dependencies": list(specs)},
        "system.yml": {"subdirs": {PLATFORM: {"packages": system}}},
        "names.yml": {},  # PyPI's names in conda, which it would otherwise fetch
    }
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        for name, content in files.items():
            (folder / name).write_text(yaml.safe_dump(content))
        done = run(
            [
                *(sys.executable, "-P", "-m", "conda_lock", "lock", "--file=environment.yml"),
                *(
                    f"--platform={PLATFORM}",
                    f"--conda={conda}",
                    "--virtual-package-spec=system.yml",
                ),
                f"--pypi_to_conda_lookup_file={(folder / 'names.yml').as_uri()}",
            ],
            folder=folder,
            variables=os.environ | {"MAMBA_ROOT_PREFIX": str(folder / "mamba")},
        )
        if done.returncode:
            raise BuildError(f"conda-lock cannot solve it for {PLATFORM}: {_cause(done.stderr)}")
        try:
            return read_conda(folder / "conda-lock.yml").conda_files
        except InputError as error:
            raise BuildError(f"its solution {str(error).partition(': ')[2]}") from None


def solve_layer(wanted: Wanted, say: Say) -> tuple[Pinned, ...]:
    conda = micromamba(say)
    say("solving the conda layer with conda-lock")
    try:
        return _locked(wanted.conda_specs, wanted.channels, conda)
    except BuildError:
        if _DEFAULTS not in wanted.channels:
            raise
    say('that failed with the channel "defaults", so conda-forge takes its place')
    channels = (sources.CONDA_CHANNEL if one == _DEFAULTS else one for one in wanted.channels)
    return _locked(wanted.conda_specs, list(dict.fromkeys(channels)), conda)
