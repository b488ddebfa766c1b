"""Other tools' environment files, in and out."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from making import ROOT, SAVINGS, answer, claim, command, make_case, perfrepro, write

from perfrepro.environments import cache, sources
from perfrepro.environments.build import build
from perfrepro.environments.foreign.condalock import micromamba
from perfrepro.environments.foreign.read import read_file, spec_of
from perfrepro.errors import InputError

SHA = "ab" * 32
LOCK = f"""\
version: 1
metadata: {{platforms: [linux-64]}}
package:
- name: python
  version: 3.12.1
  manager: conda
  platform: linux-64
  url: https://conda.example/conda-forge/linux-64/python-3.12.1-h1_0.conda
  hash: {{sha256: {SHA}}}
"""
PYLOCK = """\
lock-version = "1.0"
requires-python = ">=3.12"
[[packages]]
name = "{name}"
version = "1.0"
wheels = [{{url = "{url}", hashes = {{sha256 = "{sha256}"}}}}]
[[packages]]
name = "only-elsewhere"
marker = "sys_platform == 'win32'"
"""
FILES = {
    "conda-lock.yml": LOCK,
    "environment.yml": "name: a\ndependencies:\n  - python=3.10\n  - appnope  # [osx]\n"
    "  - pip:\n      - jax==0.7.0\n",
    "requirements.txt": f"# Python 3.11\njax==0.7.0 \\\n    --hash=sha256:{SHA}\n    # via me\n",
    "pylock.toml": PYLOCK.format(
        name="a", url="https://x.example/a-1.0-py3-none-any.whl", sha256=SHA
    ),
}


def built(name):
    return build(spec_of(name, Path()), print)


def printed(interpreter, code):
    return subprocess.check_output([interpreter, "-c", code], text=True).strip()


def conda_lock(*words):
    line = [sys.executable, "-m", "conda_lock", *words, f"--conda={micromamba(print)}"]
    variables = os.environ | {"MAMBA_ROOT_PREFIX": str(Path("mamba").absolute())}
    subprocess.run(line, check=True, env=variables)


def served(index, name, **keys):
    index.add(name, "1.0", **keys)
    path = next(path for path in index.files if f"/{name}-1.0" in path)
    return {
        "name": name,
        "url": index.url + path,
        "sha256": hashlib.sha256(index.files[path]).hexdigest(),
    }


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_as_people_save_it(name, saving):
    clean = read_file(write(name, FILES[name]))
    Path(name).write_bytes(SAVINGS[saving](FILES[name]))
    assert read_file(Path(name)) == clean and clean.pythons and "appnope" not in clean.conda_specs


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("conda-lock.yml", LOCK.replace("linux-64", "osx-arm64"), "is locked for osx-arm64"),
        ("conda-lock.yml", LOCK.replace("forge/linux-64", "forge/win-64"), "is not for linux-64"),
        ("conda-lock.yml", LOCK.replace(SHA, "ab"), "cut short"),
        ("conda-lock.yml", "package: " + "[" * 100_000, "nesting depth"),
        ("environment.yml", "platforms: [win-64]\ndependencies: [python]", "is for win-64"),
        ("environment.yml", "format: 1", "has neither"),
        ("requirements.txt", "jax\n-e .", r"requirements\.txt:2: .* cannot be locked"),
        ("requirements.txt", "jax\ntorch = 2.1", r"requirements\.txt:2: .* not a requirement"),
        ("requirements.txt", "-r requirements.txt", "include each other"),
        ("requirements.txt", FILES["requirements.txt"] + "numpy", "numpy needs =="),
        ("pylock.toml", FILES["pylock.toml"].replace("none-any", "none-win_amd64"), "does not fit"),
        ("pylock.toml", "version = 1", "is no pylock.toml"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_serve_is_refused_with_the_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        read_file(write(name, text))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 300),
    st.integers(0, 30),
    st.text("-:[]{}=\"'\n a1@#\\", max_size=4),
)
def test_a_damaged_file_is_read_or_refused(name, start, length, text):
    Path(name).write_text(FILES[name][:start] + text + FILES[name][start + length :])
    try:
        wanted = read_file(Path(name))
    except InputError as error:
        assert str(error).startswith(name) or "cannot be read" in str(error)
    else:
        assert wanted.pythons or wanted.conda_specs


@pytest.mark.wide
def test_the_real_conda_lock_installs_an_export_that_runs_jax():
    write("envs/small/spec.yaml", "format: 1\npython: [3.12]\nconda: []\npackages: [jax==0.12.1]")
    perfrepro("env", "lock")
    perfrepro("env", "export", "small", "--out", "my export")
    conda_lock("install", "--prefix", str(Path("env").absolute()), "my export/conda-lock.yml")
    code = "import jax; print(jax.__version__, jax.grad(lambda x: x * x)(3.0))"
    assert printed("env/bin/python", code) == "0.12.1 6.0"
    pip = ["env/bin/python", "-m", "pip", "download", "--require-hashes", "--no-deps", "-d", "got"]
    subprocess.run([*pip, "-r", "my export/requirements.txt"], check=True)
    assert "://" not in Path("envs/small/py312-cpu.lock.json").read_text()


def test_a_lock_of_the_first_release_is_exported():
    folder = ROOT / "tests/stored/format-1"
    (lock,) = (yaml.safe_load(path.read_text()) for path in folder.glob("envs/*/*.lock.json"))
    answer("env", "export", "good", "--folder", folder, "--out", "out")
    found = read_file(Path("out/conda-lock.yml"))
    hashes = {one.sha256 for one in (*found.conda_files, *found.pypi_files)}
    assert hashes >= {package["sha256"] for package in (*lock["conda"], *lock["pypi"])}
    assert all(one.others["md5"] for one in found.conda_files)


def test_a_case_is_measured_in_what_conda_lock_itself_locked(index):
    write(
        "case/environment.yml",
        f"channels: [{sources.conda_channel_url()}]\ndependencies: [python=3.12, six]",
    )
    names = write("names.yml", "{}").absolute().as_uri()
    conda_lock(
        "lock",
        "-f",
        "case/environment.yml",
        "-p",
        "linux-64",
        "--lockfile",
        "case/conda-lock.yml",
        "--pypi_to_conda_lookup_file",
        names,
    )
    code = "import six, time\ndef prepare(device, ms):\n    return lambda: time.sleep(ms / 1000)"
    make_case(claims=[claim(environments=["conda-lock.yml"])], files={"sleeper.py": code})
    (found,) = answer("run", "case", "--busy-limit=1")["claims"]
    assert (found["environment"], found["verdict"]) == ("conda-lock", "reproduced")
    assert "env shell conda-lock.yml --folder case" in Path("reports/latest/report.md").read_text()

    lock, before = (
        yaml.safe_load(Path("case/conda-lock.yml").read_text()),
        set(cache.cache_folder().rglob("*.json")),
    )
    lock["package"][-1]["hash"]["sha256"] = SHA
    write("wrong-lock.yml", yaml.safe_dump(lock))
    assert "is wrong" in perfrepro("env", "path", "wrong-lock.yml", status=1).stderr
    assert set(cache.cache_folder().rglob("*.json")) == before


@pytest.mark.wide
def test_an_environment_file_needs_no_conda_and_pip_builds_on_its_layer(index, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    index.add("six", "99.0")
    index.add("six", "1.16.0")
    index.add("above", "1.0", requires=["six"])
    write("environment.yml", "dependencies:\n  - python=3.12\n  - six=1.16\n  - pip:\n    - above")
    found = built("environment.yml")
    assert found.failure is None and (found.packages["six"], found.packages["above"]) == (
        "1.16.0",
        "1.0",
    )
    assert printed(found.interpreter, "import above, six; print(six.PY3)") == "True"
    write("environment.yml", "dependencies: [python=3.12, no-such-thing]")
    failure = built("environment.yml").failure
    assert "no-such-thing" in failure and "does not exist" in failure and len(failure) < 300


@pytest.mark.parametrize("name", ["pylock.toml", "requirements.txt"])
def test_a_lock_is_installed_without_solving_unless_its_hash_is_wrong(index, name):
    form = PYLOCK if name == "pylock.toml" else "{name}==1.0 --hash=sha256:{sha256}"
    file = served(index, f"lone{name[0]}", requires=["absent"])
    write(name, form.format(**file | {"sha256": SHA}))
    before = set(cache.cache_folder().glob("envs/*/")) | set(cache.cache_folder().glob("locks/*"))
    assert "wrong" in built(name).failure
    assert (
        set(cache.cache_folder().glob("envs/*/")) | set(cache.cache_folder().glob("locks/*"))
        == before
    )
    write(name, form.format(**file))
    assert built(name).packages == {file["name"]: "1.0"}


def test_a_file_with_only_a_sha512_is_checked_against_that(index):
    file = served(index, "strong")
    right = hashlib.sha512(index.files["/files/strong-1.0-py3-none-any.whl"]).hexdigest()
    write("pylock.toml", PYLOCK.format(**file | {"sha256": "0" * 128}).replace("sha256", "sha512"))
    assert "wrong" in built("pylock.toml").failure
    write("pylock.toml", PYLOCK.format(**file | {"sha256": right}).replace("sha256", "sha512"))
    assert built("pylock.toml").packages == {"strong": "1.0"}


def test_a_file_from_no_index_is_fetched_by_its_address(index):
    file = served(index, "private", under="elsewhere")
    write("pylock.toml", PYLOCK.format(**file | {"sha256": SHA}))
    assert "Hash mismatch" in built("pylock.toml").failure
    write("pylock.toml", PYLOCK.format(**file))
    assert (
        printed(built("pylock.toml").interpreter, "import private; print(private.__version__)")
        == "1.0"
    )


@pytest.mark.wide
def test_compare_takes_requirements_files_and_a_shell_enters_one(index, monkeypatch):
    for version, seconds in (("1.0", 0.01), ("2.0", 0.2)):
        index.add("nap", version, code=f"SECONDS = {seconds}")
    write("old/requirements.txt", "nap<2")
    write("new/requirements.txt", "nap")
    write("a.py", "import nap, time; time.sleep(nap.SECONDS)")
    sides = ("--slow-env", "new/requirements.txt", "--fast-env", "old/requirements.txt")
    found = answer("compare", "a.py", *sides, "--busy-limit=1")
    assert (found["verdict"], found["environment"]) == ("reproduced", "new-requirements")
    monkeypatch.setenv("SHELL", "/bin/bash")
    typed = "python -c 'import nap, sys; print(nap.__version__, sys.executable)'; exit 7"
    done = subprocess.run(
        command("env", "shell", "old/requirements.txt"), input=typed, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (
        7,
        "1.0 " + perfrepro("env", "path", "old/requirements.txt").stdout,
    )
