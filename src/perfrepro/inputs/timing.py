"""Whether code looks as if it timed itself. This only helps to assemble it."""

import ast
import re

from perfrepro.inputs import magics, scripts

_READING = re.compile(
    r"(?<!\w)(?:time|perf_counter|monotonic|process_time|default_timer|timer|clock|now)(?:_ns)?\(\)|\.record\(\)"
)
_TIMER = re.compile(
    r"(?m)^\s*(?:\w+ *= *)?%%?time|(?<!def )\b(?:timeit|do_bench|\w*autorange)\(|(?:timeit"
    r"|\))\.repeat\(.*(?:number|repeat|globals|setup)|timeit\.repeat\("
)


def tree_of(code: str) -> ast.Module | None:
    """With the statements under magics."""
    return scripts.parse(magics.without_timing(code))


def is_timed(code: str) -> bool:
    aliases = re.findall(r"(?m)^\s*from time(?:it)? import \w+ as (\w+)", code)
    return bool(
        _TIMER.search(code) or _READING.search(code) or any(f"{a}()" in code for a in aliases)
    )


def times_several(code: str) -> bool:
    """Whether it may have more than one stopwatch. Only a process can tell for certain."""
    for alias in re.findall(r"(?m)^\s*from time(?:it)? import \w+ as (\w+)", code):
        code = re.sub(rf"\b{alias}\(\)", "time()", code)
    live = re.sub(r"(?m)^\s*#.*", "", code)
    if len(_TIMER.findall(live)) + max(len(_READING.findall(live)) - 1, 0) > 1:
        return True
    tree = tree_of(re.sub(r"(?m)^(\s*)%time(?:it)? .*", r"\1timeit()", code))
    nodes = list(ast.walk(tree)) if tree else []
    timers: set[str] = set()
    for node in (
        node
        for node in nodes * 2
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.For | ast.ListComp | ast.DictComp)
    ):
        text = ast.unparse(node)
        if not (is_timed(text) or timers & set(re.findall(r"\w+", text))):
            continue
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            timers.add(node.name)
        elif not re.search(r" in range\(\w+\)", text.partition("\n")[0]):
            return True
    return any(sum(getattr(node, "id", None) == name for node in nodes) > 1 for name in timers)
