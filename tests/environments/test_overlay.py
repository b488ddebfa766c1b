import subprocess
import venv
from pathlib import Path, PurePosixPath

from making import lay_out, write

from perfrepro.environments.existing import describe
from perfrepro.environments.overlay import asked_for, mixed, moving_with, overlay
from perfrepro.model.environment import Environment


def environment(folder, **packages):
    """Each package is a version and its requirements. All have their modules in one folder."""
    venv.create(folder, symlinks=True)
    site = next(Path(folder).glob("lib/*/site-packages"))
    for name, (version, *needs) in packages.items():
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
        files = {
            f"shared/{name}.py": f"V = {version}",
            f"{name}-{version}.dist-info/METADATA": "\n".join(lines),
        }
        lay_out(files | {f"{name}-{version}.dist-info/RECORD": "\n".join(files)}, site)
    return describe(f"{folder}/bin/python")


def printed(built, code):
    return subprocess.run(
        [built.interpreter, "-c", code], capture_output=True, text=True
    ).stdout.strip()


def test_packages_move_with_those_that_they_need_and_that_need_them():
    old = environment("old", a=[1, "b<2"], b=[1], c=[1], d=[1, "gone"], gone=[1])
    new = environment("new", a=[2, "b>=2"], b=[2], c=[2], d=[2, "come"], come=[1])
    moves = {name: sorted(moving_with(old, new, [name])) for name in ("b", "c", "d", "gone")}
    assert moves == {"b": ["a", "b"], "c": ["c"], "d": ["come", "d"], "gone": ["come", "d", "gone"]}
    made = mixed(old, new, ["a", "b"], "mixed", Path("made"))
    assert printed(made, "from shared import a, b, c; print(a.V, b.V, c.V)") == "2 2 1"
    assert describe(made.interpreter).packages == made.packages


def test_an_overlay_never_writes_into_its_base_or_outside_itself():
    base = environment("base", a=[1], b=[1])
    printed(base, "import compileall, shared; compileall.compile_dir(shared.__path__[0])")
    files = sorted(one for one in Path("base/lib").rglob("*") if one.is_file())
    before = [one.read_bytes() for one in files]
    changes = {"shared/a.py": b"V = 7", "shared/b.py": None, "../../../../../out.py": b""}
    made = overlay(base, "x", 1, {PurePosixPath(p): c for p, c in changes.items()}, Path("made"))
    assert printed(made, "from shared import a; print(a.V); import shared.b; print()") == "7"
    assert [one.read_bytes() for one in files] == before and not list(Path().rglob("out.py"))


def test_a_package_that_only_an_extra_names_was_asked_for(tmp_path):
    needs = {"top": ["base>=1", "lazy; extra == 'all'"], "base": [], "lazy": []}
    for name, every in needs.items():
        lines = "".join(f"Requires-Dist: {one}\n" for one in every)
        folder = tmp_path / f"lib/python3.12/site-packages/{name}-1.dist-info"
        write(folder / "METADATA", f"Name: {name}\nVersion: 1\n{lines}")
    built = Environment("e", f"{tmp_path}/bin/python", locked=True, python="3.12.1")
    assert asked_for(built) == {"top", "lazy"}
