"""Code that defines its work and never runs it. Its whole time would say nothing."""

import ast
import re

from perfrepro.inputs.timing import is_timed, tree_of

Definition = ast.FunctionDef | ast.ClassDef


def uncalled(code: str) -> list[Definition]:
    """All its definitions, if it times nothing and no statement outside them uses any."""
    tree = tree_of(code)
    body = tree.body if tree and not is_timed(code) else []
    defined = [one for one in body if isinstance(one, Definition)]
    rest = (node for one in body if one not in defined for node in ast.walk(one))
    used = {node.id for node in rest if isinstance(node, ast.Name)}
    return [] if any(one.name in used for one in defined) else defined


def as_asv_runs(defined: list[Definition]) -> list[str]:
    """Lines that time benchmarks in the form of airspeed velocity, unless they take parameters."""
    lines = []
    for one in defined:
        inner = one.body if isinstance(one, ast.ClassDef) else []
        methods = [
            m.name for m in inner if isinstance(m, ast.FunctionDef) and len(m.args.args) == 1
        ]
        if timed := [name for name in methods if name.startswith("time_")]:
            lines += [f"benchmark = {one.name}()", *["benchmark.setup()"] * ("setup" in methods)]
            lines += [f"%timeit benchmark.{name}()" for name in timed]
    return lines


def has_idle_timer(code: str) -> bool:
    return bool(re.search(r"\bTimer\(\s*(?:stmt|[\"'])", code)) and not is_timed(code)
