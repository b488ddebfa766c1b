"""IPython's syntax as plain Python."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# IPython picks the number of loops so that slow and fast code take equally long, which would hide
# the gap from anything that times the whole script.
_LOOPS = 10
_TIMING = re.compile(
    r"(\s*)(?:(\w+)\s*=\s*)?(%%?)(timeit|time)\b((?:\s+-(?:[nrp]\s*\d+|[oqtc]{1,3}\b))*)\s*(.*)"
)
_NOT_PYTHON = re.compile(
    r"\s*(%%(?:bash|sh|script|html|javascript|js|markdown|latex|writefile|file)\b.*)"
)
# These only set up, or show something. Any other line that is left out may have been the work.
_NO_WORK = re.compile(
    r"%%?(matplotlib|(re)?load_ext|autoreload|aimport|config|pylab|precision|xmode|pdb|capture|prun$"
    r"|tensorflow_version|tensorboard|watermark|whos?|history|lsmagic|env$|pinfo2?|reset"
    r"|html|javascript|js|markdown|latex|writefile|file)(?!\w)"
    r"|[%!]\s*((python[\d.]*|\{sys\.executable\}) +-m +)?(pip3?|uv +pip|conda|mamba|apt|apt-get)\s"
    r"|[%!]\s*(nvidia-smi|nvcc +(-V|--version)|ls|ll|pwd|cat|head|tail|echo|lscpu|free|uname|df|du"
    r"|which|nproc|date|mkdir|\S+ +(-V|--version))(?![\w-])"
    r"|[\w.]+\?+$"
)
_OTHER_MAGIC = re.compile(r"(\s*)(?:%%?[A-Za-z]\w*(?:\s.*)?$|![^=]|[\w.]+\?+$)")
_CELL = re.compile(r"# ?%%")
_CLOCK = "from time import perf_counter as _clock\n"
_TIMEIT = '''\
def _timeit(statement, names, loops=None, runs=3):
    """As IPython's %timeit."""
    import timeit, types

    timer = timeit.Timer(statement, globals=names)
    if loops is None:
        loops, seconds = timer.autorange()
        runs = runs if seconds < 1 else 1
    each = [seconds / loops for seconds in timer.repeat(runs, loops)]
    print("time per loop:", sum(each) / runs, "s")
    return types.SimpleNamespace(average=sum(each) / runs, best=min(each), stdev=0.0, timings=each)


'''


def is_added(line: str) -> bool:
    """Whether a script has this line only because a magic was converted."""
    return line.strip() in map(str.strip, _TIMEIT.splitlines())


def _parses(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


_TURNS = 1000


@dataclass(frozen=True)
class Timed:
    """Code under %timeit, or with `once` under %time."""

    code: str
    indent: str = ""
    loops: int | None = None
    runs: int | None = None
    once: bool = False
    kept_as: str | None = None

    @property
    def plain(self) -> str:
        return textwrap.indent(self.code or "pass", self.indent)

    def with_fixed_work(self) -> str:
        if self.once:
            return self.plain
        lines = (
            "import timeit as _timeit",
            f"_timer = _timeit.Timer({self.code!r}, globals={{**globals(), **locals()}})",
            "_timer.timeit(1)",
            f"_loops = {self.loops or _LOOPS}",
            'print("time per loop:", _timer.timeit(_loops) / _loops, "s")',
        )
        return "\n".join(self.indent + line for line in lines)

    def _statement(self) -> tuple[str, str]:
        """Without its comments, and these. timeit makes a variable local that the code changes."""
        parts = [re.fullmatch(r"""(.*?)((?:^|\s)#[^'"]*)?""", x) for x in self.code.split("\n")]
        code = "\n".join(part[1].rstrip() for part in parts if part and part[1].strip())
        tree = _parses(code)
        if tree is None:
            return self.code, ""
        first = tree.body[0] if tree.body else None
        names = [node for node in ast.walk(first or tree) if isinstance(node, ast.Name)]
        stored = {one.id for one in names if isinstance(one.ctx, ast.Store)}
        read = {one.id for one in names if isinstance(one.ctx, ast.Load)}
        changed = stored if isinstance(first, ast.AugAssign) else stored & read
        if changed and isinstance(first, ast.Assign | ast.AugAssign):
            code = f"global {', '.join(sorted(changed))}; {code}"
        return code, " ".join(part[2].strip() for part in parts if part and part[2])

    def with_stopwatch(self) -> str:
        if self.once:
            kept = f"{self.kept_as} = " if self.kept_as else ""
            ended = 'print("Wall time:", _clock() - _began, "s")'
            return textwrap.indent(f"_began = _clock()\n{kept}{self.code}\n{ended}", self.indent)
        code, comment = self._statement()
        words = [repr(code or "pass"), "{**globals(), **locals()}"]
        words += [f"loops={self.loops}"] if self.loops else []
        words += [f"runs={self.runs}"] if self.runs and self.runs < 3 else []
        kept = f"{self.kept_as} = " if self.kept_as else ""
        return f"{self.indent}{kept}_timeit({', '.join(words)})  {comment}".rstrip()


def _number(option: str, options: str) -> int | None:
    found = re.search(rf"-{option}\s*(\d{{1,9}})", options)
    return int(found[1]) if found else None


def _continued(body: str, lines: list[str]) -> str:
    """A line magic's statement may go on while a bracket is open."""
    for _ in range(50):
        is_open = sum(map(body.count, "([{")) > sum(map(body.count, ")]}")) or body.endswith("\\")
        if not (lines and is_open) or _parses(body):
            break
        body += f"\n{lines.pop()}"
    return body


def _left_out(line: str, indent: str = "") -> str:
    """`probe/notice/unrun.py` notices when work that was left out is reached."""
    return f"{indent}pass  # {'' if _NO_WORK.match(line) else 'work '}left out: {line}"


def pieces(code: str) -> Iterator[str | Timed]:
    """Lines of Python, and timed statements. Shell lines and other magics are left out."""
    if cell_magic := _NOT_PYTHON.match(code):
        shell = [line.strip() for line in code[cell_magic.end() :].split("\n")]
        commands = [f"!{line}" for line in shell if line and not line.startswith("#")]
        if not (_NO_WORK.match(cell_magic[1]) or all(map(_NO_WORK.match, commands))):
            yield _left_out(cell_magic[1].strip())
        return
    lines = code.split("\n")[::-1]
    while lines:
        line = lines.pop()
        if timing := _TIMING.fullmatch(line):
            indent, kept_as, percent, magic, options, body = timing.groups()
            if percent == "%%" or not body:
                cell = []
                while lines and not (_TIMING.fullmatch(lines[-1]) or _CELL.match(lines[-1])):
                    cell.append(lines.pop())
                if any(map(str.strip, cell)):
                    yield from [indent + body] * bool(body)  # its first line is set-up
                    body = as_python(textwrap.dedent("\n".join(cell)))
            else:
                body = _continued(body, lines)
            loops, runs = (_number(option, options) for option in "nr")
            yield Timed(body.strip(), indent, loops, runs, magic == "time", kept_as)
        elif setting := re.fullmatch(r"(\s*)%env\s+(\w+)[= ]\s*(.*)", line):
            yield f"{setting[1]}import os; os.environ[{setting[2]!r}] = {setting[3]!r}"
        elif other := _OTHER_MAGIC.match(line):
            yield _left_out(line.strip(), other[1])
        else:
            yield line


def as_python(code: str) -> str:
    """For timing the whole script."""
    return "\n".join(p if isinstance(p, str) else p.with_fixed_work() for p in pieces(code))


def without_timing(code: str) -> str:
    return "\n".join(p if isinstance(p, str) else p.plain for p in pieces(code))


def as_script(parts: Sequence[str | Timed]) -> str:
    """In which each timed piece has a stopwatch that works as IPython's."""
    kinds = {part.once for part in parts if isinstance(part, Timed)}
    script = "\n".join(part if isinstance(part, str) else part.with_stopwatch() for part in parts)
    future = r"(?m)^from __future__ import .*\n"
    above = _CLOCK * (True in kinds) + _TIMEIT * (False in kinds)
    return (
        "".join(re.findall(future, script)) + above + re.sub(future, "", script)
        if above
        else script
    )


def with_stopwatches(cells: Sequence[str]) -> str:
    return as_script([part for cell in cells for part in (*pieces(cell), "")]).strip("\n")


def as_gauged(statement: str, is_repeated: bool) -> str:
    """For a metric that is no mean time. A leak or a drift shows over the turns of a loop."""
    if not is_repeated:
        return statement
    lines = ast.unparse(ast.parse(statement)).split("\n")
    return "\n".join([f"for _turn in range({_TURNS}):", *(f"    {line}" for line in lines)])
