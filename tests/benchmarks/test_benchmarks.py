from making import ROOT

from benchmarks import simulated
from benchmarks.__main__ import PARTS


def test_equal_sides_raise_few_alarms_under_every_kind_of_noise():
    for noise in simulated.NOISES:
        counts = simulated.simulate(noise, 1, trials=300)
        assert counts["reproduced"] + counts["reversed"] <= 3, noise
        assert counts["covered"] >= 270, noise


def test_the_rule_is_rarely_wrong_at_its_margin():
    counts = simulated.simulate("normal, 10%", simulated.MARGIN, trials=1000)
    assert counts["reproduced"] <= 10 and counts["inconclusive"] >= 970


def test_the_simulation_finds_a_slowdown():
    assert simulated.simulate("normal, 10%", 2, trials=50)["reproduced"] == 50


def test_the_page_has_a_place_for_every_part():
    page = (ROOT / "benchmarks/README.md").read_text()
    assert [name for name in PARTS if page.count(f"<!-- {name} -->") != 1] == []
