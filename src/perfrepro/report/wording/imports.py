"""What the imports would do to a verdict."""

from perfrepro.model.reasons.imports import WithImports
from perfrepro.report.wording import words
from perfrepro.report.wording.names import within
from perfrepro.report.wording.numbers import duration, factor


@words.register
def _with_imports(found: WithImports) -> str:
    other = duration(found.shorter) if found.shorter else "nothing"
    return (
        f"Imports are left out, and would change the answer: {within(found.side)} spends "
        f"{duration(found.longer)} on them and the other {other}, which makes "
        f"the ratio {factor(found.ratio)}."
    )
