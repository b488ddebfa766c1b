"""Which names a piece of code defines and needs, and the imports that people leave out."""

import ast
import builtins
import functools
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass

from perfrepro.inputs.timing import tree_of

_GIVEN = {*dir(builtins), "__file__", "display", "xrange", "get_ipython"}
_MODULES = """torch jax tensorflow keras numpy scipy pandas numba math os sys random itertools
functools gc string operator json re timeit time datetime cProfile statistics"""
_USUAL = {
    **{name: f"import {name}" for name in _MODULES.split()},
    "np": "import numpy as np",
    "pa": "import pyarrow as pa",
    "onp": "import numpy as onp",
    "jnp": "import jax.numpy as jnp",
    "jsp": "import jax.scipy as jsp",
    "tf": "import tensorflow as tf",
    "pd": "import pandas as pd",
    "th": "import torch as th",
    "plt": "import matplotlib.pyplot as plt",
    "nn": "from torch import nn",
    "F": "import torch.nn.functional as F",
    "optim": "from torch import optim",
    "benchmark": "from torch.utils import benchmark",
    "Variable": "from torch.autograd import Variable",
    "DataLoader": "from torch.utils.data import DataLoader",
    "partial": "from functools import partial",
    "perf_counter": "from time import perf_counter",
    "default_timer": "from timeit import default_timer",
    "tqdm": "from tqdm import tqdm",
    **{name: f"from jax import {name}" for name in ("lax", "jit", "vmap", "grad")},
}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Names:
    defined: frozenset[str] = frozenset()
    imported: frozenset[str] = frozenset()
    needed: tuple[str, ...] = ()  # read before it defines them, in that order


def _globals(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (one for one in table.get_symbols() if one.is_global())
    for child in table.get_children():
        yield from _globals(child)


def reads_and_writes(statement: ast.stmt) -> tuple[list[str], set[str]]:
    try:
        symbols = list(_globals(symtable.symtable(ast.unparse(statement), "", "exec")))
    except (SyntaxError, ValueError, RecursionError):
        return [], set()
    written = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    read = [one.get_name() for one in symbols if one.is_referenced()]
    if isinstance(statement, ast.AugAssign):
        read += written
    own = () if isinstance(statement, ast.Assign | ast.AugAssign) else written
    loops = (n.target for n in ast.walk(statement) if isinstance(n, ast.comprehension))
    inner = {n.id for target in loops for n in ast.walk(target) if isinstance(n, ast.Name)}
    return [name for name in read if name not in own and name not in inner], written


@functools.lru_cache(maxsize=1024)
def names_in(code: str) -> Names:
    tree = tree_of(code)
    defined: set[str] = set()
    imported: set[str] = set()
    needed: list[str] = []
    later: list[str] = []
    for statement in tree.body if tree else ():
        read, written = reads_and_writes(statement)
        is_deferred = isinstance(statement, _DEFINITIONS) or "lambda" in ast.unparse(statement)
        (later if is_deferred else needed).extend(name for name in read if name not in defined)
        defined |= written
        imported |= written if isinstance(statement, ast.Import | ast.ImportFrom) else set()
    needed += [name for name in later if name not in defined]
    if re.search(r"(?m)^\s*from [\w.]+ import \*", code):
        needed = [name for name in needed if name in ("np", "jnp", "tf", "torch", "timeit")]
    unique = (name for name in dict.fromkeys(needed) if name not in _GIVEN)
    return Names(frozenset(defined), frozenset(imported), tuple(unique))


def usual_import(name: str, code: str, context: str = "") -> str | None:
    """`context` is the text around it, which may tell whose `random` or `layers` is meant."""
    is_called = re.search(rf"(?<![\w.%]){name}\(", code)
    if name in ("time", "timeit") and is_called:
        return f"from {name} import {name}"
    if name == "datetime" and re.search(r"(?<![\w.])datetime\.now", code):
        return "from datetime import datetime"
    if name == "random" and re.search(r"(?<![\w.])random\.(PRNGKey|key|split)\b", code):
        return "from jax import random"
    if name in ("layers", "keras") and re.search(r"\btf\b|tensorflow", code):
        return f"from tensorflow{'.keras' * (name == 'layers')} import {name}"
    if name == "layers" and "keras" in code:
        return "from keras import layers"
    if name == "nn" and re.search(r"\b(jax|jnp)\b", code):
        return "from flax import linen as nn"
    if name in ("njit", "prange") or (
        name == "jit" and re.search("numba|nopython", code + context)
    ):
        return f"from numba import {name}"
    if name in ("jit", "vmap", "grad") and not re.search(
        r"\b(jax|jnp)\b", f"{code} {context}", re.I
    ):
        return None
    is_module = re.search(rf"(?<![\w.]){name}\.\w", code) or "from" in _USUAL.get(name, "")
    return _USUAL.get(name) if is_module else None


def missing_imports(code: str, context: str = "") -> list[str]:
    """Also for a timer's statement in a string, where that shares the script's names."""
    names = names_in(code)
    quoted = (
        re.findall(r"""(?<=["' (])(np|jnp|tf|torch|jax)\.""", code) if "globals" in code else []
    )
    wanted = sorted({*names.needed, *quoted} - (names.defined - {*names.needed}))
    return [line for name in wanted if (line := usual_import(name, code, context))]


def undefined(code: str, context: str = "") -> list[str]:
    return [name for name in names_in(code).needed if not usual_import(name, code, context)]
