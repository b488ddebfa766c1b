"""Whether a report's code measures something that is no time of its own work."""

import ast
import re

from perfrepro.inputs.timing import is_timed, tree_of
from perfrepro.model.gauges import IMPORT

_READS_MEMORY = re.compile(
    r"\b(?:tracemalloc|memory_profiler|memory_(?:full_)?info|ru_maxrss|virtual_memory"
    r"|(?:max_)?memory_(?:allocated|reserved|stats)|get_memory_info)\b|/proc/\w+/stat[mu]"
)
# This only raises a question.
_MAY_BE_OTHER = re.compile(
    r"\b(?:leak\w*|OOM|RAM|RSS|memory|over time|gradually|(slower|longer) and \1)\b",
    re.I,
)
_ASKED = (
    "Is this about time, about the peak or the growth of memory, or about a step that slows down? "
    "Set `metric` to time, memory, leak or drift, and name the `slow` side."
)


def only_imports(code: str) -> bool:
    """Apart from reading a clock, and printing."""
    tree = tree_of(code)
    nodes = list(ast.walk(tree)) if tree else []
    calls = (ast.unparse(node) for node in nodes if isinstance(node, ast.Call))
    does_work = any(not (is_timed(one) or one.startswith(("print(", "round("))) for one in calls)
    has_loop = any(isinstance(node, ast.For | ast.While | ast.FunctionDef) for node in nodes)
    imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    last = max((node.lineno for node in imports), default=0)
    after = "\n".join(code.split("\n")[last:])
    is_under_clock = is_timed("\n".join(code.split("\n")[:last])) or not after.strip()
    return bool(last) and is_under_clock and not (does_work or has_loop or "%time" in code)


def metric_of(code: str, is_directed: bool) -> str:
    return IMPORT if is_directed and only_imports(code) else "time"


def question_on_metric(title: str, code: str, is_directed: bool) -> str | None:
    """A verdict on time would pass for one on memory. Reported times settle that it is time."""
    is_in_doubt = _MAY_BE_OTHER.search(title) or (_READS_MEMORY.search(code) and not is_timed(code))
    return _ASKED if is_in_doubt and not is_directed else None
