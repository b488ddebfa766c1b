import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SAVINGS, answer, perfrepro

from perfrepro.cli.main import main
from perfrepro.environments.pastes import read_paste
from perfrepro.inputs.text import read_text

PASTES = Path(__file__).parent / "pastes"
EXPECTED = json.loads((PASTES / "expected.json").read_text())
FORMS = {
    **SAVINGS,
    "plain": str.encode,
    "upper": lambda text: text.upper().encode(),
    "fenced": lambda text: f"# Slow\n\nIt takes 2.5 s.\n\n```\n{text}\n```\nThanks!".encode(),
    "quoted": lambda text: re.sub(r"(?m)^", "> ", text).encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_paste_reads_right(name, form, capsys):
    Path("paste").write_bytes(FORMS[form](read_text(PASTES / name, 1)))
    assert main(["env", "read", "paste", "--json"]) == 0
    found, expected = json.loads(capsys.readouterr().out), EXPECTED[name]
    assert (found["python"], found["cuda"]) == (expected["python"], expected["cuda"])
    assert expected["packages"].items() <= found["packages"].items()
    assert not found["packages"].keys() & set(expected.get("absent", ()))


@pytest.mark.parametrize(
    ("text", "packages"),
    [
        ("I went from torch 2.1.2 to 2.4.0, and do not use jax 0.4.1", {"torch": "2.4.0"}),
        ("rate = 0.1\nbatch_size = 32", {}),
        ("torch 2.6 times slower, jax 1.5x faster", {}),
        (
            "torch: 3.97460007668\nnumpy: 0.00863790512085\nPyTorch version: 0.4.0",
            {"torch": "0.4.0"},
        ),
        ("--index-url https://example.org/x\n-f ./wheels\nflax==0.8.2", {"flax": "0.8.2"}),
        ("%pip install jax[cuda12]==0.4.31", {"jax": "0.4.31"}),
        ('[{"name": "Jinja2", "version": "3.1.2"}]', {"jinja2": "3.1.2"}),
        (
            "Successfully uninstalled jax-0.4.1\nSuccessfully installed flax-0.8.2",
            {"flax": "0.8.2"},
        ),
        ("jax==0.4.1\n$ pip uninstall jax\n  Successfully uninstalled jax-0.4.1", {}),
        ("Collecting torch==2.9.1\n  Downloading torch-2.9.1-cp312.whl\nERROR: no space", {}),
        (
            "Requirement already satisfied: numpy>=1.22 in /x/y (from jax==0.4.1) (1.26.4)",
            {"numpy": "1.26.4"},
        ),
        (
            " + jax==0.7.0\nUninstalled 1 package in 1ms\n - jax==0.7.0",
            {},
        ),
        ("I have:\n- jax==0.7.0\n- flax==0.8.2", {"jax": "0.7.0", "flax": "0.8.2"}),
        ("| Package | Version |\n|---|---|\n| my_lib | 1.2 |", {"my-lib": "1.2"}),
    ],
)
def test_only_versions_are_taken_for_versions(text, packages):
    assert read_paste(text).packages == packages


def test_the_drivers_cuda_is_not_the_builds():
    assert (
        read_paste("| NVIDIA-SMI 535.1  Driver Version: 535.1  CUDA Version: 12.2 |").cuda is None
    )


versions = st.from_regex(
    r"[1-9]\d?\.\d\.\d(rc1|\.dev2024|\+cpu)?", fullmatch=True, alphabet="0123456789.rcdevpu+"
)
lists = st.dictionaries(
    st.from_regex(r"lib[a-z]{1,6}(-[a-z]{2})?", fullmatch=True), versions, min_size=1
)


@given(lists, st.sampled_from(["{}=={}", "{}   {}", "  - {}={}=py_0", "{} {} pypi_0 pypi"]))
def test_any_list_is_read_back(packages, row):
    text = "\n".join(["Package Version", *(row.format(*item) for item in packages.items())])
    assert read_paste(text).packages == packages


@given(
    st.lists(
        st.sampled_from([*"\n =:@/-+.#|`0123", "torch", "python", "2.1", "cuda", "--e", "é", "٣"])
    )
)
def test_any_text_gives_only_names_and_versions(parts):
    for name, version in read_paste("".join(parts)).packages.items():
        assert re.fullmatch(r"[a-z0-9][a-z0-9-]*", name) and re.fullmatch(
            r"[\w.+!-]*", version or ""
        )


def test_nothing_known_is_null():
    Path("empty").touch()
    assert answer("env", "read", "empty") == {
        "format": 1,
        "python": None,
        "cuda": None,
        "packages": {},
    }


def test_more_than_ten_megabytes_is_refused():
    Path("huge").write_bytes(b"a" * 10_000_001)
    assert "limit of 10 MB" in perfrepro("env", "read", "huge", status=2).stderr


@pytest.mark.parametrize(
    "log",
    [
        "$ pip download numpy==1.26.4\nSuccessfully downloaded numpy",
        "$ pip install --dry-run jax==0.4.30\nWould install jax-0.4.30",
        "$ pip install torch==2.99.0\nERROR: No matching distribution found for torch==2.99.0",
        "$ conda install numpy=1.26\nThe following NEW packages will be INSTALLED:\n"
        "  numpy  conda-forge/linux-64::numpy-1.26.4-py311h_0\nProceed ([y]/n)? n",
    ],
)
def test_what_was_never_installed_has_no_version(log):
    assert not any(read_paste(log).packages.values())


def test_times_in_comments_are_no_versions():
    assert not read_paste("# numpy: 0.959 s\n# scipy: 1.41 s").packages
