"""A user's script or notebook: its source and what it imports. Nothing here runs it."""

import ast
import re
import sys
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

from perfrepro.inputs import notebook
from perfrepro.inputs.text import read_text
from perfrepro.model.frameworks import BACKENDS

LIMIT_MB = 10
_DISTRIBUTIONS = {
    "pkg_resources": "setuptools",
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


def source(path: Path, stopwatches: bool = False) -> str:
    """`stopwatches` is for a notebook whose magics' own times count, and not its whole time."""
    text = read_text(path, LIMIT_MB)
    is_notebook = path.suffix.lower() == ".ipynb"
    return notebook.as_script(text, str(path), stopwatches) if is_notebook else text


def parse(code: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _in_text(text: str) -> list[str]:
    """What code in a string imports, as a timer's set-up does."""
    pattern = (
        r"(?m)(?:^|;)[ \t]*(?:from +([A-Za-z]\w*)[\w.]* +import |import +([\w., ]+?) *(?=;|$))"
    )
    found = re.findall(pattern, text) if "import " in text else []
    listed = (part.split() for module, names in found for part in (module or names).split(","))
    return [words[0] for words in listed if len(words) == 1 or words[1:2] == ["as"]]


def imported(code: str) -> list[str]:
    """Top-level modules outside the standard library."""
    tree = parse(code)
    names = [] if tree else re.findall(r"(?m)^[ \t]*(?:import|from) +([A-Za-z]\w*)", code)
    nodes = list(ast.walk(tree)) if tree else []
    docs = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    runs_text = bool(re.search(r"timeit|Timer|exec\(", code))
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            names += _in_text(node.value) if runs_text and id(node) not in docs else []
    tops = dict.fromkeys(name.partition(".")[0] for name in names)
    return [name for name in tops if name not in (*sys.stdlib_module_names, "__main__")]


def package_of(module: str) -> str:
    return _DISTRIBUTIONS.get(module, module.lower().replace("_", "-"))


def needed_packages(code: str, folder: Path | None = None, backend: str | None = None) -> list[str]:
    """PyPI's names for what the code imports, less the modules in its own folder.

    `backend` is Keras's, where that is chosen outside the code.
    """
    modules = [
        name
        for name in imported(code)
        if not (folder and ((folder / f"{name}.py").exists() or (folder / name).is_dir()))
    ]
    modules += ["tensorflow"] * any(name.startswith("tensorflow_") for name in modules)
    if "keras" in modules:
        own = re.search(r"""KERAS_BACKEND['"]\]?\s*[=,]\s*['"](torch|jax|tensorflow)""", code)
        backend = own[1] if own else backend
        if backend or set(modules).isdisjoint(BACKENDS):
            modules.append(backend or "tensorflow")
    names = map(package_of, modules)
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"[a-z0-9][a-z0-9-]*", name)]


def must_live_apart(*sides: Collection[str]) -> bool:
    """Whether sides with these packages need an environment each.

    TensorFlow brings another CUDA than torch and JAX do.
    """
    every = {name for side in sides for name in side}
    clash = "tensorflow" in every and not every.isdisjoint(("torch", "jax"))
    return clash and len({frozenset(side) for side in sides}) > 1


def conversions(folder: Path, names: Iterable[str], stopwatches: bool = False) -> dict[str, str]:
    """As plain Python, those of these files that are notebooks or in an encoding it refuses."""
    return {
        name: source(folder / name, stopwatches)
        for name in names
        if name.lower().endswith(".ipynb") or not parse((folder / name).read_bytes())
    }
