"""What an issue compares: scripts, variants and claims, before any environment is locked.

Where the text does not say which side is slow, the case is a draft that asks.
"""

import itertools
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from perfrepro.inputs import scripts
from perfrepro.inputs.timing import is_timed, times_several
from perfrepro.judge.stopwatches import reported, speed_words
from perfrepro.model.stopwatch import METRIC, Figure
from perfrepro.reading import endings, pairing
from perfrepro.reading.fixes import fixes
from perfrepro.reading.issue import Issue
from perfrepro.reading.names import missing_imports
from perfrepro.reading.old_apis import renewed
from perfrepro.reading.programs import (
    Program,
    as_script,
    does_work,
    programs,
)
from perfrepro.reading.regression import Regression, looks_back, names_versions, regression
from perfrepro.reading.said import figures_in, telling
from perfrepro.reading.snippets import Snippet
from perfrepro.reading.uncalled import as_asv_runs, uncalled
from perfrepro.reading.variables import is_barred
from perfrepro.reading.variations import Variation, variations

_MOST_PROGRAMS = 8
BAD, GOOD = "{bad}", "{good}"  # in a claim's sentence, until the releases are chosen


@dataclass
class Outline:
    files: dict[str, str] = field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = field(default_factory=dict)
    claims: list[dict[str, Any]] = field(default_factory=list)
    said: dict[str, Any] = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    todo: list[str] = field(default_factory=list)
    regression: Regression | None = None
    slow_code: str = ""  # with its magics

    def variant(self, name: str, code: str, **more: Any) -> None:
        """Variants that run the same code share its file."""
        script, repairs = renewed(as_script("\n".join([*missing_imports(code), code])))
        self.repairs += [repair for repair in repairs if repair not in self.repairs]
        file = next((file for file, known in self.files.items() if known == script), f"{name}.py")
        self.files[file], self.slow_code = script, self.slow_code or code
        self.variants[name] = {"script": file} | {
            key: value for key, value in more.items() if value
        }

    def gap(self, says: str, slow: str, fast: str, **more: Any) -> None:
        codes = [
            self.files.get(self.variants[side.partition("@")[0]]["script"], "")
            for side in (slow, fast)
        ]
        if not all(map(is_timed, codes)):
            says = re.sub(r"\{(?:slow|fast)\} in ", "", says).replace("{slow}", "the whole script")
            says, metric = says[0].upper() + says[1:], None
        else:
            metric = METRIC
        claim = {"id": "gap", "kind": "slower", "says": says, "slow": slow, "fast": fast}
        self.claims.append(
            claim | {key: value for key, value in {"metric": metric, **more}.items() if value}
        )

    def uses(self, *used: Program) -> None:
        self.repairs += dict.fromkeys(repair for one in used for repair in one.repairs)
        self.todo = self.todo or [one.question for one in used if one.question][:1]


def _own_stopwatches(outline: Outline, program: Program, ours: bool = False) -> None:
    outline.uses(program)
    outline.repairs += ["The statements got stopwatches, as with %timeit."] * ours
    outline.variant("script", program.code, wait=ours)
    outline.gap("{slow} is slower than {fast}", "script", "script")


def _two_versions(outline: Outline, program: Program, found: Regression) -> None:
    outline.uses(program)
    outline.regression = found
    idle = uncalled(program.code)
    if calls := as_asv_runs(idle):
        outline.repairs.append("The benchmark is set up and timed as asv would.")
    elif idle and not outline.todo:
        outline.todo.append(f"The code never runs `{idle[-1].name}`. How is it called?")
    outline.variant("script", "\n".join([program.code, *calls]))
    outline.gap(
        f"{{slow}} is slower with {found.package} {BAD} than with {GOOD}",
        "script@bad",
        "script@good",
    )


def _two_scripts(
    outline: Outline,
    issue: Issue,
    pair: Sequence[Program],
    every: Sequence[Program],
    ours: bool = False,
) -> None:
    outline.uses(*pair)
    lean = pairing.lean(issue, *pair)
    pair = pair if lean >= 0 else pair[::-1]
    slow, fast = pairing.names(pair, every)
    if abs(lean) < pairing.LEAST_LEAN and not outline.todo:
        outline.todo.append(f"Which is said to be the slow one: {slow}, as in slow.py, or {fast}?")
    for name, program in zip(("slow", "fast"), pair, strict=True):
        outline.variant(name, program.code, wait=ours)
    times = pairing.reported_times(*pair)
    shown = times and reported.shown(
        *(Figure(t, has_unit=pair[0].figures[0].has_unit) for t in times)
    )
    outline.gap(
        f"{{slow}} in {slow} is slower than {{fast}} in {fast}", "slow", "fast", reported=shown
    )


def _varied(outline: Outline, program: Program, found: Variation, lean: float) -> None:
    outline.uses(program)
    slow, fast = found.sides if lean >= 0 else found.sides[::-1]
    if abs(lean) < pairing.LEAST_LEAN and not outline.todo:
        outline.todo.append(f"Which is said to be the slow one: {slow.name}, or {fast.name}?")
    for name, side in (("slow", slow), ("fast", fast)):
        allowed = {n: value for n, value in side.variables if not is_barred(n)}
        if barred := [n for n, _ in side.variables if is_barred(n)]:
            outline.todo.append(
                f"Should the {name} side run with {' and '.join(barred)}? An issue may not set a "
                "loader's or a search path's variable; if you trust it, add it under `variables`."
            )
        more = {"arguments": list(side.arguments), "variables": allowed}
        outline.variant(name, side.code, about=side.name[:200], **more)
    names = (
        (slow.name, fast.name)
        if fast.name != "without the diff"
        else ("with the diff", "without it")
    )
    outline.gap(
        "{{slow}} is slower {} than {}".format(*(name[:100] for name in names)), "slow", "fast"
    )


def _variation(issue: Issue, program: Program) -> tuple[Variation, float] | None:
    """The first whose direction the text gives, or else the first."""
    found = []
    for one in variations(program.code, issue)[:20]:
        words = pairing.by_words(issue, ("", ""), [side.name for side in one.sides])
        found.append((one, one.lean or words))
    return next(
        (one for one in found if abs(one[1]) >= pairing.LEAST_LEAN), found[0] if found else None
    )


def _best_pair(issue: Issue, found: Sequence[Program]) -> list[Program]:
    def fit(pair: tuple[Program, Program]) -> tuple[object, ...]:
        whole = not any(one.question for one in pair)
        return (
            whole,
            sum(is_timed(one.code) for one in pair),
            round(abs(pairing.lean(issue, *pair)), 1),
        )

    return list(max(itertools.combinations(found, 2), key=fit))


def _untimed(outline: Outline, issue: Issue, program: Program) -> bool:
    """Whether statements were found to set against each other."""
    last = endings.endings(program)
    setup = [one for one in program.snippets if one not in last]
    if last and all(endings.is_brief(one.code) for one in last):
        timed = [endings.under("%%timeit", one) if one in last else one for one in program.snippets]
        _own_stopwatches(outline, program.of(timed), ours=True)
    elif last:
        forks = [
            program.of([*setup, endings.under("%%time", one), Snippet("", lead=one.lead)])
            for one in last
        ]
        _two_scripts(outline, issue, _best_pair(issue, forks), forks, ours=True)
    elif marked := endings.within(program) or endings.in_prose(issue, program.snippets):
        _own_stopwatches(outline, marked, ours=True)
    return bool(outline.claims)


def _draft(outline: Outline, program: Program | None) -> None:
    if program:
        outline.uses(program)
        outline.variant("slow", program.code)
        question = (
            "The issue has one script and nothing to compare it with. What is the fast side? "
            "Write it as fast.py."
        )
    else:
        outline.variants["slow"] = {"script": "slow.py"}
        question = (
            "The issue holds no Python code. What are the two sides? Write them as slow.py and "
            "fast.py."
        )
    outline.todo = outline.todo or [question]
    outline.variants["fast"] = {"script": "fast.py"}
    outline.gap("The slow script is slower than the fast one", "slow", "fast")


def _choose(outline: Outline, issue: Issue, found: Sequence[Program]) -> None:
    main = min(
        found,
        key=lambda one: (
            not is_timed(one.code),
            not does_work(one.code),
            bool(one.question),
            not times_several(one.code),
        ),
    )
    several = times_several(main.code)
    versions = regression(issue.title, issue.told, scripts.needed_packages(as_script(main.code)))
    contrasts = any(one.slow and one.fast for one in speed_words.contrasts(issue.title, 1, True))
    pair = _best_pair(issue, found) if len(found) > 1 else None
    if versions and (
        (
            names_versions(issue.title, versions.package)
            and (versions.good or not (several and contrasts))
        )
        or not (contrasts and (several or pair))
    ):
        return _two_versions(outline, main, versions)
    is_about_releases = (looks_back(issue.title) and not several) or (
        looks_back(issue.prose) and not contrasts
    )
    if is_about_releases and not pair:
        outline.todo.append(
            "Which release is the slow one, and which the fast one? Give each variant its "
            "environment."
        )
        return _draft(outline, main)
    if pair and not (
        is_timed(main.code)
        and not all(is_timed(one.code) and not one.question for one in pair)
        and several
    ):
        titled = pairing.by_words(issue, [one.code for one in pair], ("", ""), prose=0)
        if (
            not several
            or abs(titled) >= 1
            or (
                all(times_several(one.code) for one in pair)
                and not contrasts
                and abs(pairing.lean(issue, *pair)) >= 1
            )
        ) and (all(does_work(one.code) for one in pair) or not is_timed(main.code)):
            return _two_scripts(outline, issue, pair, found)
    varied = _variation(issue, main)
    is_sure = varied and abs(varied[1]) >= pairing.LEAST_LEAN
    in_title = varied and pairing.by_words(
        issue, ("", ""), [side.name for side in varied[0].sides], prose=0
    )
    if varied and is_sure and (not several or (in_title and abs(varied[1]) >= 1)):
        return _varied(outline, main, *varied)
    if several:
        return _own_stopwatches(outline, main)
    if not is_timed(main.code) and _untimed(outline, issue, main):
        return None
    return _varied(outline, main, *varied) if varied else _draft(outline, main)


def _propose(outline: Outline, issue: Issue) -> None:
    gap = outline.claims[0]
    name, at, where = gap["slow"].partition("@")
    found = fixes(issue.comments, outline.slow_code, gap.get("metric") == METRIC)
    for number, fix in enumerate(found, start=1):
        variant = f"fix-{number}"
        if fix.script:
            outline.variant(variant, fix.script)
        else:
            outline.files[f"{variant}.py"] = f"{fix.instead}\n"
        own = outline.variants.get(variant, {"instead": f"{variant}.py"})
        outline.variants[variant] = {
            **outline.variants[name],
            **own,
            "about": f"from comment {fix.comment}",
        }
        shown = "; ".join(fix.shown.split("\n"))
        what = (
            f"The {shown} of"
            if shown.isalpha()
            else f"“{shown[:70]}{'…' * (len(shown) > 70)}”, from"
        )
        says = (
            f"{what} comment {fix.comment}{',' * (not shown.isalpha())} is faster with the same "
            f"results"
        )
        outline.claims.append(
            {
                "id": variant,
                "kind": "fix",
                "says": says,
                "gap": "gap",
                "changed": variant + at + where,
            }
        )


def outline_of(issue: Issue) -> Outline:
    outline, snippets = Outline(), issue.snippets
    found = programs(snippets, f"{issue.title}\n{issue.prose}")[:_MOST_PROGRAMS]
    diffs = [
        Snippet(one.text, code=one.code)
        for one in snippets
        if one.changed and "import " in one.code
    ]
    if found := found or programs(diffs[:1], issue.title):
        _choose(outline, issue, found)
    elif in_prose := endings.in_prose(issue, ()):
        _own_stopwatches(outline, in_prose, ours=True)
    else:
        _draft(outline, None)
    needs_arguments = (
        re.search(r"(?m)^[^#\n]*\bargv\[[1-9]\](?!.* if )", outline.slow_code)
        and "len(sys.argv" not in outline.slow_code
    )
    if (
        needs_arguments
        and not outline.todo
        and not any("arguments" in one for one in outline.variants.values())
    ):
        outline.todo.append(
            "The script reads `sys.argv`. With which arguments is it run? Add them to its variant."
        )
    if not outline.todo:
        _propose(outline, issue)
    if outline.claims[0].get("metric") == METRIC:
        figures = [
            {k: v for k, v in asdict(one).items() if v or k == "value"}
            for one in figures_in(snippets)
        ]
        said = {"sentences": telling(issue.prose, issue.title), "figures": figures}
        outline.said = {key: value for key, value in said.items() if value}
    return outline
