import json
import os
from pathlib import Path

import pytest
from making import against, answer, journal_lines, lay_out, make_case, measure, run_words, write


def test_nothing_that_a_workload_does_changes_the_original():
    against("""
        import os
        def prepare(device):
            for name in ("large.bin", "link.txt", "linked/far.txt"):
                open(name, "w").close()
            return int
    """)
    Path("case/large.bin").write_bytes(bytes(11_000_000))
    far = write("outside/far.txt", "mine").absolute()
    Path("case/link.txt").symlink_to(far)
    Path("case/linked").symlink_to(far.parent)
    assert not measure("case", scale="smoke").trouble
    assert (Path("case/large.bin").stat().st_size, far.read_text()) == (11_000_000, "mine")


def test_a_case_is_copied_whole_and_what_cannot_be_is_named(tmp_path, capsys):
    names = [
        "data/results/1.csv",
        "results/2.csv",
        "reports/r",
        "envs/grid.py",
        ".env",
        "README.md",
    ]
    against(f"""
        import json, os
        def prepare(device):
            found = [os.path.exists(name) for name in {names!r}]
            found += [os.path.isdir("empty"), os.access("run.sh", os.X_OK)]
            json.dump(found, open({str(tmp_path / "found")!r}, "w"))
            return int
    """)
    lay_out(dict.fromkeys([*names, "run.sh", "venv/pyvenv.cfg"], ""), "case")
    Path("case/empty").mkdir()
    Path("case/run.sh").chmod(0o755)
    Path("case/loop").symlink_to(".")
    measure("case", scale="smoke")
    assert json.loads(Path("found").read_text()) == [True] * 8
    assert "loop, venv" in capsys.readouterr().out


@pytest.mark.wide
def test_a_run_within_the_cases_folder_does_not_take_its_own_results_for_input():
    os.chdir(make_case())
    answer(*run_words("."), "--scale", "smoke")
    before = journal_lines()
    answer(*run_words("."), "--scale", "smoke")
    assert before and journal_lines() == before
