import pytest
from making import JOURNAL, compared, judged, make_case, measure, measure_scripts, sleeping, write

from perfrepro.model.reasons.caveats import LeftByEarlierRun
from perfrepro.report.wording import sentence

START = "import os, pathlib, sqlite3, time\nfar = pathlib.Path('../far.txt')\n"
FAST = START + "time.sleep(0.1)"


@pytest.fixture(autouse=True)
def within(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir("here")


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("if not os.path.exists('a.db'): time.sleep(0.5); sqlite3.connect('a.db').close()", "a.db"),
        ("if not far.exists(): time.sleep(0.5); far.touch()", "far.txt"),
        (
            "time.sleep(0 if far.exists() and far.read_text() else 0.5); far.write_text('1')",
            "far.txt",
        ),
    ],
)
def test_a_cache_that_only_later_rounds_have_decides_nothing(code, file):
    found = compared(f"{START}{code}\ntime.sleep(0.01)", FAST)
    assert found.verdict == "inconclusive" and file in sentence(found.caveats[0])


def test_logs_and_results_are_no_caveat():
    writing = """
open("run.log", "a").write("line")
open(f"run-{time.time()}.log", "w").write("line")
far.write_text("result"); far.read_text()
"""
    found = compared(f"{START}{writing}time.sleep(0.5)", FAST + writing)
    assert (found.verdict, found.caveats) == ("reproduced", ())


def test_a_side_that_loads_what_the_other_computes_is_not_called_faster():
    loading = START + "far.read_text() if far.exists() else time.sleep(0.01)"
    found = compared(START + "time.sleep(0.3); far.write_text('1')", loading)
    assert found.verdict == "inconclusive"
    assert "which the other side writes" in sentence(found.caveats[0])


def test_each_sample_of_a_case_starts_from_a_clean_copy():
    code = f"{START}if not os.path.exists('cache'): time.sleep(0.3); open('cache', 'w')"
    variants = {"slow": {"script": "slow.py"}, "fast": sleeping(5)}
    found = judged(measure(make_case(variants, files={"slow.py": code})))["gap"]
    assert (found.verdict, found.caveats) == ("reproduced", ())


def test_code_that_is_edited_between_rounds_decides_nothing():
    write("mine.py", "")
    found = compared(f"{START}import mine\ntime.sleep(0.3)", "open('mine.py', 'a').write('#')")
    assert found.verdict == "inconclusive"
    assert 'measured, in "mine.py"' in sentence(found.caveats[0])


def test_a_caveat_shows_no_value_of_the_shell(monkeypatch):
    monkeypatch.setenv("RUN_NAME", "private")
    monkeypatch.setenv("SIDE", "first")
    code = "f = os.environ['RUN_NAME']\nif not os.path.exists(f): time.sleep(0.5); open(f, 'w')"
    (caveat,) = map(sentence, compared(START + code, FAST).caveats)
    assert "its first process" in caveat and '"$RUN_NAME"' in caveat


def test_a_cache_that_an_earlier_command_left_decides_nothing():
    code = f"{START}if not far.exists(): time.sleep(2); far.write_text('1')\nfar.read_text()"
    measure_scripts(FAST, code, scale="smoke")
    JOURNAL.unlink()
    found = compared(None, None)
    assert found.verdict == "inconclusive" and isinstance(found.reason, LeftByEarlierRun)
