"""Which cells a case's matrix has, and what its report shows of them."""

import csv
import json
from pathlib import Path

import pytest
from making import claim, journal_lines, make_case, perfrepro, sleeping, write

from perfrepro.errors import InputError
from perfrepro.workflow.config import read_config
from perfrepro.workflow.plan import make_plan


def planned(case, **settings):
    return make_plan(read_config({"cases": [case], **settings}))


def measured(plan):
    return {name for block in plan.cases[0].blocks for name in block.cells}


def rows():
    return list(csv.DictReader(Path("reports/latest/matrix.csv").read_text().splitlines()))


@pytest.mark.parametrize("scale", ["smoke", "standard"])
def test_every_shipped_case_has_cells_on_both_pythons(scale):
    plan = make_plan(read_config({"scale": scale}))
    for case in plan.cases:
        cells = {name for block in case.blocks for name in block.cells}
        assert all(entry.cell.name in cells for entry in case.matrix)
        assert {"3.12", "3.13"} <= {plan.specs[e.cell.environment].python for e in case.matrix}
    keras = next(case for case in plan.cases if case.name == "keras-compile")
    assert len({entry.cell.name for entry in keras.matrix}) == 12


@pytest.mark.parametrize(
    ("case", "line", "new", "packages"),
    [
        ("jax-loop", "py314", {"py314-cu130"}, ["torch==2.14.1"]),
        ("sine-mlp", "Python 3.11", {"py311-cu130", "tensorflow-py311-cpu"}, []),
        (
            "jax-loop",
            "cu126",
            {"py312-cu126", "py313-cu126"},
            ["torch==2.14.1+cu126", "jax[cuda12]==0.12.1"],
        ),
        (
            "keras-compile",
            "torch == 2.13.0",
            {"py312-torch-2.13.0", "py313-torch-2.13.0"},
            ["torch==2.13.0", "torchvision", "keras==3.16.0"],
        ),
        (
            "sine-mlp",
            "tensorflow==2.20.0",
            {"tensorflow-py312-tensorflow-2.20.0", "tensorflow-py313-tensorflow-2.20.0"},
            ["tensorflow-cpu==2.20.0"],
        ),
        ("jax-loop", "nov2025-py312", {"nov2025-py312-cu128"}, []),
        ("jax-loop", "3.13", set(), []),
    ],
)
def test_one_line_adds_to_the_matrix(case, line, new, packages):
    before = measured(planned(case))
    write("config/config.yaml", f"matrix: {{{case}: [{line}], resblock: py39}}")
    plan = planned(case)
    assert (
        before <= measured(plan) and {n.partition("@")[2] for n in measured(plan) - before} == new
    )
    assert all(set(packages) <= set(plan.specs[name].packages) for name in new)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ({"jax-lop": "py314"}, 'did you mean "jax-loop"'),
        ("py37", "older than"),
        ("torch=2.1", "is not one Python"),
        ("curent", 'did you mean "current"'),
    ],
)
def test_a_wrong_addition_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        planned("jax-loop", matrix=matrix)


def test_sides_with_environments_of_their_own_bring_no_other():
    make_case(claims=[claim(slow="slow@nov2025-py312", fast="slow@nov2023")])
    assert measured(planned("case")) == {"slow@nov2025-py312-cu128", "slow@nov2023-py310-cu121"}


@pytest.mark.wide
def test_the_matrix_is_filled_and_only_new_cells_are_measured(index):
    for version, factor in (("1.0", 1), ("2.0", 3)):
        index.add("pace", version, code=f"FACTOR = {factor}")
    paced = "import time, pace\ndef prepare(device, ms):\n"
    paced += "    return lambda: time.sleep(ms * pace.FACTOR / 1000)"
    write(
        "case/envs/mine/spec.yaml",
        "format: 1\npython: [3.12, 3.13]\nconda: []\npackages: [pace==1.0]",
    )
    variants = {name: sleeping(ms) for name, ms in (("slow", 40), ("fast", 4), ("fixed", 4))}
    claims = [claim(metric="first-call"), claim("why", "cause", gap="gap", changed="fixed")]
    make_case(variants, claims, files={"sleeper.py": paced}, environments=["mine"])
    perfrepro("run", "case", "--busy-limit=1")
    assert [(row["variant"], row["python"], row["metric"]) for row in rows()] == [
        (variant, python, "first-call")
        for python in ("3.12", "3.13")
        for variant in ("slow", "fast")
    ]
    for row in rows():
        assert int(row["processes"]) >= 3 and float(row["low"]) < float(row["seconds"]) < float(
            row["high"]
        )
    report = Path("reports/latest/report.md").read_text()
    assert (
        report.index("case.matrix.png")
        < report.index("| Variant | Metric | Python 3.12 | Python 3.13 |")
        < report.index("| Claim |")
    )
    assert "perfrepro env shell mine-py313-cpu --folder case" in report

    before = journal_lines()
    write("config/config.yaml", "matrix: [pace==2.0, pace==9.9]")
    perfrepro("run", "case", "--busy-limit=1", status=1)
    added = {json.loads(line)["cell"] for line in set(journal_lines()) - set(before)}
    assert added == {f"{v}@mine-{p}-pace-2.0" for v in ("slow", "fast") for p in ("py312", "py313")}
    seconds = {(row["variant"], row["environment"]): row["seconds"] for row in rows()}
    assert (
        float(seconds["slow", "mine-py312-pace-2.0"]) >= 0.12
        and not seconds["slow", "mine-py312-pace-9.9"]
    )
    report = Path("reports/latest/report.md").read_text()
    assert report.split("| The main claim with |")[1].partition("\n\n")[0].count("reproduced") == 4
    assert "empty: mine-py312-pace-9.9 cannot be had here" in report
    words = next(
        line for line in report.splitlines() if "py313" in line and "--with" in line
    ).split()[3:]
    assert "/bin/python" in perfrepro("env", "path", *words).stdout
