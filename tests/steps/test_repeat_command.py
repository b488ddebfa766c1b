"""The command that repeats a comparison is posted, so it holds no secret and no folder."""

import shlex
from pathlib import Path

from perfrepro.cases.command import Command
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.steps.compare import Question, Side, repeat_command
from perfrepro.steps.session import Criterion, Options, Where


def words(statements, setup=(), environments=(None, None)):
    sides = tuple(
        Side(Command(Path("s.py"), (), (), statement=code), Where(environment=asked))
        for code, asked in zip(statements, environments, strict=True)
    )
    options = Options(Conditions("cpu", "standard"), Path(), 1, 1)
    question = Question(sides, Criterion(), setup=setup)
    return shlex.split(repeat_command(question, options, [Environment("built")] * 2))


def test_code_loses_its_secrets_and_nothing_else():
    setup = ("db = connect('postgres://ann:s3same@db/x')", "api_key = 'opensesame'")
    found = words(["login('a1b2c3d4e5f6a7b8c9d0e1')", "sorted(x, key=len)"], setup)
    assert found[3:10:2] == [
        "db = connect('postgres://…@db/x')",
        "api_key = '…'",
        "login('…')",
        "sorted(x, key=len)",
    ]


def test_an_environment_loses_its_address_and_its_folder():
    found = words("ab", environments=("https://ann:s3same@host/env.yml", "/home/ann/old.txt"))
    assert [found[found.index(f"--{side}-env") + 1] for side in ("slow", "fast")] == [
        "…",
        "old.txt",
    ]
    assert "numpy==2.1 scipy<2" in words("ab", environments=["numpy==2.1 scipy<2"] * 2)
