"""The table of a sweep as a page, as Markdown and as CSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from perfrepro.model.sweep import STATES, LastSweep, State, Swept
from perfrepro.owned import OwnedFolder
from perfrepro.report import html, markdown, phrases, sentences, view
from perfrepro.report.samples import inert
from perfrepro.report.sweep import rows
from perfrepro.report.sweep.rows import Group

_MEANINGS: dict[State, str] = {
    "fixed": "It was real, and the interval rules out a slowdown in the newest release.",
    "not-seen": "It did not show on this machine, in the releases nearest to the report's.",
    "still-slow": "It is real, and the newest release has it.",
    "undecided": "The measurements did not decide it, or the time ran out.",
    "needs-gpu": "It is or may be about a GPU, and a CPU did not show it.",
    "needs-input": "The issue leaves something open. Correct reading.yaml in its folder.",
    "failed": "It could not be read, installed or run.",
}
_FROM_JSON = (
    *("package", "newest", "last_good", "first_bad", "fixed_in"),
    *("first_bad_commit", "fixed_by_commit"),
)


def _numbers(groups: Sequence[Group]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, group in enumerate(groups, start=1):
        for name in group.names:
            found.setdefault(name, []).append(number)
    return found


def in_order(every: Sequence[Swept]) -> list[Swept]:
    """By state. Within one, likely duplicates stand together, and ahead of the others."""
    numbers = _numbers(rows.groups(every))
    alone = [len(every) + 1]
    return sorted(every, key=lambda o: (STATES.index(o.state), numbers.get(o.issue.name, alone)))


def _changes(every: Sequence[Swept], last: LastSweep) -> Iterator[str]:
    for one in every:
        name, now = one.issue.name, rows.summary(one)
        if (then := last.issues.get(name)) is None:
            yield f"{name} is new, and {now.state}."
            continue
        said = ["the issue was edited"] * (then.text != now.text)
        said += [f"from {then.state} to {now.state}"] * (then.state != now.state)
        facts = now.facts.items()
        said += [
            f"{key.lower()}: {new or 'none'}" for key, new in facts if then.facts.get(key) != new
        ]
        yield from [f"{name}: {'; '.join(said)}."] if said else ()
    names = {one.issue.name for one in every}
    yield from (f"{name} is no longer listed." for name in last.issues if name not in names)


def _listing(every: Sequence[Swept], groups: Sequence[Group], comment: str) -> view.Listing | None:
    """`comment` is the file that a row links to."""
    numbers, table, keys = _numbers(groups), [], []
    for one in every:
        target = quote(f"{one.issue.folder}/{comment}")
        row = rows.cells(one) | {
            "Group": view.joined(numbers.get(one.issue.name, ()), ", "),
            "Comment": view.text(view.Span("open", target=target) if one.has_comment else None),
        }
        judged = {"Then": rows.ratio_then(one), "Now": rows.ratio_now(one)}
        ratios = {name: each.ratio or each.slope for name, each in judged.items() if each}
        table.append(row)
        keys.append(ratios | {"State": STATES.index(one.state)})
    header = [name for name in table[0] if any(row[name] for row in table)] if table else []
    if not header:
        return None
    return view.Listing(
        tuple(header),
        tuple(tuple(row[name] for name in header) for row in table),
        tuple(tuple(row.get(name) for name in header) for row in keys),
        header.index("State"),
    )


def counts(every: Sequence[Swept]) -> str:
    found = Counter(one.state for one in every)
    said = [f"{found[state]} {state}" for state in STATES if found[state]]
    return f"{len(every)} issue{'s' * (len(every) != 1)}{': ' * bool(said)}{', '.join(said)}."


def _page(every: Sequence[Swept], last: LastSweep | None, device: str, comment: str) -> view.Page:
    groups, states = rows.groups(every), {one.state for one in every}
    machines = filter(None, (one.triage.explanation.real.machine for one in every))
    where = " and ".join(dict.fromkeys(map(phrases.machine, machines)))
    changes = list(_changes(every, last)) if last else []
    unfetched = [one.issue.name for one in every if one.issue.failure and not one.failure]
    duplicates = (
        view.text(f"Group {number}: {phrases.listing(group.names)} ", group.shared, ".")
        for number, group in enumerate(groups, start=1)
    )
    return view.page(
        view.Heading(1, "Performance issues"),
        view.paragraph(counts(every), " Read a comment before you close its issue."),
        view.paragraph(f"GitHub did not give today's text of {phrases.listing(unfetched)}.")
        if unfetched
        else None,
        view.paragraph(f"Nothing has changed since the sweep of {last.day}.")
        if last and not changes
        else None,
        view.fold(f"Changes since the sweep of {last.day}: {len(changes)}", view.bullets(changes))
        if last
        else None,
        _listing(every, groups, comment),
        view.section("Likely duplicates", None, view.bullets(duplicates), level=2),
        view.section(
            "How to read it",
            "Then is the slow side's figure over the fast side's, in the report's releases. Now "
            "is the same in the newest release. The comments have their intervals."
            + (f" Measured on {sentences.device(device)} ({where})." if where else ""),
            view.bullets(
                view.text(view.strong(state), f": {_MEANINGS[state]}")
                for state in STATES
                if state in states
            ),
            level=2,
        ),
    )


def _as_csv(every: Sequence[Swept]) -> str:
    """With a byte order mark, without which Excel takes it for another encoding."""
    text, numbers = io.StringIO(), _numbers(rows.groups(every))
    columns = ("issue", "title", "url", "state", "ratio_then", "ratio_now", *_FROM_JSON)
    writer = csv.DictWriter(text, (*columns, "hot_function", "group", "note", "comment"))
    writer.writeheader()
    for one in every:
        printed, cells, then = rows.as_printed(one), rows.cells(one), rows.ratio_then(one)
        row = {key: printed[key] for key in ("title", "state", *_FROM_JSON)} | {
            "issue": one.issue.name,
            "url": cells["Issue"][0].target,
            "ratio_then": then and then.ratio and round(then.ratio, 3),
            "ratio_now": printed["left"] and round(printed["left"], 3),
            "hot_function": view.plain(cells["Hot function"]),
            "group": " ".join(map(str, numbers.get(one.issue.name, ()))),
            "note": view.plain(cells["Note"]),
            "comment": f"{one.issue.folder}/comment.md" if one.has_comment else None,
        }
        writer.writerow({key: inert(value) for key, value in row.items()})
    return f"\ufeff{text.getvalue()}"


def write_sweep(out: Path, every: Sequence[Swept], last: LastSweep | None, device: str) -> None:
    every = in_order(every)
    OwnedFolder(out).write_all(
        {
            "index.html": html.render(_page(every, last, device, "report.html"), out),
            "index.md": markdown.render(_page(every, last, device, "comment.md")),
            "issues.csv": _as_csv(every),
        }
    )
