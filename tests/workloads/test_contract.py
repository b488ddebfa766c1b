"""What every folder under workloads/ must keep to."""

import ast
import subprocess

import pytest
from making import ROOT, expanded

from perfrepro.cases.expand import Setting, expand
from perfrepro.cases.read import read_case
from perfrepro.environments.matrix import visible_matrix
from perfrepro.inputs.scripts import imported
from perfrepro.model.case import SCALES
from perfrepro.report import commits, view

FOLDERS = sorted(path for path in (ROOT / "workloads").iterdir() if path.is_dir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_case_keeps_the_contract(folder):
    used = set()
    for scale in SCALES:
        for device in ("cpu", "cuda"):
            case = expand(
                read_case(folder, scale),
                Setting(scale, device, visible_matrix(folder).names(device).get),
            )
            assert case.blocks and case.notes
            used |= {cell.variant for block in case.blocks for cell in block.cells.values()}
    assert used == set(case.variants) and all(case.variants.values())
    for name in case.blocks[0].workloads:
        code = (folder / name).read_text()
        assert "perfrepro" not in imported(code) and "def prepare(" in code
        assert ast.unparse(ast.parse(code).body[-1].test) == "__name__ == '__main__'"
    ours = [
        path
        for top in ("src", "workflow")
        for path in (ROOT / top).rglob("*.*")
        if path.suffix != ".pyc"
    ]
    assert [path.name for path in ours if folder.name in path.read_text()] == []


@pytest.mark.wide
def test_both_sides_of_sine_mlp_have_the_reporters_parameters(current, tensorflow):
    for environment, module, count in (
        (current, "with_torch", "sum(p.numel() for p in build_model().parameters())"),
        (tensorflow, "with_tensorflow", "build_model().count_params()"),
    ):
        line = [environment.interpreter, "-B", "-c", f"from {module} import *; print({count})"]
        assert subprocess.check_output(line, cwd=ROOT / "workloads/sine-mlp") == b"58441\n"


def test_the_keras_case_names_its_commit_without_a_clone():
    case = expanded(ROOT / "workloads/keras-compile")
    said = view.plain(commits.kept(case).text)
    assert "084ed3db92" in said and "both with torch==2.9.1" in said and "did not repeat" in said
