"""The interpreter that the benchmarks with real frameworks use."""

import sys

from perfrepro.environments.build import build
from perfrepro.environments.matrix import visible_matrix


def interpreter(name: str = "py312-cu130") -> str:
    built = build(visible_matrix().specs[name], print)
    if built.failure:
        sys.exit(built.failure)
    return built.interpreter
