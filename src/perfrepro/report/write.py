"""Writes a run's report folder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from perfrepro.model.case import Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.explanation import Explanation
from perfrepro.model.measured import Measured
from perfrepro.model.secrets import concealed, secrets_of
from perfrepro.owned import OwnedFolder
from perfrepro.report import comment, flame, full, html, markdown, matrix, plots, samples, view
from perfrepro.report.explanation import as_printed
from perfrepro.report.results import CaseResult, join
from perfrepro.report.wording import as_json
from perfrepro.stored import stamped, with_text

T = TypeVar("T")
_OUTDATED = "**A case has run since this was written, and its plots here are the new ones.**\n\n"


def _postable(value: T, results: Sequence[CaseResult]) -> T:
    """A user's own words, such as a variant's description, may repeat a secret of its command."""
    cells = [cell for one in results for result in one.claims for cell in result.claim.cells]
    cells += [entry.cell for one in results for entry in one.case.matrix]
    known: set[str] = set()
    for cell in cells:
        texts = {name: value for name, value in cell.params.items() if isinstance(value, str)}
        known |= secrets_of(cell.variables, cell.arguments) | secrets_of(texts)
    return with_text(value, lambda text: concealed(text, known))


def _joined(
    cases: Sequence[Case], blocks: Sequence[Measured], explanations: Mapping[str, Explanation]
) -> list[CaseResult]:
    by_case: dict[str, list[Measured]] = {}
    for block in blocks:
        by_case.setdefault(next(iter(block.judgements.values())).case, []).append(block)
    return [join(case, by_case.get(case.name, []), explanations.get(case.name)) for case in cases]


def _page(
    results: Sequence[CaseResult], ours: OwnedFolder, conditions: Conditions, command: str, top: str
) -> view.Page:
    """`top` leads from the page's folder to the report's."""
    drawn = {
        one.case.name: {
            name: top + path for name in plots.NAMES if ours.is_ours(path := _plot(one.case, name))
        }
        for one in results
    }
    return _postable(full.report(results, drawn, conditions, command), results)


def _plot(case: Case, name: str) -> str:
    return f"plots/{case.slug}.{name}.png"


def _files(case: Case) -> list[str]:
    """All that `write_case` may write."""
    texts = [f"{case.slug}/{name}" for name in ("comment.md", "report.md", flame.PROFILES)]
    return [*texts, *(_plot(case, name) for name in plots.NAMES)]


def _mark_outdated(ours: OwnedFolder) -> None:
    """The summary shares its plots with the cases, and is not written again if only one is run."""
    if ours.is_ours("report.md"):
        text = (ours.root / "report.md").read_text("utf-8")
        ours.write("report.md", _OUTDATED + text.removeprefix(_OUTDATED))


def first_answer(case: Case, measured: Measured, conditions: Conditions) -> str:
    """On its main claim, while the others are still to come."""
    result = join(case, [measured])
    return _postable(view.plain(view.joined(comment.headline(result, conditions.device))), [result])


def write_case(
    folder: Path,
    case: Case,
    blocks: Sequence[Measured],
    conditions: Conditions,
    command: str,
    explanation: Explanation | None = None,
) -> None:
    """Its plots, its own report and its comment."""
    result, ours = join(case, blocks, explanation), OwnedFolder(folder)
    pictures = {
        _plot(case, name): png for name, png in plots.draw(result, conditions.scale == "smoke")
    }
    if any((folder / n).is_file() and (folder / n).read_bytes() != p for n, p in pictures.items()):
        _mark_outdated(ours)
    ours.write_all(pictures)
    ours.remove(name for name in _files(case) if name.endswith(".png") and name not in pictures)
    posted = _postable(comment.comment(result, conditions), [result])
    texts = {f"{case.slug}/comment.md": markdown.render(posted)}
    if result.account:
        texts[f"{case.slug}/{flame.PROFILES}"] = flame.speedscope(
            _postable(result.account, [result])
        )
    else:
        ours.remove([f"{case.slug}/{flame.PROFILES}"])
    if any(block.folder for block in case.blocks):  # a report of loose scripts holds nothing else
        page = _page([result], ours, conditions, command, "../")
        texts[f"{case.slug}/report.md"] = markdown.render(page)
    ours.write_all(texts)


def write_summary(
    folder: Path,
    cases: Sequence[Case],
    blocks: Sequence[Measured],
    conditions: Conditions,
    command: str,
    explanations: Mapping[str, Explanation],
) -> None:
    """What covers all cases, once `write_case` has written each."""
    results, ours = _joined(cases, blocks, explanations), OwnedFolder(folder)
    claims = [stamped(as_json(one.judged)) for result in results for one in result.claims]
    verdicts = stamped({"device": conditions.device, "scale": conditions.scale, "claims": claims})
    verdicts["answers"] = {
        one.case.name: view.plain(comment.opening(one, conditions.device).text) for one in results
    }
    if explanations:
        verdicts["explanations"] = {name: as_printed(one) for name, one in explanations.items()}
    page = _page(results, ours, conditions, command, "")
    files = {
        "report.md": markdown.render(page),
        "report.html": html.render(page, folder),
        "samples.csv": samples.as_csv(results),
        "matrix.csv": matrix.as_csv(results, conditions.scale == "smoke"),
        "verdicts.json": json.dumps(_postable(verdicts, results), indent=1, allow_nan=False) + "\n",
    }
    ours.write_all(files)
    wanted = {*files, *(name for case in cases for name in _files(case))}
    ours.remove(
        name for name in ours.names if name not in wanted and not name.startswith("traces/")
    )


def write_report(
    folder: Path,
    cases: Sequence[Case],
    blocks: Sequence[Measured],
    conditions: Conditions,
    command: str,
) -> None:
    for result in _joined(cases, blocks, {}):
        write_case(folder, result.case, result.blocks, conditions, command)
    write_summary(folder, cases, blocks, conditions, command, {})
