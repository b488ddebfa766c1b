"""Reads an issue by its structure alone: its code, its versions and its figures."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from perfrepro.environments.pastes import Paste
from perfrepro.inputs import magics, scripts
from perfrepro.inputs.timing import is_timed, times_several, tree_of
from perfrepro.model.frameworks import main_first
from perfrepro.reading import statements, versions
from perfrepro.reading.device import is_shown_to_be_cpu, needs_gpu
from perfrepro.reading.figures import figures_in
from perfrepro.reading.fixes import fixes
from perfrepro.reading.issue import Issue
from perfrepro.reading.metrics import metric_of, question_on_metric
from perfrepro.reading.old_apis import renewed
from perfrepro.reading.programs import Program, does_work, heading, is_aside, programs
from perfrepro.reading.schema import MOST_SIDES, Reading
from perfrepro.reading.snippets import Snippet
from perfrepro.reading.uncalled import as_asv_runs, has_idle_timer, uncalled
from perfrepro.reading.variables import is_barred
from perfrepro.reading.variations import MOST, Form, commands, variations
from perfrepro.reading.versions import Named

_NO_CODE = (
    "The issue holds no Python code that could be read as a script. What is slow, and what is it "
    "compared with?"
)
_Release = dict[str, Any]  # the keys that a side gets from its release


def _found(issue: Issue) -> list[Program]:
    """Those that may be sides: timed ones before others, and whole ones before those that ask."""
    context = f"{issue.title}\n{issue.prose}"
    diffs = [one for one in issue.snippets if one.changed and "import " in one.code]
    found = programs(issue.snippets, context) or programs(
        [Snippet(one.text, code=one.code) for one in diffs[:1]], issue.title
    )

    def standing(one: Program) -> tuple[bool, ...]:
        tree = tree_of(one.code)
        calls = (s for s in (tree.body if tree else ()) if re.search(r"[(\[@]", ast.unparse(s)))
        acts = any(not is_aside(ast.unparse(s)) for s in calls)
        return is_timed(one.code), not one.question, acts, does_work(one.code)

    best = max(map(standing, found), default=())
    kept: dict[str, Program] = {}
    for one in (one for one in found if standing(one) == best):
        tree = tree_of(one.code)
        kept.setdefault(ast.dump(tree) if tree else one.code, one)
    return sorted(kept.values(), key=lambda one: needs_gpu(one.code))[:MOST]


def _of_programs(found: Sequence[Program]) -> list[Form]:
    """Named by their headings or main packages where these differ."""
    needs = [scripts.needed_packages(magics.without_timing(one.code)) for one in found]
    mains = ["".join(main_first(own, "")[:1]) for own in needs]
    headings = [heading(one.lead) for one in found]
    names = next((own for own in (headings, mains) if len({*own} - {""}) == len(found)), None)
    return [
        Form(f"script {n + 1}" + (f" ({names[n]})" if names else ""), one.code)
        for n, one in enumerate(found)
    ]


def _forms(issue: Issue, found: Sequence[Program]) -> list[Form]:
    if not found:
        return statements.in_prose(issue, None)
    main = found[0]
    if len(found) > 1 and not main.question:
        return _of_programs(found)
    code = "\n".join([main.code, *as_asv_runs(uncalled(main.code))])
    if main.question:
        return [Form("", code)]
    untimed = [] if is_timed(code) else statements.endings(main) or statements.within(main)
    forms = untimed or variations(code, issue)
    forms = forms or ([] if is_timed(code) else statements.in_prose(issue, main))
    return forms or [replace(one, name="") for one in commands(code, issue)] or [Form("", code)]


def _questions(found: Sequence[Program], forms: Sequence[Form]) -> Iterator[str]:
    yield from (one.question for one in found if one.question)
    yield from () if forms else [_NO_CODE]
    for one in forms:
        whole = f"{one.code}\n{one.statement or ''}"
        if has_idle_timer(whole):
            yield "The code makes a timer and never runs it. What is to be timed?"
        if idle := uncalled(whole):
            yield f"The code never runs `{idle[-1].name}`. How is it called?"
        reads = re.search(r"(?m)^[^#\n]*\bargv\[[1-9]\](?!.* if )", one.code)
        if reads and "len(sys.argv" not in one.code and not one.arguments:
            yield "The script reads `sys.argv`. With which arguments is it run?"
        if barred := [name for name, _ in one.variables if is_barred(name)]:
            yield (
                f"Should a side run with {' and '.join(barred)}? An issue may not set a loader's "
                "or a search path's variable; if you trust it, add it in case.yaml."
            )


def _is_one_side(forms: Sequence[Form]) -> bool:
    """A session that repeats its %timeit has one still."""
    seen, lines = set(), []
    for line in forms[0].code.split("\n"):
        lines += [] if line in seen else [line]
        seen |= {line} if line.startswith("%time") else set()
    return len(forms) == 1 and not times_several("\n".join(lines))


def _releases(named: Named, subjects: Sequence[str], forms: Sequence[Form]) -> list[_Release]:
    """The slow and the fast one first, if the reporter's figures tell them."""
    several = {n: named.releases[n] for n in subjects if len(named.releases.get(n, ())) > 1}
    if len(several) == 1 and len(forms) == 1:
        ((name, own),) = several.items()
        if pair := versions.by_figures(name, own):
            timed = [
                {"packages": {name: str(v)}, "reported_seconds": own[v][0].seconds} for v in pair
            ]
            return [*timed, *({"packages": {name: str(v)}} for v in own if v not in pair)]
    if several:
        return [{"packages": {n: str(v)}} for n, own in several.items() for v in reversed(own)]
    about = [name for name in subjects if name in named.titled] or [
        name
        for name in (*(n for n in subjects if n in named.spoken), *subjects[:1])
        if name in named.releases and _is_one_side(forms)
    ]
    for name in about[:1]:
        (version,) = named.releases[name]
        if added := versions.neighbours(name, version):
            more = ({"packages": {name: str(one)}, "added": True} for one in added)
            return [{"packages": {name: str(version)}}, *more]
    return [{}]


class _Files:
    """Sides that run the same code share its file."""

    def __init__(self) -> None:
        self.scripts: dict[str, str] = {}
        self.repairs: list[str] = []

    def add(self, name: str, code: str) -> str:
        code = re.sub(r"(?m)^[ \t]+", lambda margin: margin[0].expandtabs(4), code)
        script, repairs = renewed(re.sub(r"(?m)[ \t]+$", "", code).strip("\n") + "\n")
        self.repairs += repairs
        file = next((file for file, known in self.scripts.items() if known == script), name)
        self.scripts[file] = script
        return file


def _sides(forms: Sequence[Form], releases: Sequence[_Release], files: _Files) -> list[Any]:
    is_one = len({one.code for one in forms}) == 1
    sides = [
        {
            "name": " ".join(one.name.split())[:100],
            "script": files.add("script.py" if is_one else f"script-{number}.py", one.code),
            "statement": one.statement,
            "arguments": list(one.arguments),
            "variables": {name: value for name, value in one.variables if not is_barred(name)},
            "size": one.size,
        }
        for number, one in enumerate(forms, start=1)
    ]
    fitting = releases[: MOST_SIDES // len(forms)] if forms else ()
    return [side | release for release in fitting for side in sides]


def _fixes(issue: Issue, main: Form, files: _Files) -> Iterator[dict[str, Any]]:
    code = f"{main.code}\n{main.statement or ''}"
    found = fixes(issue.comments, code, bool(main.statement) or is_timed(code))
    for number, fix in enumerate(found, start=1):
        shown = "; ".join(fix.shown.split("\n"))
        name = f"The {shown}" if shown.isalpha() else f"“{shown[:70]}{'…' * (len(shown) > 70)}”"
        if not (fix.script and main.statement):
            script = fix.script and files.add(f"fix-{number}.py", fix.script)
            yield {"name": name, "comment": fix.comment, "script": script, "instead": fix.instead}


def _remarks(named: Named) -> Iterator[str]:
    if named.unfit:
        yield (
            "Not measured, for want of a wheel for Linux and Python 3.8 or newer: "
            f"{', '.join(list(named.unfit)[:MOST])}. If the report is about that, this does not "
            "settle it."
        )
    for one in (one for one in named.unowned if not named.releases and one.count(".") > 1):
        yield (
            f"The title names {one}, and no package that the code imports has that release "
            "with a wheel for this host."
        )


def pins_of(paste: Paste) -> dict[str, str]:
    every = {"python": paste.python, "cuda": paste.cuda, **paste.packages}
    return {n: v for n, v in every.items() if v and re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}", n)}


def by_rules(issue: Issue) -> Reading:
    """It asks the package index, and executes nothing."""
    found, files = _found(issue), _Files()
    forms = _forms(issue, found)
    question = next(_questions(found, forms), None)
    code = "\n".join(f"{one.code}\n{one.statement or ''}" for one in forms)
    ours = main_first(scripts.needed_packages(magics.without_timing(code)), issue.title)
    named = versions.named_in(issue.title, issue.told, ours, issue.paste)
    releases = _releases(named, ours, forms) if forms else []
    sides = _sides(forms, releases, files)
    is_directed = len(sides) > 1 and "reported_seconds" in sides[0]
    question = question or question_on_metric(issue.title, code, is_directed)
    alone = {n: str(next(iter(own))) for n, own in named.releases.items() if len(own) == 1}
    pins = pins_of(issue.paste)
    repairs = [repair for one in found for repair in one.repairs]
    repairs += ["The benchmark is set up and timed as asv would."] * ("\nbenchmark = " in code)
    figures = (
        {k: v for k, v in asdict(f).items() if v or k == "value"}
        for f in figures_in(issue.snippets)
    )
    return Reading.model_validate(
        {
            "question": question,
            "metric": metric_of(code, is_directed and len(sides) == 2),
            **dict(zip(("slow", "fast"), sides[: 2 * is_directed], strict=False)),
            "sides": sides[2 * is_directed :],
            "fixes": [] if question else list(_fixes(issue, forms[0], files)),
            "scripts": files.scripts,
            "device": "cpu" if is_shown_to_be_cpu(issue.text, code) else None,
            "figures": [] if is_directed or not forms else list(figures),
            "remarks": list(_remarks(named)) if forms else [],
            "notes": list(dict.fromkeys([*repairs, *files.repairs])),
            "pins": pins | {n: v for n, v in alone.items() if not pins.get(n, "").startswith(v)},
        }
    )
