"""A stranger's text stays text, and nothing names the machine's owner."""

import re
import socket
import sys
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from making import QUIET, claim, expanded, make_case, measure, perfrepro, sleeping, write

from perfrepro.model.conditions import Conditions
from perfrepro.report.markdown import escape, fenced, table
from perfrepro.report.write import write_report

HOSTILE = "<img src=x> | [a](http://b) $\\frac{$ @someone `x`\n# heading"


@given(st.text())
def test_any_text_stays_in_its_cell(text):
    lines = table(("a", "b"), [(text + ".", "end")]).split("\n")
    assert len(lines) == 3 and re.sub(r"\\.", "", lines[2]).count("|") == 3
    assert not re.search(r"[<>\[\]`*]", re.sub(r"\\.", "", escape(text)))


@given(st.text("`a\n"))
def test_output_cannot_close_its_fence(text):
    assert fenced(text).partition("text")[0] not in text


def test_a_report_holds_no_markup_formula_or_identity_from_outside():
    telling = "import os, socket; raise OSError(os.path.expanduser('~/x ') + socket.gethostname())"
    variants = {
        "slow": sleeping(20) | {"about": HOSTILE},
        "fast": sleeping(1),
        "bad": {"workload": "bad.py"},
    }
    claims = [claim(says=HOSTILE), claim("lost", fast="bad")]
    folder = make_case(variants, claims, "=cmd $^{$", {"bad.py": telling}, title=HOSTILE)
    write_report(
        Path("out"), [expanded(folder)], [measure(folder)], Conditions("cpu", "standard"), "run"
    )
    for path in Path("out").rglob("*.md"):
        text = path.read_text()
        assert not any(raw in text for raw in ("<img", "[a](", "@someone", "\n# heading"))
        assert f"{Path.home()}/" not in text and f" {socket.gethostname()}" not in text
    assert "~/x" in Path("out/report.md").read_text()
    assert Path("out/samples.csv").read_text().splitlines()[1].startswith("1,'=cmd")
    assert Path("out/plots/cmd.ratios.png").exists()


def test_a_change_without_a_gap_is_not_presented_as_its_cause():
    variants = {"slow": sleeping(20), "fast": sleeping(60), "changed": sleeping(1)}
    folder = make_case(variants, [claim(), claim("why", "cause", gap="gap", changed="changed")])
    write_report(
        Path("out"), [expanded(folder)], [measure(folder)], Conditions("cpu", "standard"), "run"
    )
    comment = Path("out/case/comment.md").read_text()
    assert "the gap it should explain is reversed" in comment and "why holds" not in comment


def test_a_caveat_stands_wherever_its_verdict_does():
    write("slow.py", "import time\ntry: 1 / 0; time.sleep(1)\nexcept Exception: time.sleep(0.2)")
    words = ("compare", "slow.py", write("fast.py", ""), "--python", sys.executable, *QUIET)
    said = perfrepro(*words).stdout
    assert "Verdict: reproduced" in said and "Caveat:  The slow side caught ZeroDivision" in said
    for name in ("report.md", "compare/comment.md", "verdicts.json"):
        assert "caught ZeroDivisionError at slow.py:2" in Path("reports/compare", name).read_text()
