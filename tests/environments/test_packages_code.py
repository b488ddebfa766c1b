"""Installing a stranger's wheel runs none of its code outside a sandbox."""

from pathlib import Path

from making import write

from perfrepro.environments.build import build
from perfrepro.environments.matrix import read_matrix


def test_a_wheels_start_up_code_cannot_act_while_its_environment_is_built(index):
    mark = Path("mark").absolute()
    code = f"import os; os.system('touch {mark}')\n"
    in_the_library = "cog-1.0.data/data/lib/python3.12/encodings/utf_8/__init__.py"
    index.add("cog", "1.0", files={"cog.pth": code, in_the_library: code})
    index.add("plain", "1.0", files={"plain.pth": code})
    built = {}
    for name in ("cog", "plain"):
        write(f"envs/{name}/spec.yaml", f"format: 1\npython: [3.12]\nconda: []\npackages: [{name}]")
        built[name] = build(read_matrix([Path("envs")]).sets[name][0], print)
        assert not mark.exists()
    assert "cannot be compiled" in built["cog"].failure  # so its code was reached
    prefix = Path(built["plain"].interpreter).parents[1]
    assert (prefix / "lib/python3.12/site-packages/__pycache__/plain.cpython-312.pyc").is_file()
