import ast

from making import ROOT

from perfrepro.inputs.scripts import imported
from perfrepro.model import frameworks
from perfrepro.probe import origins


def test_the_probe_needs_only_the_standard_library_and_the_syntax_of_python_38():
    for path in (ROOT / "src/perfrepro/probe").rglob("*.py"):
        ast.parse(path.read_text(), feature_version=(3, 8))
        assert imported(path.read_text()) == [], path


def test_the_probe_knows_the_frameworks_of_the_table():
    names = {n for one in frameworks.TABLE for n in (one.name, *one.companions, *one.modules)}
    assert set(origins.LIBRARIES) == {*names, *frameworks.NUMERIC}
    parts = {path.stem for path in (ROOT / "src/perfrepro/probe/frameworks").glob("[a-z]*.py")}
    assert parts == {"base", "driver", *frameworks.BACKENDS}
