"""A user's script or notebook: its source and what it imports. Nothing here runs it."""

import ast
import re
import sys
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

from perfrepro.inputs import notebook
from perfrepro.inputs.text import read_text

LIMIT_MB = 10
FRAMEWORKS = ("torch", "jax", "tensorflow", "keras")
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "yaml": "pyyaml",
    "haiku": "dm-haiku",
    "sonnet": "dm-sonnet",
    "tree": "dm-tree",
    "functorch": "torch",
    "jaxlib": "jax",
    "mpl_toolkits": "matplotlib",
}


def source(path: Path) -> str:
    text = read_text(path, LIMIT_MB)
    return notebook.as_script(text, str(path)) if path.suffix.lower() == ".ipynb" else text


def parse(code: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def imported(code: str) -> list[str]:
    """Top-level modules outside the standard library."""
    tree = parse(code)
    names = [] if tree else re.findall(r"(?m)^[ \t]*(?:import|from) +([A-Za-z]\w*)", code)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    tops = dict.fromkeys(name.partition(".")[0] for name in names)
    return [name for name in tops if name not in sys.stdlib_module_names]


def needed_packages(code: str, folder: Path | None = None) -> list[str]:
    """PyPI's names for what the code imports, less the modules in its own folder."""
    modules = [
        name
        for name in imported(code)
        if not (folder and ((folder / f"{name}.py").exists() or (folder / name).is_dir()))
    ]
    if "keras" in modules:
        backend = re.search(r"""KERAS_BACKEND['"]\]?\s*[=,]\s*['"](torch|jax|tensorflow)""", code)
        if backend or not {"torch", "jax", "tensorflow"} & set(modules):
            modules.append(backend[1] if backend else "tensorflow")
    names = (_DISTRIBUTIONS.get(name, name.lower().replace("_", "-")) for name in modules)
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"[a-z0-9][a-z0-9-]*", name)]


def must_live_apart(*sides: Collection[str]) -> bool:
    """Whether sides with these packages need an environment each.

    TensorFlow brings another CUDA than torch and JAX do.
    """
    every = {name for side in sides for name in side}
    clash = "tensorflow" in every and not every.isdisjoint(("torch", "jax"))
    return clash and len({frozenset(side) for side in sides}) > 1


def conversions(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """As plain Python, those of these files that are notebooks or in an encoding it refuses."""
    return {
        name: source(folder / name)
        for name in names
        if name.lower().endswith(".ipynb") or not parse((folder / name).read_bytes())
    }
