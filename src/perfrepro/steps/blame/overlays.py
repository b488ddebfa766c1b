"""The commits between two releases as a history, each laid over one of the two wheels."""

import functools
import math
from dataclasses import replace
from pathlib import Path, PurePosixPath

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.overlay import overlay
from perfrepro.judge.glance import glance
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Cell, Claim
from perfrepro.model.commits import SHORT
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement, Verdict, without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.progress import ONGOING
from perfrepro.model.reasons.steps import RunsOnNoWheel
from perfrepro.steps.blame.upstream import Upstream
from perfrepro.steps.blame.wheels import Tree, Wheel
from perfrepro.steps.history import PointComparer
from perfrepro.steps.session import Session

_MOST_UNUSABLE = 10  # commits, after which no more are tried
_CLEAR = 1.6  # times the halfway point, or a part of it, from which two single processes steer


class Overlays:
    """A point is a commit with a release, as in `COMMIT@1.2`."""

    def __init__(
        self,
        session: Session,
        upstream: Upstream,
        package: str,
        releases: dict[str, tuple[Environment, str]],
        claim: Claim,
        journals: Path,
    ) -> None:
        """`releases` has each one's environment and commit, the older first."""
        self._session, self._upstream, self._package = session, upstream, package
        self._wheels = {name: Wheel(built, package) for name, (built, _) in releases.items()}
        self.tags = {name: commit for name, (_, commit) in releases.items()}
        self._claim, self._journals = claim, journals
        self.folder = journals / "overlays"
        self._comparer = PointComparer(session, self, claim, "The slow side", journals)
        self._made: dict[str, Environment] = {}
        self._unusable: set[str] = set()
        self._seconds: dict[str, float | None] = {}  # of each point's first process
        self.runs = functools.cache(self._runs)
        self._tree = functools.lru_cache(maxsize=8)(upstream.tree)
        self._files = functools.lru_cache(maxsize=16)(self._own_files)

    def _own_files(self, commit: str, release: str) -> Tree:
        return self._wheels[release].own_files(self._tree(commit))

    def pathspecs(self) -> list[str]:
        """Of the package's Python and data files, as each of the two releases lays them out."""
        found = set()
        for release, wheel in self._wheels.items():
            if (folder := wheel.source_folder(self._tree(self.tags[release]))) is not None:
                found |= {
                    str(folder / top) if "." in top else f"{folder / top}/*{suffix}"
                    for top in wheel.tops
                    for suffix in wheel.suffixes
                }
        return [*sorted(found), ":!*/tests/*", ":!*_test.py"] if found else []

    def _changes(self, commit: str, release: str) -> dict[PurePosixPath, str | None]:
        released = self._files(self.tags[release], release)
        return self._wheels[release].changes(self._files(commit, release), released)

    def _environment(self, point: str) -> Environment:
        if point not in self._made:
            commit, release = point.split("@")
            name = f"{self._package}-{release}-{commit[:SHORT]}"
            self._session.say(f"{name}: laying the commit's files over the wheel{ONGOING}")
            with heavy_work():
                blobs = self._changes(commit, release)
                contents = self._upstream.contents(set(filter(None, blobs.values())))
                changes = {path: contents.get(blob or "") for path, blob in blobs.items()}
                base = self._wheels[release].environment
                self._made[point] = overlay(base, name, commit, changes, self.folder)
        return self._made[point]

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        environment = self._environment(point)
        return replace(cell, environment=environment.name), environment

    def against(self, newer: str, older: str) -> str:
        (a, ours), (b, theirs) = newer.split("@"), older.split("@")
        if ours == theirs:
            return f"at {a[:SHORT]} than at {b[:SHORT]}, on the wheel of {ours}"
        return f"at {a[:SHORT]} on the wheel of {ours} than at {b[:SHORT]} on that of {theirs}"

    def check(self, measured: Measured) -> None:
        """An overlay is an environment like any other."""

    def _runs(self, commit: str, release: str) -> bool:
        if len(self._unusable) >= _MOST_UNUSABLE:
            return False
        if not self._files(commit, release):  # so the wheel's own files would be measured
            return False
        cell, built = self.placed(self._claim.slow, f"{commit}@{release}")
        firsts = self._session.first_samples([finding(cell)], {built.name: built}, self._journals)
        for sample in firsts.values():
            seconds = glance(sample, self._claim, self._session.options.conditions)
            self._seconds[f"{commit}@{release}"] = seconds
        return all(sample.status != "failed" for sample in firsts.values())

    def _glanced(self, newer: str, older: str, factor: float) -> Judgement | None:
        """It only steers. What a search names gets a verdict, and its steps are redone if not."""
        ours, theirs = self._seconds.get(newer), self._seconds.get(older)
        clear = max(_CLEAR, math.sqrt(factor))
        if not (ours and theirs) or 1 / clear < ours / theirs / factor < clear:
            return None
        verdict: Verdict = "reproduced" if ours / theirs > factor else "not-reproduced"
        return replace(without_figures(self._claim, verdict, None), ratio=ours / theirs)

    def _nearer_first(self, commit: str) -> list[str]:
        if len(self._unusable) >= _MOST_UNUSABLE:
            return list(self._wheels)
        return sorted(self._wheels, key=lambda release: len(self._changes(commit, release)))

    def _release(self, commit: str) -> str | None:
        found = next((one for one in self._nearer_first(commit) if self.runs(commit, one)), None)
        self._unusable |= set() if found else {commit}
        return found

    def _shared(self, commit: str, other: str) -> str | None:
        both = (
            r for r in self._nearer_first(commit) if self.runs(commit, r) and self.runs(other, r)
        )
        return next(both, None)

    def compare(self, newer: str, older: str, factor: float | None, trial: int = 0) -> Judgement:
        """A step of a search takes the nearer wheels. A verdict on commits needs one for both."""
        ours, theirs = self._release(newer), self._release(older)
        if ours and theirs and trial < 0:
            ours = theirs = self._shared(newer, older)
        if not (ours and theirs):
            reason = RunsOnNoWheel((older if ours else newer)[:SHORT])
            return without_figures(self._claim, "failed", reason)
        points = f"{newer}@{ours}", f"{older}@{theirs}"
        glanced = self._glanced(*points, factor) if factor and trial == 0 else None
        return glanced or self._comparer.compare(*points, factor, trial)

    def across(self, commit: str, slow: str, fast: str, factor: float) -> Judgement | None:
        """One commit on the slow release's wheel against the fast one's, if it runs on both."""
        if not all(self.runs(commit, release) for release in self._nearer_first(commit)[::-1]):
            return None
        points = f"{commit}@{slow}", f"{commit}@{fast}"
        glanced = self._glanced(*points, factor)
        if glanced and glanced.verdict == "not-reproduced":
            return glanced
        return self._comparer.compare(*points, factor)
