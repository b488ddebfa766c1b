import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from making import ROOT, answer, command, perfrepro, write

from perfrepro.environments import cache
from perfrepro.environments.build import build
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix, visible_matrix
from perfrepro.errors import InputError


def spec_of(*packages, name="small", more=""):
    text = f"format: 1\npython: [3.12]\nconda: []\npackages: {list(packages)}\n{more}"
    write(f"envs/{name}/spec.yaml", text)
    return read_matrix([Path("envs")]).sets[name][0]


def version_in(environment, module):
    code = f"import {module}; print({module}.__version__, end='')"
    return subprocess.check_output([environment.interpreter, "-c", code], text=True)


def test_committed_locks_fit_their_specs_and_name_no_host():
    specs = [spec for spec in visible_matrix().specs.values() if spec.stand_in is None]
    assert all(find_lock(spec) for spec in specs)
    assert len(specs) == len(list(ROOT.glob("envs/*/*.lock.json")))
    assert not any("://" in Path(spec.lock_file).read_text() for spec in specs)


def test_todays_frameworks_are_the_same_on_both_pythons():
    old, new = (
        {p.name: p.version for p in find_lock(s).pypi} for s in visible_matrix().sets["current"]
    )
    assert [old[name] for name in ("torch", "jax", "keras")] == [
        new[name] for name in ("torch", "jax", "keras")
    ]


def test_the_axes_give_the_names():
    write("envs/mine/spec.yaml", "format: 1\npython: [3.10, 3.13]\ncuda: {cpu: [], 12.8: []}")
    names = ["mine-py310-cpu", "mine-py310-cu128", "mine-py313-cpu", "mine-py313-cu128"]
    assert list(read_matrix([Path("envs")]).specs) == names


@pytest.mark.parametrize("package", ["--index-url=x", "a @ file:///a.whl", "-e ."])
def test_a_spec_holds_requirements_and_nothing_else(package):
    with pytest.raises(InputError, match=r"spec\.yaml:4"):
        spec_of(package)


def test_a_build_installs_its_lock_and_never_solves_again(index):
    index.add("alpha", "1.0")
    spec = spec_of("alpha")
    perfrepro("env", "lock")
    index.add("alpha", "2.0")
    assert version_in(build(spec, print), "alpha") == "1.0"
    with pytest.raises(InputError, match=r"no longer fits .* `perfrepro env lock small-py312-cpu`"):
        find_lock(spec_of("alpha>=2"))


def test_an_exact_build_comes_from_pytorchs_index_or_has_a_stand_in(index, monkeypatch):
    index.add("torch", "0.9.1")
    index.add("torch", "0.9.1+cu130", under="whl/cu130")
    spec_of("torch==0.9.1", name="plain")
    exact = spec_of("torch==0.9.1+cu130", name="exact", more="stand_in: plain\nas_of: 2024-02-01")
    stood_in = build(exact, print)
    assert (
        version_in(stood_in, "torch") == "0.9.1" and "plain-py312-cpu stood in" in stood_in.stand_in
    )
    monkeypatch.setenv("PERFREPRO_PYTORCH_INDEX", f"{index.url}/whl")
    built = build(exact, print)
    assert (version_in(built, "torch"), built.stand_in) == ("0.9.1+cu130", None)


@pytest.mark.parametrize("fault", ["cut", "replaced"])
def test_a_bad_download_leaves_nothing_and_the_next_build_succeeds(index, fault):
    index.add(fault, "1.0")
    spec = spec_of(fault)
    perfrepro("env", "lock")
    sound = index.pages, index.files
    if fault == "cut":
        index.damage = lambda body: body[: len(body) // 2]
    else:
        index.pages, index.files = {}, {}
        index.add(fault, "1.0", code="'another file under the same name'")
    assert build(spec, print).failure
    assert not cache.prefix(find_lock(spec).digest).exists()
    index.damage, (index.pages, index.files) = None, sound
    assert version_in(build(spec, print), fault) == "1.0"


def test_a_half_built_environment_is_built_again(index):
    index.add("half", "1.0")
    built = build(spec_of("half"), print)
    prefix = cache.prefix(built.identity)
    for path in (prefix / cache.MARKER, *prefix.glob("lib/*.12/site-packages/half.py")):
        path.unlink()
    assert version_in(build(spec_of("half"), print), "half") == "1.0"


def test_a_download_that_the_disk_cannot_hold_is_not_begun(own_cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    failure = build(visible_matrix().specs["py312-cu130"], print).failure
    assert "not enough disk" in failure and "GB" in failure and not (own_cache / "conda").exists()


@pytest.mark.wide
def test_two_runs_can_build_the_same_environment_at_once(index):
    index.add("twice", "1.0")
    spec_of("twice")
    write("uses.py", "import twice")
    words = command("diagnose", "uses.py", "--env", "small")
    runs = [subprocess.Popen(words, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum(": built" in text for text in said) == 1


def test_prune_spares_an_environment_in_use(own_cache):
    for identity in ("busy", "idle"):
        cache.prefix(identity).mkdir(parents=True)
        shutil.copy(
            ROOT / "envs/tensorflow/py312-cpu.lock.json", cache.prefix(identity) / cache.MARKER
        )
    with cache.in_use("busy"):
        states = {one["id"]: one["state"] for one in answer("env", "list")["environments"]}
        assert (states["busy"], states["idle"]) == ("in use", "built")
        assert answer("env", "prune", "--all")["removed"] == ["idle"]
    assert cache.is_built("busy") and not cache.prefix("idle").exists()
