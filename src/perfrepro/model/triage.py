"""What is known so far about one issue."""

from dataclasses import dataclass, field
from typing import Literal

from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.reason import Why
from perfrepro.model.workaround import Workaround

Step = Literal["real", "newest", "cause", "since", "fixed", "workarounds"]


@dataclass
class Triage:
    title: str
    device: str
    command: str
    url: str | None = None
    notes: tuple[str, ...] = ()
    question: Why | None = None  # what the issue leaves open, so that nothing can be measured
    done: tuple[str, ...] = ()
    unknown: dict[str, Why] = field(default_factory=dict)  # why each of these steps has no answer

    claim: Claim | None = None
    judged: Judgement | None = None
    trouble: bool = False
    machine: Machine | None = None
    environments: dict[str, Environment] = field(default_factory=dict)
    loaded: tuple[str, ...] = ()  # the packages that the two sides import
    package: str | None = None  # whose releases are tried
    release: str | None = None  # that of the slow side
    good: str | None = None  # that of the fast side, where the sides differ in it alone

    newest: str | None = None
    still_slow: bool | None = None
    # The claim at later releases. It holds there if most of the slowdown is left.
    later: dict[str, Judgement] = field(default_factory=dict)
    diagnosis: Diagnosis | None = None
    lines: dict[str, str] = field(default_factory=dict)  # the code at each FILE:LINE that it names
    since: Bisection | None = None
    fixed_in: str | None = None
    mended: Bisection | None = None  # from a fast later release back to the slow one
    # What else differs between the locks on both sides of "since" and "fixed".
    differences: dict[str, dict[str, list[str | None]]] = field(default_factory=dict)
    workarounds: tuple[Workaround, ...] | None = None

    @property
    def is_real(self) -> bool:
        return self.judged is not None and self.judged.verdict == "reproduced"
