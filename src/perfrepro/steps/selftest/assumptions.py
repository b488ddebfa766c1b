"""What measuring assumes, each with a trial that fails where it is untrue."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median

from perfrepro.engine.host.gpu import find_gpu
from perfrepro.errors import BuildError
from perfrepro.judge.outputs import returned
from perfrepro.model.case import Claim
from perfrepro.model.check import Check
from perfrepro.model.conditions import Sandbox
from perfrepro.model.sample import Sample
from perfrepro.report.wording import sentence
from perfrepro.steps.sandbox_trial import sandbox_check
from perfrepro.steps.selftest.subject import PLAIN, Subject

_HELD = 2**26  # floats, of four bytes each
_TOO_MANY = 2**38
_MATRIX_BYTES = 4 * 4096**2  # that a neighbour holds at least
_PLANTED, _MARGIN = 2, 1.4  # halfway as a ratio, so that five rounds can decide both verdicts
_REPORT = "report this to perfrepro with these lines"


def _check(holds: bool, found: str, remedy: str) -> Check:
    return Check("", "ok" if holds else "stops", found, None if holds else remedy)


def _whole(samples: list[Sample]) -> list[Sample]:
    for sample in samples:
        if sample.status != "ok":
            raise BuildError(str(sentence(sample.error)))
    return samples


def _clock(subject: Subject) -> Check:
    (sample,) = _whole(subject.samples(subject.cell("a", "products", 24, repeats=16, fetch=True)))
    left, read = (median(sample.calls[start::2]) * 1000 for start in (4, 5))
    found = f"a call takes {left:.1f} ms, and {read:.1f} ms when it reads its result"
    return _check(left > read / 2, found, f"trust no time from this framework here; {_REPORT}")


def _same_gpu(subject: Subject) -> Check:
    (sample,) = _whole(subject.samples(subject.cell("a", "hold", floats=_HELD, seconds=1.5)))
    if sample.gpu_processes:
        return Check("", "ok", "the driver lists the sample on the GPU that is watched")
    gpu = find_gpu()
    assert gpu
    before = gpu.used_memory()
    with subject.neighbours("cuda", sorted(os.sched_getaffinity(0))[:1]):
        is_seen = gpu.used_memory() - before >= _MATRIX_BYTES
    if is_seen:
        found = "the driver lists no process, as in a container, but its memory shows ours"
        return Check(
            "", "limits", found, "a neighbour is seen only between samples; try --pid=host"
        )
    found = "neither the processes nor the memory of the GPU that is watched show the sample"
    return _check(False, found, "check CUDA_VISIBLE_DEVICES against nvidia-smi -L")


def _memory(subject: Subject) -> Check:
    (sample,) = _whole(subject.samples(subject.cell("a", "hold", floats=_HELD)))
    peak = sample.peak_device_memory or 0
    found = f"an array of {_HELD * 4 // 2**20} MiB gives a peak of {peak // 2**20} MiB"
    return _check(peak >= _HELD * 4, found, "unset the variables that choose another allocator")


def _out_of_memory(subject: Subject) -> Check:
    greedy, modest = subject.samples(
        subject.cell("a", "hold", floats=_TOO_MANY), subject.cell("b", "hold", floats=_HELD)
    )
    error = (sentence(greedy.error) or "").lower()
    if not any(words in error for words in ("memory", "exhausted", "alloc")):
        found = f"asking for 1 TiB gave {sentence(greedy.error) or 'no error'}"
        return _check(False, found, "switch off unified memory, which swaps where it should fail")
    found = f"asking for 1 TiB fails, and the next cell {sentence(modest.error) or 'runs'}"
    return _check(modest.status == "ok", found, "look for a process that is left on the GPU")


def _tf32(subject: Subject) -> Check:
    layer = subject.cell("a", "convolution")
    on_gpu, on_cpu, without = _whole(
        subject.samples(
            layer, replace(layer, variant="b", device="cpu"), subject.cell("c", "elementwise")
        )
    )
    compared = returned.compare([(on_gpu, on_cpu)], None, is_fix=False)
    error = compared.error or 0
    found = f"a convolution is {error:.1g} from the CPU's, with {compared.tolerance} allowed"
    # TensorFlow does not show whether it has used TF32.
    if returned.uses_tf32([without]) and subject.framework != "tensorflow":
        remedy = "set `tolerance` in cases whose fixes may be slightly wrong"
        return Check("", "blurs", f"{found}; code without one gets that too", remedy)
    remedy = "set NVIDIA_TF32_OVERRIDE=0, or `tolerance` in the case"
    return _check(compared.outputs == "match", found, remedy)


def _compiling(subject: Subject) -> Check:
    cell = replace(subject.cell("a", "elementwise", compiled=True), compiled=True)
    compiled, eager = subject.samples(cell, subject.cell("b", "elementwise"))
    if compiled.status != "ok":
        remedy = "install g++ and Python's headers; on a GPU, ldconfig must list libcuda.so"
        return _check(
            False,
            str(sentence(compiled.error)),
            remedy if subject.framework == "torch" else _REPORT,
        )
    outputs = returned.compare([(eager, compiled)], None, is_fix=True).outputs
    found = f"it took {compiled.calls[0]:.1f} s; outputs against eager code: {outputs}"
    return _check(outputs == "match", found, "compiled code is wrong here; try another release")


def _verdicts(subject: Subject) -> Check:
    once, again, twice = (
        replace(subject.cell(name, "products", 30, repeats=8 * times), unchecked="they are planted")
        for name, times in (("once", 1), ("again", 1), ("twice", _PLANTED))
    )
    gap, equal = subject.judged(
        *(
            Claim("", cell.variant, "slower", "", "steady", cell, once, threshold=_MARGIN)
            for cell in (twice, again)
        )
    )
    found = "; ".join(
        f"{name}: {one.verdict}, "
        + (f"{one.ratio:.2f}x" if one.ratio else str(sentence(one.reason)))
        for name, one in (("twice the work", gap), ("equal work", equal))
    )
    wrong = gap.verdict not in ("reproduced", "inconclusive") or equal.verdict not in (
        "not-reproduced",
        "inconclusive",
    )
    remedy = "stop other work on this machine, and try again"
    if not wrong and "inconclusive" in (gap.verdict, equal.verdict):
        return Check("", "blurs", found, remedy)
    return _check(not wrong, found, remedy)


def _beside_neighbours(subject: Subject, device: str) -> list[Sample]:
    """While they idle, and while they work."""
    cell = replace(subject, framework=PLAIN).cell("a", "rest", seconds=1.5)
    with subject.recorder(cell) as recorder:
        cores = recorder.cores[:1] if device == "cuda" else recorder.cores
        with subject.neighbours(device, cores) as pipes:
            subject.take(recorder, cell)  # until the driver has forgotten their start
            idle = subject.take(recorder, cell)
            for pipe in pipes:
                pipe.write(b"\n")
            return _whole([idle, subject.take(recorder, cell)])


def _core_neighbour(subject: Subject) -> Check:
    idle, busy = _beside_neighbours(replace(subject, framework=PLAIN), "cpu")
    found = f"others take {min(busy.busy, 1):.0%} of the cores when busy, {idle.busy:.0%} when idle"
    remedy = "this system hides its load, so keep it free while you measure"
    if busy.busy <= subject.conditions.busy_limit:
        return Check("", "blurs", found, remedy)
    return Check("", "ok", found)


def _gpu_neighbour(subject: Subject) -> Check:
    idle, busy = _beside_neighbours(subject, "cuda")
    if busy.gpu_shared:
        found = "it is seen, but the driver does not say whether it is idle"
        return Check("", "limits", found, "beside an idle one, add --busy-limit 1")
    found = f"it takes {busy.gpu_busy:.0%} of the GPU when busy, {idle.gpu_busy:.0%} when idle"
    holds = idle.gpu_busy <= subject.conditions.busy_limit < busy.gpu_busy
    return _check(holds, found, "keep the GPU to yourself while you measure")


def _confined(subject: Subject) -> Check:
    conditions = replace(subject.conditions, sandbox=Sandbox(allow_partial=True))
    confined = replace(subject, conditions=conditions, untrusted=True)
    (sample,) = confined.samples(subject.cell("a", "products"))
    if sample.status != "ok":
        return Check("", "limits", str(sentence(sample.error)), f"add --no-sandbox, and {_REPORT}")
    return Check("", "ok", "it does")


@dataclass(frozen=True)
class Assumption:
    name: str
    trial: Callable[[Subject], Check]
    needs_gpu: bool = False
    needs_framework: bool = True
    once: bool = False  # it is about the host, so one framework will do


# The quick ones first, in case the time runs out.
ASSUMPTIONS = (
    Assumption("the sandbox holds", lambda _: sandbox_check(), needs_framework=False, once=True),
    Assumption("the clock waits for the device", _clock),
    Assumption("NVML and CUDA mean the same GPU", _same_gpu, needs_gpu=True),
    Assumption("the GPU's memory is seen", _memory, needs_gpu=True),
    Assumption(
        "a neighbour on the cores is noticed", _core_neighbour, needs_framework=False, once=True
    ),
    Assumption("a neighbour on the GPU is noticed", _gpu_neighbour, needs_gpu=True, once=True),
    Assumption("TF32 gets its tolerance", _tf32, needs_gpu=True),
    Assumption("running out of memory fails one cell", _out_of_memory, needs_gpu=True),
    Assumption("it computes in the sandbox", _confined),
    Assumption("compiling works", _compiling),
    Assumption("a gap of 2 times is found, and none is made up", _verdicts, needs_framework=False),
)
