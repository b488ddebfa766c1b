"""A benchmark class for asv."""

from perfrepro.errors import InputError
from perfrepro.exports.closures import distinct, docstring, module
from perfrepro.exports.pieces import leading_imports, parsed, text
from perfrepro.model import gauges
from perfrepro.model.subject import Subject

CLASS = "Reported"


def _of_imports(subject: Subject) -> str:
    """asv runs the code that a `timeraw` method returns in a fresh process."""
    sides, methods = distinct(subject), []
    for name, side in zip(["import"] if len(sides) == 1 else ["slow", "fast"], sides, strict=True):
        block = parsed(side.code)
        code = text(block[: leading_imports(block)] or block)
        methods.append(f"    def timeraw_{name}(self):\n        return {code!r}\n")
    return f"{docstring(subject)}\n\n\nclass {CLASS}:\n" + "\n".join(methods)


def benchmark(subject: Subject) -> str:
    if subject.metric == gauges.IMPORT:
        return _of_imports(subject)
    if subject.metric == gauges.DRIFT:
        raise InputError("asv has no benchmark for a step that slows down as the run goes on")
    sides = distinct(subject)
    names = ["run"] if len(sides) == 1 else ["slow", "fast"]
    kind = "peakmem" if subject.metric in gauges.GAUGES else "time"
    methods = [
        f"    def setup(self):\n        {', '.join(f'self.{n}' for n in names)} = prepare()\n"
    ]
    methods += [f"    def {kind}_{name}(self):\n        self.{name}()\n" for name in names]
    return f"{module(subject, sides, '', '')}\n\n\nclass {CLASS}:\n" + "\n".join(methods)


def trial(code: str) -> str:
    """A script that calls each method once, as asv would."""
    return f"""{code}

suite = {CLASS}()
for name in vars({CLASS}):
    if name == "setup" or name.startswith(("time_", "peakmem_")):
        getattr(suite, name)()
"""
