"""A triage's folder: the issue, its case, the locks of other releases, and what is reported."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from perfrepro import stored
from perfrepro.cases.schema import CaseFile
from perfrepro.environments.clones import declared_repository
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.pastes import LIMIT_MB
from perfrepro.errors import InputError
from perfrepro.files import make_folder
from perfrepro.inputs.document import read_yaml
from perfrepro.inputs.schema import listed
from perfrepro.inputs.text import read_text
from perfrepro.model.frameworks import main_package
from perfrepro.model.progress import Say
from perfrepro.model.reasons.steps import CaseIsDraft
from perfrepro.owned import OwnedFolder
from perfrepro.reading import github
from perfrepro.reading.issue import read_issue
from perfrepro.reading.locking import Options
from perfrepro.reading.text import FILE
from perfrepro.steps.read import Readers, ReadFolder

CASE, LOCKS = "case", "envs"
_ORIGIN = "results/triage/origin.json"


def plain_address(address: str) -> str:
    """Without a login, a query and any other fragment, all of which may hold a secret."""
    comment = "".join(re.findall(r"#issuecomment-\d+", address)[:1])
    return re.sub(r"://[^/]*@", "://", re.split(r"[#?]", address)[0]).rstrip("/") + comment


@dataclass(frozen=True)
class Origin:
    source: str  # an address, or a digest of a file's text
    saved: str  # the issue's file in the folder
    lock_failures: tuple[str, ...] = ()  # only stored folders have them here

    @property
    def postable(self) -> str:
        return plain_address(self.source) if "/" in self.source else self.saved


@dataclass(frozen=True)
class Prepared:
    """All that the user must see before anything runs."""

    folder: Path
    origin: Origin
    title: str
    code: dict[str, str]
    packages: tuple[str, ...]
    draft: CaseIsDraft | None
    repositories: dict[str, str] = field(default_factory=dict)  # of those packages


def _origin(identity: str, suffix: str) -> Origin:
    suffix = suffix.lower()
    return Origin(identity, f"issue{suffix if suffix in ('.json', '.ipynb') else '.md'}")


def replace_issue(out: Path, path: Path, address: str | None) -> None:
    """With today's text of the same issue."""
    text = read_text(path, LIMIT_MB)
    origin = _origin(plain_address(address) if address else stored.digest(text), path.suffix)
    OwnedFolder(out).write(origin.saved, text)
    stored.save(out / _ORIGIN, origin)


def reopened(out: Path, readers: Readers, options: Options, say: Say) -> tuple[Origin, ReadFolder]:
    origin = stored.load(Origin, out / _ORIGIN)
    issue = read_issue(out / origin.saved)
    return origin, ReadFolder(out, out / CASE, issue, readers, options, say)


def _save(source: str, out: Path, tokens: github.Tokens, say: Say) -> None:
    """A folder belongs to one issue, and an address is fetched once."""
    path, is_remote = Path(source), github.is_address(source) and not Path(source).exists()
    text = "" if is_remote else read_text(path, LIMIT_MB)
    identity = plain_address(source) if is_remote else stored.digest(text)
    if (out / _ORIGIN).exists() and ((out / CASE).exists() or (out / FILE).exists()):
        origin = stored.load(Origin, out / _ORIGIN)
        is_older = not (out / FILE).exists() and identity.partition("#")[0] == origin.source
        if (
            identity == plain_address(origin.source)
            or is_older
            or path.resolve() == (out / origin.saved).resolve()
        ):
            return
        raise InputError(
            f"{out}: holds the triage of another issue, or of another text; name a new folder"
        )
    if (out / CASE).exists():
        raise InputError(f"{out / CASE}: is in the way; name a new folder")
    if not (is_remote or read_issue(path).text.strip()):
        raise InputError(f"{path}: is empty")
    origin = _origin(identity, ".json" if is_remote else path.suffix)
    text = github.fetch(source, tokens, say) if is_remote else text
    make_folder(out)
    if path.resolve() != (out / origin.saved).resolve():
        OwnedFolder(out).write(origin.saved, text)
    stored.save(out / _ORIGIN, origin)


def opened(
    source: str, out: Path, readers: Readers, options: Options, tokens: github.Tokens, say: Say
) -> tuple[Origin, ReadFolder]:
    _save(source, out, tokens, say)
    return reopened(out, readers, options, say)


def prepare(origin: Origin, folder: ReadFolder) -> Prepared:
    """Executes nothing."""
    folder.settle()
    return as_it_stands(origin, folder)


def as_it_stands(origin: Origin, folder: ReadFolder) -> Prepared:
    case, failures = folder.case, folder.state.lock_failures or origin.lock_failures
    data = read_yaml(case / "case.yaml", CaseFile.model_fields).data
    data = data if isinstance(data, dict) else {}
    specs = read_matrix([case / "envs"]).specs.values()
    todo = tuple(map(str, listed(data.get("todo") or [])))
    return Prepared(
        folder.out,
        origin,
        title=str(data.get("title")),
        code={path.name: read_text(path, LIMIT_MB) for path in sorted(case.glob("*.py"))},
        packages=tuple(dict.fromkeys(r for spec in specs for r in spec.packages or spec.conda)),
        draft=CaseIsDraft(todo, failures) if todo else None,
    )


def with_repositories(prepared: Prepared) -> Prepared:
    names = {
        main_package(canonicalize_name(re.split(r"[^\w.-]", text)[0])) for text in prepared.packages
    }
    declared = {name: declared_repository(name) for name in sorted(names - {"python"})}
    return replace(prepared, repositories={name: one for name, one in declared.items() if one})
