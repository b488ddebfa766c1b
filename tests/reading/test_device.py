import pytest

from perfrepro.reading.device import is_shown_to_be_cpu, may_use_gpu, needs_gpu


@pytest.mark.parametrize(
    ("code", "needs"),
    [
        ("x = torch.ones(9).cuda()", True),
        ("x = torch.ones(9)  # .cuda()", False),
        ("d = 'cuda' if torch.cuda.is_available() else None", False),
        ("for d in ('cpu', 'cuda'): pass", False),
        ("%timeit x.sum()\nx = x.cuda()", False),
    ],
)
def test_code_needs_a_gpu_if_it_can_time_nothing_without(code, needs):
    assert needs_gpu(code) == needs


@pytest.mark.parametrize(
    ("title", "code", "imported", "locked", "may"),
    [
        ("Slow", "np.sort(x)", ["numpy"], ["numpy"], False),
        ("Slow", "torch.sort(x)", ["torch"], ["torch", "numpy"], False),
        ("Slow on my GPU", "torch.sort(x)", ["torch"], ["torch"], True),
        ("Slow", "x.to('mps')", ["torch"], ["torch"], True),
        ("Slow", "trainer.fit()", ["lightning"], ["torch", "lightning"], True),
        ("Slow", "solve()", ["diffrax"], ["jax", "diffrax"], True),
    ],
)
def test_only_code_that_cannot_have_used_a_gpu_is_known_to_be_for_a_cpu(
    title, code, imported, locked, may
):
    assert may_use_gpu(title, code, imported, locked) == may


def test_what_a_framework_printed_shows_a_cpu_and_a_sentence_does_not():
    assert is_shown_to_be_cpu("jax.devices (1 total, 1 local): [CpuDevice(id=0)]", "")
    assert is_shown_to_be_cpu("", "jax.config.update('jax_platforms', 'cpu')")
    assert not is_shown_to_be_cpu("My CPU is idle meanwhile.", "")
