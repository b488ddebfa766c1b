from pathlib import Path

import pytest
import yaml
from making import make_case, perfrepro, write

from perfrepro.cli import consent
from perfrepro.errors import InputError
from perfrepro.model.conditions import Sandbox
from perfrepro.reading.variables import is_barred


def test_consent_shows_all_code_with_its_variables_and_arguments(capsys):
    slow = {"script": "a.py", "variables": {"MODE": "a b"}, "arguments": ["--size", 8]}
    files = {"a.py": "print(1)  # \u202e\x1b[2K", "inner/b.py": "print(2)"}
    case = make_case({"slow": slow, "fast": {"script": "a.py"}}, files=files)
    with pytest.raises(InputError, match="--yes"):
        consent.ask(case, ["cog==1"], [], Sandbox(allow_network=True), is_given=False)
    shown = capsys.readouterr().err
    assert "MODE='a b' python a.py --size 8" in shown and "| print(2)" in shown
    assert r"print(1)  # \u202e\x1b[2K" in shown and "cog==1" in shown and "the network" in shown


def test_variables_that_choose_code_are_barred_and_settings_are_not():
    barred = ("LD_AUDIT", "PATH", "PYTHONHOME", "TRITON_PTXAS_PATH", "BASH_ENV", "CXX", "HOME")
    allowed = ("OMP_NUM_THREADS", "XLA_FLAGS", "PYTHONHASHSEED", "KERAS_BACKEND", "USE_FASTPATH")
    assert all(map(is_barred, barred)) and not any(map(is_barred, allowed))


def test_an_issue_that_sets_a_search_path_gets_a_question(index):
    issue = """
        # It is slow with my modules

        ```python
        import time
        time.sleep(0.01)
        ```

        ```
        $ PYTHONPATH=mine ROUNDS=2 python run.py
        took 3 s
        $ ROUNDS=2 python run.py
        took 1 s
        ```
    """
    shown = perfrepro("new", write("issue.md", issue), "--out", "case", "--device", "cpu").stdout
    case = yaml.safe_load(Path("case/case.yaml").read_text())
    assert case["untrusted"] is True and "PYTHONPATH" in case["todo"][0]
    assert [variant["variables"] for variant in case["variants"].values()] == [{"ROUNDS": "2"}] * 2
    assert "in a sandbox" in shown and "ROUNDS=2 python" in shown
