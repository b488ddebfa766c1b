import shutil
import subprocess
import sys
from pathlib import Path

from making import QUIET, answer, journal_lines, make_case, perfrepro, sleeping, wait_until, write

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
