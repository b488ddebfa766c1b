"""Operators of a run on a GPU, from traces in the shape that torch and JAX write there."""

import gzip
import json
from dataclasses import replace

import pytest

from perfrepro.model.profile import TOP_LEVEL, Account, Function, Hot, Profile
from perfrepro.probe.observe.profiles import _chrome, _own_times
from perfrepro.report import functions, view
from perfrepro.steps.causes.observation import Traced
from perfrepro.steps.causes.operators import _compared

DRIVER = Function("step", "libcuda.so.580.1", is_native=True, is_stripped=True)
FUTEX = Function("WaitUntil", "jaxlib/libjax_common.so", "jaxlib", is_native=True)
QUEUED = Traced({"aten::arange": 0.9, "aten::sort": 0.05}, {"aten::sort": 0.95}, 1.0)
QUICK = Traced({"aten::amax": 0.04}, {"aten::amax": 0.01}, 0.1)


def event(name, start, length, pid=1, cat=None, **args):
    keys = {"ph": "X", "name": name, "ts": start, "dur": length, "pid": pid, "tid": 1}
    return keys | {"args": args} | ({"cat": cat} if cat else {})


def microseconds(*events):
    with gzip.open("trace.json.gz", "wt") as file:
        json.dump({"traceEvents": events}, file)
    read = list(_chrome("trace.json.gz"))
    times = (_own_times(one for one in read if one[-1] == on) for on in ("host", "gpu"))
    return [{name: round(seconds * 1e6) for name, seconds in one.items()} for one in times]


def test_a_kernel_counts_for_the_torch_operator_that_launched_it():
    assert microseconds(
        event("aten::sort", 0, 30, cat="cpu_op"),
        event("aten::arange", 2, 10, cat="cpu_op"),
        event("cudaLaunchKernel", 4, 5, cat="cuda_runtime", correlation=7),
        event("cudaLaunchKernel", 20, 5, cat="cuda_runtime", correlation=8),
        event("cudaGraphLaunch", 40, 5, cat="cuda_runtime", correlation=9),
        event("void fill<long>(long*)", 100, 3, pid=0, cat="kernel", correlation=7),
        event("void radix<float>(float*)", 110, 500, pid=0, cat="kernel", correlation=8),
        event("replayed", 700, 9, pid=0, cat="kernel", correlation=9),
    ) == [
        {"aten::sort": 20, "aten::arange": 10},
        {"aten::arange": 3, "aten::sort": 500, "replayed": 9},
    ]


def test_jax_tells_its_gpu_from_the_host_by_the_process():
    assert microseconds(
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/device:GPU:0"}},
        {"ph": "M", "name": "process_name", "pid": 701, "args": {"name": "/host:CPU"}},
        event("sort_1", 0, 80, hlo_op="sort.1"),
        event("dot.3", 0, 20, pid=701, hlo_op="dot.3"),
    ) == [{"dot": 20}, {"sort_1": 80}]


def said(holder, slow, waits):
    side = Profile((Function(TOP_LEVEL, ""),), (), 100, 1)
    hot = Hot(holder, (Function("step", "a.py"),), 1, 0.1, 0.98, waits=waits)
    found = Account(side, side, (hot,), operators=_compared(slow, QUICK) if slow else ())
    return view.plain(functions.sentence(found))


@pytest.mark.parametrize(("holder", "waits"), [(DRIVER, True), (DRIVER, False), (FUTEX, True)])
def test_the_gpus_work_is_blamed_and_not_the_place_where_the_host_waits(holder, waits):
    assert said(holder, QUEUED, waits) == (
        "Most of the added time is work on the GPU; the operator that adds the most is aten::sort."
    )


def test_a_few_more_kernels_are_not_blamed_for_a_gap_on_the_host():
    sleeping = replace(QUICK, gpu={"aten::amax": 0.02}, seconds=1.0)
    assert "GPU" not in said(Function("rest", "a.py"), sleeping, waits=True)
    allocating = Traced({"aten::empty": 0.9}, {"aten::amax": 0.02}, 1.0)
    assert said(DRIVER, allocating, waits=False).endswith("adds the most is aten::empty.")


def test_a_host_that_is_at_work_in_the_timed_code_keeps_the_blame():
    assert said(Function("tidy", "a.py"), QUEUED, waits=False).startswith(
        "The added time is in tidy"
    )


def test_without_a_trace_the_caller_of_the_driver_is_not_blamed():
    assert said(DRIVER, None, waits=True) == (
        "The added time is spent waiting in the GPU's driver, which starts the GPU's work and "
        "waits for it."
    )
