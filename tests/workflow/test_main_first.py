import pytest
from making import claim, make_case, perfrepro, run_words, sleeping, verdicts

from perfrepro.workflow.config import Config
from perfrepro.workflow.estimate import estimate
from perfrepro.workflow.plan import make_plan


def test_every_main_verdict_comes_before_any_other_and_a_budget_ends_the_run():
    variants = {"slow": sleeping(20), "fast": sleeping(2), "stuck": sleeping(1e6)}
    for name in "ab":
        make_case(variants, [claim(name), claim(f"{name}-more", slow="stuck")], folder=name)
    said = perfrepro(*run_words("a", "b"), "--budget", "0.2").stderr
    assert said.index("[b.main] Confirmed") < said.index("[a/") and "budget is used up" in said
    assert verdicts() == {
        "a": "reproduced",
        "a-more": "inconclusive",
        "b": "reproduced",
        "b-more": "not-run",
    }


@pytest.mark.parametrize("scale", ["standard", "faithful"])
def test_on_a_gpu_box_the_main_verdicts_are_planned_within_half_an_hour(scale, monkeypatch):
    monkeypatch.setattr("perfrepro.workflow.plan.choose_device", lambda _: "cuda")
    plan = make_plan(Config(scale=scale))
    mains, rest = estimate([*plan.mains.values(), *plan.blocks], [], 0, False, None)
    assert len(plan.mains) == 5 and int(mains.split()[-2]) <= 30 and "further measuring" in rest


@pytest.mark.wide
def test_a_claim_that_a_budget_left_undecided_is_taken_up_by_the_next_run():
    make_case({"slow": sleeping(125), "fast": sleeping(100)})
    perfrepro(*run_words(), "--budget", "0.08")
    assert verdicts() == {"gap": "inconclusive"}
    perfrepro(*run_words())
    assert verdicts() == {"gap": "reproduced"}
