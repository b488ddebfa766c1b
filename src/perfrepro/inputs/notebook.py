"""Jupyter notebooks."""

import json
from dataclasses import dataclass

from perfrepro.errors import InputError
from perfrepro.inputs import magics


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


def as_script(text: str, place: str, stopwatches: bool) -> str:
    code = [cell.source for cell in cells(text, place) if cell.is_code]
    if stopwatches:
        return magics.with_stopwatches(code) + "\n"
    return "\n\n".join(map(magics.as_python, code)) + "\n"
