"""`perfrepro env`: locks and the cache."""

import os
from argparse import Namespace
from pathlib import Path

from perfrepro import stored
from perfrepro.cli.output import print_columns, print_json, say
from perfrepro.environments import cache
from perfrepro.environments.locks import find_lock, write_lock
from perfrepro.environments.matrix import read_matrix, visible_matrix
from perfrepro.errors import InputError, nearest
from perfrepro.model import frameworks
from perfrepro.model.environment import Lock


def lock(arguments: Namespace) -> int:
    from perfrepro.environments.solve import solve
    from perfrepro.environments.sources import Unreachable

    matrix = read_matrix([arguments.folder / "envs"])
    if not matrix.sets:
        raise InputError(f"{arguments.folder / 'envs'}: holds no NAME/spec.yaml")
    known = {**{name: [spec] for name, spec in matrix.specs.items()}, **matrix.sets}
    for name in arguments.names:
        if name not in known:
            raise InputError(f'no environment is named "{name}"; {nearest(name, known)}')
    written = []
    for spec in (spec for name in arguments.names or matrix.sets for spec in known[name]):
        try:
            write_lock(Path(spec.lock_file), solve(spec))
        except Unreachable as error:
            if spec.stand_in is None or arguments.names:
                raise
            say(f"{spec.name}: skipped, because {error}; {spec.stand_in.name} stands in")
        else:
            written.append(os.path.relpath(spec.lock_file))
            say(f"{spec.name}: wrote {written[-1]}")
    if arguments.json:
        print_json({"locks": written})
    return 0


def _named() -> dict[str, str | None]:
    """Each visible environment, with its lock's digest."""
    locks = {name: find_lock(spec) for name, spec in visible_matrix(Path()).specs.items()}
    return {name: found.digest if found else None for name, found in locks.items()}


def _cached() -> list[str]:
    return sorted(path.name for path in cache.cache_folder().glob("envs/*") if path.is_dir())


def _entry(name: str | None, identity: str | None) -> dict[str, str | int | None]:
    entry: dict[str, str | int | None] = {"name": name, "id": identity, "bytes": 0, "holds": ""}
    if identity is None or not cache.is_built(identity):
        return entry | {"state": "not built" if identity else "locked on first use"}
    built = stored.load(Lock, cache.prefix(identity) / cache.MARKER)
    files = (Path(top, f) for top, _, names in os.walk(cache.prefix(identity)) for f in names)
    holds = [p for p in built.packages if p.name in ("python", *frameworks.PACKAGES)]
    return entry | {
        "state": "in use" if cache.is_in_use(identity) else "built",
        "bytes": sum(path.lstat().st_size for path in files),
        "holds": ", ".join(f"{package.name} {package.version}" for package in holds),
    }


def show(arguments: Namespace) -> int:
    named = _named()
    entries = [_entry(name, identity) for name, identity in named.items()]
    entries += [_entry(None, identity) for identity in _cached() if identity not in named.values()]
    if arguments.json:
        print_json({"cache": str(cache.cache_folder()), "environments": entries})
        return 0
    rows = [["name", "state", "size", "holds"]]
    for entry in entries:
        size = cache.gigabytes(float(entry["bytes"])) if entry["bytes"] else ""
        rows.append(
            [str(entry["name"] or entry["id"]), str(entry["state"]), size, str(entry["holds"])]
        )
    print_columns(rows)
    print(f"\nIn {cache.cache_folder()}. Environments share files, so their sizes do not add up.")
    return 0


def prune(arguments: Namespace) -> int:
    wanted = set() if arguments.all else set(_named().values())
    outcome = {name: cache.remove(name) for name in _cached() if name not in wanted}
    removed = [identity for identity, gone in outcome.items() if gone]
    in_use = [identity for identity, gone in outcome.items() if not gone]
    downloads = cache.clear_downloads()
    if arguments.json:
        print_json({"removed": removed, "in_use": in_use, "downloads_cleared": downloads})
    else:
        print(f"Environments removed: {len(removed)}; kept because they are in use: {len(in_use)}.")
        print("Downloads cleared." if downloads else "Downloads kept, because a build needs them.")
    return 0
