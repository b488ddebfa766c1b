import shutil
import subprocess
import sys
from pathlib import Path

from making import (
    QUIET,
    answer,
    claim,
    journal_lines,
    make_case,
    perfrepro,
    sleeping,
    wait_until,
    write,
)

# No site-packages, so nothing but the standard library and what the pack holds.
BARE = [sys.executable, "-I", "-S"]


def test_a_pack_is_measured_by_a_bare_python_and_reported_elsewhere():
    make_case()
    perfrepro("pack", "case", "--out", "pack", "--device", "cpu", *QUIET)
    assert "nothing was measured" in perfrepro("report", "pack", status=2).stderr
    assert sum(path.stat().st_size for path in Path("pack").rglob("*")) < 5e6
    shutil.rmtree("case")
    shutil.move("pack", "on the host")
    subprocess.run([*BARE, "on the host/measure.py"], check=True)
    shutil.move("on the host", "back")
    assert answer("report", "back")["claims"][0]["verdict"] == "reproduced"


def test_a_pack_that_was_cut_off_gives_no_verdict_and_goes_on():
    make_case({"slow": sleeping(100), "fast": sleeping(2)})
    perfrepro("pack", "case", "--out", "pack", "--device", "cpu", *QUIET)
    host = subprocess.Popen([*BARE, "pack/measure.py"])
    wait_until(journal_lines)
    host.kill()
    host.wait()
    (cut,) = answer("report", "pack")["claims"]
    assert cut["verdict"] == "inconclusive" and "cut off" in cut["reason"]
    subprocess.run([*BARE, "pack/measure.py"], check=True)
    assert answer("report", "pack")["claims"][0]["verdict"] == "reproduced"


def test_a_pack_never_overwrites_another_folder():
    write("mine/code/kept.py", "1")
    perfrepro("pack", "jax-loop", "--out", "mine", status=2)
    assert Path("mine/code/kept.py").exists()


def test_a_pack_ends_by_itself_with_each_main_verdict_in_one_file():
    endless = {"slow": sleeping(20), "fast": sleeping(2), "stuck": sleeping(1e6)}
    claims = [claim(), claim("lesser", slow="stuck")]
    for name in "ab":
        make_case(endless, claims, folder=name, params={"calls": {"standard": 4, "faithful": 900}})
    perfrepro("pack", "a", "b", "--out", "pack", "--device", "cpu", "--scale", "faithful", *QUIET)
    shutil.copytree("pack", "host")
    words = ["b", "a", "--minutes", "0.25", "--scale", "standard", "--results", "back.json"]
    done = subprocess.run([*BARE, "host/measure.py", *words], capture_output=True, text=True)
    assert done.returncode == 0 and "time is up" in done.stderr, done.stderr
    assert done.stderr.index("[b/") < done.stderr.index("[a/")
    shutil.rmtree("host")
    found = answer("report", "pack", "--results", "back.json")
    assert found["scale"] == "standard"
    assert [one["verdict"] for one in found["claims"] if one["id"] == "gap"] == ["reproduced"] * 2
    assert {one["verdict"] for one in found["claims"][1::2]} == {"inconclusive", "not-run"}
    make_case(endless | {"slow": sleeping(2)}, claims, folder="a", params={"calls": 4})
    perfrepro("pack", "a", "b", "--out", "pack", "--device", "cpu", "--scale", "faithful", *QUIET)
    assert "another pack" in perfrepro("report", "pack", "--results", "back.json", status=2).stderr


def test_a_pack_runs_on_the_python_of_a_conda_environment(current):
    perfrepro("pack", make_case(untrusted=True), "--out", "pack", "--device", "cpu", *QUIET)
    subprocess.run([current.interpreter, "pack/measure.py"], check=True)
    assert answer("report", "pack")["claims"][0]["verdict"] == "reproduced"
