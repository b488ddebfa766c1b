"""Cases from issues, as users run them. `tests/spawn` tries each way out."""

import functools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from making import (
    JOURNAL,
    OWN,
    QUIET,
    answer,
    expanded,
    judged,
    make_case,
    measure,
    perfrepro,
    run_words,
    write,
)

from perfrepro.engine import sandbox
from perfrepro.engine.loop import measure_block
from perfrepro.engine.opening import open_recorder
from perfrepro.errors import InputError
from perfrepro.model.conditions import Conditions, Sandbox
from perfrepro.model.reasons.caveats import DataOutOfReach
from perfrepro.report.wording import sentence
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Kernel
from perfrepro.steps import sandbox_trial


def script_case(code, variables=None, **keys):
    slow = {"script": "odd.py", "variables": variables or {}}
    variants = {"slow": slow, "fast": {"script": "idle.py"}}
    return make_case(variants, files={"odd.py": code, "idle.py": ""}, **keys)


def sample_of(code, environment=OWN, variables=None, **allowed):
    block = expanded(script_case(code, variables, untrusted=True)).blocks[0]
    conditions = Conditions("cpu", "standard", sandbox=Sandbox(**allowed))
    with open_recorder(block, {OWN.name: environment}, conditions) as recorder:
        return next(recorder.take([block.claims[0].slow], (), ""))


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    return write("home/data/notes.txt", "mine").absolute().parents[1]


@pytest.mark.parametrize(
    ("keys", "is_untrusted"),
    [
        ({}, False),
        ({"untrusted": True}, True),
        ({"said": {"sentences": ["It is slow."]}}, True),
        ({"said": {"sentences": ["It is slow."]}, "untrusted": False}, False),
    ],
)
def test_a_case_from_an_issue_is_known_by_its_key_or_by_what_was_said(keys, is_untrusted):
    assert expanded(make_case(**keys)).blocks[0].untrusted == is_untrusted


@pytest.mark.parametrize("path", ["{home}/data/notes.txt", "~/data/notes.txt"])
def test_a_denied_file_is_named_with_the_option_that_allows_it(path, home):
    code = (
        f"import os; assert open(os.path.expanduser({path.format(home=home)!r})).read() == 'mine'"
    )
    denied = sample_of(code)
    assert denied.status == "failed" and "denied it ~/data/notes.txt; --allow-read" in sentence(
        denied.error
    )
    assert sample_of(code, allow_read=(str(home / "data"),)).status == "ok"
    assert sample_of(code, allow_read=(str(home),)).status == "ok"
    assert sample_of(code, off=True).status == "ok"


def test_a_denied_download_names_the_option_that_allows_it(index):
    index.add("cog", "1.0")
    code = f"import urllib.request; urllib.request.urlopen('{index.url}/simple/cog/').read()"
    assert "denied it the network; --allow-network" in sentence(sample_of(code).error)
    assert sample_of(code, allow_network=True).status == "ok"


def test_an_ordinary_failure_is_not_put_down_to_the_sandbox():
    assert "sandbox" not in sentence(sample_of("open('no-such-file')").error)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("sqlite3.connect('{home}/data/notes.txt')", "denied it ~/data/notes.txt; --allow-read"),
        ("sqlite3.connect('{home}/new.db')", "did not let it write ~/new.db"),
        ("open('{home}/out.txt', 'w')", "did not let it write ~/out.txt"),
        ("glob.glob('{home}/data/*')[0]", "denied it ~/data; --allow-read"),
        ("subprocess.run(['cat', '{home}/data/notes.txt'], check=True)", "it ~/data/notes.txt"),
    ],
)
def test_a_failure_that_does_not_name_its_denial_gets_it_named(code, said, home):
    sample = sample_of(f"import glob, sqlite3, subprocess; {code.format(home=home)}")
    assert said in sentence(sample.error)


@pytest.mark.parametrize(
    ("code", "missed"),
    [
        ("glob.glob('{home}/data/*')", [("~/data", True)]),
        ("list(os.walk(os.path.expanduser('~/data')))", [("~/data", True)]),
        ("list(pathlib.Path('{home}').rglob('*.txt'))", [("~", True)]),
        ("glob.glob('/no/such/data/*')", [("/no/such/data", False)]),
        ("glob.glob('out/*'); glob.glob(os.path.expanduser('~/.cache/x/*'))", []),
        (
            "from importlib import metadata; metadata.version('nox')",
            [],
        ),
    ],
)
def test_a_script_that_goes_on_without_its_data_gets_no_verdict(code, missed, home):
    whole = f"import glob, os, pathlib, time; {code.format(home=home)}; time.sleep(0.3)"
    found = judged(measure(script_case(whole, untrusted=True, interleave=False)))["gap"]
    caveats = [one for one in found.caveats if isinstance(one, DataOutOfReach)]
    assert [(one.path, one.is_there) for one in caveats] == missed
    assert found.verdict == ("inconclusive" if missed else "reproduced")


def test_a_cases_variables_widen_nothing(home):
    library = write(home / "lib/private.so", "mine")
    variables = {"LD_LIBRARY_PATH": str(library.parent), "CUDA_HOME": str(home)}
    assert "denied it" in sentence(sample_of(f"open({str(library)!r})", variables=variables).error)


@pytest.mark.parametrize(
    "target",
    ["os.path.join(sys.prefix, 'x')", "'{here}/case/x.py'", "'{here}/x'", "'../case/odd.py'"],
    ids=["environment", "case", "output folder", "the copy that later samples start from"],
)
def test_it_writes_only_its_own_folders(target):
    own = "open('a', 'w'); open(os.path.expanduser('~/b'), 'w'); tempfile.mkstemp(); print('own')"
    sample = sample_of(
        f"import os, sys, tempfile; {own}; open({target.format(here=Path.cwd())}, 'w')"
    )
    assert sample.stdout.head == "own\n" and "PermissionError" in sentence(sample.error)


def test_it_cannot_have_the_run_freeze_another_process():
    workload = """
        import glob, os, sys
        def prepare(device, other):
            def call():
                pipes = [f for f in glob.glob("/proc/self/fd/*") if "pauses" in os.path.realpath(f)]
                for pipe in pipes:
                    os.write(int(os.path.basename(pipe)), b"%d 1" % other)
                    print("asked", flush=True)
                    os._exit(1)
            return call
    """
    with subprocess.Popen(["sleep", "999"], start_new_session=True) as other:
        side = {"workload": "odd.py", "params": {"other": other.pid}}
        folder = make_case({"slow": side, "fast": side}, files={"odd.py": workload}, untrusted=True)
        block = expanded(folder).blocks[0]
        try:
            with open_recorder(block, {OWN.name: OWN}, Conditions("cpu", "standard")) as recorder:
                take = functools.partial(recorder.take, block.claims[0].sides, (), "")
                sliced = list(take({sample.cell: sample for sample in take()}))
            assert all("asked" in sample.stdout.head for sample in sliced)
            assert os.waitpid(other.pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED) == (0, 0)
        finally:
            other.kill()


@pytest.mark.parametrize(
    ("kernel", "named"),
    [
        (Kernel(0, True, True), "no Landlock"),
        (Kernel(4, True, False), "signals to other processes, your Unix sockets"),
        (Kernel(4, False, False), "the network"),
    ],
)
def test_a_host_that_leaves_something_open_is_refused_unless_that_is_accepted(
    kernel, named, monkeypatch
):
    for module in (sandbox, sandbox_trial):
        monkeypatch.setattr(module, "this_kernel", lambda: kernel)
    with pytest.raises(InputError, match=f"{named}.*--allow-partial-sandbox"):
        sample_of("")
    assert sample_of("", allow_partial=True).status == "ok"
    assert sandbox_trial.sandbox_check().state == "limits"
    block = expanded(make_case(folder="own")).blocks[0]
    assert not measure_block(
        block, {OWN.name: OWN}, Conditions("cpu", "smoke"), JOURNAL, print
    ).trouble


def test_ubuntus_abi_needs_no_option(monkeypatch):
    for module in (sandbox, sandbox_trial):
        monkeypatch.setattr(module, "this_kernel", lambda: replace(this_kernel(), landlock=4))
    assert sample_of("").status == sandbox_trial.sandbox_check().state == "ok"


def test_the_doctor_notices_a_sandbox_that_does_not_hold(monkeypatch):
    monkeypatch.setattr(sandbox_trial, "this_kernel", lambda: Kernel(0, True, True))
    found = sandbox_trial.sandbox_check()
    assert found.state == "stops" and "reading a file" in found.found


def test_a_run_and_a_pack_are_confined_until_the_user_widens_that():
    notes = write("notes.txt", "mine").absolute()
    script_case(f"open({str(notes)!r})", untrusted=True)
    words = (*run_words(), "--scale", "smoke")
    assert "--allow-read" in answer(*words, status=1)["claims"][0]["reason"]
    assert "--allow-read" in Path("reports/latest/case/comment.md").read_text().partition("\n")[0]
    perfrepro(*words, "--allow-read", "notes.txt")

    perfrepro("pack", "case", "--out", "pack", "--device", "cpu", "--scale", "smoke", *QUIET)
    measuring = [sys.executable, "-I", "-S", "pack/measure.py"]
    done = subprocess.run(measuring, capture_output=True, text=True)
    assert done.returncode == 1 and "--allow-read" in done.stderr
    subprocess.run([*measuring, "--allow-read", "notes.txt"], check=True)


LOADER = """
import torch
data = torch.utils.data.TensorDataset(torch.arange(64.0))
assert sum(batch.sum() for batch, in torch.utils.data.DataLoader(data, 8, num_workers=2)) == 2016
"""
COMPILED = "import torch\nassert torch.compile(lambda x: x * 2 + 1)(torch.ones(8)).sum() == 24"
JAX = "import jax\nassert jax.jit(lambda x: x * 2)(jax.numpy.ones(4)).sum() == 8"
TENSORFLOW = """
import tensorflow as tf
data = tf.data.Dataset.range(5).map(lambda x: x * 2, num_parallel_calls=2)
assert tf.function(tf.reduce_sum, jit_compile=True)(list(data)) == 20
"""


@pytest.mark.parametrize(
    ("code", "environment", "abi"),
    [
        (LOADER, "current", 4),
        (JAX, "current", 99),
        (TENSORFLOW, "tensorflow", 99),
        pytest.param(LOADER, "current", 99, marks=pytest.mark.wide),
        pytest.param(COMPILED, "current", 4, marks=pytest.mark.wide),
        pytest.param(COMPILED, "current", 99, marks=pytest.mark.wide),
    ],
    ids=["loader-4", "jax", "tensorflow", "loader", "compile-4", "compile"],
)
def test_the_frameworks_run_confined(code, environment, abi, request, monkeypatch):
    kernel = replace(this_kernel(), landlock=min(abi, this_kernel().landlock))
    monkeypatch.setattr(sandbox, "this_kernel", lambda: kernel)
    sample = sample_of(code, request.getfixturevalue(environment))
    assert sample.status == "ok", sample.tail
