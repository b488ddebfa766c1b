import json
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import fake_nvml
import pynvml
import pytest
from making import OWN, against, claim, journal_lines, judged, make_case, measure, printing, write

from perfrepro.engine.host.gpu import choose_device, find_gpu
from perfrepro.engine.host.gpu_load import GpuWatch
from perfrepro.engine.variables import Variables
from perfrepro.environments.build import build
from perfrepro.environments.matrix import visible_matrix
from perfrepro.errors import InputError
from perfrepro.judge.outcome import disturbance
from perfrepro.model.conditions import Conditions
from perfrepro.report.wording import sentence
from perfrepro.steps.health import checks


@pytest.fixture
def boards(monkeypatch):
    return fake_nvml.install(monkeypatch)


def scripts(tmp_path):
    """Without a framework, a script need not prove that it used the GPU."""
    seen = str(tmp_path / "seen")
    note = f"import os; open({seen!r}, 'w').write(os.environ['CUDA_VISIBLE_DEVICES'])"
    files = {"slow.py": "import time; time.sleep(0.1)", "fast.py": note}
    variants = {"slow": {"script": "slow.py"}, "fast": {"script": "fast.py"}}
    return make_case(variants, [claim()], files=files)


@pytest.mark.parametrize(
    ("visible", "uuid"),
    [
        ("1", "GPU-abbb"),
        ("1,0", "GPU-abbb"),
        ("GPU-aaaa", "GPU-aaaa"),
        ("GPU-ab", "GPU-abbb"),
        ("GPU-a", None),
        ("MIG-2222", "MIG-2222"),
        ("MIG-GPU-cccc/2/0", "MIG-2222"),
        ("2", "MIG-1111"),
        ("", None),
        ("-1", None),
        ("7,0", None),
    ],
)
def test_cuda_visible_devices_is_honoured(boards, monkeypatch, visible, uuid):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert getattr(find_gpu(), "uuid", None) == uuid


def test_the_device_is_detected_and_can_be_overridden(boards, monkeypatch):
    assert (choose_device(None), choose_device("cpu")) == ("cuda", "cpu")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device(None) == "cpu"
    with pytest.raises(InputError, match="shows no NVIDIA GPU"):
        choose_device("cuda")


def test_a_sample_uses_the_gpu_that_is_described_and_throttling_is_only_recorded(
    boards, monkeypatch, tmp_path
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    boards[1].throttling, boards[0].pids = 0x04 | 0x01, [1]
    assert judged(measure(scripts(tmp_path), device="cuda"))["gap"].verdict == "reproduced"
    assert Path("seen").read_text() == "GPU-abbb"
    state = json.loads(journal_lines()[0])["gpu"]
    assert (state["model"], state["driver"], state["throttling"]) == (
        "L4",
        "535.104",
        ["power cap"],
    )
    assert (state["sm_clock_mhz"], state["temperature_c"]) == (1400, 61)


def test_another_process_on_the_gpu_repeats_the_round(boards, tmp_path):
    boards[0].pids = [1]
    boards[0].shares = {1: 100}
    found = judged(measure(scripts(tmp_path), device="cuda", busy_limit=0.99))["gap"]
    assert found.verdict == "inconclusive" and "another process used the GPU" in sentence(
        found.reason
    )
    boards[0].pids = []
    assert judged(measure("case", device="cuda", busy_limit=0.99))["gap"].verdict == "reproduced"


@pytest.mark.parametrize(
    ("pids", "clients", "shares", "limit", "disturbs"),
    [
        ([1], [], {}, 0.25, False),  # an idle notebook
        ([1], [], {1: 3}, 0.25, False),  # a remote desktop
        ([1], [], {1: 60}, 0.25, True),
        ([1], [], {77: 60}, 0.25, False),  # the sample before this one
        ([1], [], None, 0.25, True),  # MIG, where the driver cannot tell
        ([1], [], None, 1, False),
        ([fake_nvml.MPS], [], {fake_nvml.MPS: 90}, 0.25, False),
        ([fake_nvml.MPS], [1], {fake_nvml.MPS: 90}, 0.25, True),
    ],
)
def test_only_a_neighbour_that_may_be_working_disturbs(
    boards, pids, clients, shares, limit, disturbs
):
    boards[0].pids, boards[0].mps_clients, boards[0].shares = pids, clients, shares
    sample = replace(printing(""), **GpuWatch(find_gpu()).facts())
    assert bool(disturbance(sample, limit)) == disturbs


@pytest.mark.parametrize(
    ("capability", "cuda", "packages", "refusal"),
    [
        ((7, 0), "13.0", {"jax": "0.12.1"}, "of 7.5 or more"),
        ((7, 5), "13.0", {"torch": "2.14.1"}, None),
        ((7, 0), "12.8", {"torch": "2.9.1"}, None),
        ((7, 0), "12.8", {"torch": "2.11.0+cu128"}, "of 7.5 or more"),
        ((6, 1), "12.9", {"tensorflow": "2.22.0"}, None),
        ((12, 0), "12.1", {"torch": "2.1.0"}, "below 10.0"),
        ((9, 0), "11.8", {"torch": "2.1.0+cu118"}, None),
    ],
)
def test_a_build_must_fit_the_compute_capability(boards, capability, cuda, packages, refusal):
    boards[0].capability = capability
    objection = find_gpu().objection(cuda, packages)
    assert refusal in objection if refusal else objection is None


def test_an_old_gpu_or_glibc_is_found_before_any_download(boards, monkeypatch, own_cache):
    boards[0].capability, spec = (7, 0), visible_matrix().specs["py312-cu130"]
    assert "A10 has 7.0" in build(spec, print, find_gpu().require).failure
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", "2.17"))
    assert "this system has 2.17" in build(spec, print).failure
    assert not list(own_cache.iterdir())


@pytest.mark.parametrize(
    ("fixture", "code"),
    [
        ("current", "import torch as f"),
        ("current", "import os; os.environ['JAX_PLATFORMS'] = 'cpu'; import jax.numpy as f"),
        ("tensorflow", "import tensorflow as f"),
    ],
)
def test_a_cell_that_asked_for_the_gpu_and_ran_on_the_cpu_fails(boards, request, fixture, code):
    folder = against(f"{code}\ndef prepare(device):\n    return lambda: f.ones(3) + 1")
    measured = measure(folder, request.getfixturevalue(fixture), device="cuda")
    sample = next(one for one in measured.samples if one.cell.startswith("slow"))
    assert (sample.status, sentence(sample.error)) == (
        "failed",
        "it asked for the GPU, but ran on the CPU",
    )


def test_an_old_driver_is_found_before_any_download(monkeypatch, own_cache):
    fake_nvml.install(monkeypatch, cuda=12020)
    built = build(visible_matrix().specs["py312-cu130"], print, find_gpu().require)
    assert "CUDA 13.0" in built.failure and "CUDA 12.2" in built.failure
    assert not list(own_cache.iterdir())


def test_a_node_checks_its_own_driver_and_its_view_of_the_cache(monkeypatch):
    fake_nvml.install(monkeypatch, cuda=12020)
    old = judged(measure(make_case(), replace(OWN, cuda="13.0"), device="cuda"))["gap"]
    blind = judged(measure("case", replace(OWN, interpreter="/absent/python")))["gap"]
    assert (old.verdict, blind.verdict, journal_lines()) == ("not-run", "not-run", [])
    assert "supports only CUDA 12.2" in sentence(old.reason)
    assert "PERFREPRO_CACHE" in sentence(blind.reason)


def test_doctor_names_each_trouble_with_its_remedy(monkeypatch, tmp_path):
    fake_nvml.install(monkeypatch, cuda=12020)[0].pids = [1]
    governor = tmp_path / "cpu0/cpufreq/scaling_governor"
    governor.parent.mkdir(parents=True)
    governor.write_text("powersave\n")
    monkeypatch.setattr("perfrepro.steps.health.GOVERNORS", tmp_path)
    monkeypatch.setenv("PERFREPRO_CACHE", str(tmp_path / "with space"))
    monkeypatch.setenv("CXX", "absent++")
    found = {check.name: check for check in checks(offline=True)}
    expected = {
        "GPU": "blurs",
        "driver": "stops",
        "disk": "stops",
        "compiler": "limits",
        "CPU governor": "blurs",
    }
    assert {name: found[name].state for name in expected} == expected
    assert all(found[name].remedy for name in expected) and "py312-cu130" in found["driver"].found


def test_a_neighbour_that_the_driver_does_not_list_shows_between_samples(boards, monkeypatch):
    monkeypatch.setattr("perfrepro.engine.host.gpu_load._DRIVER_PERIOD", 0.1)
    boards[0].load = 70
    assert GpuWatch(find_gpu()).facts()["gpu_busy"] == 0.7
    fading = iter([90, 90])  # the last sample's own work
    monkeypatch.setattr(
        pynvml, "nvmlDeviceGetUtilizationRates", lambda _: SimpleNamespace(gpu=next(fading, 0))
    )
    assert GpuWatch(find_gpu()).facts()["gpu_busy"] == 0


def test_a_driver_that_does_not_fit_its_library_is_not_taken_for_no_gpu(boards, monkeypatch):
    def mismatch():
        raise pynvml.NVMLError(pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)

    monkeypatch.setattr(pynvml, "nvmlInit", mismatch)
    with pytest.raises(InputError, match="different versions"):
        choose_device(None)
    assert choose_device("cpu") == "cpu"
    assert next(one for one in checks(offline=True) if one.name == "GPU").state == "stops"


DRIVER = """
#include <unistd.h>
static int queued;
void launch(void) { queued = 1; }
int cuCtxGetCurrent(void **context) { *context = &queued; return 0; }
int cuStreamQuery(void *stream) { return queued ? 600 : 0; }
int cuCtxSynchronize(void) { if (queued) usleep(50000); queued = 0; return 0; }
"""


def test_kernels_of_any_library_are_waited_for(boards, tmp_path):
    library = tmp_path / "libcuda.so.1"
    words = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", library]
    subprocess.run([*words, write("driver.c", DRIVER)], check=True)
    code = f"import ctypes\ndef prepare(device):\n    return ctypes.CDLL({str(library)!r}).launch"
    measured = measure(against(code), device="cuda")
    sample = next(one for one in measured.samples if one.cell.startswith("slow"))
    assert min(sample.calls[1:]) > 0.05


def test_the_shells_library_path_comes_after_the_locks_and_old_wheels_get_their_stack(
    monkeypatch, tmp_path
):
    own = tmp_path / "lib/python3.12/site-packages/nvidia/cudnn/lib"
    own.mkdir(parents=True)
    locked = replace(OWN, interpreter=f"{tmp_path}/bin/python", locked=True, python="3.12.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/usr/local/cuda/lib64")

    def given(glibc):
        monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", glibc))
        variables = Variables(Conditions("cuda", "standard"), whole_shell=False)
        return variables.for_sample(locked, 1, "GPU-aaaa", tmp_path, None)

    assert given("2.36")["LD_LIBRARY_PATH"] == f"{own}:/usr/local/cuda/lib64"
    assert "GLIBC_TUNABLES" not in given("2.40")
    assert given("2.41")["GLIBC_TUNABLES"] == "glibc.rtld.execstack=2"
