"""Notebooks and IPython's syntax as plain Python."""

import json
import re
import textwrap
from dataclasses import dataclass

from perfrepro.errors import InputError

TIMEIT_LABEL = "time per loop"
# IPython picks the number of loops so that slow and fast code take equally long, which would hide
# the gap from anything that times the whole script.
_LOOPS = 10
_TIMING = re.compile(
    r"(\s*)(?:\w+\s*=\s*)?(%%?)(timeit|time)\b((?:\s+-(?:[nrp]\s*\d+|[oqtc]\b))*)\s*(.*)"
)
_NOT_PYTHON = re.compile(
    r"\s*%%(bash|sh|script|html|javascript|js|markdown|latex|writefile|file)\b"
)
_OTHER_MAGIC = re.compile(r"(\s*)(?:%%?[A-Za-z]\w*(?:\s.*)?$|![^=]|[\w.]+\?+$)")
_PROMPT = re.compile(r"\s*(?:In ?\[\d*\]:|\.\.\.:|>>>|\.\.\.(?= |$)) ?")


@dataclass(frozen=True)
class NotebookCell:
    is_code: bool
    source: str
    output: str


def cells(text: str, place: str) -> list[NotebookCell]:
    import nbformat  # late, since it takes longer than starting a sample

    try:
        data = {"nbformat": 4, "metadata": {}, **json.loads(text)}
        for cell in data.get("cells", ()):
            cell.setdefault("metadata", {})
        notebook = nbformat.convert(nbformat.reader.reads(json.dumps(data)), 4)
        return [
            NotebookCell(
                cell.cell_type == "code",
                str(cell.get("source") or ""),
                "".join(output.get("text", "") for output in cell.get("outputs", ())),
            )
            for cell in notebook.cells
        ]
    except Exception as error:  # nbformat's errors share no base class
        raise InputError(f"{place}: is not a Jupyter notebook: {str(error)[:200]}") from None


def without_prompts(code: str) -> str:
    """Of a pasted console session, only what was typed."""
    lines = code.split("\n")
    if not any(re.match(r"\s*(In ?\[\d*\]:|>>>)", line) for line in lines):
        return code
    return "\n".join(line[found.end() :] for line in lines if (found := _PROMPT.match(line)))


@dataclass(frozen=True)
class Timed:
    """A statement under %timeit."""

    code: str
    indent: str
    loops: int | None

    def as_python(self, adaptive: bool) -> str:
        loops = "_timer.autorange()[0]" if adaptive and not self.loops else self.loops or _LOOPS
        lines = (
            "import timeit as _timeit",
            f"_timer = _timeit.Timer({self.code!r}, globals={{**globals(), **locals()}})",
            "_timer.timeit(1)",
            f"_loops = {loops}",
            f'print("{TIMEIT_LABEL}:", _timer.timeit(_loops) / _loops, "s")',
        )
        return "\n".join(self.indent + line for line in lines)


def pieces(code: str) -> list[str | Timed]:
    """Lines of Python, and timed statements. Shell lines and other magics are left out."""
    if _NOT_PYTHON.match(code):
        return []
    found: list[str | Timed] = []
    lines = code.split("\n")[::-1]
    while lines:
        line = lines.pop()
        if timing := _TIMING.fullmatch(line):
            indent, percent, magic, options, body = timing.groups()
            if percent == "%%" and magic == "timeit":
                found.append(indent + body)  # its first line is set-up
                body = ""
                while lines and not _TIMING.fullmatch(lines[-1]):
                    body += lines.pop() + "\n"
            loops = re.search(r"-n\s*(\d{1,9})", options)
            timed = Timed(textwrap.dedent(body).strip(), indent, int(loops[1]) if loops else None)
            found.append(timed if magic == "timeit" else indent + body)
        elif setting := re.fullmatch(r"(\s*)%env\s+(\w+)[= ]\s*(.*)", line):
            found.append(f"{setting[1]}import os; os.environ[{setting[2]!r}] = {setting[3]!r}")
        elif other := _OTHER_MAGIC.match(line):
            found.append(f"{other[1]}pass  # left out: {line.strip()}")
        else:
            found.append(line)
    return found


def as_python(code: str) -> str:
    return "\n".join(p if isinstance(p, str) else p.as_python(adaptive=False) for p in pieces(code))


def as_script(text: str, place: str) -> str:
    return "\n\n".join(as_python(cell.source) for cell in cells(text, place) if cell.is_code) + "\n"
