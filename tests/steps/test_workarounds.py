import sys
from dataclasses import fields, replace

import pytest
import yaml
from making import JOURNAL, OWN, QUIET, answer, printing, write

from perfrepro.cases.command import block_of, read_command
from perfrepro.engine.loop import first_samples
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.steps.causes import workarounds

# A script that reacts to a row of the table.
REACTING = """
import os, time
changed = "MALLOC_MMAP_MAX_" in os.environ
assert not (changed and {crashes})
time.sleep({seconds} if changed else 0.3)
print("sum", {result} if changed else 1.5)
"""


def searched(seconds=0.02, result=1.5, crashes=False):
    script = write("script.py", REACTING.format(**locals()))
    found = answer("diagnose", script, "--workarounds", "--python", sys.executable, *QUIET)
    rejected = [one for one in found["rejected"] if "MALLOC" in one["change"]]
    return found["workarounds"], rejected


def test_a_change_that_helps_is_verified_as_a_fix():
    [held], _ = searched()
    assert held["change"].startswith("MALLOC_MMAP_MAX_=0 ")
    assert [held["claim"][key] for key in ("kind", "verdict", "outputs")] == [
        "fix",
        "reproduced",
        "match",
    ]


@pytest.mark.wide
def test_one_that_changes_the_result_is_rejected():
    held, [rejected] = searched(result=2.5)
    assert not held and rejected["claim"]["outputs"] == "differ"


@pytest.mark.parametrize(
    ("keys", "why"), [({"crashes": True}, "it fails"), ({"seconds": 1}, "no gain")]
)
def test_one_that_crashes_or_gains_nothing_is_dropped(keys, why):
    held, [rejected] = searched(**keys)
    assert not held and rejected["dropped"].startswith(why)


def test_every_row_has_known_keys_and_one_change():
    for row in yaml.safe_load(workarounds.TABLE.read_text()):
        assert row.keys() <= {field.name for field in fields(workarounds.Row)}
        assert len(row.keys() & {"variables", "xla", "library", "code"}) == 1


def test_only_what_the_release_offers_and_the_findings_suggest_is_tried(tmp_path):
    write("jaxlib/lib.so", "xla_cpu_use_thunk_runtime xla_backend_optimization_level")
    sample = replace(printing(""), code={str(tmp_path / "jaxlib"): ""})
    cell = read_command(f"XLA_FLAGS=--own {write('script.py', '')}").cell("a", "b", 1)

    def flags(*causes, readable=tmp_path):
        return [
            one.line
            for one in workarounds.changes(cell, sample, causes, readable)
            if "XLA" in one.line
        ]

    assert flags() == ['XLA_FLAGS="$XLA_FLAGS --xla_cpu_use_thunk_runtime=false"']
    assert flags(readable=tmp_path / "environment") == []
    assert "optimization_level=0" in flags("recompile")[0]


def test_a_line_of_code_runs_before_the_script():
    code = "import time; print('zone', time.marked)"
    write("slow.py", code)
    cell = replace(
        read_command("slow.py").cell("a", OWN.name, 60), prelude="import time; time.marked = 3"
    )
    block = block_of([Claim("case", "first", "cell", "", "total", cell)], 20)
    firsts, _ = first_samples(
        block, [cell], {OWN.name: OWN}, Conditions("cpu", "faithful"), JOURNAL, print
    )
    assert firsts[cell.name].stdout.head.strip() == "zone 3"


def changed(row, command="script.py"):
    write("script.py", "")
    return workarounds._change(row, read_command(command).cell("a", "b", 1))


def test_a_list_that_the_user_has_set_is_added_to():
    change = changed(
        workarounds.Row(variables={"TF_XLA_FLAGS": "--b"}), "TF_XLA_FLAGS=--a script.py"
    )
    assert change.line == 'TF_XLA_FLAGS="$TF_XLA_FLAGS --b"'
    assert change.cell.variables == {"TF_XLA_FLAGS": "--a --b"}
    assert changed(workarounds.Row(library="m"), "LD_PRELOAD=a.so script.py").cell.variables == {
        "LD_PRELOAD": "a.so:libm.so.6"
    }


def test_the_advised_cache_is_the_readers_own_and_the_measured_one_is_not():
    (change,) = (changed(row) for row in workarounds.rows() if row.primed)
    assert "~/.cache" in change.line and "TMPDIR" not in change.line
    assert "~" not in change.cell.prelude


def test_a_flag_is_not_tried_in_a_release_that_ignores_it(tmp_path):
    write("jaxlib/lib.so", "xla_cpu_use_thunk_runtime")
    (row,) = (row for row in workarounds.rows() if row.before)
    info = write("jaxlib-0.7.2.dist-info/METADATA", "").parent
    assert workarounds._is_offered(row, tmp_path / "jaxlib")
    info.rename("jaxlib-0.10.0.dist-info")
    assert not workarounds._is_offered(row, tmp_path / "jaxlib")
