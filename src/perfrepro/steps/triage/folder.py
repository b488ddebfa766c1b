"""A triage's folder: the issue, its case, the locks of other releases, and what is reported."""

import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.cases.schema import CaseFile
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.pastes import LIMIT_MB
from perfrepro.errors import InputError
from perfrepro.files import make_folder
from perfrepro.inputs.document import read_yaml
from perfrepro.inputs.schema import listed
from perfrepro.inputs.text import read_text
from perfrepro.model.progress import Say
from perfrepro.model.reasons.steps import CaseIsDraft
from perfrepro.owned import OwnedFolder
from perfrepro.reading import github
from perfrepro.reading.folder import Options, write_case
from perfrepro.reading.issue import read_issue
from perfrepro.report.wording.environments import difference

CASE, LOCKS = "case", "envs"
_ORIGIN = "results/triage/origin.json"


def _plain(address: str) -> str:
    """Without a login, a query and a fragment, any of which may hold a secret."""
    return re.sub(r"://[^/]*@", "://", re.split(r"[#?]", address)[0]).rstrip("/")


@dataclass(frozen=True)
class Origin:
    source: str  # an address, or a digest of a file's text
    saved: str  # the issue's file in the folder
    lock_failures: tuple[str, ...] = ()  # of the environments that its case lacks

    @property
    def postable(self) -> str:
        return _plain(self.source) if "/" in self.source else self.saved


@dataclass(frozen=True)
class Prepared:
    """All that the user must see before anything runs."""

    folder: Path
    origin: Origin
    title: str
    told: str  # the issue without its code
    code: dict[str, str]
    packages: tuple[str, ...]
    draft: CaseIsDraft | None


def _save(source: str, out: Path, tokens: github.Tokens, say: Say) -> Origin:
    """A folder belongs to one issue, and an address is fetched once."""
    path, is_remote = Path(source), github.is_address(source) and not Path(source).exists()
    text = "" if is_remote else read_text(path, LIMIT_MB)
    identity = _plain(source) if is_remote else stored.digest(text)
    if (out / _ORIGIN).exists() and (out / CASE).exists():
        origin = stored.load(Origin, out / _ORIGIN)
        if identity == _plain(origin.source) or path.resolve() == (out / origin.saved).resolve():
            return origin
        raise InputError(
            f"{out}: holds the triage of another issue, or of another text; name a new folder"
        )
    if (out / CASE).exists():
        raise InputError(f"{out / CASE}: is in the way; name a new folder")
    if not (is_remote or read_issue(path).text.strip()):
        raise InputError(f"{path}: is empty")
    suffix = ".json" if is_remote else path.suffix.lower()
    origin = Origin(identity, f"issue{suffix if suffix in ('.json', '.ipynb') else '.md'}")
    text = github.fetch(source, tokens, say) if is_remote else text
    make_folder(out)
    if path.resolve() != (out / origin.saved).resolve():
        OwnedFolder(out).write(origin.saved, text)
    stored.save(out / _ORIGIN, origin)
    return origin


def prepare(source: str, out: Path, options: Options, tokens: github.Tokens, say: Say) -> Prepared:
    """Executes nothing. A case that is there stays as it is, since the user may have edited it."""
    origin, case = _save(source, out, tokens, say), out / CASE
    issue = read_issue(out / origin.saved)
    if not case.exists():
        partial = (out / _ORIGIN).with_name("case.partial")
        shutil.rmtree(partial, ignore_errors=True)
        written = write_case(issue, partial, options, say, difference)
        origin = replace(origin, lock_failures=written.lock_failures)
        stored.save(out / _ORIGIN, origin)
        partial.rename(case)
    data = read_yaml(case / "case.yaml", CaseFile.model_fields).data
    data = data if isinstance(data, dict) else {}
    specs = read_matrix([case / "envs"]).specs.values()
    todo = tuple(map(str, listed(data.get("todo") or [])))
    return Prepared(
        out,
        origin,
        title=str(data.get("title")),
        told=issue.told,
        code={path.name: read_text(path, LIMIT_MB) for path in sorted(case.glob("*.py"))},
        packages=tuple(dict.fromkeys(r for spec in specs for r in spec.packages or spec.conda)),
        draft=CaseIsDraft(todo, origin.lock_failures) if todo else None,
    )
