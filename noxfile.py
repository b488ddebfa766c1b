"""Tasks. `./run nox` runs lint, types and tests; `./run nox --list` shows the rest."""

import os
import tempfile

import nox

nox.options.default_venv_backend = "none"  # ./run supplies the pinned tools


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, formatting, the workflow and the direction of imports."""
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("snakefmt", "--check", "Snakefile", "workflow")
    session.run("lint-imports", "--no-cache")
    with tempfile.TemporaryDirectory() as folder:
        session.run("snakemake", "--lint", "--cores=1", f"--directory={folder}")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's types, strictly."""
    session.run("mypy")


def _in_lanes(session: nox.Session, marks: str) -> None:
    """Two at a time, each on cores of its own; then those that need the whole machine."""
    if session.posargs or len(os.sched_getaffinity(0)) < 2:
        session.run("pytest", "-m", marks, *session.posargs)
        return
    session.run("pytest", "-m", f"{marks} and not alone", "--numprocesses=2", "--dist=loadfile")
    session.run("pytest", "-m", f"{marks} and alone")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, with real environments and frameworks; arguments go to pytest."""
    _in_lanes(session, "not slurm and not wide")


@nox.session(default=False)
def wide(session: nox.Session) -> None:
    """Run the tests that CI has no time for, such as each cause in every framework."""
    _in_lanes(session, "wide")


@nox.session(default=False)
def slurm(session: nox.Session) -> None:
    """Run a case through a one-node SLURM that this starts and stops; needs root."""
    session.run("pytest", "-m", "slurm", *session.posargs)


@nox.session(default=False)
def smoke(session: nox.Session) -> None:
    """Run every cell of every case, or of those named, once at smoke scale."""
    session.run("perfrepro", "run", "--scale=smoke", "--out=results/smoke", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure error rates and speed, or the parts named, into benchmarks/README.md; five hours."""
    session.run("python", "-m", "benchmarks", *session.posargs)


@nox.session(default=False)
def lock(session: nox.Session) -> None:
    """Renew the locks of all environments, of those named, or of `tools`."""
    if session.posargs != ["tools"]:
        session.run("perfrepro", "env", "lock", *session.posargs)
        return
    session.run(
        *("uv", "pip", "compile", "pyproject.toml", "--group=dev", "--universal", "--quiet"),
        *("--python-version=3.11", "--generate-hashes", "--no-annotate", "--upgrade"),
        "--custom-compile-command=./run nox -s lock -- tools",
        "--output-file=requirements.txt",
    )
