"""A stranger's text stays text, and nothing names the machine's owner."""

import re
import socket
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from making import QUIET, claim, expanded, make_case, measure, perfrepro, sleeping, write

from perfrepro.model.conditions import Conditions
from perfrepro.report import view
from perfrepro.report.markdown import escape, fenced, render
from perfrepro.report.write import write_report

HOSTILE = "<img src=x> | [a](http://b) $\\frac{$ @someone `x`\n# heading"


@given(st.text())
def test_any_text_stays_in_its_cell(text):
    lines = render((view.table(("a", "b"), [(text + ".", "end")]),)).strip().split("\n")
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
    page = BeautifulSoup(Path("out/report.html").read_text(), "html.parser")
    assert page.h1.text == HOSTILE and not page.select("script, link")
    assert [one["src"][:15] for one in page.select("[src]")] == ["data:image/png;"] * 4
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
    assert "the gap it should explain is reversed" in comment
    opening = comment.partition("<details>")[0]
    assert opening.startswith("**The opposite holds** on a CPU") and "why" not in opening.lower()


def test_a_comment_opens_with_plain_sentences_and_one_table():
    variants = {"slow": sleeping(20), "fast": sleeping(1), "changed": sleeping(2)}
    claims = [
        claim("id-one", says="Sorting is slower than hashing"),
        claim("id-two", "cause", says="Copying is the cause", gap="id-one", changed="changed"),
        claim("id-three", "fix", says="A view makes it faster", gap="id-one", changed="changed"),
        claim("id-four", says="Hashing is slower", slow="fast", fast="slow"),
        claim("id-five", says="So it is on a GPU", device="cuda"),
    ]
    folder = make_case(variants, claims)
    write_report(
        Path("out"), [expanded(folder)], [measure(folder)], Conditions("cpu", "standard"), "run"
    )
    above = Path("out/case/comment.md").read_text().partition("<details>")[0]
    opening, table = above.strip().split("\n\n")
    assert re.fullmatch(
        r"\*\*Confirmed\*\* on a CPU with Python 3, timing a steady call: "
        r"Sorting is [\d.]+ times slower than hashing, with the same results\. "
        r"Copying is the cause \([\d.]+ times faster\)\. "
        r"A view makes it [\d.]+ times faster, with the same results\. "
        r"Of 2 more claims, 1 is found to be the other way round and "
        r"1 is not tested\.",
        opening,
    )
    assert len(table.splitlines()) == 5 and not re.search("id-|own-python|reproduced", above)


def test_a_caveat_stands_wherever_its_verdict_does():
    write("slow.py", "import time\ntry: 1 / 0; time.sleep(1)\nexcept Exception: time.sleep(0.2)")
    words = ("compare", "slow.py", write("fast.py", ""), "--python", sys.executable, *QUIET)
    said = perfrepro(*words).stdout
    assert "Verdict: reproduced" in said and "Caveat:  The slow side caught ZeroDivision" in said
    for name in ("report.md", "compare/comment.md", "verdicts.json"):
        assert "caught ZeroDivisionError at slow.py:2" in Path("reports/compare", name).read_text()


@pytest.mark.wide
def test_no_secret_of_a_statement_or_its_set_up_is_posted():
    setup = (
        "db = 'postgres://ann:HIDE1x@db/x'; api_key = 'HIDE2abcdef'; n = 'HIDE3a1b2c3d4e5f6a7b8c9'"
    )
    slow = "sorted(range(9999), key=lambda i: 'https://h/?token=HIDE4xyz')"
    words = ("compare", "--setup", setup, "-c", slow, "-c", "len('HIDE5a1b2c3d4e5f6a7b8c9')")
    perfrepro(*words, "--python", sys.executable, *QUIET)
    written = b"".join(path.read_bytes() for path in Path("reports").rglob("*.*")).decode("latin1")
    assert not re.findall(".{40}HIDE.", written) and "key=lambda i" in written


def test_a_description_does_not_repeat_the_secret_of_its_variant():
    about = {"about": "as ann, with open_sesame_1", "variables": {"DB_PASSWORD": "open_sesame_1"}}
    folder = make_case({"slow": sleeping(20) | about, "fast": sleeping(1)})
    conditions = Conditions("cpu", "smoke")
    write_report(Path("out"), [expanded(folder)], [measure(folder, scale="smoke")], conditions, "")
    for name in ("report.md", "report.html", "case/report.md"):
        text = Path("out", name).read_text()
        assert "as ann, with …" in text and "sesame" not in text
