import json
import subprocess
import sys
from pathlib import Path

import pytest
from making import QUIET, answer, command, journal_lines, perfrepro, wait_until, write

OWN = ("--python", sys.executable, *QUIET)


@pytest.fixture(autouse=True)
def scripts():
    write("slow.py", "import time; time.sleep(0.1); print('sum', 45)")
    write("fast.py", "import time; time.sleep(0.01); print('sum', 45)")


def test_a_verdict_comes_with_a_plot_and_a_comment():
    said = perfrepro("compare", "slow.py", "fast.py", *OWN).stdout
    assert "slow.py is slower than fast.py\nVerdict: reproduced" in said and "match" in said
    assert "Confirmed on a CPU" in said and "than fast.py, with the same results." in said
    assert "reproduced" in Path("reports/compare/compare/comment.md").read_text()
    assert Path("reports/compare/plots/compare.ratios.png").exists()
    assert not Path(".snakemake").exists()


def test_a_slow_import_of_a_library_invents_no_gap(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "site-packages")
    write("site-packages/heavy/__init__.py", "import time; time.sleep(0.4)")
    write("importing.py", "import time\ntime.sleep(0.01)\nimport heavy")
    found = answer("compare", "importing.py", "slow.py", *OWN)
    assert found["verdict"] == "reversed" and found["phases"]["slow"]["import"] > 0.4


def test_different_results_are_warned_about_and_a_slowdown_can_fail():
    write("wrong.py", "print('sum', 55)")
    done = perfrepro("compare", "slow.py", "wrong.py", *OWN, "--fail-on-slowdown", status=3)
    assert "45 is printed against 55" in done.stderr


@pytest.mark.parametrize(("more", "ratio"), [((), 4), (("--higher-is-better",), 0.25)])
def test_a_printed_figure_can_be_judged(more, ratio):
    write("my script.py", "import sys; print('score:', sys.argv[1])")
    found = answer(
        "compare", "'my script.py' 8", "'my script.py' 2", "--figure", "score", *more, *OWN
    )
    assert (found["metric"], found["ratio"]) == ("printed", pytest.approx(ratio))


def test_notebooks_and_utf16_scripts_run_unmodified():
    cells = [
        {
            "cell_type": "code",
            "source": ["!pip install x\n", "import time\n", "%time time.sleep(0.1)"],
        }
    ]
    Path("slow.ipynb").write_text(json.dumps({"cells": cells}))
    Path("fast.py").write_bytes("print('é')\r\n".encode("utf-16"))
    assert answer("compare", "slow.ipynb", "fast.py", *OWN)["verdict"] == "reproduced"


def test_only_an_unfinished_run_is_resumed():
    run = subprocess.Popen(command("compare", "slow.py", "fast.py", *OWN))
    wait_until(lambda: len(journal_lines()) >= 2)
    run.kill()
    run.wait()
    for journals in (1, 2):
        assert answer("compare", "slow.py", "fast.py", *OWN)["verdict"] == "reproduced"
        assert len(list(Path().rglob("*.jsonl"))) == journals


@pytest.mark.wide
def test_one_script_is_compared_across_requirements(index):
    for version, seconds in (("1.0", 0.01), ("2.0", 0.1)):
        index.add("engine", version, code=f"import time\ndef work(): time.sleep({seconds})")
    write("uses.py", "import engine; engine.work()")
    found = answer(
        "compare", "uses.py", "--slow-env", "engine==2.0", "--fast-env", "engine == 1.0", *QUIET
    )
    assert (found["verdict"], found["environment"], found["fast_environment"]) == (
        "reproduced",
        "engine-2.0",
        "engine-1.0",
    )


def test_a_crash_exits_with_one_and_shows_the_output():
    write("broken.py", "import absent")
    done = perfrepro("compare", "broken.py", "fast.py", *OWN, "--json", status=1)
    assert json.loads(done.stdout)["verdict"] == "failed" and "No module named" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["slow.py"], "Give two scripts"),
        (["absent.py", "fast.py"], "absent.py: cannot be read"),
        (["slow.py", "fast.py", "--env", "py321"], "did you mean"),
        (["slow.py", "fast.py", "--env", "a==1 --pre"], "is not a requirement"),
        (["slow.py", "fast.py", "--margin", "0.5"], "must be above 1"),
    ],
)
def test_wrong_usage_names_its_cause(words, message):
    assert message in perfrepro("compare", *words, status=2).stderr


def test_a_rate_is_never_taken_for_a_time():
    write("rate.py", "print('speed: 980 img/s')")
    found = answer("compare", "rate.py", "rate.py", "--figure", "speed", *OWN, status=1)
    assert "is a rate; add higher-is-better" in found["reason"]
