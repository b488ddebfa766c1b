"""A script runs as `python script.py` runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from making import against, compared, judged, lay_out, measure, measure_scripts, run_once, write
from ordinary import SCRIPTS

from perfrepro.report.wording import sentence


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    ours = {"journal", "__pycache__"}
    return {
        path.relative_to(folder): path.read_bytes() for path in paths if not ours & {*path.parts}
    }


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_does_what_it_does_under_python(name, tmp_path, monkeypatch):
    files = SCRIPTS[name] if isinstance(SCRIPTS[name], dict) else {"main.py": SCRIPTS[name]}
    for folder in ("plain", "measured"):
        lay_out({n.replace("main", "slow"): t for n, t in files.items()} | {"fast.py": ""}, folder)
    plain = subprocess.run([sys.executable, "slow.py"], cwd="plain", capture_output=True, text=True)
    monkeypatch.chdir("measured")
    sample = run_once(None)
    assert (sample.status == "ok") == (plain.returncode == 0), sample.tail
    assert sample.stdout.head == plain.stdout
    assert sample.stderr.head.replace("/measured/", "/plain/") == plain.stderr
    assert files_in(tmp_path / "measured") == files_in(tmp_path / "plain")
    assert plain.returncode or sum(sample.calls) > 0.28


SLOW = "import time; time.sleep(0.3)"


@pytest.mark.parametrize(
    ("files", "is_work"),
    [
        ({"lib/mine/__init__.py": "from . import train", "lib/mine/train.py": SLOW}, True),
        ({"site-packages/mine.py": "import plugin", "plugin.py": SLOW}, True),
        ({"mine.py": "import heavy", "site-packages/heavy.py": SLOW}, False),
        ({"lib/mine.py": SLOW, "lib/mine-1.dist-info/RECORD": "mine.py,,"}, False),
        ({"mine.py": "import keras", "lib/keras/__init__.py": SLOW}, False),
        ({"mine.py": "import atexit, time; atexit.register(time.sleep, 0.3)"}, True),
        ({"mine.py": "import weakref, time; weakref.finalize(time, time.sleep, 0.3)"}, True),
        ({"site-packages/mine.py": "import atexit, time; atexit.register(time.sleep, 0.3)"}, False),
    ],
)
def test_the_users_code_is_work_and_a_librarys_import_and_shutdown_are_not(
    files, is_work, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", "lib:site-packages")
    lay_out(files)
    sample = run_once("import mine")
    assert sample.wall > 0.3 and (sum(sample.calls) > 0.29) == is_work


def test_own_scripts_see_the_shell_less_secrets_and_reports_show_no_more(monkeypatch):
    seen = {"MY_MODE": "private", "TOKENIZERS_PARALLELISM": "false", "MAX_TOKENS": "77"}
    secret = {"HF_TOKEN": "77", "db_password": "x", "DATABASE_URL": "pg://me:pw@db/x"}
    for name, value in (seen | secret).items():
        monkeypatch.setenv(name, value)
    got = json.loads(run_once("import json, os; print(json.dumps({**os.environ}))").stdout.head)
    assert got.items() >= seen.items() and not got.keys() & secret.keys()
    reading = "import os; print(os.environ['MY_MODE']); os.environ['HF_TOKEN']"
    measured = measure_scripts(reading, "")
    assert "private" not in repr(measured) and "$MY_MODE" in repr(measured)
    assert "--pass-variable HF_TOKEN" in sentence(judged(measured)["gap"].reason)


@pytest.mark.parametrize("threads", [None, 2])
@pytest.mark.parametrize(
    "setting", ["['OMP_NUM_THREADS'] = '1'", ".setdefault('OMP_NUM_THREADS', '1')"]
)
def test_a_scripts_own_thread_count_takes_effect(setting, threads, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = (
        f"import os\nos.environ{setting}\nimport numpy\nprint(len(os.listdir('/proc/self/task')))"
    )
    assert run_once(code, threads=threads).stdout.head == "1\n"


def test_the_temporary_folder_is_short_enough_for_a_socket(tmp_path, monkeypatch):
    long = tmp_path / ("scratch" * 12)
    long.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    code = """
        import os, tempfile
        from multiprocessing.connection import Listener
        Listener().close()
        print(os.path.realpath(tempfile.gettempdir()))
    """
    assert run_once(code).stdout.head.startswith(str(long)) and not os.listdir(long)


@pytest.mark.parametrize("prefix", ["", "async "])
def test_an_async_step_is_awaited(prefix):
    code = f"""
        import asyncio
        {prefix}def prepare(device):
            async def step():
                return await asyncio.sleep(0.03, 1.0)
            return step
    """
    found = judged(measure(against(code)))["gap"]
    assert (found.verdict, found.outputs) == ("reproduced", "match")


def test_a_marked_function_can_be_sent_to_a_process_without_the_probe(current):
    write("load.py", "import pickle, sys; print(pickle.load(sys.stdin.buffer))")
    code = """
        import pickle, subprocess, sys
        try:
            1 / 0
        except ZeroDivisionError:
            markers = pickle.dumps([globals()["__perfrepro__"], open])
        subprocess.run([sys.executable, "load.py"], input=markers)
    """
    assert "defaultdict" in run_once(code, environment=current).stdout.head


@pytest.mark.parametrize(
    ("name", "verdict"), [("MY_KEY", "inconclusive"), ("MY_TOKEN", "reproduced")]
)
def test_asking_for_a_variable_that_was_held_back_is_a_caveat(name, verdict, monkeypatch):
    monkeypatch.setenv(name, "rows")
    found = compared(f"import os, time; os.getenv({name!r}); time.sleep(0.2)", "")
    assert found.verdict == verdict and f"--pass-variable {name}" in sentence(found.caveats[0])
