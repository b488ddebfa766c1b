import contextlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from making import SAVINGS, SLEEPER, claim, expanded, make_case, sleeping, write

from perfrepro.cases.expand import Setting, expand
from perfrepro.cases.read import read_case
from perfrepro.environments.matrix import visible_matrix
from perfrepro.errors import InputError
from perfrepro.model.reasons.cases import NeedsGpu

CASE = """\
format: 1
title: Rows
params: {calls: {smoke: 2, standard: 30}}
variants:
  rows: {workload: sleeper.py, params: {ms: 1e-1}}
  sliced: {workload: sleeper.py}
claims:
  - {id: gap, kind: slower, says: Slower, slow: rows, fast: sliced}
"""


def saved(content):
    write("case/sleeper.py", SLEEPER)
    Path("case/case.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return "case"


def in_matrix(folder, scale="standard", device="cpu"):
    matrix = visible_matrix()
    setting = Setting(scale, device, lambda name: matrix.find(name, device, folder))
    return expand(read_case(folder, scale), setting)


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_case_reads_the_same_however_it_was_saved(saving):
    assert expanded(saved(SAVINGS[saving](CASE))) == expanded(saved(CASE))


def test_letter_case_and_spaces_from_a_web_page_do_not_matter():
    shouted = CASE.replace("title: ", "Title:\xa0").replace("kind: slower", "KIND: Slower")
    assert expanded(saved(shouted)) == expanded(saved(CASE))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fast: sliced", "fast: slicd", 'case.yaml:8: .*"slicd"; did you mean "sliced"'),
        ("title", "titel", 'case.yaml:2: .*did you mean "title"'),
        ("kind: slower", "kind: slowr", 'case.yaml:8: .*did you mean "slower"'),
        ("{ms:", "{mss:", 'case.yaml:5: .*takes no "mss"; did you mean "ms"'),
        ("smoke:", "smok:", 'case.yaml:3: .*did you mean "smoke"'),
        ("{workload: sleeper.py}", "{workload: sleper.py}", 'case.yaml:6: .*mean "sleeper.py"'),
        ("{workload: sleeper.py}", "{workload: ../x.py}", "must lie in the case's folder"),
        ("  sliced:", "  rows:", 'case.yaml:6: "rows" is given twice'),
        ("format: 1", "format: 2", "reads format 1, not 2"),
        ("standard: 30", "standard: 2", "needs at least 3 calls"),
        ("title: Rows", "title: [Rows", "not valid YAML"),
        ("title: Rows", "title: Rows\ntodo: [Write it]", "is a draft"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        expanded(saved(CASE.replace(old, new)))


def test_a_file_that_aliases_make_huge_is_refused():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(9)]
    with pytest.raises(InputError, match="more than 50,000 values"):
        expanded(saved("\n".join(["a0: &a0 x", *levels])))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CASE)), st.integers(0, 12), st.text(":{}[],&*-\"' \nab1.", max_size=4))
def test_a_damaged_case_is_read_or_refused_with_a_message(start, length, inserted):
    with contextlib.suppress(InputError):
        assert expanded(saved(CASE[:start] + inserted + CASE[start + length :])).claims


def test_values_follow_the_scale():
    cells = [expanded(saved(CASE), scale).claims[0].slow for scale in ("smoke", "faithful")]
    assert [(cell.calls, cell.params) for cell in cells] == [(2, {"ms": 0.1}), (30, {"ms": 0.1})]


def test_claims_that_share_no_cell_get_blocks_of_their_own():
    variants = {name: sleeping(1) for name in ("slow", "fast", "c", "d", "e")}
    claims = [
        claim(),
        claim("other", slow="c", fast="d"),
        claim("why", "cause", gap="gap", changed="e"),
    ]
    blocks = expanded(make_case(variants, claims)).blocks
    assert sorted([one.id for one in block.claims if not one.aside] for block in blocks) == [
        ["gap", "why"],
        ["other"],
    ]


def test_cold_claims_run_on_one_python_at_standard_scale():
    folder = make_case(claims=[claim(), claim("cold", metric="total")])
    assert [one.name for one in in_matrix(folder).claims] == [
        "gap@py312-cu130",
        "gap@py313-cu130",
        "cold@py312-cu130",
    ]
    assert len(in_matrix(folder, "faithful").claims) == 4


@pytest.mark.parametrize(("device", "build"), [("cpu", "cpu"), ("cuda", "cu129")])
def test_a_side_in_another_set_keeps_the_python_and_follows_the_device(device, build):
    folder = make_case({"slow": sleeping(2), "fast": sleeping(1) | {"environment": "tensorflow"}})
    assert (
        in_matrix(folder, device=device).claims[1].fast.environment == f"tensorflow-py313-{build}"
    )


def test_a_claim_about_a_gpu_is_not_run_without_one():
    case = expanded(make_case(claims=[claim(device="cuda")]))
    assert (case.claims[0].not_run, case.blocks) == (NeedsGpu(), ())


@pytest.mark.parametrize(
    ("signature", "body", "written", "meant"),
    [
        ("flag", "flag", "no", False),
        ("flag", "flag", "Yes", True),
        ("flag=True", "flag", "OFF", False),
        ("**more", "more", "on", True),
        ("flag", "flag", "[yes, no]", [True, False]),
        ("flag", "flag", "{inner: no}", {"inner": False}),
        ("flag", "flag", "'no'", "no"),
        ("flag", "flag", "[no, sv]", ["no", "sv"]),
        ("flag='auto'", "flag", "off", "off"),
        ("flag: str", "flag", "no", "no"),
        ("flag", "flag == 'yes'", "no", "no"),
        ("flag", "{'on': 1, 'off': 2}[flag]", "off", "off"),
        ("flag", "flag", "None", None),
        ("flag", "flag", "none", "none"),
    ],
)
def test_yes_and_no_mean_what_the_writer_meant(signature, body, written, meant):
    saved(CASE.replace("ms: 1e-1", f"flag: {written}"))
    write("case/sleeper.py", f"def prepare(device, {signature}):\n    return lambda: {body}")
    assert repr(expanded("case").claims[0].slow.params["flag"]) == repr(meant)


def test_no_stays_text_where_text_is_meant():
    text = CASE.replace("title: Rows", "title: No").replace("sliced", "off")
    case = expanded(saved(text.replace("sleeper.py}", "sleeper.py, variables: {JIT: no}}")))
    fast = case.claims[0].fast
    assert (case.title, fast.variant, fast.variables) == ("No", "off", {"JIT": "no"})


def test_a_parameter_without_a_space_is_refused():
    with pytest.raises(InputError, match=r'case\.yaml:5: "ms:1" cannot be read'):
        expanded(saved(CASE.replace("ms: 1e-1", "ms:1")))


def test_a_merged_mapping_gives_way_to_the_variants_own_keys():
    text = CASE.replace("rows: {", "rows: &r {").replace(
        "{workload: sleeper.py}", "{<<: *r, params: {ms: 3}}"
    )
    fast = expanded(saved(text)).claims[0].fast
    assert (fast.workload, fast.params) == ("sleeper.py", {"ms": 3})


@pytest.mark.parametrize("value", ["10,000", "(3, 4)"])
def test_a_value_that_a_comma_splits_is_refused(value):
    with pytest.raises(InputError, match="stands alone after a comma"):
        expanded(saved(CASE.replace("1e-1", value)))


def test_text_keeps_an_issues_number_and_leading_zeros():
    text = CASE.replace("Rows", "Issue #12 is slow # mine\nnotes:\n  - See PR #3 too")
    case = expanded(saved(text.replace("sleeper.py}", "sleeper.py, variables: {N: 007}}")))
    assert (case.title, case.notes) == ("Issue #12 is slow", ("See PR #3 too",))
    assert case.claims[0].fast.variables == {"N": "007"}
