"""What a sample gets from hosts that are unlike this one."""

import mmap
import os
import subprocess
import sys
from pathlib import Path

import pytest
from making import OWN, write

from perfrepro.engine.driver import driver_folder
from perfrepro.engine.host.load import idlest_first
from perfrepro.engine.host.machine import describe
from perfrepro.engine.scratch import scratch_folder
from perfrepro.engine.variables import Variables
from perfrepro.environments.build import build
from perfrepro.environments.matrix import visible_matrix
from perfrepro.model.conditions import Conditions
from perfrepro.report import phrases
from perfrepro.spawn.procfs import system_file

VARIABLES = Variables(Conditions("cuda", "standard"), whole_shell=False)


def test_a_living_runs_scratch_folder_is_spared_and_a_dead_ones_goes():
    dying = "import os; from perfrepro.engine.scratch import scratch_folder as s\n"
    dying += "held = s(); print(held.__enter__().folder, end='', flush=True); os._exit(0)"
    with scratch_folder() as living:
        dead = Path(subprocess.check_output([sys.executable, "-c", dying], text=True))
        assert dead.exists()
        with scratch_folder():
            assert living.folder.exists() and not dead.exists()


def test_inductor_gets_no_more_compilers_than_torch_would_start(tmp_path):
    variables = VARIABLES.for_sample(OWN, 192, None, tmp_path, None)
    assert variables["TORCHINDUCTOR_COMPILE_THREADS"] == "32"


def test_a_run_on_fewer_cores_takes_the_idle_ones(monkeypatch):
    ticks = iter([{0: 5, 1: 5, 2: 5, 3: 5}, {0: 25, 1: 6, 2: 24, 3: 5}])
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3})
    monkeypatch.setattr("perfrepro.engine.host.load._busy_ticks", lambda: next(ticks))
    assert idlest_first(2)[:2] == [1, 3]


def test_two_processors_of_one_name_are_told_apart(monkeypatch, tmp_path):
    def described(family, flags, siblings):
        text = f"model name\t: AMD EPYC\ncpu family\t: {family}\nmodel\t\t: 1\nflags\t: {flags}\n"
        monkeypatch.setattr(
            "perfrepro.engine.host.machine.system_file",
            lambda path: text if "cpuinfo" in str(path) else system_file(path),
        )
        monkeypatch.setattr(
            "perfrepro.engine.host.machine.siblings", lambda core: frozenset(siblings or [core])
        )
        return phrases.machine(describe(2, None))

    for name, text in {"level": "2", "size": "1024K", "type": "Unified"}.items():
        write(f"cpu0/cache/index2/{name}", text)
    monkeypatch.setattr("perfrepro.engine.host.machine._CORES", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    one, other = described(25, "sse avx2", [0, 1]), described(26, "avx2 avx512f", None)
    assert one.startswith("AMD EPYC (family 25 model 1; AVX2; L2 1 MB), 2 threads that share cores")
    assert "(family 26 model 1; AVX2 AVX-512; L2 1 MB), 2 threads on 2 cores" in other


@pytest.mark.wide
def test_triton_2_1_finds_a_driver_that_has_no_unversioned_library(tmp_path):
    old = build(visible_matrix().specs["nov2023-py310-cu121"], print)
    library = write("lib/libcuda.so.1", "a driver")
    with write("lib/libnvidia-ml.so.1", "NVML").open("r+b") as file, mmap.mmap(file.fileno(), 0):
        variables = VARIABLES.for_sample(old, 1, "GPU-a", tmp_path, driver_folder(tmp_path))
    code = "from triton.common.build import libcuda_dirs; print(libcuda_dirs()[-1], end='')"
    found = subprocess.check_output([old.interpreter, "-c", code], env=variables, text=True)
    assert Path(found, "libcuda.so").samefile(library)
